"""An estate with its SQL bound, as far as questions have needed it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import msgspec
from msgspec.structs import replace

from foreshock._cache import Cache
from foreshock._estate import Column, Estate, Node, TableName
from foreshock._estate.graph import depth_first
from foreshock._impact.explain import Explainer
from foreshock._impact.locate import Locator
from foreshock._impact.node_binding import Surroundings, bind_node
from foreshock._impact.results import of_writes, unseen_write
from foreshock._impact.rewriting import Rewriter
from foreshock._impact.tables import inferred_table, stated_table, top_level
from foreshock._sql import Scopes
from foreshock._sql.bind import Binder
from foreshock._sql.binding import Binding, Result, Table, Written
from foreshock._sql.scopes import paused_collector
from foreshock.models import Evidence

Prepare = Callable[[Node, Callable[[str], "tuple[Column, ...] | None"]], Node]
"""Completes a node just before its SQL is needed, given the columns of any other. The hook compiles this way."""


class World:
    """With a `cache`, and a `stamp` that identifies the estate, bindings are kept between processes.

    `live`: stored columns come from the warehouse as it is now, not from a catalog of unknown age.
    Without `prepare` or a `rewriter`, a node that looks up columns is in doubt when they change.
    """

    def __init__(
        self,
        estate: Estate,
        scopes: Scopes,
        prepare: Prepare | None = None,
        cache: Cache | None = None,
        stamp: str = "",
        live: bool = True,
        rewriter: Rewriter | None = None,
    ) -> None:
        self.estate = estate
        self.scopes = scopes
        self.live = live
        self.rewriter = rewriter
        self.binder = Binder()
        self._prepare = prepare
        self._cache = cache if stamp and not prepare else None
        self._stamp = stamp
        self._nodes: dict[str, Node] = {}
        self._tables: dict[str, Table] = {}
        self._bindings: dict[str, Binding] = {}
        self._under_way: set[str] = set()
        self._typed: World | None = None

    def node(self, node_id: str) -> Node:
        if self._prepare is None:
            return self.estate.nodes[node_id]
        if node_id not in self._nodes:
            self._nodes[node_id] = self.estate.nodes[node_id]  # It may ask for its own columns.
            self._nodes[node_id] = self._prepare(self._nodes[node_id], self.columns)
        return self._nodes[node_id]

    def columns(self, node_id: str) -> tuple[Column, ...] | None:
        table = self.table(node_id)
        return top_level(table.columns) if table.complete else None

    def faults(self, node_id: str) -> list[Evidence]:
        """Why the node fails as things stand, in words that do not depend on how that came about."""
        node, explainer, locator = self.node(node_id), Explainer(self.estate), Locator(self.estate.root)
        proven = (fault for fault in self.binding(node_id).faults if not fault.unless)
        return locator.evidence([explainer.fault(node, replace(fault, tables=())) for fault in proven])

    def table(self, node_id: str) -> Table:
        if node_id not in self._tables:
            if node_id not in self.estate.nodes:
                return self._tables.setdefault(node_id, Table(node_id, complete=False))
            node = self.estate.nodes[node_id]
            if not self._under_way.isdisjoint(self._creators(node) if node.is_created else (node_id,)):
                return stated_table(node, self.live)
            self._tables[node_id] = self._work_out_table(node_id)
        return self._tables[node_id]

    def binding(self, node_id: str) -> Binding:
        if node_id not in self._bindings:
            self.analyse([node_id])
        return self._bindings[node_id]

    def is_bound(self, node_id: str) -> bool:
        return node_id in self._bindings

    def analyse(self, node_ids: Iterable[str]) -> None:
        """Binds these nodes, and those above them whose columns only their SQL can tell."""
        node_ids = list(node_ids)
        with paused_collector():
            missing: set[str] = set()
            wave = node_ids
            while wave := self._not_cached([node_id for node_id in dict.fromkeys(wave) if node_id not in missing]):
                missing.update(wave)
                wave = [parent for node_id in wave for parent in self._unsettled_parents(node_id)]

            def in_order() -> Iterator[str]:
                return depth_first(node_ids, lambda each: self._unsettled_parents(each) if each in missing else ())

            nodes = [self.estate.nodes[each] for each in in_order() if each in missing] if self._prepare is None else []
            with self.scopes.loading((query.sql, node.dialect) for node in nodes for query in node.queries):
                for node_id in in_order():
                    if node_id not in self._bindings and node_id not in self._under_way:
                        self._bind(node_id)

    def surroundings(self, node: Node, own: Callable[[Result | None], Table]) -> Surroundings:
        def named(name: TableName) -> str:
            return self.estate.table_read_by(node, name) or ".".join(node.qualified(name))

        return Surroundings(named, self.table, own, lambda: self._written_into(node, node.writers), self._with_types)

    def _with_types(self, node_id: str) -> Table:
        """Its table, with the types that only its SQL and that above it can tell. Only a retype asks."""
        table = self.table(node_id)
        if self._prepare or table.retyped or all(column.type for column in table.columns):
            return table
        self._typed = self._typed or _TypedWorld(self.estate, self.scopes, live=self.live)
        inferred = {column.name: column.type for column in self._typed.table(node_id).columns}
        return replace(table, columns=tuple(Column(c.name, c.type or inferred.get(c.name, "")) for c in table.columns))

    def _written_into(self, table: Node, writers: Iterable[str]) -> list[Written]:
        found = []
        for writer in (each for each in writers if each in self.estate.nodes and each not in self._under_way):
            same = self.estate.written_as(writer, table)
            writes = [replace(each, table=table.id) for each in self.binding(writer).writes if each.table in same]
            found += writes or [Written(table.id, "insert", unseen_write(writer, self.binding(writer).result))]
        return found

    def _creators(self, table: Node) -> list[str]:
        nodes = self.estate.nodes
        return [each for each in table.writers if each in nodes and table.id in nodes[each].creates]

    def _unsettled_parents(self, node_id: str) -> list[str]:
        parents = (parent for parent in self.estate.parents(node_id) if parent not in self._tables)
        return [parent for parent in parents if not self._needs_no_sql(self.estate.nodes[parent])]

    def _needs_no_sql(self, node: Node) -> bool:
        return (node.columns is not None and node.columns_current) or not (
            node.queries or node.is_created or self._prepare
        )

    def _not_cached(self, node_ids: list[str]) -> list[str]:
        wanted = [node_id for node_id in node_ids if node_id not in self._bindings]
        if self._cache:
            keys = {f"binding {node_id}": node_id for node_id in wanted if self.estate.nodes[node_id].queries}
            for key, packed in self._cache.get_many(keys, self._stamp).items():
                self._bindings[keys[key]] = _decoder().decode(packed)
        return [node_id for node_id in wanted if node_id not in self._bindings]

    def bind(self, node: Node) -> Binding:
        """Binds any version of a node against the tables as they are here, and keeps nothing."""
        around = self.surroundings(node, lambda result: self._table_of(node, result))
        if node.columns is not None and (self.live or node.columns_current):
            around.stored = stated_table(node, self.live)
        return bind_node(node, around, self.scopes, self.binder)

    def _bind(self, node_id: str) -> None:
        self._under_way.add(node_id)
        try:
            node = self.node(node_id)
            binding = self._bindings[node_id] = self.bind(node)
        finally:
            self._under_way.discard(node_id)
        if self._cache and node.queries:
            self._cache.put(f"binding {node_id}", msgspec.msgpack.encode(binding), self._stamp)

    def _work_out_table(self, node_id: str) -> Table:
        if self._needs_no_sql(self.estate.nodes[node_id]):
            return stated_table(self.estate.nodes[node_id], self.live)
        if (node := self.estate.nodes[node_id]).is_created:
            # Not its other writers, which need these columns themselves.
            writes = self._written_into(node, self._creators(node))
            return self._table_of(node, of_writes(written for written in writes if written.mode == "create"))
        binding = self.binding(node_id)
        node = self.node(node_id)
        failing = node.columns is not None and self.live and any(not fault.unless for fault in binding.faults)
        return self._table_of(node, None if failing or not builds_from_sql(node) else binding.result)

    def _table_of(self, node: Node, result: Result | None) -> Table:
        if result is None or (node.columns is not None and node.columns_current):
            return stated_table(node, self.live)
        return inferred_table(node, result, self.live)


class _TypedWorld(World):
    def surroundings(self, node: Node, own: Callable[[Result | None], Table]) -> Surroundings:
        around = super().surroundings(node, own)
        around.typed = True
        return around


def builds_from_sql(node: Node) -> bool:
    return node.is_created or any(query.role != "hook" for query in node.queries)


@cache
def _decoder() -> msgspec.msgpack.Decoder[Binding]:
    return msgspec.msgpack.Decoder(Binding)
