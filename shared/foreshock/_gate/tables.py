"""Each node in the two forms that a run sets against each other: as deployed, and as the project has it."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from foreshock._estate import Estate, Node
from foreshock._gate.memory import Memory
from foreshock._gate.run import Columns, ColumnsOf, Run, Stored, inputs_digest, is_built, names
from foreshock._store import Build


class Tables:
    def __init__(self, run: Run, estate: Estate, memory: Memory) -> None:
        self._run, self._estate, self._memory = run, estate, memory
        self._stored: dict[str, Stored | None] = {}

    def fetch(self, node_ids: Iterable[str]) -> set[str]:
        """These nodes and all that binding them needs, which ends at tables with known columns. Asks in batches."""
        found = set(node_ids)
        wave = found | {parent for node_id in found for parent in self._estate.parents(node_id)}
        while wave:
            found |= wave
            self.ask(wave)
            unknown = (node_id for node_id in wave if self.old_columns(node_id) is None)
            wave = {parent for node_id in unknown for parent in self._estate.parents(node_id)} - found
        return found

    def ask(self, node_ids: Iterable[str]) -> None:
        nodes = [self._estate.nodes[node_id] for node_id in node_ids if node_id not in self._stored]
        wanted = [node.id for node in nodes if node.tool == "dbt" and (is_built(node) or node.type == "source")]
        answer = self._run.host.stored(wanted) if wanted else {}
        self._stored.update({node.id: answer.get(node.id) for node in nodes})

    def stored(self, node_id: str) -> Stored | None:
        if node_id not in self._stored:
            self.ask([node_id])
        return self._stored[node_id]

    def own(self, node_id: str) -> Stored | None:
        """Its relation in the run's own target."""
        stored = self.stored(node_id)
        return stored if stored and not stored.deferred else None

    def old_columns(self, node_id: str) -> Columns | None:
        """Live, or else deferred, or else as recorded. None when the node is new."""
        if stored := self.stored(node_id):
            return stored.columns
        build = self.build(node_id) if is_built(self._estate.nodes[node_id]) else None
        return build.node.columns if build else None

    def build(self, node_id: str) -> Build | None:
        """The record of the relation, unless it has since been built without us."""
        own, production = self._memory.builds.get(node_id), self._memory.production_builds.get(node_id)
        stored = self.stored(node_id)
        if not stored:
            return (own or production) if self._estate.nodes[node_id].is_inlined else (production or own)
        build = production if stored.deferred else own
        return build if build and names(build.node.columns) == names(stored.columns) else None

    def is_edited(self, node_id: str) -> bool | None:
        """Whether its code differs from what was built. None when no record tells."""
        build = self.build(node_id)
        return build.node.logic != self._estate.nodes[node_id].logic if build and build.node.logic else None

    def pinned(self, node_id: str) -> Node:
        """With the columns that it has now, whatever its SQL says."""
        columns = self.old_columns(node_id)
        node = self._estate.nodes[node_id]
        return node if columns is None else replace(node, columns=columns, columns_current=True)

    def rebuilt(self, node_id: str) -> Node:
        """With the columns that its SQL gives. It keeps the old ones only if that fails or cannot be read."""
        node = self._estate.nodes[node_id]
        if node.type == "seed" and node.columns and not self.keeps_table(node_id):
            types = {column.name.lower(): column.type for column in self.old_columns(node_id) or ()}
            header = tuple(replace(each, type=types.get(each.name.lower(), each.type)) for each in node.columns)
            return replace(node, columns=header)
        if node.type in ("seed", "source") or not is_built(node):
            return self.pinned(node_id)
        rule = node.on_schema_change if self.keeps_table(node_id) else None
        columns = self.old_columns(node_id)
        return replace(node, columns=columns, columns_current=columns is None, on_schema_change=rule)

    def keeps_table(self, node_id: str) -> bool:
        """Whether dbt will write into the table that is there, rather than replace it."""
        node, own = self._estate.nodes[node_id], self.own(node_id)
        lasting = node.type == "seed" or node.on_schema_change is not None
        return bool(lasting and own and not own.is_view and node_id not in self._run.full_refresh)

    def current_sql(self, node: Node, columns_of: ColumnsOf) -> Node:
        if node.tool != "dbt":
            return node
        compiled = self._run.host.compile(node, columns_of)
        build = self.build(node.id) if compiled.doubt and self.is_edited(node.id) is False else None
        if build and build.node.queries and build.inputs == inputs_digest(self._estate, node.id, columns_of):
            return replace(compiled, queries=build.node.queries, doubt=None)
        return compiled

    def deployed_sql(self, node: Node, columns_of: ColumnsOf) -> Node:
        """As it was last built. With no record of an edit, that is taken to be as the project has it."""
        build = self.build(node.id) if self.is_edited(node.id) else None
        if not (build and build.node.queries):
            return self.current_sql(node, columns_of)
        old = build.node
        node = replace(node, contract=old.contract, declared_columns=old.declared_columns) if old.contract else node
        return replace(
            node, queries=old.queries, uses=old.uses, logic=old.logic, source_code=old.source_code, doubt=None
        )
