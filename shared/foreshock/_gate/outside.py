"""Joins consumers from other tools to the project's models."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from foreshock._estate import Estate, Node, table_name
from foreshock._estate.addresses import identify
from foreshock._estate.aliases import alias_nodes
from foreshock._estate.graph import depth_first
from foreshock._estate.joining import join
from foreshock._estate.names import TableIndex, spelled
from foreshock._gate.memory import Memory
from foreshock._gate.run import is_built
from foreshock._readers.scanning.scanned import PRODUCER, stale_notes

_UNMATCHED = (
    "None of the {} outside consumers reads a model of this project. "
    "Check `production:` in foreshock.yml, and set its `schema` to the one that they read."
)


def outsiders(consumers: Iterable[Node], tables: Iterable[Node]) -> list[Node]:
    """Without what someone's scan has read of these very projects. Scanned SQL of no dialect takes theirs."""
    own = {node.id: node for node in tables}
    projects = {_project_of(node) for node in own.values() if node.type == "model"} - {""}
    dialect = next((node.dialect for node in own.values() if node.type == "model"), "")
    return [
        replace(node, dialect=dialect) if PRODUCER in node.attributes and not node.dialect else node
        for node in consumers
        if node.id not in own and not (PRODUCER in node.attributes and _project_of(node) in projects)
    ]


def _project_of(node: Node) -> str:
    return "".join(node.id.split(".")[1:2]) if node.tool == "dbt" or node.is_of_other_project else ""


class Outside:
    """`estate` is the project with its outside consumers, and with production's names for its tables."""

    def __init__(self, project: Estate, memory: Memory) -> None:
        self._project, self._memory = project, memory
        self.elsewhere = {node.id for node in memory.production_consumers} - {node.id for node in memory.consumers}
        """Consumers that read production's copy, which this run does not write."""
        stored = [*memory.production_consumers, *memory.consumers]
        joined = outsiders([*stored, *memory.scanned.nodes], project.nodes.values())
        consumers = {node.id: node for node in joined}
        tables = [*map(self._with_production_name, project.nodes.values()), *alias_nodes(memory.aliases)]
        self.estate = join(tables, consumers.values(), project.root, self._meaning)
        consumers = {key: node for key, node in consumers.items() if key in self.estate.nodes}
        builds = (*memory.production_builds.values(), *memory.builds.values()) if consumers else ()
        built_as = TableIndex((each.node.relation, each.node.id) for each in builds if is_built(each.node))
        read = [(each, self.estate.nodes[table]) for each in consumers for table in self.estate.parents(each)]
        self.abandoned = {
            each: ".".join(table.relation)
            for each, table in read
            if table.type == "table" and not table.writers and built_as.find(table.relation)
        }
        """For each consumer of a table that no model builds any longer, that table."""
        reading = any(table.id in project.nodes for _, table in read)
        unmatched = 0 if reading or self.abandoned else len({each for each, table in read if table.relation})
        self.notes = [*memory.scanned.brief_notes, *stale_notes(stored)]
        self.notes += [_UNMATCHED.format(unmatched)] if unmatched else []
        if not memory.is_production and (memory.production is None or not memory.production_builds):
            # With nothing known of production, whoever names the very table that this target writes reads it.
            self.elsewhere -= {each for each, table in read if self._names_own_table(consumers[each], table)}
        self._place_scanned(consumers, read)

    def _place_scanned(self, consumers: dict[str, Node], read: list[tuple[str, Node]]) -> None:
        """They read production, unless none is known, or they name a table as this target does, or with no schema."""
        scanned = {node.id for node in self._memory.scanned.nodes} & consumers.keys()
        self.elsewhere -= scanned
        if self._memory.production and not self._memory.is_production:
            here = scanned & {each for each, table in read if self._names_own_table(consumers[each], table, 1)}
            below: list[str] = list(depth_first(here, self._outside_children))
            self.elsewhere |= scanned.difference(below)

    def _outside_children(self, node_id: str) -> list[str]:
        return [each for each in self.estate.children(node_id) if each not in self._project.nodes]

    def _names_own_table(self, consumer: Node, table: Node, least_parts: int = 2) -> bool:
        own = TableIndex([(table.relation, table.id)] if is_built(table) else [])
        names = map(identify, (*consumer.parents, *(use.table for use in consumer.uses)))
        return any(len(name) >= least_parts and own.find(name) for name in names)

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

    def _meaning(self, table: str) -> str:
        """A consumer that names a model by its id reads the table that the model last built, whoever builds it now."""
        if table in self._project.nodes and not self._has_moved(table):
            return table
        build = self._memory.production_builds.get(table) or self._memory.builds.get(table)
        return spelled(build.node.relation) if build else table
