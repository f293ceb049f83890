"""The results of the public API."""

from __future__ import annotations

from enum import Enum
from typing import Literal

import msgspec

__all__ = [
    "AffectedNode",
    "Change",
    "ChangeKind",
    "Drop",
    "Evidence",
    "ImpactReport",
    "Position",
    "RefreshPlan",
    "Risk",
    "Verdict",
]


class _Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class Verdict(_Word):
    """What a change does to a node, gravest first. A node with no verdict is proven safe."""

    BREAKS = "breaks"
    UNPROVEN = "unproven"
    BLOCKED = "blocked"
    DRIFTS = "drifts"
    RESHAPED = "reshaped"
    READS = "reads"

    @property
    def gravity(self) -> int:
        """Higher is graver."""
        return _GRAVITY[self]


_GRAVITY = {verdict: rank for rank, verdict in enumerate(reversed(Verdict))}


class ChangeKind(_Word):
    DROP = "drop"
    RENAME = "rename"
    RETYPE = "retype"
    ADD = "add"
    LOGIC = "logic"


class Risk(_Word):
    """Of a change, for those who read the data."""

    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """One change to one table. With no column it is to the whole table; with no kind it only asks who reads."""

    id: str
    table: str
    column: str | None = None
    kind: ChangeKind | None = None
    to: str | None = None


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    """Why a node has its verdict."""

    file: str
    """Relative to the project."""
    line: int | None
    message: str
    code: str | None = None
    """The text of that line."""
    span: tuple[int, int] | None = None
    """Start and end of the offending name within `code`."""
    compiled: bool = False
    """The name stands only in compiled SQL: `code` is the compiled line, and `line` the nearest in the source."""
    help: str | None = None
    """What would mend the break or settle the doubt."""


class AffectedNode(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    tool: str
    type: str
    depth: int
    """Steps from the changed table, which has depth 0."""
    verdict: Verdict
    owner_team: str | None
    columns: list[str]
    """Its own columns that the change reaches. For a node that has none, such as a test, those that it reads."""
    evidence: list[Evidence]
    via: list[str]
    """Ids along the way that the change takes, from the changed table to this node's parent."""
    is_advisory: bool = False
    """Its verdict is only a warning and fails no gate, as for a logged query, or a field that is shown nowhere."""


Position = Literal["upstream", "target", "downstream"]


class Drop(msgspec.Struct, frozen=True, kw_only=True):
    """An incremental model that needs a full refresh."""

    id: str
    name: str
    position: Position
    """An `upstream` one is optional, and is in no command."""
    ddl: str
    warnings: list[str] = []


class RefreshPlan(msgspec.Struct, frozen=True, kw_only=True):
    """What to rebuild after a change. Each list is in build order."""

    drop: list[Drop] = []
    absorbs: list[str] = []
    """Ids of the incremental models that take an added column by themselves."""
    rebuilds: list[str] = []
    """Ids of the views and tables that any run builds anew."""
    tests: list[str] = []
    exposures: list[str] = []
    commands: list[str] = []
    """For a POSIX shell, to be run in this order."""
    warnings: list[str] = []
    """What to do first, and what the commands cannot put right."""


class ImpactReport(msgspec.Struct, frozen=True, kw_only=True):
    changes: list[Change]
    affected_nodes: list[AffectedNode]
    """Nearest first."""
    notes: list[str] = []
    refresh: RefreshPlan = RefreshPlan()

    def group_by_tool(self) -> dict[str, list[AffectedNode]]:
        groups: dict[str, list[AffectedNode]] = {}
        for node in self.affected_nodes:
            groups.setdefault(node.tool, []).append(node)
        return groups
