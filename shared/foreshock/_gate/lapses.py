"""Breaks made by a build that was never recorded: it was killed, its store was down, or the hook was off."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from foreshock._gate.memory import Memory
from foreshock._gate.tables import Tables
from foreshock._impact import World
from foreshock._sql import Scopes


def lapsed(node_ids: Iterable[str], tables: Tables, memory: Memory) -> list[str]:
    """Those whose relations no longer have the columns that were recorded."""
    recorded = (each for each in node_ids if each in memory.builds and memory.builds[each].node.columns)
    return [each for each in recorded if tables.own(each) and not tables.build(each)]


def broken_since_record(
    now: World, tables: Collection[str], readers: Collection[str], memory: Memory, scopes: Scopes
) -> list[str]:
    """The readers with a fault that the recorded columns did not give, so that SQL which we misread raises no alarm."""
    if not (faulty := [each for each in readers if now.faults(each)]):
        return []
    recorded = (replace(now.estate.nodes[each], columns=memory.builds[each].node.columns) for each in tables)
    then = World(now.estate.replacing(recorded), scopes)
    return [each for each in faulty if len(now.faults(each)) > len(then.faults(each))]
