"""What a change to a field is to the columns that it lands in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec.structs import replace

from foreshock._contracts.changes import FieldChange
from foreshock._contracts.column_types import column_type, retype
from foreshock._contracts.inventory import Field
from foreshock._contracts.links import FieldPath, Link
from foreshock._contracts.mapping import Mapping, field_at
from foreshock._contracts.naming import NAMINGS
from foreshock.models import Risk

EffectKind = Literal["drop", "rename", "retype", "add", "drift", "values", "doubt", "none"]
"""`values`: those of an enum come or go. `doubt`: the column may hold this field, or another."""

_OF_PLACE = ("removed", "renamed", "reshaped")
_OF_NAME = ("renamed", "aliased", "reshaped")
_OF_TYPE = ("type_changed", "type_narrowed", "type_widened", "meaning_changed", "reshaped")
_OF_NULLS = ("nullable_changed", "required_changed")
_OF_ENUMS = ("enum_value_added", "enum_value_removed")


class Effect(NamedTuple):
    field: FieldChange
    kind: EffectKind
    table: str
    column: str | None = None
    inside: FieldPath = ()
    to: str = ""
    """The new name or type."""
    type: str = ""
    """Of a column that is added, or that a retyped one had."""
    known_values: tuple[str, ...] = ()


@dataclass
class Sides:
    """One record's earlier and later mapping. The later may hold columns that are only named so far."""

    old: Mapping
    new: Mapping
    changes: Sequence[FieldChange]
    stored_type: Callable[[str, str], str]
    """Of a table's column."""
    parser: str

    def effects(self) -> list[Effect]:
        changes = [each for change in self.changes for each in (change, *self._echoes(change))]
        found = [effect for change in changes for effect in self._effects(change)]
        moves = {(e.table, e.column): e for e in found if e.kind in ("drop", "rename") and not e.inside}
        return [_after_move(each, moves.get((each.table, each.column))) for each in found]

    def _echoes(self, change: FieldChange) -> Iterator[FieldChange]:
        """A definition that is used twice, or within itself, changes in each place that has a column."""
        old, new = self.old.shape, self.new.shape
        if not (changed := field_at(old, change.path)):
            return
        told = {(each.path, each.kind) for each in self.changes}
        holder = field_at(new, self._later(change.path[:-1]))
        for path in dict.fromkeys(e.path[:end] for e in self.old.links for end in range(2, len(e.path) + 1)):
            if (path, change.kind) not in told and field_at(old, path) is changed:
                other = field_at(new, self._later(path[:-1]))
                name = self._later(change.path)[-1:]
                if other and field_at(other.shape, name) is field_at(holder.shape if holder else new, name):
                    field = ".".join(filter(None, (change.record, *path)))
                    yield replace(change, field=field, path=path, to=change.to and (*path[:-1], change.to[-1]))

    def _effects(self, change: FieldChange) -> list[Effect]:
        nothing = Effect(change, "none", self.old.table)
        if change.kind == "added":
            return list(self._additions(change)) or [nothing]
        links = _without_struct_fields(self.old.landings(change.path))
        dropped = {each.table for each in links if each.column is None and self._is_gone(change, each)}
        effects = [Effect(change, "drop", table) for table in sorted(dropped)]
        effects += [self._effect(change, each) for each in links if each.column and each.table not in dropped]
        if change.risk is not Risk.LOW:
            effects += [Effect(change, "doubt", each.table, each.column) for each in self.old.doubts(change.path)]
        return [each for each in effects if each.kind != "none"] or effects[:1] or [nothing]

    def _effect(self, change: FieldChange, link: Link) -> Effect:
        effect = Effect(change, "none", link.table, link.column, link.inside)
        was, now = field_at(self.old.shape, change.path), field_at(self.new.shape, self._later(change.path))
        if link.inside and change.kind in _OF_PLACE:
            return _within_json(effect, was, now)
        if not link.inside and self._is_gone(change, link):
            heir = self._column_of(self._later(link.path)) if change.kind != "removed" else None
            is_renamed = heir and heir[0] == link.table and heir[1].lower() != (link.column or "").lower()
            return effect._replace(kind="rename", to=heir[1]) if heir and is_renamed else effect._replace(kind="drop")
        if change.kind in ("removed", "renamed"):
            is_usurped = change.to and self._holder(link) not in (None, self._later(link.path))
            return effect._replace(kind="drift") if is_usurped else effect
        if change.kind in _OF_ENUMS:
            return effect._replace(kind="values", known_values=tuple(was.shape.values or ()) if was else ())
        if change.kind in _OF_TYPE and was and now and link.path == change.path and not link.inside:
            stored = self.stored_type(link.table, link.column or "")
            if both := retype(was.shape, now.shape, stored, self.parser):
                return effect._replace(kind="retype", type=both[0], to=both[1])
        return effect._replace(kind="drift") if _alters_values(change, was, now) else effect

    def _additions(self, change: FieldChange) -> Iterator[Effect]:
        path = change.to or change.path
        had = {(each.table, (each.column or "").lower()) for each in self.old.links}
        had |= {(table, column.lower()) for table, column in self.old.unmatched_columns}
        paths = [each.path for each in self.new.landings(path) if each.column and not each.inside]
        for each in dict.fromkeys(paths or [path]):
            found, place = field_at(self.new.shape, each), self._column_of(each)
            if found and place and (paths or not found.shape.fields) and (place[0], place[1].lower()) not in had:
                yield Effect(change, "add", *place, type=column_type(found.shape))

    def _later(self, path: FieldPath) -> FieldPath:
        moves = [
            each for each in self.changes if each.kind in _OF_NAME and each.to and path[: len(each.path)] == each.path
        ]
        nearest = max(moves, key=lambda each: len(each.path), default=None)
        return (*nearest.to, *path[len(nearest.path) :]) if nearest else path

    def _is_gone(self, change: FieldChange, link: Link) -> bool:
        is_retyped_in_place = change.kind == "type_changed" and self._later(link.path) == link.path
        return (change.kind in _OF_PLACE or is_retyped_in_place) and self._holder(link) is None

    def _holder(self, link: Link) -> FieldPath | None:
        """The field that fills this column from now on."""
        place = link.table, link.column
        later = (each for each in (*self.new.links, *self.new.ambiguous) if (each.table, each.column) == place)
        return next((each.path for each in later if each.path == link.path or self._is_in_habit(each)), None)

    def _is_in_habit(self, link: Link) -> bool:
        """False where only another loader than this table's would call the column so."""
        own = self.new.home(link.path)[1]
        fitting = [naming for naming in NAMINGS if naming.column(own) == (link.column or "").lower()]
        return link.how != "name" or not fitting or any(naming in self.old.namings for naming in fitting)

    def _column_of(self, path: FieldPath) -> tuple[str, str] | None:
        """The table and column of a field of the later version. None for one that stays within JSON."""
        table, own = self.new.home(path)
        naming = self.old.namings[0]._replace(case=str) if self.old.keeps_case else self.old.namings[0]
        for each in self.new.links:
            if each.path == path and each.column and self._is_in_habit(each):
                # A name that is only read so far has lost its letter case.
                is_respelled = self.old.keeps_case and naming.column(own).lower() == each.column
                return each.table, naming.column(own) if is_respelled else each.column
        if not field_at(self.new.shape, path) or any(each.inside for each in self.new.landings(path)):
            return None
        above = (field_at(self.new.shape, path[:end]) for end in range(len(path) - len(own) + 1, len(path)))
        is_in_list = any(each and each.shape.kind in ("array", "map") for each in above)
        return None if is_in_list and naming.separator != "." else (table, naming.column(own))


def _without_struct_fields(links: list[Link]) -> list[Link]:
    """They follow their struct."""
    places = {(each.table, each.column) for each in links}
    return [each for each in links if (each.table, (each.column or "").rpartition(".")[0]) not in places]


def _within_json(effect: Effect, was: Field | None, now: Field | None) -> Effect:
    change = effect.field
    if change.kind == "removed":
        return effect._replace(kind="drop")
    if not change.to:
        return effect._replace(kind="drift")
    is_beside = change.to[:-1] == change.path[:-1]
    if is_beside and was and now and set(was.stored_names) & set(now.stored_names):
        return effect
    above = len(change.path) - sum(key != "*" for key in effect.inside)
    is_same_column = change.to[:above] == change.path[:above]
    to = ".".join((effect.column or "", *change.to[above:]))
    return effect._replace(kind="rename", to=to) if is_same_column else effect._replace(kind="drop")


def _alters_values(change: FieldChange, was: Field | None, now: Field | None) -> bool:
    if change.kind in _OF_NULLS:
        return _may_be_null(now) and not (was and _may_be_null(was))
    if change.kind in ("default_changed", "number_changed"):
        return change.risk is not Risk.LOW
    return change.kind in _OF_TYPE and change.kind != "type_widened"


def _may_be_null(field: Field | None) -> bool:
    return not field or field.shape.nullable or not field.required


def _after_move(effect: Effect, move: Effect | None) -> Effect:
    """What else happens to a column that is renamed, happens under its new name."""
    if move is None or move is effect or effect.kind in ("none", "add", "doubt"):
        return effect
    if move.kind == "drop" or (effect.kind in ("drop", "rename") and not effect.inside):
        return move._replace(field=effect.field)
    return effect._replace(column=move.to)
