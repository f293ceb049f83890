"""From column to column. Values are followed; a use that decides rows, or only names a column, ends a path."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from foreshock._estate import Node
from foreshock._estate.facts import CONTRACT
from foreshock._impact import World
from foreshock._impact.landing import field_named
from foreshock._impact.results import NO_RESULT
from foreshock._impact.tables import by_name
from foreshock._impact.what_if import stored_name as stored_name
from foreshock._sql.binding import EVERY, ROWS, split_origin
from foreshock._walk.answers import End, ReachedColumn, Step, Unproven, Walk, Way
from foreshock._walk.edges import ColumnEdge, ColumnRef, Role
from foreshock._walk.expressions import Expressions
from foreshock._walk.paths import Key, Paths, key_of
from foreshock._walk.tables import Limits, walk_of


def trace_column(world: World, node: Node, column: str, way: Way, limits: Limits) -> Walk:
    table = world.table(node.id)
    name = field_named(node, column) if node.type == CONTRACT else stored_name(node, table, column, None)
    walk = _Trace(world, ColumnRef(node.id, name), way, limits).walk()
    if name.lower() not in by_name(table.columns):
        walk.notes.append(f"Not all columns of {node.name} are known, so `{name}` is taken on trust.")
    return walk


class _Trace:
    def __init__(self, world: World, start: ColumnRef, way: Way, limits: Limits) -> None:
        self._world, self._start, self._way, self._limits = world, start, way, limits
        self._nodes = world.estate.nodes
        self._paths = Paths(world, assumed=key_of(start))
        self._expressions = cache(partial(Expressions, self._paths))
        self._depths: list[tuple[str, int]] = []
        self._edges: dict[ColumnEdge, None] = {}
        self._unproven: dict[str, str] = {}

    def walk(self) -> Walk:
        columns, wave, seen, depth = [], [self._start], {key_of(self._start)}, 0
        while wave:
            onward: list[ColumnRef] = []
            for ref in wave:
                edges = self._above(key_of(ref)) if self._way == "upstream" else self._below(key_of(ref))
                columns.append(self._column(ref, depth, edges))
                onward += self._take(ref, edges, depth + 1) if self._limits.goes_past(depth) else ()
            wave = list({key_of(ref): ref for ref in onward if key_of(ref) not in seen}.values())
            seen.update(map(key_of, wave))
            depth += 1
        walk = walk_of(self._world.estate, self._start.node, self._way, self._depths, self._limits)
        walk.column, walk.columns, walk.steps = self._start.column, columns, list(map(self._step, self._edges))
        walk.unproven = [Unproven(*each) for each in self._unproven.items()]
        return walk

    def _take(self, ref: ColumnRef, edges: list[ColumnEdge], depth: int) -> list[ColumnRef]:
        """Records one step from a column, and returns the columns to go on from."""
        self._edges.update(dict.fromkeys(edges))
        ends = [edge.source if self._way == "upstream" else edge.target for edge in edges]
        self._depths += ((end.node, depth) for end in ends)
        for reader in self._readers(ref.node) if self._way == "downstream" else ():
            if reason := self._doubt(reader, key_of(ref)[1]):
                self._unproven.setdefault(reader, reason)
                self._depths.append((reader, depth))
        for reader, reason in self._paths.sent.doubts.get(key_of(ref), {}).items() if self._way == "downstream" else ():
            self._unproven.setdefault(reader, reason)
            self._depths.append((reader, depth))
        return [end for end, edge in zip(ends, edges, strict=True) if edge.target.column]

    def _readers(self, node_id: str) -> list[str]:
        readers = [each for each in self._paths.readers(node_id) if self._limits.enters(self._nodes[each])]
        self._world.analyse(readers)
        return readers

    def _below(self, key: Key) -> list[ColumnEdge]:
        own = (edge for edge in self._own_rows(key[0]) if key_of(edge.source) == key)
        inner = self._paths.sent.within(*key)
        return [*own, *inner, *(edge for reader in self._readers(key[0]) for edge in self._into(reader, key))]

    def _into(self, reader: str, key: Key) -> list[ColumnEdge]:
        """The columns that a test selects go nowhere."""
        edges = self._paths.by_end(reader).get(key, [])
        if not edges or not self._nodes[reader].is_test:
            return edges
        uses = [edge for edge in edges if edge.role != "value"]
        if uses or key not in {split_origin(reading.origin) for reading in self._world.binding(reader).readings}:
            return uses
        return [ColumnEdge(edges[0].source, ColumnRef(reader, None), "named")]

    def _own_rows(self, node_id: str) -> Iterator[ColumnEdge]:
        """A table's own columns decide its rows as its `unique_key`, or when its SQL reads what it already holds."""
        rows = (self._world.binding(node_id).result or NO_RESULT).rows if self._has_sql(node_id) else ()
        for table, name in sorted(map(split_origin, rows)):
            if table == node_id and name not in (ROWS, EVERY):
                column = ColumnRef(node_id, self._paths.columns.ref_name(node_id, name))
                yield ColumnEdge(column, ColumnRef(node_id, None), "rows")

    def _above(self, key: Key) -> list[ColumnEdge]:
        node_id, name = key
        if node_id not in self._nodes or name == EVERY:
            return []
        ends = self._paths.by_end(node_id)
        rows = (edge for edge in ends.get((node_id, ""), ()) if edge.role == "rows")
        return [*ends.get(key, ()), *rows, *self._own_rows(node_id), *self._from_outside(self._nodes[node_id], name)]

    def _from_outside(self, node: Node, name: str) -> Iterator[ColumnEdge]:
        """What `Paths` has no end for: tables that are no node, and columns that have no known name."""
        if node.writers:
            return
        binding = self._world.binding(node.id)
        own = ColumnRef(node.id, self._paths.columns.ref_name(node.id, name))
        uses: dict[Role, tuple[ColumnRef, frozenset[str]]] = {
            "value": (own, self._paths.outputs(node, binding).get(name, frozenset())),
            "rows": (ColumnRef(node.id, None), (binding.result or NO_RESULT).rows),
        }
        for role, (target, origins) in uses.items():
            for table, column in sorted(map(split_origin, origins)):
                if table != node.id and column != ROWS and (table not in self._nodes or column == EVERY):
                    yield ColumnEdge(ColumnRef(table, column), target, role)

    def _column(self, ref: ColumnRef, depth: int, edges: list[ColumnEdge]) -> ReachedColumn:
        end: End | None = None
        onward = [edge for edge in edges if edge.target.column or self._way == "downstream"]
        doubt = self._doubt(ref.node, "") if self._way == "upstream" and ref.node in self._nodes else None
        if doubt:
            self._unproven.setdefault(ref.node, doubt)
        if onward and not self._limits.goes_past(depth):
            end = "depth"
        elif not onward and self._way == "upstream":
            end = "unproven" if doubt else self._origin(ref)
        return ReachedColumn(ref.node, ref.column or "", depth, self._making(ref), end)

    def _origin(self, ref: ColumnRef) -> End:
        node = self._nodes.get(ref.node)
        if node is None or node.type == "table":
            return "external"
        if node.type == CONTRACT:
            return "contract"
        if node.type in ("source", "seed"):
            return "source" if node.type == "source" else "seed"
        return "unproven" if ref.column == EVERY else "computed"

    def _doubt(self, node_id: str, name: str) -> str | None:
        node = self._nodes[node_id]
        reasons = [node.doubt.reason] if node.doubt else []
        reasons += (f"its SQL {why}" for _, _, why in self._world.binding(node_id).unread)
        reasons += (each.doubt.reason for each in node.mentions if name in each.names and not each.is_note)
        return next(iter(reasons), None)

    def _has_sql(self, node_id: str) -> bool:
        return node_id in self._nodes and bool(self._nodes[node_id].queries) and not self._nodes[node_id].writers

    def _making(self, ref: ColumnRef) -> list[str]:
        return self._expressions(ref.node).making(ref.column) if ref.column and self._has_sql(ref.node) else []

    def _step(self, edge: ColumnEdge) -> Step:
        if edge.target.column:
            quoted = self._making(edge.target)
        else:
            quoted = self._expressions(edge.target.node).using(key_of(edge.source), edge.role)
        return Step(edge.source, edge.target, edge.role, quoted)
