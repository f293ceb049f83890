"""A binder that also tells which places in the SQL each result comes from.

Each place adds a marker to the origins of the value that passes it. Markers then flow through CTEs, joins and unions
just as columns do, so no rule is stated twice, and plain binding pays nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from foreshock._sql import ir
from foreshock._sql.bind import Binder
from foreshock._sql.bind.names import Frame, Names
from foreshock._sql.bind.terms import Terms
from foreshock._sql.bind.values import Named, Relation, Value
from foreshock._sql.binding import Origin, origin
from foreshock._sql.dialects import Rules

Kind = Literal["name", "star", "alias"]


class Place(NamedTuple):
    script: ir.Script
    kind: Kind
    name: str
    at: int
    """An alias stands somewhere after this, which is -1 if its expression names no column."""
    value: Value


class TracingBinder(Binder):
    def __init__(self) -> None:
        super().__init__()
        self.places: dict[Origin, Place] = {}
        """By marker."""

    def _resolvers(self, script: ir.Script, rules: Rules, unchanged: bool) -> tuple[Names, type[Terms]]:
        def mark(kind: Kind, name: str, at: int, value: Value) -> Value:
            marker = origin("", f"{id(script)} {kind} {at} {name} {value.column or value.digest}")
            self.places[marker] = Place(script, kind, name, at, value)
            return replace(value, origins=value.origins | {marker})

        return _TracedNames(rules, unchanged, mark), _TracedTerms


class _TracedNames(Names):
    def __init__(self, rules: Rules, unchanged: bool, mark: Callable[[Kind, str, int, Value], Value]) -> None:
        super().__init__(rules, unchanged)
        self.mark = mark
        self.offsets: list[int] = []

    def resolve(self, ref: ir.Ref, frame: Frame, alone: bool = False) -> Named:
        found = super().resolve(ref, frame, alone)
        self.offsets.append(ref.at)
        return replace(found, value=self.mark("name", ref.parts[-1], ref.at, found.value))

    def all_named(self, relation: Relation, ref: ir.Ref, clause: str) -> list[Named]:
        found = super().all_named(relation, ref, clause)
        for column in found:
            self.mark("name", ref.parts[-1], ref.at, column.value)
        return found


class _TracedTerms(Terms):
    _names: _TracedNames

    def position(self, term: ir.Position, relation: Relation, clause: str) -> Value:
        return self._names.mark("name", str(term.number), term.at, super().position(term, relation, clause))

    def star(self, star: ir.Star, frame: Frame) -> Relation:
        relation, mark = super().star(star, frame), self._names.mark
        marked = relation.having([replace(c, value=mark("star", "*", star.at, c.value)) for c in relation.columns])
        openings = []
        for opening in relation.openings:
            whole = opening.everything()
            marker = mark("star", "*", star.at, whole).origins - whole.origins
            openings.append(replace(opening, extra=replace(opening.extra, origins=opening.extra.origins | marker)))
        return replace(marked, openings=tuple(openings))

    def _item(self, item: ir.Item, frame: Frame) -> Named:
        earlier = len(self._names.offsets)
        column = super()._item(item, frame)
        if not item.is_alias:
            return column
        value = self._names.mark("alias", item.name, max(self._names.offsets[earlier:], default=-1), column.value)
        frame.aliases[column.key] = value, frame.aliases[column.key][1]
        return replace(column, value=value)
