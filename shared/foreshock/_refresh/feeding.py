"""The tables above a column that feed it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from foreshock._impact import Outcome, World
from foreshock._sql.binding import EVERY, ROWS, Binding, Origin, Result, origin, split_origin

_JOINING = ("JOIN", "NATURAL JOIN", "USING")


def feeding(outcome: Outcome, columns: Mapping[str, set[str]], within: set[str]) -> set[str]:
    """Ids of the tables that give these columns their values, or whose columns filter or group them on the way.

    Every table that a query reads has some say in its rows, so one that is only joined does not count: else nothing
    would ever be pruned. Only the nodes `within` are bound.
    """
    before, after = outcome.before, outcome.after
    before.analyse(each for each in within if each in before.estate.nodes)
    seen, waiting = set[Origin](), [origin(table, name) for table, names in columns.items() for name in names]
    while waiting:
        if (column := waiting.pop()) not in seen:
            seen.add(column)
            table, name = split_origin(column)
            if table in within:
                # The later world has bound only what the change reached, and lacks a column that was dropped.
                lost = (shift := outcome.shifts.get(table)) and shift.table and name in shift.table.lost
                waiting += inputs_of(after if after.is_bound(table) and not lost else before, table, name)
    return {split_origin(column)[0] for column in seen}


def inputs_of(world: World, table: str, name: str) -> Iterator[Origin]:
    node, binding = world.node(table), world.binding(table)
    everything = [origin(parent, EVERY) for parent in world.estate.parents(table)]
    result = binding.result
    unread = any(node.queries[query].role != "hook" for query, _, _ in binding.unread)
    if name in (EVERY, ROWS) or result is None or node.doubt or unread:
        yield from everything
        return
    # A constant or a count comes of the rows alone, and a column that we cannot find may come from anywhere.
    yield from _values(result, name) or everything
    yield from _filters(binding, result)
    if any(not mention.is_note and mention.names for mention in node.mentions):
        named = {name for mention in node.mentions if not mention.is_note for name in mention.names}
        for parent in world.estate.parents(table):
            known = world.table(parent)
            found = named & {column.name.lower() for column in known.columns} if known.complete else {EVERY}
            yield from (origin(parent, each) for each in found)


def _values(result: Result, name: str) -> set[Origin]:
    outputs = [output for output in result.outputs if f"{output.name.lower()}.".startswith(f"{name}.")]
    if outputs or result.complete:
        return {each for output in outputs for each in output.origins}
    return {*(origin(table, name) for table in result.passes), *result.feeds_unknown}


def _filters(binding: Binding, result: Result) -> Iterator[Origin]:
    clauses: dict[Origin, set[str]] = {}
    for reading in binding.readings:
        clauses.setdefault(reading.origin, set()).add(reading.clause)
    for column in result.rows:
        places = clauses.get(column, set())
        only_joins = not places.isdisjoint(_JOINING) and places <= {*_JOINING, "SELECT"}
        if split_origin(column)[1] != ROWS and not only_joins:
            yield column
