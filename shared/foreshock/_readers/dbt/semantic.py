"""Semantic models, metrics and saved queries, as the SQL that they need of their tables.

Each reads the tables itself. Below its semantic model, a metric would fail with any measure, needed or not.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from foreshock._cache import digest
from foreshock._estate import Doubt, Query
from foreshock._estate.facts import Excerpt
from foreshock._readers.dbt.artifacts import Resource, Semantic
from foreshock._readers.dbt.config import Reads
from foreshock._readers.dbt.files import ProjectFiles, with_lf
from foreshock._readers.dbt.semantic_needs import Element, Layer, Needs
from foreshock._readers.dbt.template import sql_name
from foreshock._readers.marked_yaml import excerpt, load_marked, mappings
from foreshock.errors import ForeshockError

_SECTIONS = {"semantic_model": "semantic_models", "metric": "metrics", "saved_query": "saved_queries"}
_KINDS = {"entities": "entity", "dimensions": "dimension", "measures": "measure", "metrics": "metric"}
_NUMERIC = {"sum": "sum", "average": "avg"}


class SemanticLayer:
    def __init__(self, resources: Mapping[str, Resource], tables: Mapping[str, Resource], files: ProjectFiles) -> None:
        self._tables, self._files = tables, files
        self._all = {key: each for key, each in resources.items() if isinstance(each, Semantic)}
        self._layer = Layer(self._of_type("semantic_model"), self._of_type("metric"))
        self._queries: dict[tuple[Element, str], Query] = {}
        self._documents: dict[str, _Document] = {}

    def _of_type(self, kind: str) -> dict[str, Semantic]:
        return {key: each for key, each in self._all.items() if key.startswith(f"{kind}.")}

    def read(self, key: str, reads: Reads) -> dict[str, Any]:
        """Fills `reads`, and returns the node's other facts."""
        resource, kind, needs = self._all[key], key.partition(".")[0], Needs(self._layer)
        if kind == "metric":
            needs.of_metric(resource.name.lower(), timed=True)
        elif kind == "saved_query":
            needs.of_saved_query(resource.query_params)
        elements = self._layer.elements(key) if kind == "semantic_model" else list(needs.elements)
        reads.queries += (self._query(each, table) for each in elements for table in self.tables_beneath([each.model]))
        if needs.unknown:
            reason = f"it names `{needs.unknown[0]}`, which leads to nothing in the semantic models"
            reads.doubt = Doubt(reason, "check it with `mf validate-configs`")
        return {
            "parents": self.tables_beneath([key, *(each.model for each in elements)]),
            **self._place(resource, _SECTIONS[kind]),
            # It only defines. What needs a definition has a verdict of its own.
            "is_advisory": kind == "semantic_model",
            "logic": digest(*(f"{each.model} {each.agg} {each.expr}" for each in elements)),
        }

    def _place(self, resource: Semantic, section: str) -> dict[str, Any]:
        document = self._document(resource)
        line, code = excerpt(document.lines, document.entry(section, resource.name), "name")
        return {"first_line": line, "source_code": code} if code else {"anchor": (resource.name,)}

    def tables_beneath(self, node_ids: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(node_ids))
        for key in found:  # grows
            if key in self._all:
                found += (parent for parent in self._all[key].parents if parent not in found)
        return [key for key in found if key in self._tables]

    def _query(self, element: Element, table: str) -> Query:
        """One for each element, so that it is lowered once for all the metrics that need it."""
        if (element, table) not in self._queries:
            value = f"{_NUMERIC.get(element.agg.lower(), '')}({element.expr}\n)"
            value = "count(*)" if element.expr.strip() == "*" else value
            name = re.sub(r"\W", "_", f"{_KINDS[element.section]}_{element.name}")
            sql = f"select {value} as {name} from {sql_name(self._tables[table])}"
            self._queries[element, table] = Query(sql, excerpts=(self._excerpt(element, self._tables[table]),))
        return self._queries[element, table]

    def _excerpt(self, element: Element, table: Resource) -> Excerpt:
        model = self._all[element.model]
        document = self._document(self._all[element.metric] if element.metric else model)
        # In the newer spec a semantic model is part of its model's entry, and a dimension of its column's.
        scope = document.entry("semantic_models", model.name) or document.entry("models", table.name)
        entry = document.entry(element.section, element.name, scope) or document.entry("columns", element.expr, scope)
        entry = entry or document.entry(element.section, element.name)
        line, code = excerpt(document.lines, entry, "expr" if "expr" in entry else "name")
        return Excerpt(f"the {_KINDS[element.section]} `{element.name}`", document.file, line, code, ((0, 0),))

    def _document(self, resource: Resource) -> _Document:
        file = self._files.path(resource.package_name, resource.original_file_path)
        if file not in self._documents:
            self._documents[file] = _Document(file, self._files.read(file) or b"")
        return self._documents[file]


class _Document:
    """A YAML file's named entries. A manifest does not say on which lines they stand."""

    def __init__(self, file: str, content: bytes) -> None:
        text = with_lf(content.decode("utf-8-sig", "replace"))
        self.file, self.lines = file, text.split("\n")
        self._indexes: dict[int, dict[tuple[str, str], dict[str, Any]]] = {}
        try:
            self._whole = load_marked(text)
        except ForeshockError:
            self._whole = None

    def entry(self, section: str, name: str, within: Any = None) -> dict[str, Any]:
        within = within or self._whole
        if id(within) not in self._indexes:
            lists = [
                (key, value) for each in mappings(within) for key, value in each.items() if isinstance(value, list)
            ]
            named = [(key, entry) for key, entries in lists for entry in entries if isinstance(entry, dict)]
            self._indexes[id(within)] = {(key, str(entry.get("name")).lower()): entry for key, entry in named[::-1]}
        return self._indexes[id(within)].get((section, name.lower()), {})
