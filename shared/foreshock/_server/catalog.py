"""Indexes over one state of the estate, each made when a route first needs it."""

from __future__ import annotations

from functools import cached_property, lru_cache

from foreshock._estate import Column, Estate, Node
from foreshock._impact import World
from foreshock._walk.paths import Paths

_KEPT_AUDIENCES = 16


def dag_of(node: Node) -> str | None:
    return node.attributes.get("dag_id")


class Catalog:
    def __init__(self, world: World) -> None:
        self.world = world
        self.estate = world.estate
        self.paths = Paths(world)
        self.hidden_with = lru_cache(_KEPT_AUDIENCES)(self._hidden_with)
        self.estate_without = lru_cache(_KEPT_AUDIENCES)(self._estate_without)

    @cached_property
    def tasks(self) -> dict[str, list[str]]:
        """The ids of each DAG's tasks."""
        tasks: dict[str, list[str]] = {}
        for node in self.estate.nodes.values():
            if dag_id := dag_of(node):
                tasks.setdefault(dag_id, []).append(node.id)
        return tasks

    @cached_property
    def columns(self) -> dict[str, tuple[Column, ...]]:
        """Each table's columns, as far as they are known."""
        tables = [node for node in self.estate.nodes.values() if node.relation or node.fields]
        self.world.analyse(node.id for node in tables if node.columns is None or not node.columns_current)
        return {node.id: tuple(self.paths.columns.of(node.id).values()) for node in tables}

    def _hidden_with(self, dag_ids: frozenset[str]) -> frozenset[str]:
        """These DAGs' tasks, and the tables that are known only because those tasks name them."""
        tasks = {task for dag_id in dag_ids for task in self.tasks[dag_id]}
        nodes = self.estate.nodes
        named = {each for task in tasks for each in (*nodes[task].parents, *nodes[task].writes) if each in nodes}
        return frozenset(tasks).union(
            table
            for table in named
            if nodes[table].type == "table" and tasks.issuperset((*nodes[table].parents, *self.estate.children(table)))
        )

    def _estate_without(self, hidden: frozenset[str]) -> Estate:
        return Estate(node for node in self.estate.nodes.values() if node.id not in hidden)
