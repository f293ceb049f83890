"""The Python API."""

from __future__ import annotations

import os
from threading import Lock

from foreshock.errors import ForeshockError
from foreshock.models import ChangeKind, ImpactReport
from foreshock.project import Project


class LineageClient:
    """Answers questions about the dbt project in `project_dir`, from its artifacts and without the warehouse.

    Keep one for many questions: it holds what it has worked out, and reads the project again when dbt rewrites it.

        client = LineageClient(project_dir="analytics")
        report = client.impact_analysis("stg_orders", "status", change="drop")
    """

    def __init__(self, project_dir: str | os.PathLike[str] = ".") -> None:
        self._project = Project(project_dir)
        self._lock = Lock()

    def impact_analysis(
        self,
        table: str,
        column: str | None = None,
        depth: int | None = None,
        *,
        change: ChangeKind | str | None = None,
        to: str | None = None,
    ) -> ImpactReport:
        """What a change would do to everything below `table`, or with no `change`, who reads it.

        `change` is `drop`, `rename` or `retype` (both with `to`), `add` or `logic`. With no `column` it is to the whole
        table. `depth` keeps only the nodes within that many steps. Bad input raises ForeshockError.
        """
        with self._lock:
            return self._project.what_if(table, column, _kind(change), to, _steps(depth))


def _kind(change: ChangeKind | str | None) -> ChangeKind | None:
    try:
        return None if change is None else ChangeKind(str(change).lower())
    except ValueError:
        raise ForeshockError(f"`{change}` is not a kind of change. Give one of: {', '.join(ChangeKind)}.") from None


def _steps(depth: object) -> int | None:
    if depth is None or (isinstance(depth, int) and depth >= 1):
        return depth
    raise ForeshockError(f"The depth must be a whole number from 1 up, or None for no limit, not {depth!r}.")
