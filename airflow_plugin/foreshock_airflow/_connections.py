"""What a connection says of its warehouse: the dialect, and where short names are. Nothing else is taken from it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from foreshock._estate.names import TableName, table_name
from foreshock_airflow._compat import get_connection

_DIALECT_OF_TYPE = {
    "google_cloud_platform": "bigquery",
    "gcpbigquery": "bigquery",
    "gcpcloudsqldb": "",
    "postgresql": "postgres",
    "hiveserver2": "hive",
    "hive_cli": "hive",
    "spark_sql": "spark",
    "mssql": "tsql",
    **dict.fromkeys(("generic", "jdbc", "odbc", "aws"), ""),
}
_SEARCH_PATH = re.compile(r"search_path\s*=\s*([^\s]+)")


class Warehouse(NamedTuple):
    dialect: str = ""
    database: str = ""
    schema: str = ""

    @property
    def search_path(self) -> TableName:
        if self.dialect in _WITHOUT_DATABASES:
            return table_name(self.schema)
        # A database without a schema cannot complete a one-part name, which then matches by its last part.
        return table_name(self.database, self.schema) if self.schema else ()

    def overridden(self, database: object = None, schema: object = None) -> Warehouse:
        """With an operator's or a hook's own `database` and `schema`, which mean what the connection's fields do."""
        database, schema = (each if isinstance(each, str) and "{" not in each else "" for each in (database, schema))
        if self.dialect in _SCHEMA_FIELD_IS_DATABASE:
            return self._replace(database=database or schema or self.database)
        if self.dialect in _WITHOUT_DATABASES:
            return self._replace(schema=schema or database or self.schema)
        return self._replace(database=database or self.database, schema=schema or self.schema)


# Each with the schema that a session starts in.
_SCHEMA_FIELD_IS_DATABASE = {"postgres": "public", "redshift": "public", "tsql": "dbo"}
_WITHOUT_DATABASES = ("mysql", "sqlite", "clickhouse", "hive", "oracle")


def warehouse_of(connection: Any) -> Warehouse:
    kind = str(connection.conn_type or "").lower()
    extra: Mapping[str, Any] = connection.extra_dejson

    def option(*names: str) -> str:
        values = (extra.get(name) or extra.get(f"extra__{kind}__{name}") for name in names)
        return next((value for value in values if value and isinstance(value, str)), "")

    dialect = _DIALECT_OF_TYPE.get(kind, kind) or option("dialect", "sqlalchemy_scheme").partition("+")[0]
    dialect = _DIALECT_OF_TYPE.get(dialect, dialect)
    schema = connection.schema or ""
    if dialect in _SCHEMA_FIELD_IS_DATABASE:
        return Warehouse(dialect, schema, first_schema(option("options")) or _SCHEMA_FIELD_IS_DATABASE[dialect])
    if dialect == "duckdb":
        return Warehouse(dialect, "", "main")
    database = option("database", "catalog", "project", "project_id")
    return Warehouse(dialect, database, schema or ("public" if dialect == "snowflake" else ""))


def first_schema(options: object) -> str:
    """Of libpq's `-c search_path=a,b`."""
    found = _SEARCH_PATH.search(options) if isinstance(options, str) else None
    schemas = [each.strip("\"'\\") for each in found[1].split(",")] if found else []
    return next((each for each in schemas if each and each != "$user"), "")


class Warehouses:
    """Looks each connection up once. One that is not defined here, as when only workers have it, gives None."""

    def __init__(self, find: Callable[[str], Any] = get_connection) -> None:
        self._find = find
        self._known: dict[str, Warehouse | None] = {}
        self.failed: set[str] = set()
        """Those that may exist, but could not be read just now."""

    def __call__(self, conn_id: str) -> Warehouse | None:
        if conn_id not in self._known:
            try:
                self._known[conn_id] = warehouse_of(self._find(conn_id)) if conn_id else None
            except Exception as error:  # Each secrets backend has errors of its own.
                if "NotFound" not in type(error).__name__:
                    self.failed.add(conn_id)
                self._known[conn_id] = None
        return self._known[conn_id]
