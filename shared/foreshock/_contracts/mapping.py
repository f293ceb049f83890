"""Which column holds which field.

Each column's name is read as a path into the record, so a recursive contract is never expanded.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from foreshock._contracts.inventory import Field, Shape
from foreshock._contracts.links import FieldPath, Link
from foreshock._contracts.naming import NAMINGS, SEPARATORS, Naming, names_of, spellings
from foreshock._contracts.shapes import fields_in, holders

_NESTED = ("object", "array", "map", "any")
_OWN_COLUMNS = ("_dlt_", "_sdc_")
"""By which dlt and Stitch show themselves. Both flatten with `__`."""
_MOST_READINGS = 8
"""Of one column's name. Two are enough to make it ambiguous."""


class Landing(NamedTuple):
    """A table in which data may land."""

    id: str
    name: str
    """In the warehouse, without its schema."""
    columns: tuple[str, ...]
    """A struct's field follows its column, as `column.field`."""


@dataclass
class Mapping:
    shape: Shape
    table: str
    links: list[Link] = field(default_factory=list)
    ambiguous: list[Link] = field(default_factory=list)
    """Each field that a column's name fits, where it fits several."""
    unmatched_columns: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of a table's id and a column."""
    stale_overrides: dict[str, str] = field(default_factory=dict)
    """By field, each override that names what is not there, and which side that is: `field` or `column`."""

    def landings(self, path: FieldPath) -> list[Link]:
        """The columns that hold this field or its parts, and those in whose JSON it stands."""
        return _holding(self.shape, self.links, path)

    def doubts(self, path: FieldPath) -> list[Link]:
        return _holding(self.shape, self.ambiguous, path)

    def home(self, path: FieldPath) -> tuple[str, FieldPath]:
        """The table in which a field would get a column, and the part of its path that would name that."""
        own = [each for each in self.links if each.column is None and _is_below(path, each.path)]
        nearest = max(own, key=lambda each: len(each.path), default=None)
        return (nearest.table, path[len(nearest.path) :]) if nearest else (self.table, path)

    @cached_property
    def namings(self) -> list[Naming]:
        """Those that explain the most columns."""
        named = [(self.home(each.path)[1], each.column.lower()) for each in self.links if each.column]
        is_marked = any(column.lower().startswith(_OWN_COLUMNS) for _, column in self.unmatched_columns)
        namings = [each for each in NAMINGS if each.separator != "_" or not is_marked]
        scores = {naming: sum(naming.column(path) == column for path, column in named) for naming in namings}
        return [naming for naming, score in scores.items() if score == max(scores.values())]

    @cached_property
    def keeps_case(self) -> bool:
        """Its columns are spelled as the fields are, capitals and all."""
        named = ((each.column or "", name) for each in self.links for name in each.path[-1:])
        return any(column.endswith(name) and name not in (name.lower(), name.upper()) for column, name in named)

    def unmatched_fields(self) -> list[FieldPath]:
        """An object none of whose fields has a column stands for them all."""
        taken = {each.path for each in (*self.links, *self.ambiguous) if each.column}
        opened = {each.path[:end] for each in (*self.links, *self.ambiguous) for end in range(len(each.path) + 1)}
        whole = {each.path for each in self.links if each.is_whole}

        def below(shape: Shape, path: FieldPath) -> Iterator[FieldPath]:
            for each in () if path in whole else fields_of(shape).values():
                if (inner := (*path, each.name)) in opened:
                    yield from below(each.shape, inner)
                elif inner not in taken:
                    yield inner

        return list(below(self.shape, ()))


def map_fields(
    shape: Shape,
    table: Landing,
    others: Sequence[Landing] = (),
    overrides: dict[str, str] | None = None,
    payload: str | None = None,
) -> Mapping:
    """`others` are the tables beside it, among which its child tables are found."""
    matcher, mapping = _Matcher(), Mapping(shape, table.id)
    if payload:
        column = _among(table, payload) or payload
        mapping.links.append(Link(path=(), table=table.id, column=column, how="payload", is_whole=True))
    homes = [((), shape, table), *matcher.child_tables(shape, table, others)]
    mapping.links += [Link(path=path, table=home.id, column=None, how="table") for path, _, home in homes[1:]]
    _add_overrides(mapping, overrides or {}, {home.id: home for _, _, home in homes})
    for path, inner, home in homes:
        _add_by_name(mapping, home, {column: matcher.readings(inner, column, path) for column in home.columns})
    return mapping


def fields_of(shape: Shape) -> dict[str, Field]:
    """By name. Where several options of a union have it, the first's."""
    found: dict[str, Field] = {}
    for each in fields_in(shape):
        found.setdefault(each.name, each)
    return found


def field_at(shape: Shape, path: FieldPath) -> Field | None:
    found = None
    for name in path:
        if (found := fields_of(found.shape if found else shape).get(name)) is None:
            return None
    return found


def is_nested(shape: Shape) -> bool:
    return any(each.kind in _NESTED for each in (shape, *shape.options))


def _is_below(path: FieldPath, above: FieldPath) -> bool:
    return len(path) > len(above) and path[: len(above)] == above


def _holding(shape: Shape, links: list[Link], path: FieldPath) -> list[Link]:
    parts = [each for each in links if each.path[: len(path)] == path]
    around = (each for each in links if each.is_whole and _is_below(path, each.path))
    return [*parts, *(replace(each, path=path, inside=_keys(shape, path, len(each.path))) for each in around)]


def _keys(shape: Shape, path: FieldPath, start: int) -> FieldPath:
    """The path from `start` on, as JSON has it: with `*` for the key of a map."""
    keys: list[str] = []
    for end in range(start, len(path)):
        holder = found.shape if (found := field_at(shape, path[:end])) else shape
        maps = (each for each in holders(holder) if each.item and each.kind != "array" and path[end] not in each.fields)
        keys += [*("*" for _ in maps), path[end]]
    return tuple(keys)


def _among(table: Landing, typed: str) -> str | None:
    name = typed.strip('"`')
    return name if name in table.columns else next((c for c in table.columns if c.lower() == name.lower()), None)


def _typed_path(shape: Shape, typed: str) -> FieldPath | None:
    """A field's own name may hold a dot. Letter case counts only where it tells two fields apart."""
    fields = sorted(fields_of(shape).values(), key=lambda each: not typed.startswith(each.name))
    for each in fields:
        if typed.lower() == each.name.lower():
            return (each.name,)
        is_inside = typed.lower().startswith(f"{each.name.lower()}.")
        if is_inside and (rest := _typed_path(each.shape, typed[len(each.name) + 1 :])):
            return each.name, *rest
    return None


def _add_overrides(mapping: Mapping, overrides: dict[str, str], tables: dict[str, Landing]) -> None:
    for typed, name in overrides.items():
        if not (path := _typed_path(mapping.shape, typed.replace("[]", ""))):
            mapping.stale_overrides[typed] = "field"
            continue
        table = tables[mapping.home(path)[0]]
        if not (column := _among(table, name)):
            mapping.stale_overrides[typed] = "column"
        mapping.links.append(replace(_link(mapping, table, column or name.strip('"`'), path), how="override"))


def _link(mapping: Mapping, table: Landing, column: str, path: FieldPath) -> Link:
    found = field_at(mapping.shape, path)
    is_whole = bool(found and is_nested(found.shape)) and not any(c.startswith(f"{column}.") for c in table.columns)
    is_item = mapping.home((*path, "")) == (table.id, ("",))
    return Link(path=path, table=table.id, column=column, is_whole=is_whole and not is_item)


def _add_by_name(mapping: Mapping, table: Landing, readings: dict[str, list[FieldPath]]) -> None:
    stated = [each for each in mapping.links if each.how in ("override", "payload")]
    columns, paths = {each.column for each in stated if each.table == table.id}, {each.path for each in stated}
    readings = {c: [path for path in found if path not in paths] for c, found in readings.items() if c not in columns}
    settled = Counter(found[0] for found in readings.values() if len(found) == 1)
    for column, found in readings.items():
        # A field that has a column of its own does not also land in this one.
        fitting = found if len(found) == 1 else [path for path in found if path not in settled] or found
        links = [_link(mapping, table, column, path) for path in fitting]
        (mapping.links if len(links) == 1 else mapping.ambiguous).extend(links)
        if not links:
            mapping.unmatched_columns.append((table.id, column))


class _Matcher:
    def __init__(self) -> None:
        self._spelled: dict[Shape, dict[str, list[Field]]] = {}
        self._read: dict[tuple[Shape, str], list[FieldPath]] = {}

    def readings(self, shape: Shape, column: str, above: FieldPath) -> list[FieldPath]:
        if above and column.lower() == "value" and not fields_of(shape):
            return [above]  # The items of an array of plain values.
        return [(*above, *path) for path in self._paths(shape, column.lower())]

    def child_tables(
        self, shape: Shape, table: Landing, others: Sequence[Landing]
    ) -> Iterator[tuple[FieldPath, Shape, Landing]]:
        for other in others:
            starts = (f"{table.name.lower()}{separator}" for separator in SEPARATORS)
            start = next(filter(other.name.lower().startswith, starts), None)
            paths = self._paths(shape, other.name.lower()[len(start) :]) if start else []
            found = field_at(shape, paths[0]) if len(paths) == 1 else None
            if found and any(each.kind in ("array", "object") for each in holders(found.shape)):
                yield paths[0], found.shape, other

    def _paths(self, shape: Shape, name: str) -> list[FieldPath]:
        if (shape, name) not in self._read:
            spelled = self._by_spelling(shape)
            paths: list[FieldPath] = [(each.name,) for each in spelled.get(name, ())]
            paths += [
                (each.name, *rest)
                for end in range(1, len(name))
                for each in spelled.get(name[:end], ())
                for separator in SEPARATORS
                # Loaders flatten objects. Only a struct shows the fields of an array's items.
                if name.startswith(separator, end) and (separator == "." or each.shape.kind not in ("array", "map"))
                for rest in self._paths(each.shape, name[end + len(separator) :])
            ]
            self._read[shape, name] = list(dict.fromkeys(paths))[:_MOST_READINGS]
        return self._read[shape, name]

    def _by_spelling(self, shape: Shape) -> dict[str, list[Field]]:
        if shape not in self._spelled:
            spelled = self._spelled[shape] = {}
            for each in fields_of(shape).values():
                for name in frozenset[str]().union(*map(spellings, names_of(each))):
                    spelled.setdefault(name, []).append(each)
        return self._spelled[shape]
