"""Edges from column to column, across models, tasks and the tables that tasks write."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import starmap

from foreshock._estate import Node
from foreshock._estate.graph import depth_first
from foreshock._impact import World
from foreshock._impact.results import NO_RESULT
from foreshock._sql.binding import Binding, Origin, origin, split_origin
from foreshock._walk.columns import Columns, job_outputs, written_columns
from foreshock._walk.edges import ColumnEdge, ColumnRef, Direction, Role
from foreshock._walk.sent import Sent

Key = tuple[str, str]
"""A node's id and a column's name in lower case. The name is empty for the node as a whole."""


def key_of(ref: ColumnRef) -> Key:
    return ref.node, (ref.column or "").lower()


class Paths:
    """Works out each node's edges when they are first needed, and keeps them."""

    def __init__(self, world: World, assumed: Key | None = None) -> None:
        self.world = world
        self.columns = Columns(world, assumed)
        self.into = cache(self._into)
        self.by_end = cache(self._index)

    @cached_property
    def sent(self) -> Sent:
        return Sent(self.world, self.columns)

    def readers(self, node_id: str) -> list[str]:
        """The nodes at which an edge from this one may end."""
        return list(dict.fromkeys([*self.world.estate.children(node_id), *self.sent.readers.get(node_id, ())]))

    def around(self, chosen: Iterable[ColumnRef], direction: Direction, depth: int) -> list[ColumnEdge]:
        """Only values are followed. An edge that decides rows, or only names a column, is where a path ends."""
        starts = [key_of(each) for each in chosen if each.node in self.world.estate.nodes]
        above = self._walk(starts, 0 if direction == "downstream" else depth, down=False)
        below = self._walk(starts, 0 if direction == "upstream" else depth, down=True)
        return list(dict.fromkeys([*above, *below]))

    def feeding(self, columns: Iterable[Key]) -> set[Key]:
        """These columns, and all whose values reach them."""
        return set(map(split_origin, depth_first(starmap(origin, columns), self._sources)))

    def fed_by(self, columns: Iterable[Key], among: Collection[Key]) -> set[Key]:
        """Those of `among` that are these columns or carry their values. It looks upward, where there is less."""
        readers: dict[Origin, list[Origin]] = {}
        for column in starmap(origin, self.feeding(among)):
            for source in self._sources(column):
                readers.setdefault(source, []).append(column)
        reached = depth_first(starmap(origin, columns), lambda each: readers.get(each, ()))
        return set(map(split_origin, reached)).intersection(among)

    def outputs(self, node: Node, binding: Binding) -> dict[str, frozenset[Origin]]:
        """What goes into each column, by lower-case name. That of a column which passes unseen is inferred."""
        result = binding.result or NO_RESULT
        known = job_outputs(self.world, binding) if node.is_job else {o.name: o.origins for o in result.outputs}
        found = {name.lower(): origins for name, origins in known.items()}
        managed = {column.name.lower() for column in node.managed_columns}
        for name in () if result.complete else self.columns.of(node.id):
            if name not in found and name not in managed and name not in result.absent:
                found[name] = result.feeds_unknown.union(origin(table, name) for table in result.passes)
        return found

    def _walk(self, starts: list[Key], depth: int, down: bool) -> Iterator[ColumnEdge]:
        wave, seen = starts, set(starts)
        while wave and depth > 0:
            edges = list(self._leaving(wave) if down else self._reaching(wave))
            yield from edges
            ends = (key_of(edge.target if down else edge.source) for edge in edges if edge.target.column)
            wave, depth = [each for each in dict.fromkeys(ends) if each not in seen], depth - 1
            seen.update(wave)

    def _leaving(self, wave: list[Key]) -> Iterator[ColumnEdge]:
        estate = self.world.estate
        readers = {
            node_id: [each for each in self.readers(node_id) if not estate.nodes[each].is_test]
            for node_id in dict(wave)
        }
        self.world.analyse(each for found in readers.values() for each in found)
        for key in wave:
            for reader in readers[key[0]]:
                yield from self.by_end(reader).get(key, ())

    def _reaching(self, wave: list[Key]) -> Iterator[ColumnEdge]:
        self.world.analyse(dict(wave))
        for key in wave:
            yield from self.by_end(key[0]).get(key, ())
        for node_id in dict(wave):
            yield from (edge for edge in self.by_end(node_id).get((node_id, ""), ()) if edge.role != "named")

    def _sources(self, column: Origin) -> list[Origin]:
        key = split_origin(column)
        edges = self.by_end(key[0]).get(key, ()) if key[0] in self.world.estate.nodes else ()
        return [origin(*key_of(edge.source)) for edge in edges]

    def _index(self, node_id: str) -> dict[Key, list[ColumnEdge]]:
        index: dict[Key, list[ColumnEdge]] = {}
        for edge in self.into(node_id):
            index.setdefault(key_of(edge.source), []).append(edge)
            index.setdefault(key_of(edge.target), []).append(edge)
        return index

    def _into(self, node_id: str) -> list[ColumnEdge]:
        """Every edge that ends at this node."""
        return [*self._from_tables(self.world.estate.nodes[node_id]), *self.sent.into.get(node_id, ())]

    def _from_tables(self, node: Node) -> list[ColumnEdge]:
        if node.writers:
            return list(dict.fromkeys(self._from_writers(node)))
        binding = self.world.binding(node.id)
        result = binding.result or NO_RESULT
        edges = [
            e for name, into in self.outputs(node, binding).items() for e in self._edges(into, node, name, "value")
        ]
        carried = {edge.source for edge in edges}
        edges += (edge for edge in self._edges(result.feeds_unknown, node, "", "value") if edge.source not in carried)
        edges += self._edges(result.rows, node, "", "rows")
        used = {edge.source for edge in edges}
        named = self._edges({reading.origin for reading in binding.readings}, node, "", "named")
        return [*edges, *(edge for edge in named if edge.source not in used)]

    def _edges(self, origins: Iterable[Origin], node: Node, name: str, role: Role) -> list[ColumnEdge]:
        sources = {key for each in origins for key in self.columns.meant_by(each) if key[0] != node.id}
        target = self._ref(node.id, name) if name else ColumnRef(node.id, None)
        return [ColumnEdge(self._ref(*source), target, role) for source in sorted(sources)]

    def _from_writers(self, table: Node) -> Iterator[ColumnEdge]:
        nodes = self.world.estate.nodes
        for writer in (each for each in table.writers if each in nodes):
            binding = self.world.binding(writer)
            same = self.world.estate.written_as(writer, table)
            written = written_columns(self.world, binding)
            labels = {name: label for (target, name), (label, _) in written.items() if target in same}
            if any(each.table in same and not each.result.complete for each in binding.writes):
                unseen = self.columns.of(writer).keys() - {label.lower() for label, _ in written.values()}
                labels = {name: name for name in self.columns.of(table.id) if name in unseen} | labels
            for name, label in labels.items():
                yield ColumnEdge(self._ref(writer, label), self._ref(table.id, name), "value")

    def _ref(self, node_id: str, name: str) -> ColumnRef:
        return ColumnRef(node_id, self.columns.ref_name(node_id, name))
