"""Live columns. Only metadata is ever read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from dbt_foreshock._catalog import Catalog, Table
from dbt_foreshock._internals import Invocation
from foreshock._estate import Column
from foreshock._estate.names import quoted_name
from foreshock._gate import Stored
from foreshock._sql.dialects import rules_for

_RELATIONS_PER_QUERY = 200


class Warehouse:
    """It remembers each answer, so it shows one moment of the run.

    `circles` are ever wider sets of nodes. A question that needs a statement reads the next circle with it, so a walk
    up or down the graph costs no more statements than there are circles.
    """

    def __init__(self, dbt: Invocation, circles: Iterator[Iterable[str]]) -> None:
        self._dbt, self._circles = dbt, circles
        self._catalog = Catalog(dbt)
        self._rules = rules_for(dbt.adapter.type())
        self._known: dict[str, Stored | None] = {}
        self._unread: set[str] = set()

    def notes(self) -> list[str]:
        """A model that could not be looked for in production must not pass for a new one in silence."""
        advice = "so changes to its tables may go unseen. Check that this role can list it."
        return [f"The deferred schema {schema} could not be read, {advice}" for schema in sorted(self._unread)]

    def stored(self, node_ids: Collection[str]) -> dict[str, Stored]:
        wanted = [node_id for node_id in node_ids if node_id not in self._known]
        if unread := self._catalog.unread(self._tables(wanted)):
            self._catalog.read([*unread, *self._tables(next(self._circles, ()))])
        places = {node_id: place for node_id in wanted if (place := self._place(node_id))}
        described = self._columns([relation for relation, _, columns in places.values() if not columns])
        self._known.update(dict.fromkeys(wanted))
        for node_id, (relation, deferred, columns) in places.items():
            if found := columns or described.get(_key(relation)):
                self._known[node_id] = Stored(found, relation.type in ("view", "materialized_view"), deferred)
        return {node_id: stored for node_id in node_ids if (stored := self._known[node_id])}

    def _tables(self, node_ids: Iterable[str]) -> Iterator[Table]:
        """Those that these nodes may stand for, as far as dbt's cache tells."""
        for node_id in node_ids:
            for resource, _ in self._candidates(node_id):
                is_there = self._dbt.is_cached(resource.database, resource.schema, resource.identifier)
                if is_there is not False:
                    yield self._table(self._dbt.relation(resource))
                if is_there:
                    break

    def _candidates(self, node_id: str) -> Iterator[tuple[Any, bool]]:
        """Where dbt looks for a node, in order, and whether that is the deferred place."""
        dbt = self._dbt
        node = dbt.manifest.nodes.get(node_id) or dbt.manifest.sources.get(node_id)
        if not node or not (node.resource_type == "source" or (node.is_refable and not node.is_ephemeral_model)):
            return
        other = dbt.flag("defer") and getattr(node, "defer_relation", None)
        if not (other and dbt.flag("favor_state") and node_id not in dbt.selected):
            yield node, False
        if other:
            yield other, True

    def _place(self, node_id: str) -> tuple[Any, bool, tuple[Column, ...] | None] | None:
        """The existing relation that dbt will use, whether it is the deferred one, and its columns if they are read."""
        for resource, deferred in self._candidates(node_id):
            relation = self._dbt.relation(resource)
            columns = self._catalog.answers.get(self._table(relation))
            is_own = not deferred and resource.resource_type != "source"
            # Only of the run's own relations does it matter whether they are views, which takes a listing.
            if is_own or columns is None:
                relation = self._existing(relation, is_own, deferred)
            elif not columns:
                continue
            if relation:
                return relation, deferred, columns
        return None

    def _table(self, relation: Any) -> Table:
        def stored(name: str | None, quoted: bool) -> str:
            bare = (name or "").strip('"`')
            return self._rules.stored(bare, quoted or bare != name)

        policy = relation.quote_policy
        parts = (relation.database, relation.schema, relation.identifier)
        return Table(*map(stored, parts, (policy.database, policy.schema, policy.identifier)))

    def _existing(self, relation: Any, is_own: bool, deferred: bool) -> Any:
        try:
            return self._dbt.existing(relation.database, relation.schema, relation.identifier, relation.quote_policy)
        except Exception:
            # A source or production may lie where this role cannot look. A model's own schema must be readable.
            if is_own:
                raise
            if deferred:
                self._unread.add(".".join(filter(None, (relation.database, relation.schema))))
            self._dbt.recover()
            return None

    def _columns(self, relations: list[Any]) -> dict[tuple[str, ...], tuple[Column, ...]]:
        found = {}
        if self._dbt.adapter.type() == "duckdb":
            # Its catalog keeps the columns that a view had when it was created, and asking it costs no round trip.
            found = {_key(relation): columns for relation in relations if (columns := self._describe(relation))}
            relations = [relation for relation in relations if _key(relation) not in found]
        for start in range(0, len(relations), _RELATIONS_PER_QUERY):
            found.update(self._from_catalog(relations[start : start + _RELATIONS_PER_QUERY]))
        for relation in relations:
            if _key(relation) not in found:
                found[_key(relation)] = self._one_by_one(relation)
        return found

    def _describe(self, relation: Any) -> tuple[Column, ...]:
        name = quoted_name(filter(None, _key(relation)))
        try:
            return tuple(Column(row[0], row[1]) for row in self._dbt.rows(f"describe {name}"))
        except Exception:
            return ()  # An invalid view.

    def _from_catalog(self, relations: list[Any]) -> dict[tuple[str, ...], tuple[Column, ...]]:
        try:
            rows = self._dbt.catalog(relations) or []
        except Exception:
            self._dbt.recover()
            return {}
        tables: dict[tuple[str, ...], list[Column]] = {}
        nested = self._dbt.adapter.type() == "bigquery"  # Its catalog also lists each field of a struct.
        for row in sorted(rows, key=lambda row: row["column_index"] or 0):
            if row["column_name"] and not (nested and "." in row["column_name"]):
                key = tuple((row[part] or "").lower() for part in ("table_database", "table_schema", "table_name"))
                tables.setdefault(key, []).append(Column(row["column_name"], row["column_type"] or ""))
        return {key: tuple(columns) for key, columns in tables.items()}

    def _one_by_one(self, relation: Any) -> tuple[Column, ...]:
        try:
            columns = self._dbt.adapter.get_columns_in_relation(relation)
        except Exception:
            if relation.type != "view":
                raise
            self._dbt.recover()
            return ()  # An invalid view.
        return tuple(Column(column.name, column.data_type) for column in columns)


def _key(relation: Any) -> tuple[str, ...]:
    return tuple((part or "").lower() for part in (relation.database, relation.schema, relation.identifier))
