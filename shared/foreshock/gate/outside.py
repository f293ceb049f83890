"""Joins consumers from other tools to the project's models."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from foreshock.estate import Estate, Node, TableName, split_name, table_name
from foreshock.estate.names import TableIndex
from foreshock.gate.memory import Memory
from foreshock.gate.run import is_built

_DBT_TABLES = ("model.", "seed.", "snapshot.")


class Outside:
    """`estate` is the project with its outside consumers, and with production's names for its tables."""

    def __init__(self, project: Estate, memory: Memory) -> None:
        self._project, self._memory = project, memory
        self.elsewhere = {node.id for node in memory.production_consumers} - {node.id for node in memory.consumers}
        """Consumers that read production's copy, which this run does not write."""
        self.abandoned: dict[str, str] = {}
        """For each consumer of a table that no model builds any longer, that table."""
        self._consumers = {node.id: node for node in (*memory.production_consumers, *memory.consumers)}
        tables = [self._with_production_name(node) for node in project.nodes.values()]
        named = (*tables, *self._consumers.values()) if self._consumers else ()
        self._names = TableIndex((name, node.id) for node in named for name in _relations(node))
        builds = (*memory.production_builds.values(), *memory.builds.values()) if self._consumers else ()
        self._built_as = TableIndex((each.node.relation, each.node.id) for each in builds if each.node.relation)
        joined = [self._joined(node) for node in self._consumers.values()]
        self.estate = Estate([*tables, *joined], project.root)
        reading = any(parent in project.nodes for node in joined for parent in node.parents)
        self.unmatched = 0 if reading or self.abandoned else len(joined)
        """How many consumers there are, if not one reads the project: `production:` is then likely to be wrong."""

    def _with_production_name(self, node: Node) -> Node:
        memory = self._memory
        if not is_built(node) or not memory.production or memory.is_production or self._has_moved(node.id):
            return node
        if build := memory.production_builds.get(node.id):
            name = build.node.relation
        else:
            # By default dbt appends a custom schema to the target's.
            own, schema = memory.environment.schema.lower(), "".join(node.relation[-2:-1])
            schema = memory.production.schema + schema[len(own) :] if schema.startswith(own) else schema
            name = table_name(schema, node.relation[-1])
        return replace(node, other_relations=(*node.other_relations, name))

    def _has_moved(self, node_id: str) -> bool:
        """The model is gone, or now builds another table than production has from it."""
        node, build = self._project.nodes.get(node_id), self._memory.production_builds.get(node_id)
        if not (node and build):
            return node is None
        compared = slice(None) if self._memory.is_production else slice(-1, None)
        return build.node.relation[compared] != node.relation[compared]

    def _joined(self, consumer: Node) -> Node:
        read = dict.fromkeys((*consumer.parents, *(use.table for use in consumer.uses)))
        found = {table: self._table(consumer, table) for table in read if table != consumer.id}
        uses = tuple(replace(use, table=found.get(use.table) or use.table) for use in consumer.uses)
        return replace(consumer, parents=tuple(dict.fromkeys(filter(None, found.values()))), uses=uses)

    def _table(self, consumer: Node, table: str) -> str | None:
        """The node that a consumer means by a unique id or a warehouse name."""
        if table in self._consumers:
            return table
        if table in self._project.nodes and not self._has_moved(table):
            return table
        name = table_name(*split_name(table))
        if build := self._memory.production_builds.get(table) or self._memory.builds.get(table):
            name = build.node.relation  # Another model may have taken the table over.
        found = self._names.find(name)
        found = [each for each in found if each.startswith(_DBT_TABLES)] or found
        if len(found) == 1:
            return found[0]
        if not found and (build or self._built_as.find(name)):
            self.abandoned[consumer.id] = ".".join(name)
        return None


def _relations(node: Node) -> Iterator[TableName]:
    return (name for name in (node.relation, *node.other_relations) if name and not node.is_inlined)
