"""Changes to a contract's fields, as the engine's own changes to the columns that they land in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from foreshock._contracts.effects import Effect
from foreshock._estate import Column, Estate, Node
from foreshock._impact.outcome import Outcome
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from foreshock._impact.tables import by_name, reshaped, stated_table
from foreshock._impact.world import World
from foreshock._sql import types
from foreshock._sql.binding import Table
from foreshock._sql.dialects import rules_for
from foreshock.models import Change, ChangeKind

_KINDS = {
    "drop": ChangeKind.DROP,
    "rename": ChangeKind.RENAME,
    "retype": ChangeKind.RETYPE,
    "add": ChangeKind.ADD,
    "drift": ChangeKind.LOGIC,
    "values": ChangeKind.LOGIC,
}


def change_of(effect: Effect, estate: Estate) -> Change | None:
    """A path within JSON follows its column, as a struct's field does."""
    if effect.kind not in _KINDS:
        return None
    column = effect.column and ".".join((effect.column, *effect.inside))
    table = estate.nodes[effect.table].name
    return Change(id=effect.table, table=table, column=column, kind=_KINDS[effect.kind], to=effect.to or None)


def seeds_of(effects: Iterable[Effect], before: World, after: Estate) -> dict[str, Shift]:
    by_table: dict[str, list[Effect]] = {}
    for effect in (each for each in effects if each.kind in _KINDS and each.kind != "values"):
        by_table.setdefault(effect.table, []).append(effect)
    return {table: _shift(own, before, after.nodes[table]) for table, own in by_table.items()}


def finish(outcome: Outcome, effects: Sequence[Effect]) -> None:
    """Completes an outcome that came of these effects' seeds."""
    by_change: dict[Change, list[Effect]] = {}
    for effect in effects:
        if change := change_of(effect, outcome.after.estate):
            by_change.setdefault(change, []).append(effect)
    told = {(each.table, (each.column or "").lower()) for own in by_change.values() for each in own}
    told |= {(each.id, (each.to or "").lower()) for each in by_change if each.kind is ChangeKind.RENAME}
    others = (each for each in outcome.changes if (each.id, (each.column or "").lower()) not in told)
    outcome.changes = [*by_change, *others]
    for change, own in by_change.items():
        if change.kind is ChangeKind.LOGIC or own[0].inside or not change.column:
            outcome.retracers[change] = partial(_alone, own)
    _add_enum_findings(outcome, effects)


def _alone(effects: Sequence[Effect], world: World) -> Outcome:
    outcome = Propagation(world, world.estate, Settings()).run(seeds_of(effects, world, world.estate))
    _add_enum_findings(outcome, effects)
    return outcome


def _add_enum_findings(outcome: Outcome, effects: Iterable[Effect]) -> None:
    for each in (effect for effect in effects if effect.kind == "values"):
        from foreshock._impact.enums import add_value_findings

        values = each.field.values
        added, removed = (values, ()) if each.field.kind == "enum_value_added" else ((), values)
        add_value_findings(outcome, each.table, each.column or "", each.inside, added, removed, each.known_values)


def _shift(effects: list[Effect], before: World, node: Node) -> Shift:
    shift = Shift(causes=frozenset({node.id}))
    if any(each.column is None for each in effects):
        shift.dropped = True
        return shift
    old, earlier = before.table(node.id), before.estate.nodes[node.id]
    # A later catalog may show changes of its own.
    is_restated = node.type == "source" and None not in (node.columns, earlier.columns)
    start = stated_table(node, before.live) if is_restated and node.columns != earlier.columns else old
    own = [each for each in effects if not each.inside and each.kind != "drift"]
    if own or start is not old:
        shift.table = _table(old, start, own, node.dialect)
    whole = {_name(each) for each in effects if each.kind == "drift" and not each.inside}
    whole |= {_name(each) for each in own if each.kind == "retype" and each.field.kind == "meaning_changed"}
    whole |= shift.table.narrowed if shift.table else frozenset()
    for each in (effect for effect in effects if effect.inside and _name(effect) not in whole):
        shift.paths[_name(each)] = shift.paths.get(_name(each), frozenset()) | {each.inside}
    fields = {name for name in by_name(old.columns) if name.startswith(tuple(f"{each}." for each in whole))}
    shift.drifted = whole | fields | shift.paths.keys()
    return shift


def _table(old: Table, start: Table, effects: list[Effect], dialect: str) -> Table:
    rules, had = rules_for(dialect), by_name(old.columns)
    fresh = {each.to.lower() for each in effects if each.kind == "rename"}
    if not old.complete:
        unlisted = by_name(Column(each.column or "") for each in effects if each.kind != "add")
        had |= {name: column for name, column in unlisted.items() if name not in had and name not in fresh}
    gone = _moves(effects, had)
    columns: dict[str, Column] = {}
    for name, column in (by_name(start.columns) if start is not old else had).items():
        if name not in gone:
            columns[name] = column
        elif to := gone[name]:
            columns.setdefault(to.lower(), Column(rules.stored(to, not to.islower()), column.type))
    for name, kind in ((each.column or "", each.type) for each in effects if each.kind == "add"):
        columns.setdefault(name.lower(), Column(rules.stored(name, not name.islower()), kind))
    was = {_name(each): each for each in effects if each.kind == "retype" and _name(each) in columns}
    columns |= {name: Column(columns[name].name, each.to) for name, each in was.items()}
    table = reshaped(replace(old, columns=tuple(had.values())), tuple(columns.values()), old.complete, dialect)
    # The catalog may be older than a column that its readers name.
    table.lost = table.lost | {name: True for name in gone if name not in columns}
    table.renamed_from = {to.lower(): name for name, to in gone.items() if to}
    table.retyped = table.retyped.union(was)
    table.retyped_from = table.retyped_from | {name: each.type for name, each in was.items()}
    table.narrowed = table.narrowed.union(n for n, e in was.items() if not types.widens(e.type, e.to, rules.parser))
    return table


def _moves(effects: list[Effect], columns: dict[str, Column]) -> dict[str, str]:
    """The new name of each column that goes, or nothing. A struct takes its fields along."""
    moves: dict[str, str] = {}
    for each in (effect for effect in effects if effect.kind in ("drop", "rename")):
        name = _name(each)
        fields = (column.name for lower, column in columns.items() if lower.startswith(f"{name}."))
        moves |= {field.lower(): each.to and each.to + field[len(name) :] for field in (name, *fields)}
    return moves


def _name(effect: Effect) -> str:
    return (effect.column or "").lower()
