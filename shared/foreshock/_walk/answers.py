"""What a walk finds. `--json` prints it as it is."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

import msgspec

from foreshock._walk.edges import ColumnRef, Role

Way = Literal["upstream", "downstream"]
End = Literal["contract", "source", "seed", "external", "computed", "unproven", "depth"]
"""Why a path goes no further. `computed`: from no column, as a constant or `count(*)` is."""
EXTERNAL = "external"


class Reached(msgspec.Struct, frozen=True):
    id: str
    name: str
    tool: str
    type: str
    materialization: str
    depth: int

    @property
    def kind(self) -> str:
        """The one word that says what it is."""
        return self.materialization if self.type == "model" and self.materialization else self.type


class ReachedColumn(msgspec.Struct, frozen=True):
    node: str
    column: str
    depth: int
    expressions: list[str]
    end: End | None = None


class Step(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    source: ColumnRef
    target: ColumnRef
    role: Role
    expressions: list[str]


class Unproven(msgspec.Struct, frozen=True):
    node: str
    reason: str


class ProducingRun(msgspec.Struct, frozen=True):
    job_id: str
    job: str
    tool: str
    run_id: str
    state: str
    at: datetime
    inputs: list[str]


class Walk(msgspec.Struct, kw_only=True):
    direction: Way
    table: Reached
    column: str | None = None
    nodes: list[Reached]
    """Nearest first, without `table`."""
    passed: list[Reached] = []
    """Those on the way that a filter left out of `nodes`."""
    columns: list[ReachedColumn] = []
    steps: list[Step] = []
    unproven: list[Unproven] = []
    latest_run: ProducingRun | None = None
    """Upstream only: the last run that produced the table, or its latest where none has succeeded."""
    later_run: ProducingRun | None = None
    """One since then that has not succeeded."""
    notes: list[str] = []
