"""Edges from a contract's fields: to a source's column, or to the columns that take a field out of its payload."""

from __future__ import annotations

from collections.abc import Iterator

from foreshock._estate import Node
from foreshock._estate.facts import CONTRACT
from foreshock._impact import World
from foreshock._walk.columns import Columns
from foreshock._walk.edges import ColumnEdge, ColumnRef


class Sent:
    def __init__(self, world: World, columns: Columns) -> None:
        self._world, self._columns = world, columns
        self.into: dict[str, list[ColumnEdge]] = {}
        self.readers: dict[str, dict[str, None]] = {}
        """By a contract's id. They need not be its children."""
        self.doubts: dict[tuple[str, str], dict[str, str]] = {}
        """By a contract and a field in lower case: who may take it out of a payload, and why that is unsure."""
        nodes = world.estate.nodes
        for contract in (nodes[each] for each in nodes if each.startswith(f"{CONTRACT}.")):
            for edge in dict.fromkeys(self._edges(contract)):
                self.into.setdefault(edge.target.node, []).append(edge)
                self.readers.setdefault(contract.id, {})[edge.target.node] = None

    def within(self, contract: str, name: str) -> list[ColumnEdge]:
        """The edges of an object's fields, as its own."""
        edges = (edge for reader in self.readers.get(contract, ()) for edge in self.into[reader])
        inner = (e for e in edges if e.source.node == contract and f"{e.source.column}".lower().startswith(f"{name}."))
        return [ColumnEdge(self._ref(contract, name), edge.target, edge.role) for edge in inner]

    def _edges(self, contract: Node) -> Iterator[ColumnEdge]:
        payloads: dict[tuple[str, str], list[tuple[ColumnRef, tuple[str, ...]]]] = {}
        for field in contract.fields:
            source = ColumnRef(contract.id, field.name)
            for landing in field.landings:
                if landing.path:
                    payloads.setdefault((landing.table, landing.column), []).append((source, landing.path))
                elif landing.column:
                    yield ColumnEdge(source, self._ref(landing.table, landing.column), "value")
        for (table, column), fields in payloads.items():
            from foreshock._impact.payloads import paths_read

            for read in paths_read(self._world, table, column):
                if self._world.estate.nodes[read.node].is_test:
                    continue
                for source in (source for source, path in fields if read.matches(path)):
                    if read.doubt:
                        self.doubts.setdefault((contract.id, f"{source.column}".lower()), {})[read.node] = read.doubt
                        continue
                    yield from (ColumnEdge(source, self._ref(read.node, name), "value") for name in read.columns)
                    if not read.columns:
                        yield ColumnEdge(source, ColumnRef(read.node, None), "rows")

    def _ref(self, node_id: str, name: str) -> ColumnRef:
        return ColumnRef(node_id, self._columns.ref_name(node_id, name))
