"""The edges from column to column."""

from __future__ import annotations

from typing import Literal

import msgspec

Direction = Literal["upstream", "downstream", "both"]
Role = Literal["value", "rows", "named"]
ROLES: tuple[Role, ...] = ("value", "rows", "named")
"""The strongest first."""


class ColumnRef(msgspec.Struct, frozen=True, gc=False):
    """Without a column, the node as a whole."""

    node: str
    column: str | None


class ColumnEdge(msgspec.Struct, frozen=True, gc=False, rename={"source": "from", "target": "to"}):
    source: ColumnRef
    target: ColumnRef
    role: Role
