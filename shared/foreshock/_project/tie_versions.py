"""Two versions of a tied contract, compared table by table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from foreshock._config.contracts import ContractEntry
from foreshock._contracts.changes import FieldChange
from foreshock._contracts.diff import compare
from foreshock._contracts.diff.graph import PairGraph
from foreshock._contracts.diff.records import Couple, Records
from foreshock._contracts.effects import Effect, Sides
from foreshock._contracts.inventory import Inventory, Record
from foreshock._estate import Estate, Node
from foreshock._impact import World
from foreshock._impact.tables import by_name
from foreshock._project.ties import BrokenTie, Tie, names_read, names_table, pairs_of, tie
from foreshock._sql.dialects import rules_for
from foreshock.models import Risk


@dataclass
class Versions:
    entry: ContractEntry
    old: Inventory
    new: Inventory
    earlier_entry: ContractEntry | None = None
    """Its overrides may name fields that are gone."""

    @cached_property
    def couples(self) -> list[Couple]:
        return Records(self.old, self.new, PairGraph(self.old, self.new)).couples


def effects_between(versions: Versions, before: World, after: Estate) -> Iterator[tuple[str | None, Effect]]:
    """Each with the owner of the contract."""
    entry = versions.entry
    earlier = versions.earlier_entry or entry
    for table, old, new in _records(versions, after):
        if table.id not in before.estate.nodes:
            continue
        changes = _compare(versions, old, new) if new else [_removal(old)]
        if not changes:
            continue
        was = tie(earlier, versions.old, old, table, before)
        owner = entry.owner or versions.new.owner or was.owner
        if new is None:
            tables = dict.fromkeys([table.id, *(link.table for link in was.mapping.links)])
            effects = [Effect(changes[0], "drop", each) for each in tables]
        else:
            effects = _sides(versions, was, new, changes, before, after).effects()
        yield from ((owner, each) for each in effects if each.table in after.nodes)


def _sides(
    versions: Versions, was: Tie, new: Record, changes: list[FieldChange], before: World, after: Estate
) -> Sides:
    def stored_type(table: str, column: str) -> str:
        found = by_name(before.table(table).columns).get(column.lower())
        return found.type if found else ""

    table, assumed = was.table, _unseen(was, changes, before)
    if assumed:
        was = tie(was.entry, was.inventory, was.record, table, before, {table.id: assumed})
    # The same pull request may have mended the readers, which then tell what the new columns are called.
    homes = dict.fromkeys([table.id, *(link.table for link in was.mapping.links)])
    opened = (msgspec.structs.replace(after.nodes[each], columns=None) for each in homes if each in after.nodes)
    later = World(after.replacing(opened), before.scopes, live=False) if after is not before.estate else None
    named = {each: names_read(later, each) if later else [] for each in homes}
    named[table.id] += assumed
    now = tie(versions.entry, versions.new, new, table, before, named)
    return Sides(was.mapping, now.mapping, changes, stored_type, rules_for(table.dialect).parser)


def _unseen(was: Tie, changes: list[FieldChange], world: World) -> list[str]:
    """Where a table's columns are unknown, a field that no SQL names may still have one, which `*` would take."""
    if world.table(was.table.id).complete:
        return []
    paths = (each.path for each in changes if each.kind != "added" and len(each.path) == 1)
    lacking = (path for path in paths if not was.mapping.landings(path) and not was.mapping.doubts(path))
    return [was.mapping.namings[0].column(path) for path in lacking]


def _records(versions: Versions, estate: Estate) -> Iterator[tuple[Node, Record, Record | None]]:
    """Each table that the earlier version fills, with its record in both. A tie need fit only one of them."""
    sides, faults = [], []
    for entry, inventory in ((versions.earlier_entry or versions.entry, versions.old), (versions.entry, versions.new)):
        try:
            sides.append({table.id: record for record, table in pairs_of(entry, inventory, estate)})
        except BrokenTie as fault:
            sides.append({})
            faults.append(fault)
    if len(faults) == len(sides):
        raise faults[-1]
    for table in (estate.nodes[each] for each in sides[0] | sides[1]):
        old, new = (side.get(table.id) for side in sides)
        if not (old and new):  # A record keeps its data under a new name.
            old, new = next((each[:2] for each in versions.couples if old is each.old or new is each.new), (old, new))
        if old and new and new.is_table and names_table(old.name, table) and not names_table(new.name, table):
            new = None
        if old:
            yield table, old, new


def _compare(versions: Versions, old: Record, new: Record) -> list[FieldChange]:
    """Alone, and in the one shape that is mapped to the table."""
    alone = (replace(each, name=old.name, places=(), aliases=(), is_input=False, as_sent=None) for each in (old, new))
    before, after = (
        replace(side, records=[each]) for side, each in zip((versions.old, versions.new), alone, strict=True)
    )
    return [each for each in compare(before, after, old.name) if each.path or each.risk is not Risk.LOW]


def _removal(record: Record) -> FieldChange:
    name = record.name
    return FieldChange(
        field=name, kind="removed", risk=Risk.HIGH, message="was removed or renamed", record=name, file=record.file
    )
