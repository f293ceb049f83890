"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING

from foreshock._estate.questions import checked_depth, checked_kind
from foreshock.errors import ForeshockError
from foreshock.models import ChangeKind, ImpactReport

if TYPE_CHECKING:
    from foreshock._project import Project

__all__ = ["LineageClient"]

_SERVER_WAIT_SECONDS = 90


class LineageClient:
    """Answers questions about the dbt project in `project_dir`, from its artifacts and without the warehouse.

    Keep one for many questions: it holds what it has worked out, and reads the project again when dbt rewrites it.

        client = LineageClient(project_dir="analytics")
        report = client.impact_analysis("stg_orders", "status", change="drop")

    With `url`, and `api_key` if the server wants one, it asks a Foreshock server instead, and gives the same answers
    and errors. Each of the two defaults to FORESHOCK_URL or FORESHOCK_API_KEY once the other is given.
    """

    def __init__(
        self, project_dir: str | os.PathLike[str] | None = None, *, url: str | None = None, api_key: str | None = None
    ) -> None:
        self._project: Project | _ServedProject
        self._lock = Lock()
        if url is None and api_key is None:
            from foreshock._project import Project

            self._project = Project("." if project_dir is None else project_dir)
        elif project_dir is None:
            self._project = _ServedProject(url, api_key)
        else:
            raise ForeshockError("Give either `project_dir`, or a server's `url` and `api_key`, not both.")

    def impact_analysis(
        self,
        table: str,
        column: str | Sequence[str] | None = None,
        depth: int | None = None,
        *,
        change: ChangeKind | str | None = None,
        to: str | None = None,
        additive: bool = False,
    ) -> ImpactReport:
        """What a change would do to everything below `table`, or with no `change`, who reads it.

        `change` is `drop`, `rename` or `retype` (both with `to`), `add` or `logic`. With no `column` it is to the whole
        table, and with a list to each of them. `depth` keeps only the nodes within that many steps, and leaves the
        report's `refresh` plan whole. `additive` plans for added columns. Bad input raises ForeshockError.
        """
        with self._lock:
            return self._project.what_if(table, column, checked_kind(change), to, checked_depth(depth), additive)


class _ServedProject:
    def __init__(self, url: str | None, api_key: str | None) -> None:
        from foreshock._store.link import Link
        from foreshock._store.opening import setting

        if not (url := setting("FORESHOCK_URL") if url is None else url):
            raise ForeshockError("No server is named. Pass `url`, or set FORESHOCK_URL.")
        self._link = Link(url, api_key or setting("FORESHOCK_API_KEY"), _SERVER_WAIT_SECONDS)

    def what_if(
        self,
        table: str,
        column: str | Sequence[str] | None,
        kind: ChangeKind | None,
        to: str | None,
        depth: int | None,
        additive: bool,
    ) -> ImpactReport:
        columns = column if column is None or isinstance(column, str) else list(column)
        question = {"table": table, "column": columns, "change": kind, "to": to, "depth": depth}
        return self._link.get("/impact", {**question, "additive": additive or None}, ImpactReport)
