"""Live columns. Only metadata is ever read."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from dbt_foreshock._internals import Invocation
from foreshock._estate import Column
from foreshock._estate.names import quoted_name
from foreshock._gate import Stored

_RELATIONS_PER_QUERY = 200


class Warehouse:
    """It remembers each answer, so it shows one moment of the run."""

    def __init__(self, dbt: Invocation) -> None:
        self._dbt = dbt
        self._known: dict[str, Stored | None] = {}

    def stored(self, node_ids: Collection[str]) -> dict[str, Stored]:
        wanted = [node_id for node_id in node_ids if node_id not in self._known]
        places = {node_id: place for node_id in wanted if (place := self.place(node_id))}
        columns = self._columns([relation for relation, _ in places.values()])
        self._known.update(dict.fromkeys(wanted))
        for node_id, (relation, deferred) in places.items():
            if found := columns.get(_key(relation)):
                self._known[node_id] = Stored(found, relation.type in ("view", "materialized_view"), deferred)
        return {node_id: stored for node_id in node_ids if (stored := self._known[node_id])}

    def place(self, node_id: str) -> tuple[Any, bool] | None:
        """The existing relation that dbt will use for a node, and whether it is the deferred one."""
        dbt = self._dbt
        node = dbt.manifest.nodes.get(node_id) or dbt.manifest.sources[node_id]
        other = dbt.flag("defer") and getattr(node, "defer_relation", None)
        favoured = other and dbt.flag("favor_state") and node_id not in dbt.selected
        if not favoured and (own := self._existing(node)):
            return own, False
        deferred = other and self._existing(other)
        return (deferred, True) if deferred else None

    def _existing(self, node: Any) -> Any:
        try:
            return self._dbt.existing(node.database, node.schema, node.identifier)
        except Exception:
            # A source may lie where this role cannot look. A model's own schema must be readable.
            if node.resource_type != "source":
                raise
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
