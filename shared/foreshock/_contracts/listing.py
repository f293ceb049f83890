"""A contract's fields, each at its path."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec

from foreshock._contracts.inventory import Field, Inventory, Record, Shape, Stability
from foreshock._contracts.shapes import (
    CONTAINERS,
    MOST_PATHS,
    definition,
    holders,
    listed_definitions,
    record_named,
    refuse_if_vast,
    too_vast,
    type_name,
)

MOST_REPEATS = 20_000
"""Past this many fields of one chosen record, each definition is opened only once more."""


class ListedField(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    """As a change's `field` spells it."""
    type: str
    required: bool
    nullable: bool
    description: str
    stability: Stability
    record: str
    values: list[str] | None
    meaning: dict[str, str]
    recursive: bool
    """It leads back to a definition that holds it, whose fields are not listed again."""
    remote: str | None
    file: str
    line: int | None


class ListedRecord(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    type: str
    places: tuple[str, ...]
    is_input: bool
    description: str
    stability: Stability
    values: list[str] | None


class Listing(msgspec.Struct, frozen=True, kw_only=True):
    file: str
    format: str
    version: str
    records: list[ListedRecord]
    fields: list[ListedField]
    notes: list[str]


class _Step(NamedTuple):
    shape: Shape
    path: tuple[str, ...] = ()
    order: tuple[int, ...] = ()
    within: frozenset[Hashable] = frozenset()


def list_fields(inventory: Inventory, record: str | None = None) -> Listing:
    """A field that holds another record shows as its type. With `record`, it is opened instead."""
    records, notes = inventory.records, list(inventory.notes)
    if record is None:
        refuse_if_vast(inventory)
        walk = _Walk(listed_definitions(inventory), MOST_PATHS)
    else:
        records, walk = [record_named(record, inventory)], _Walk((), MOST_REPEATS)
    fields: list[ListedField] = []
    for each in records:
        fields += walk.fields(each)
        if walk.is_cut and record is None:
            raise too_vast(inventory, each)
    if walk.is_cut:
        notes.append(f"Past {MOST_REPEATS:,} fields, a definition that is listed already is not opened again.")
    listed = list(map(_record, records))
    return Listing(
        file=inventory.file,
        format=inventory.format,
        version=inventory.version,
        records=listed,
        fields=fields,
        notes=notes,
    )


class _Walk:
    def __init__(self, ends: Container[Hashable], most: int) -> None:
        self._ends, self._left = ends, most
        self.is_cut = False

    def fields(self, record: Record) -> list[ListedField]:
        """Found breadth first, so that a limit cuts the farthest, and given in the file's order."""
        found: dict[tuple[int, ...], ListedField] = {}
        waiting, opened = deque([_Step(record.shape)]), set()
        while waiting:
            step = waiting.popleft()
            if self._left < 0 and definition(step.shape) in opened:
                self.is_cut = True
                continue
            opened.add(definition(step.shape))
            inner = [each for each in holders(step.shape, self._ends) if definition(each) not in step.within]
            within = step.within.union(map(definition, inner))
            for place, field in enumerate(_merged(inner)):
                below = _Step(field.shape, (*step.path, field.name), (*step.order, place), within)
                found[below.order] = _field(record, field, below)
                self._left -= 1
                if field.shape.kind in CONTAINERS and definition(field.shape) not in self._ends:
                    waiting.append(below)
        return [found[order] for order in sorted(found)]


def _merged(shapes: list[Shape]) -> Iterator[Field]:
    """A name that several options of a union have is one path. It is required only if all of them require it."""
    objects = [shape for shape in shapes if shape.fields]
    if len(objects) == 1:
        yield from objects[0].fields.values()
        return
    by_name: dict[str, list[Field]] = {}
    for field in (field for shape in objects for field in shape.fields.values()):
        by_name.setdefault(field.name, []).append(field)
    for same in by_name.values():
        required = len(same) == len(objects) and all(field.required for field in same)
        yield replace(same[0], shape=_either([field.shape for field in same]), required=required)


def _either(shapes: list[Shape]) -> Shape:
    options = list({definition(shape): shape for shape in shapes}.values())
    nullable = any(shape.nullable for shape in shapes)
    if len(options) == 1:
        return replace(options[0], nullable=nullable)
    values = {value: None for shape in options for value in shape.values or ()}
    is_enum = all(shape.values for shape in options)
    return Shape("union", options=options, nullable=nullable, values={**values} if is_enum else None)


def _field(record: Record, field: Field, step: _Step) -> ListedField:
    shape = field.shape
    inner = holders(shape)
    return ListedField(
        path=".".join((record.name, *step.path) if record.name else step.path),
        type=type_name(shape),
        required=field.required,
        nullable=shape.nullable,
        description=field.description,
        stability=field.stability,
        record=record.name,
        values=_values(shape),
        meaning=shape.meaning,
        recursive=shape.kind in CONTAINERS and any(definition(each) in step.within for each in inner),
        remote=next((each.remote for each in inner if each.remote), None),
        file=field.file or record.file,
        line=field.line,
    )


def _values(shape: Shape) -> list[str] | None:
    values = shape.item.values if shape.kind == "array" and shape.item else shape.values
    return None if values is None else list(values)


def _record(record: Record) -> ListedRecord:
    return ListedRecord(
        name=record.name,
        type=type_name(replace(record.shape, name="")),
        places=record.places,
        is_input=record.is_input,
        description=record.description,
        stability=record.stability,
        values=_values(record.shape),
    )
