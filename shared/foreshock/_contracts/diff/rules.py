"""The risk of each kind of change, for those who read the data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from foreshock._contracts.changes import FieldChangeKind
from foreshock._contracts.inventory import Field
from foreshock._words import at_most
from foreshock.models import Risk

RISKS: dict[FieldChangeKind, Risk] = {
    "removed": Risk.HIGH,
    "renamed": Risk.HIGH,
    "type_changed": Risk.HIGH,
    "type_narrowed": Risk.HIGH,
    "required_changed": Risk.HIGH,
    "nullable_changed": Risk.HIGH,
    "enum_value_removed": Risk.HIGH,
    "meaning_changed": Risk.HIGH,
    "number_changed": Risk.HIGH,
    "endpoint_removed": Risk.HIGH,
    "type_widened": Risk.MEDIUM,
    "enum_value_added": Risk.MEDIUM,
    "reshaped": Risk.MEDIUM,
    "aliased": Risk.MEDIUM,
    "added": Risk.LOW,
    "description_changed": Risk.LOW,
    "default_changed": Risk.LOW,
    "stability_changed": Risk.LOW,
}
GRAVEST_FIRST = (Risk.HIGH, Risk.MEDIUM, Risk.LOW)

Path = tuple[str, ...]


class Finding(NamedTuple):
    """A change, with paths that start at the pair of shapes in which it was found."""

    kind: FieldChangeKind
    message: str
    path: Path = ()
    to: Path = ()
    values: tuple[str, ...] = ()
    is_guess: bool = False
    field: Field | None = None
    """Where to point."""


def quoted(names: Iterable[str], most: int = 8) -> str:
    return at_most([f"`{name}`" for name in names], most)
