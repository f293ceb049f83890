"""How one version of a contract differs from another."""

from __future__ import annotations

from typing import Literal

import msgspec

from foreshock.models import Risk

FieldChangeKind = Literal[
    "removed", "renamed", "aliased", "added", "type_changed", "type_narrowed", "type_widened", "required_changed",
    "nullable_changed", "enum_value_removed", "enum_value_added", "meaning_changed", "reshaped", "number_changed",
    "default_changed", "description_changed", "stability_changed", "endpoint_removed",
]  # fmt: skip


class FieldChange(msgspec.Struct, frozen=True, kw_only=True):
    field: str
    """The record's name and the names below it, with dots. The old one, if it has changed."""
    kind: FieldChangeKind
    risk: Risk
    message: str
    """A clause with names in backticks: "narrowed from `int64` to `int32`"."""
    record: str = ""
    path: tuple[str, ...] = ()
    """Within the record. Arrays, maps and unions add no step."""
    to: tuple[str, ...] = ()
    """The new path, after a rename or a move."""
    values: tuple[str, ...] = ()
    """The enum values that come or go."""
    is_guess: bool = False
    file: str = ""
    line: int | None = None
