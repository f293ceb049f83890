"""A manifest's resources, as nodes of the estate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from msgspec.structs import replace

from foreshock._cache import digest
from foreshock._estate import Column, Doubt, Node, Query, split_name, table_name
from foreshock._estate.facts import SchemaChangeRule
from foreshock._estate.templates import Templates
from foreshock._readers.dbt import columns, jinja
from foreshock._readers.dbt.artifacts import Catalog, Manifest, Resource
from foreshock._readers.dbt.branches import both_sides
from foreshock._readers.dbt.building import Buildings
from foreshock._readers.dbt.compiled import NOT_COMPILED, RunMask, own_sql
from foreshock._readers.dbt.config import Reads, as_list, read_config
from foreshock._readers.dbt.deprecations import marks_of
from foreshock._readers.dbt.exposures import read_exposure
from foreshock._readers.dbt.files import ProjectFiles, has_checksum, with_lf
from foreshock._readers.dbt.locations import external_locations
from foreshock._readers.dbt.logic import logic_digest
from foreshock._readers.dbt.macros import Macros, Reach
from foreshock._readers.dbt.owners import Owners
from foreshock._readers.dbt.python_models import read_python_model
from foreshock._readers.dbt.sent_queries import sent_queries
from foreshock._readers.dbt.template import Scope, sql_name
from foreshock._readers.dbt.tests import read_generic_test, read_unit_test, tested_table
from foreshock._readers.dbt.undeclared import undeclared_parents
from foreshock._readers.dbt.unrun import read_unrun

if TYPE_CHECKING:
    from foreshock._readers.dbt.semantic import SemanticLayer

_FUNCTION = Doubt("it is a function, whose body Foreshock does not bind", "check that body")
_TABLE_TYPES = ("model", "seed", "snapshot", "source")
_SEED_BYTES = 1 << 20  # dbt takes no checksum of a larger seed


def dbt_nodes(
    manifest: Manifest,
    root: Path,
    catalog: Catalog | None = None,
    *,
    cli_vars: Mapping[str, Any] | None = None,
    earlier: bool = False,
    renders: bool = False,
) -> list[Node]:
    """Every node of a project. `earlier` says that the manifest is of another revision than the files in `root`.

    With `renders`, nobody will compile it for us, so models with simple Jinja are rendered here.
    """
    files = ProjectFiles(root, manifest.metadata.project_name, cli_vars)
    return list(_Reader(manifest, files, catalog, earlier, renders))


def var_readers(manifest: Manifest, root: Path) -> set[str]:
    """Ids of the nodes whose SQL depends on vars. A manifest does not hold their values."""
    macros = Macros(manifest, ProjectFiles(root, manifest.metadata.project_name).project)
    return {
        key
        for key, node in manifest.nodes.items()
        if macros.reach("\n".join(jinja.tags(node.raw_code or "")), node.package_name, node.macros).vars
    }


def _type(node_id: str) -> str:
    return node_id.partition(".")[0]


class _Reader:
    def __init__(
        self, manifest: Manifest, files: ProjectFiles, catalog: Catalog | None, earlier: bool, renders: bool
    ) -> None:
        self._manifest, self._files, self._earlier, self._renders = manifest, files, earlier, renders
        self._adapter = manifest.metadata.adapter_type or ""
        self._catalog = {**(catalog.nodes or {}), **(catalog.sources or {})} if catalog else {}
        self._catalog_current = bool(catalog and not catalog.is_older_than(manifest))
        self._macros = Macros(manifest, files.project)
        self._owners = Owners(manifest, files.root)
        self._mask = RunMask(manifest.metadata)
        semantic = (manifest.semantic_models, manifest.metrics, manifest.saved_queries)
        groups = (
            manifest.sources,
            manifest.nodes,
            manifest.functions,
            manifest.unit_tests,
            manifest.exposures,
            *semantic,
        )
        self._resources: dict[str, Resource] = {
            key: resource
            for group in groups
            for key, resource in (group or {}).items()
            if resource.settings.get("enabled") is not False
        }
        self._tables = {key: resource for key, resource in self._resources.items() if _type(key) in _TABLE_TYPES}
        self._buildings = Buildings(self._tables)
        self._undeclared = undeclared_parents(self._resources)

    def __iter__(self) -> Iterator[Node]:
        readers = {
            "test": self._test,
            "unit_test": self._unit_test,
            "exposure": self._exposure,
            "function": self._function,
        }
        readers |= dict.fromkeys(("semantic_model", "metric", "saved_query"), self._semantic)
        for key, resource in self._resources.items():
            read = self._table if key in self._tables else readers.get(_type(key))
            if read:
                yield read(Scope(key, resource, self._tables, self._macros, self._files))

    def _node(self, scope: Scope, reads: Reads, tested: Resource | None = None, **facts: Any) -> Node:
        resource = scope.resource
        facts.setdefault("parents", resource.parents)
        facts["parents"] = tuple(dict.fromkeys((*facts["parents"], *self._undeclared.get(scope.id, ()))))
        facts |= self._owners.facts(resource, self._file(resource), tested)
        return Node(
            id=scope.id,
            name=resource.name,
            tool="dbt",
            type=_type(scope.id),
            file=self._file(resource),
            tags=tuple(as_list(resource.tags)),
            group=resource.group or resource.settings.get("group") or None,
            description=resource.description or "",
            dialect=self._adapter,
            queries=tuple(reads.queries),
            uses=tuple(reads.uses),
            accepted=reads.accepted,
            mentions=tuple(mention for mention in reads.mentions if mention.names),
            doubt=reads.doubt,
            **facts,
        )

    def _file(self, resource: Resource) -> str:
        return self._files.path(resource.package_name, resource.original_file_path)

    def _table(self, scope: Scope) -> Node:
        resource, kind, reads = scope.resource, _type(scope.id), Reads()
        settings = resource.settings
        facts = self._names(resource)
        facts["columns"] = columns.catalog_columns(self._catalog.get(scope.id), self._adapter)
        facts["columns_current"] = self._catalog_current or facts["columns"] is None
        if kind == "source":
            facts["anchor"] = (resource.source_name or "", resource.name)
        elif kind == "seed":
            facts |= self._seed(scope, facts["columns"])
        else:
            facts |= self._code(scope, reads)
        if kind == "snapshot":
            facts["on_schema_change"] = "append_new_columns"
            facts["managed_columns"] = columns.snapshot_columns(settings, self._adapter)
        elif settings.get("materialized") == "incremental":
            rule = settings.get("on_schema_change")
            facts["on_schema_change"] = cast(SchemaChangeRule, rule if rule in get_args(SchemaChangeRule) else "ignore")
        if kind == "model":
            access = resource.access or settings.get("access") or "protected"
            facts["access"] = str(getattr(access, "value", access))
        read_config(scope, reads)
        contract = settings.get("contract")
        enforced = contract.get("enforced") if isinstance(contract, dict) else getattr(contract, "enforced", False)
        enforced = bool(enforced) and kind == "model" and settings.get("materialized") != "ephemeral"
        declared = columns.declared_columns(resource, self._adapter)
        if enforced:  # dbt builds the table from these, so to change one is to edit the model.
            facts["logic"] = digest(facts["logic"], *sorted(f"{each.name} {each.type}" for each in declared))
        return self._node(
            scope,
            reads,
            config_file=self._files.path(resource.package_name, resource.patch_path),
            materialization=str(settings.get("materialized") or ""),
            building=self._buildings.of(scope.id),
            deprecations=marks_of(resource),
            declared_columns=declared,
            contract=enforced,
            **facts,
        )

    @staticmethod
    def _names(resource: Resource) -> dict[str, Any]:
        relation = table_name(*split_name(sql_name(resource)))
        if resource.settings.get("materialized") == "ephemeral":
            by_name = table_name(f"__dbt__cte__{resource.name}")  # before dbt 1.9, an alias does not count
            return {"relation": relation, "other_relations": (by_name,) if by_name != relation else ()}
        aliases = [f"{resource.source_name or resource.package_name}.{resource.name}"]
        if resource.version is not None:
            aliases = [f"{resource.name}{mark}v{resource.version}" for mark in "._"]
        return {"relation": relation, "other_relations": external_locations(resource), "aliases": tuple(aliases)}

    def _seed(self, scope: Scope, built: tuple[Column, ...] | None) -> dict[str, Any]:
        seed = scope.resource
        checksum = seed.file_checksum
        facts: dict[str, Any] = {"logic": logic_digest(scope, checksum or "", scope.reach(""))}
        if built and self._catalog_current:
            return facts
        content = self._files.read(self._file(seed), _SEED_BYTES)
        if content and (not self._earlier or has_checksum(content, checksum)):
            header = columns.seed_columns(content, seed.settings, self._adapter, built)
            facts |= {"columns": header, "columns_current": True} if header else {}
        return facts

    def _code(self, scope: Scope, reads: Reads) -> dict[str, Any]:
        """Reads a model, snapshot or singular test, and returns the facts that come of its code."""
        resource, file = scope.resource, self._file(scope.resource)
        code = with_lf(resource.raw_code or "")
        tags = jinja.tags(code)
        reach = scope.reach("\n".join(tags))
        if resource.language == "python":
            read_python_model(scope, code, reads)
        else:
            self._read_sql(scope, code, reach, reads)
        facts: dict[str, Any] = {"logic": logic_digest(scope, code, reach)}
        if file.endswith((".yml", ".yaml")):
            facts["anchor"] = (resource.name,)
        else:
            facts["source_code"] = self._files.text_holding(file, code)
        # Such a model often skips its query unless dbt runs it, and with that the columns that come of the result.
        facts["hides_columns"] = reach.lists_values and any("flags.WHICH" in tag for tag in tags)
        if reach.inspects:
            facts["inspects"] = scope.inspected(tags)
        return facts

    def _read_sql(self, scope: Scope, code: str, reach: Reach, reads: Reads) -> None:
        resource = scope.resource
        sql: str | None = self._mask(own_sql(resource), code) if resource.compiled_code else None
        # `dbt run` compiles neither snapshots nor tests, and nobody can compile an earlier revision for us.
        out_of_reach = self._earlier or self._renders or _type(scope.id) != "model"
        if not sql and out_of_reach and not self._macros.is_overridden("ref", "source"):
            unknown_vars = reach.vars and (self._earlier or (self._renders and not self._files.settings))
            sql = None if unknown_vars else scope.render(code)
        if not sql:
            reads.doubt = NOT_COMPILED
        elif resource.settings.get("materialized") == "incremental" and (reach.branches or "is_incremental" in code):
            queries, mentions = both_sides(scope, code, sql, reach)
            if mentions and (rendered := self._rendered_sides(scope.id, sql)):
                queries, mentions = rendered, ()
            reads.queries += queries
            reads.mentions += (replace(mention, is_deployed=True) for mention in mentions)
        else:
            reads.queries.append(Query(sql))
        if sql:
            read_unrun(scope, code, sql, reach, reads)
        if reach.queries:
            reads.mentions.append(sent_queries(scope, code))

    def _rendered_sides(self, node_id: str, sql: str) -> tuple[Query, ...] | None:
        from foreshock._readers.dbt.rendering.sides import rendered_sides

        def stored(table: str) -> tuple[Column, ...] | None:
            return columns.catalog_columns(self._catalog.get(table), self._adapter)

        return rendered_sides(self._templates, node_id, sql, stored)

    @cached_property
    def _templates(self) -> Templates:
        from foreshock._readers.dbt.rendering import DbtTemplates

        return DbtTemplates(self._manifest, self._files)

    def _test(self, scope: Scope) -> Node:
        resource, reads = scope.resource, Reads()
        test = resource.test_metadata
        if not (test and test.name):
            return self._node(scope, reads, **self._code(scope, reads))
        read_generic_test(scope, test, self._mask(own_sql(resource)) if resource.compiled_code else "", reads)
        table = self._tables.get(tested_table(scope) or "")
        reach = self._macros.of_test(test, resource.package_name)
        column = (resource.column_name or "").strip('"`')
        return self._node(
            scope,
            reads,
            anchor=tuple(filter(None, (table and table.source_name, table and table.name, column, test.name))),
            tested=table,
            inspects=tuple(resource.parents) if reach.inspects else (),
            # dbt makes a test's id from its arguments.
            logic=logic_digest(scope, "", reach),
        )

    def _function(self, scope: Scope) -> Node:
        """Its body is an expression or a program in which arguments stand beside columns, so we do not bind it."""
        code, reads = with_lf(scope.resource.raw_code or ""), Reads()
        reads.mentions.append(scope.mention(jinja.pieces(code), _FUNCTION))
        return self._node(scope, reads, source_code=code)

    def _unit_test(self, scope: Scope) -> Node:
        resource, reads = scope.resource, Reads()
        tables = read_unit_test(scope, self._tables_by_name, reads)
        model = next((self._tables[key] for key in resource.parents if key in self._tables), None)
        return self._node(
            scope,
            reads,
            parents=[*resource.parents, *tables],
            anchor=(resource.name,),
            tested=model,
            logic=logic_digest(scope, "", scope.reach(""), reads.uses, reads.mentions),
        )

    def _exposure(self, scope: Scope) -> Node:
        resource, reads = scope.resource, Reads()
        tables = {key: self._tables[key] for key in resource.parents if key in self._tables}
        doubted = read_exposure(resource, tables, reads)
        # Whoever has a metric may slice it by any dimension.
        metrics = [key for key in resource.parents if key not in tables]
        beneath = [key for key in self._layer.tables_beneath(metrics) if key not in tables] if metrics else []
        return self._node(
            scope,
            reads,
            parents=[*resource.parents, *beneath],
            doubted_parents=(*doubted, *beneath) if doubted else (),
            anchor=(resource.name,),
            logic=digest(repr(reads.uses)) if reads.uses else "",
        )

    def _semantic(self, scope: Scope) -> Node:
        reads = Reads()
        return self._node(scope, reads, **self._layer.read(scope.id, reads))

    @cached_property
    def _layer(self) -> SemanticLayer:
        from foreshock._readers.dbt.semantic import SemanticLayer

        return SemanticLayer(self._resources, self._tables, self._files)

    @cached_property
    def _tables_by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for key, table in self._tables.items():
            by_name.setdefault(table.name, []).append(key)
        return by_name
