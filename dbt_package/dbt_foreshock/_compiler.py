"""Compiles nodes against predicted columns, without the warehouse hearing of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from dbt_foreshock._internals import Invocation
from dbt_foreshock._warehouse import Warehouse
from foreshock._estate import Doubt, Node, Query
from foreshock._gate.run import Columns, ColumnsOf
from foreshock._readers.dbt import NOT_COMPILED

_QUERIES = Doubt("its Jinja queries the warehouse as it compiles", "check it by hand for the changed columns")
_UNKNOWN_TABLE = Doubt("its Jinja looks up the columns of a table that is not built", "build that table first")

# Of the adapter's methods, only these may run. Any other could write, or could read what is about to change.
_HARMLESS = frozenset(
    {
        "check_schema_exists", "convert_type", "date_function", "list_relations_without_caching", "list_schemas",
        "parse_partition_by", "quote", "quote_as_configured", "quote_seed_column", "type", "verify_database",
        "get_seed_file_path", "external_root", "is_motherduck", "is_ducklake", "compare_dbr_version",
    }
)  # fmt: skip
_SIZE_IN_TYPE = ("bigquery", "spark", "databricks")
"""Their columns have no fields for a size."""


class _CannotTell(Exception):
    pass


class Compiler:
    def __init__(self, dbt: Invocation, warehouse: Warehouse, mask: Callable[[str, str], str]) -> None:
        self._dbt, self._warehouse, self._mask = dbt, warehouse, mask
        self._done: dict[str, list[tuple[dict[str, Columns | None], tuple[Query, ...], Doubt | None]]] = {}

    def compile(self, node: Node, columns_of: ColumnsOf) -> Node:
        """Rendered again only for other columns of the tables that its Jinja looks up."""
        if node.doubt != NOT_COMPILED:
            return node
        done = self._done.setdefault(node.id, [])
        same = (each for each in done if all(columns_of(table) == seen for table, seen in each[0].items()))
        if not (result := next(same, None)):
            adapter = _Adapter(self._dbt, self._warehouse, node, columns_of)
            queries = self._queries(node, adapter)
            done.append(result := (adapter.inspected, queries, adapter.doubt))
        _, queries, doubt = result
        uses = node.uses if doubt or not node.is_test else ()
        return replace(node, queries=(*queries, *node.queries), uses=uses, doubt=doubt, inspects=())

    def _queries(self, node: Node, adapter: _Adapter) -> tuple[Query, ...]:
        resource = self._dbt.manifest.nodes[node.id]
        queries = []
        try:
            render = self._dbt.renderer(resource, adapter, adapter.is_incremental)
            queries.append(Query(self._mask(render(resource.raw_code), resource.raw_code)))
            if adapter.branched:
                adapter.incremental = True
                render = self._dbt.renderer(resource, adapter, adapter.is_incremental)
                queries.append(Query(self._mask(render(resource.raw_code), resource.raw_code), "increment"))
        except Exception as error:
            if queries and not self._warehouse.stored([node.id]):
                adapter.doubt = None  # With no table yet, only the first form can run.
            elif not adapter.doubt:
                cause = " ".join(str(getattr(error, "msg", error)).split())
                adapter.doubt = Doubt(f"its Jinja does not compile ({cause})", "mend its Jinja")
        return () if adapter.doubt else tuple(queries)


class _Adapter:
    """Stands in for dbt's adapter while one node is rendered."""

    def __init__(self, dbt: Invocation, warehouse: Warehouse, node: Node, columns_of: ColumnsOf) -> None:
        self._dbt, self._warehouse, self._node, self._columns_of = dbt, warehouse, node, columns_of
        self.inspected: dict[str, Columns | None] = {}
        self.doubt: Doubt | None = None
        self.incremental = self.branched = False

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._dbt.adapter, name)
        if name in _HARMLESS or isinstance(value, type) or not callable(value):
            return value
        return lambda *_arguments, **_options: self._give_up(_QUERIES)

    def is_incremental(self) -> bool:
        self.branched = self._node.materialization == "incremental"
        return self.incremental

    def get_relation(self, database: str | None, schema: str, identifier: str) -> Any:
        table = self._table(database, schema, identifier)
        if table == self._node.id and self._node.materialization == "incremental" and not self.is_incremental():
            return None
        if table in self._node.parents and not table.startswith("source."):
            # By the time that this node runs, its parents are built.
            return self._dbt.relation(self._dbt.manifest.nodes[table]).incorporate(type="table")
        return self._dbt.existing(database, schema, identifier)

    def get_columns_in_relation(self, relation: Any) -> list[Any]:
        table = self._table(relation.database, relation.schema, relation.identifier)
        if not table:
            return list(self._dbt.adapter.get_columns_in_relation(relation))
        stored = self._warehouse.stored([table]).get(table)
        if table == self._node.id:
            columns = stored.columns if stored else ()
        else:
            columns = self.inspected[table] = self._columns_of(table)  # type: ignore[assignment]
        if columns is None:
            self._give_up(_UNKNOWN_TABLE)
        types = {column.name.lower(): column.type for column in stored.columns} if stored else {}
        return [self._column(each.name, each.type or types.get(each.name.lower(), "")) for each in columns]

    def _column(self, name: str, data_type: str) -> Any:
        kind = self._dbt.adapter.Column
        # Templates put the type into casts, so an unknown one must still be SQL.
        data_type = data_type or kind.translate_type("string")
        plain = data_type.partition("(")[0].lower() in ("numeric", "decimal", "number", "varchar", "character varying")
        is_sized = plain and data_type.endswith(")") and self._dbt.adapter.type() not in _SIZE_IN_TYPE
        return kind.from_description(name, data_type) if is_sized else kind(name, data_type)

    def _table(self, *parts: str | None) -> str:
        """The id of the node or parent that has this name, if one has."""
        manifest, wanted = self._dbt.manifest, _name(*parts)
        for table in (self._node.id, *self._node.parents):
            node = manifest.nodes.get(table) or manifest.sources.get(table)
            if node and not node.is_ephemeral_model and _name(node.database, node.schema, node.identifier) == wanted:
                return table
        return ""

    def _give_up(self, doubt: Doubt) -> None:
        # Noted as well as raised, because a template can catch errors.
        self.doubt = doubt
        raise _CannotTell(doubt.reason)


def _name(*parts: str | None) -> list[str]:
    return [(part or "").strip('"`').lower() for part in parts]
