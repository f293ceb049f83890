"""Each node's columns: those that are known, and those that other nodes' SQL shows it to have."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from foreshock._estate import Column
from foreshock._estate.graph import depth_first
from foreshock._impact import World
from foreshock._impact.results import NO_RESULT, of_writes
from foreshock._sql.binding import EVERY, ROWS, Binding, Origin, split_origin


class Columns:
    """`assumed`: a node and a column that it has on the asker's word."""

    def __init__(self, world: World, assumed: tuple[str, str] | None = None) -> None:
        self._world, self._assumed = world, assumed
        self.of = cache(self._of)
        self._wanted = cache(self._wanted_of)

    def _of(self, node_id: str) -> dict[str, Column]:
        """By lower-case name. A job's are those that it selects or writes."""
        node = self._world.estate.nodes[node_id]
        if node.is_job:
            known = tuple(Column(name) for name in job_outputs(self._world, self._world.binding(node_id)))
        else:
            known = self._world.table(node_id).columns or node.declared_columns
        columns = {column.name.lower(): column for column in known}
        if not self.is_complete(node_id):
            result = self._world.binding(node_id).result or NO_RESULT
            for output in result.outputs if node.writers else ():
                columns.setdefault(output.name.lower(), Column(output.name))
            names = {name for each in depth_first([node_id], self._passed_from) for name in self._wanted(each)}
            columns |= {name: Column(name) for name in sorted(names - result.absent - columns.keys())}
        return columns

    def is_complete(self, node_id: str) -> bool:
        if self._world.estate.nodes[node_id].is_job:
            return (self._world.binding(node_id).result or NO_RESULT).complete
        return self._world.table(node_id).complete

    def meant_by(self, column: Origin) -> Iterator[tuple[str, str]]:
        """The node and lower-case name of each column that an origin stands for."""
        node_id, name = split_origin(column)
        if name == ROWS or node_id not in self._world.estate.nodes:
            return
        if name == EVERY:
            stated = {each.name.lower() for each in self._world.table(node_id).columns}
            yield from ((node_id, each) for each in self.of(node_id) if each not in stated)
        else:
            yield node_id, name

    def ref_name(self, node_id: str, name: str) -> str:
        """As the node spells it."""
        column = self.of(node_id).get(name.lower())
        return column.name if column else name

    def _passed_from(self, node_id: str) -> list[str]:
        passes = (self._world.binding(node_id).result or NO_RESULT).passes
        return [each for each in passes if each in self._world.estate.nodes]

    def _passed_to(self, node_id: str) -> list[str]:
        estate = self._world.estate
        self._world.analyse(children := estate.children(node_id))
        return [each for each in children if node_id in (*self._passed_from(each), *estate.nodes[each].writers)]

    def _wanted_of(self, node_id: str) -> set[str]:
        """The names that are expected of a node's unknown columns, by its readers or by those below a `*`."""
        names: set[str] = set()
        for carrier in depth_first([node_id], self._passed_to):
            read = (r.origin for c in self._world.estate.children(carrier) for r in self._world.binding(c).readings)
            wanted = {name for table, name in map(split_origin, read) if table == carrier}
            wanted |= {column.name.lower() for column in self._world.estate.nodes[carrier].columns or ()}
            wanted |= {self._assumed[1]} if self._assumed and self._assumed[0] == carrier else set()
            own = (self._world.binding(carrier).result or NO_RESULT).outputs
            names |= wanted - {output.name.lower() for output in own}
        return names - {ROWS, EVERY}


def job_outputs(world: World, binding: Binding) -> dict[str, frozenset[Origin]]:
    """What goes into each of a job's columns."""
    found: dict[str, frozenset[Origin]] = {}
    covered: dict[str, frozenset[Origin]] = {}
    for (_, name), (label, origins) in written_columns(world, binding).items():
        found[label] = found.get(label, frozenset()) | origins
        covered[name] = covered.get(name, frozenset()) | origins
    for output in binding.result.outputs if binding.result else ():
        written = covered.get(output.name.lower())
        if written is None or output.origins - written:
            found[output.name] = found.get(output.name, frozenset()) | (output.origins - (written or frozenset()))
    return found


def written_columns(world: World, binding: Binding) -> dict[tuple[str, str], tuple[str, frozenset[Origin]]]:
    """By table and lower-case name: what the job calls that column, and what goes into it.

    A name that it writes into several tables gets its table's before it, or the paths would cross.
    """
    tables = dict.fromkeys(written.table for written in binding.writes)
    results = {table: of_writes(each for each in binding.writes if each.table == table) for table in tables}
    outputs = [(table, output) for table, result in results.items() if result for output in result.outputs]
    homes: dict[str, set[str]] = {}
    for table, output in outputs:
        homes.setdefault(output.name.lower(), set()).add(table)
    found = {}
    for table, output in outputs:
        name, node = output.name.lower(), world.estate.nodes.get(table)
        label = f"{node.name}.{output.name}" if node and len(homes[name]) > 1 else output.name
        found[table, name] = label, output.origins
    return found
