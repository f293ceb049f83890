"""Edges from a contract's fields: to a source's column, or to the columns that take a field out of its payload."""

from __future__ import annotations

from collections.abc import Iterator

from foreshock.estate import Node
from foreshock.estate.facts import CONTRACT
from foreshock.impact import World
from foreshock.walk.columns import Columns
from foreshock.walk.edges import ColumnEdge, ColumnRef


class Sent:
    def __init__(self, world: World, columns: Columns) -> None:
        self._world, self._columns = world, columns
        self.into: dict[str, list[ColumnEdge]] = {}
        self.readers: dict[str, dict[str, None]] = {}
        """By a contract's id. They need not be its children."""
        nodes = world.estate.nodes
        for contract in (nodes[each] for each in nodes if each.startswith(f"{CONTRACT}.")):
            for edge in dict.fromkeys(self._edges(contract)):
                self.into.setdefault(edge.target.node, []).append(edge)
                self.readers.setdefault(contract.id, {})[edge.target.node] = None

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
            from foreshock.impact.payloads import paths_read

            for read in paths_read(self._world, table, column):
                if read.doubt or self._world.estate.nodes[read.node].is_test:
                    continue
                for source in (source for source, path in fields if read.matches(path)):
                    yield from (ColumnEdge(source, self._ref(read.node, name), "value") for name in read.columns)
                    if not read.columns:
                        yield ColumnEdge(source, ColumnRef(read.node, None), "rows")

    def _ref(self, node_id: str, name: str) -> ColumnRef:
        return ColumnRef(node_id, self._columns.ref_name(node_id, name))
