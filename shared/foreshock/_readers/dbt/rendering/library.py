"""What all of a project's templates share: its macros as dbt finds them, its tables and its graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

from foreshock._estate import split_name, table_name
from foreshock._estate.names import TableIndex
from foreshock._readers.dbt.artifacts import Manifest, Resource
from foreshock._readers.dbt.files import ProjectFiles
from foreshock._readers.dbt.macros import Macros
from foreshock._readers.dbt.rendering.relations import Relation
from foreshock._readers.dbt.rendering.sandbox import Sandbox
from foreshock._readers.dbt.template import Scope, sql_name

_BASE_ADAPTERS = ("postgres", "spark", "fabric")
_GRAPH = ("nodes", "sources", "exposures", "metrics", "groups", "semantic_models", "saved_queries")


class Library:
    def __init__(self, manifest: Manifest, files: ProjectFiles, whole: Callable[[], dict[str, Any]]) -> None:
        self.manifest, self.files, self._whole = manifest, files, whole
        self.adapter = manifest.metadata.adapter_type or ""
        self.sandbox = Sandbox()
        self.macros = Macros(manifest, files.project)
        self._macro_ids = (manifest.macros or {}).keys()
        self.packages = {key.split(".")[1] for key in self._macro_ids}
        self._adapters = [self.adapter, *(each for each in _BASE_ADAPTERS if f"dbt_{each}" in self.packages)]
        self._internal = [*(f"dbt_{each}" for each in self._adapters), "dbt"]
        resources = {**(manifest.sources or {}), **manifest.nodes}
        self.tables = {key: each for key, each in resources.items() if not key.startswith(("test.", "operation."))}

    def scope(self, node_id: str) -> Scope:
        return Scope(node_id, self.manifest.nodes[node_id], self.tables, self.macros, self.files)

    def macro_in(self, package: str, name: str) -> str | None:
        return self._first(self._internal if package == "dbt" else [package], name)

    def macro_for(self, package: str | None, name: str) -> str | None:
        """What a bare name means in a node of that package."""
        return self._first([package or "", self.files.project, *self._internal], name)

    def dispatched(self, package: str | None, name: str, namespace: str | None) -> str | None:
        names = [f"{prefix}__{name}" for prefix in (*self._adapters, "default")]
        if namespace is None:
            return next(filter(None, (self.macro_for(package, each) for each in names)), None)
        order = self._search_orders.get(namespace) or [self.files.project, namespace]
        return next(filter(None, (self.macro_in(place, each) for place in order for each in names)), None)

    def _first(self, packages: list[str], name: str) -> str | None:
        return next((key for package in packages if (key := f"macro.{package}.{name}") in self._macro_ids), None)

    @cached_property
    def _search_orders(self) -> dict[Any, Any]:
        entries = self.files.settings.get("dispatch") or ()
        return {each.get("macro_namespace"): each.get("search_order") for each in entries if isinstance(each, dict)}

    def relation(self, node_id: str, table: Resource) -> Relation:
        name = sql_name(table)
        kind = {"ephemeral": "cte", "view": "view"}.get(str(table.settings.get("materialized")), "table")
        if kind == "cte":
            return Relation(self.adapter, None, None, name, kind, node_id, name)
        *_, database, schema, identifier = None, None, *split_name(name)
        return Relation(self.adapter, table.database or database, schema, identifier, kind, node_id, name)

    def tables_named(self, relation: Relation) -> list[str]:
        return self._index.find(table_name(relation.database, relation.schema, relation.identifier))

    @cached_property
    def _index(self) -> TableIndex:
        stored = (each for each in self.tables.items() if each[1].settings.get("materialized") != "ephemeral")
        return TableIndex((table_name(*split_name(sql_name(table))), key) for key, table in stored)

    @cached_property
    def default_place(self) -> tuple[str | None, str | None]:
        """The target's database and schema, which artifacts do not name. dbt puts that schema before custom ones."""
        built = [table for key, table in self.tables.items() if not key.startswith("source.")]
        databases = Counter(table.database for table in built).most_common(1)
        schemas = ((each.schema or "").removesuffix(f"_{each.settings.get('schema')}") for each in built)
        return databases[0][0] if databases else None, min(filter(None, schemas), key=len, default=None)

    @cached_property
    def graph(self) -> dict[str, Any]:
        whole = self._whole()
        return {part: whole.get(part) or {} for part in _GRAPH}
