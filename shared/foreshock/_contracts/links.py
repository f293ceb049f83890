"""Where a contract meets the warehouse, as plain data."""

from __future__ import annotations

from typing import Literal

import msgspec

from foreshock._contracts.changes import FieldChange
from foreshock.models import Change

FieldPath = tuple[str, ...]


class Link(msgspec.Struct, frozen=True, kw_only=True):
    """A field, and the column in which it lands."""

    path: FieldPath
    """Within its record. Empty for the whole record."""
    table: str
    """A node's id."""
    column: str | None
    """None for a table of its own, as an array may get."""
    how: Literal["name", "override", "payload", "table"] = "name"
    is_whole: bool = False
    """It is an object or an array, and the column holds it as JSON."""
    inside: FieldPath = ()
    """The field's path within that JSON, where the column holds more than this field."""


class TiedChange(msgspec.Struct, frozen=True, kw_only=True):
    """A change to a field, and what it is to one column. A field that lands in several has one for each."""

    contract: str
    """Its file."""
    owner: str | None
    field: FieldChange
    table: str
    """The id of the source."""
    column: str | None = None
    """None if the field lands in no column, or in a whole table."""
    inside: FieldPath = ()
    change: Change | None = None
    """The one among the outcome's changes that it amounts to. None if it changes nothing downstream."""
    reaches: tuple[str, ...] = ()
    """Ids of the nodes that it affects."""
    is_doubtful: bool = False
    """The column's name fits another field too."""
