"""The columns that nothing reads, in one pass from the last table to the first.

A column is held if a reader names it, or takes it through a star into a column that is held. For the rest, each reader
is bound once without them, since a star can depend on a column that it never names, as under UNION.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from foreshock._estate import Node
from foreshock._impact.probe import Probe
from foreshock._impact.shifts import Shift
from foreshock._impact.tables import by_name, reshaped, top_level
from foreshock._impact.world import World
from foreshock._sql.binding import EVERY, Binding, Fault, Origin, Table, split_origin
from foreshock._sql.scopes import paused_collector
from foreshock.errors import ForeshockError
from foreshock.models import Verdict

_MOST_HALVINGS = 4


class UnusedColumn(msgspec.Struct, frozen=True):
    name: str
    reaches: list[str]
    """Ids of the final tables that a star carries it into."""


class UnusedInTable(msgspec.Struct, frozen=True):
    id: str
    name: str
    type: str
    file: str
    columns: list[UnusedColumn]
    column_count: int


class Unused(msgspec.Struct):
    unused: list[UnusedInTable] = []
    final: list[UnusedInTable] = []
    """Tables that nothing known reads, tests aside. Whoever they are built for is out of our sight."""
    in_doubt: int = 0
    """Columns that are left out because something may read them."""
    doubted_by: list[str] = []
    unknown_tables: list[str] = []
    """Those whose columns are not all known."""
    notes: list[str] = []


@dataclass
class _Fates:
    """Of one table's columns, by lower-case name. One that is neither free nor in doubt is read."""

    free: dict[str, frozenset[str]]
    """Each with the final tables that it reaches."""
    doubted: dict[str, str] = field(default_factory=dict)
    """Each with the node that may read it."""
    is_final: bool = False

    def read(self, names: Iterable[str]) -> None:
        for name in names:
            self.free.pop(name, None)
            self.doubted.pop(name, None)

    def doubt(self, names: Iterable[str], reader: str) -> None:
        for name in list(names):
            if self.free.pop(name, None) is not None:
                self.doubted[name] = reader


def unused_columns(world: World, table: str | None = None) -> Unused:
    estate = world.estate
    asked = [estate.find(table).id] if table is not None else _own(estate.nodes.values())
    if table is not None and not _is_table(estate.nodes[asked[0]]):
        raise ForeshockError(f"`{table}` has no columns of its own. Name a model, source, seed or snapshot.")
    order = estate.downstream(asked)
    with paused_collector():
        world.analyse(order)
        search = _Search(world)
        for node in (estate.nodes[each] for each in reversed(order)):
            if _is_table(node):
                search.settle(node)
    return search.answer(sorted(node_id for node_id in asked if _is_table(estate.nodes[node_id])))


def _own(nodes: Iterable[Node]) -> list[str]:
    return [node.id for node in nodes if not node.is_of_other_project]


def _is_table(node: Node) -> bool:
    return bool(node.relation) and not node.is_test


class _Search:
    def __init__(self, world: World) -> None:
        self._world = world
        self._fates: dict[str, _Fates] = {}

    def settle(self, node: Node) -> None:
        """After all that read it."""
        estate, table = self._world.estate, self._world.table(node.id)
        readers = [estate.nodes[each] for each in dict.fromkeys(estate.children(node.id)) if each != node.id]
        is_final = not any(self._takes_from(reader, node.id) for reader in readers)
        own = by_name(top_level(table.columns)).keys() - by_name(node.managed_columns).keys()
        fates = self._fates[node.id] = _Fates(dict.fromkeys(own, frozenset({node.id} if is_final else ())))
        fates.is_final = is_final
        fates.read(own if node.contract else ())
        fates.read(use.column.strip('"`').lower() for use in node.uses if use.table == node.id)
        for each in (node, *readers, *(estate.nodes[key] for key in node.writers if key in estate.nodes)):
            fates.read(_named(self._world.binding(each.id), node.id))
        for reader in readers:
            self._follow_stars(table, reader, fates)
        for each in (node, *readers):
            fates.doubt((name for mention in each.mentions for name in mention.names), each.id)
        for reader in readers:
            if fates.free and (reader.queries or reader.doubt or reader.inspects):
                self._try_without(table, reader, sorted(fates.free), fates)

    def _takes_from(self, reader: Node, table: str) -> bool:
        """A test does not, nor does a model that depends on the table only to be built after it."""
        binding = self._world.binding(reader.id)
        reads = any(split_origin(reading.origin)[0] == table for reading in binding.readings)
        return not reader.is_test and bool(reads or reader.doubt or binding.unread or not reader.queries)

    def _follow_stars(self, table: Table, reader: Node, fates: _Fates) -> None:
        result, below = self._world.binding(reader.id).result, self._fates.get(reader.id)
        for output in result.outputs if result and not reader.is_test else ():
            names, name = list(_columns(output.origins, table.id)), output.name.lower().partition(".")[0]
            if below and name in below.free:
                fates.free |= {each: fates.free[each] | below.free[name] for each in names if each in fates.free}
            elif below and name in below.doubted:
                fates.doubt(names, below.doubted[name])
            else:  # which holds for a job too: its rows go somewhere that we cannot see
                fates.read(names)

    def _try_without(self, table: Table, reader: Node, names: list[str], fates: _Fates, halvings: int = 0) -> None:
        gone = set(names)
        kept = tuple(column for column in table.columns if column.name.lower().partition(".")[0] not in gone)
        kept = tuple(column for column in kept if column.name.lower() not in gone)
        probe = Probe(self._world, reader.id, {table.id: Shift(table=reshaped(table, kept, table.complete))})
        verdicts = {reason.verdict for reason in probe.reasons()} - {Verdict.RESHAPED}
        lost = probe.case.new.lost if probe.case.new else ()
        below = self._fates.get(reader.id)
        if not verdicts and not (below and any(name.partition(".")[0] not in below.free for name in lost)):
            return
        of_any = Verdict.UNPROVEN in verdicts or any(map(_is_of_any_column, probe.case.now.faults))
        if len(names) > 1 and not of_any and halvings < _MOST_HALVINGS:
            for half in (names[: len(names) // 2], names[len(names) // 2 :]):
                self._try_without(table, reader, half, fates, halvings + 1)
        elif verdicts - {Verdict.UNPROVEN} and (of_any or len(names) == 1):
            fates.read(names)
        else:
            fates.doubt(names, reader.id)

    def answer(self, node_ids: list[str]) -> Unused:
        answer, doubters = Unused(), set[str]()
        for node_id in node_ids:
            node, table, fates = self._world.estate.nodes[node_id], self._world.table(node_id), self._fates[node_id]
            answer.in_doubt += len(fates.doubted)
            doubters.update(fates.doubted.values())
            if not table.complete:
                answer.unknown_tables.append(node_id)
            columns = top_level(table.columns)
            free = [
                UnusedColumn(column.name, sorted(fates.free[column.name.lower()] - {node_id}))
                for column in columns
                if column.name.lower() in fates.free
            ]
            if free:
                name = node.aliases[0] if node.type == "source" and node.aliases else node.name
                entry = UnusedInTable(node_id, name, node.type, node.file, free, len(columns))
                (answer.final if fates.is_final else answer.unused).append(entry)
        answer.doubted_by = sorted(doubters)
        return answer


def _is_of_any_column(fault: Fault) -> bool:
    """Then there is no use in trying with fewer, as when one side of a UNION gets narrower."""
    return fault.kind in ("contract", "schema") or (fault.kind == "width" and fault.name == fault.clause)


def _named(binding: Binding, table: str) -> Iterator[str]:
    """The columns of a table that a node names, decides its rows by, or writes."""
    yield from _columns((reading.origin for reading in binding.readings), table)
    for result in filter(None, (binding.result, *(written.result for written in binding.writes))):
        yield from _columns(result.rows | result.feeds_unknown, table)
    for written in binding.writes:
        yield from (output.name.lower() for output in written.result.outputs if written.table == table)


def _columns(origins: Iterable[Origin], table: str) -> Iterator[str]:
    """A field stands for its struct too."""
    for source, column in map(split_origin, origins):
        if source == table and column != EVERY:
            yield from {column, column.partition(".")[0]}
