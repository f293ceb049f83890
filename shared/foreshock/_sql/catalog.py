"""The query that gives the columns of many tables at once, for each warehouse. The hook and the sensor share it."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from foreshock._estate.names import spelled
from foreshock._sql.dialects import quote_of, rules_for

KNOWN_DIALECTS = ("postgres", "redshift", "snowflake", "bigquery", "databricks", "trino")
_MOST_NAMES = 2000
"""Beyond this a query names only schemas, which keeps it within every warehouse's limit on a statement's size."""

# Its information schema leaves out materialized views, and the columns that a role has no grant on.
_POSTGRES = """(
    select n.nspname as table_schema, c.relname as table_name, a.attname as column_name, a.attnum as ordinal_position,
        pg_catalog.format_type(a.atttypid, a.atttypmod) as data_type, c.oid as table_id
    from pg_catalog.pg_class c
    join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    where c.relkind in ('r', 'p', 'v', 'm', 'f')
) listed"""
_SQLITE = """(
    select 'main' as table_schema, t.name as table_name, c.name as column_name, c.cid as ordinal_position,
        c.type as data_type
    from sqlite_master t, pragma_table_xinfo(t.name) c where t.type in ('table', 'view')
) listed"""
_SOURCES = {"postgres": _POSTGRES, "sqlite": _SQLITE, "redshift": "svv_columns", "duckdb": "information_schema.columns"}
_IS_VISIBLE = {"postgres": "pg_catalog.pg_table_is_visible(table_id)", "sqlite": "1"}

# These keep a type's size apart from its name. Snowflake's two largest sizes stand for none.
_DIGITS = "data_type || '(' || numeric_precision || ',' || numeric_scale || ')'"
_TYPES = {
    "snowflake": f"""case when data_type = 'NUMBER' then {_DIGITS} when data_type <> 'TEXT' then data_type
        when character_maximum_length < 16777216 then 'VARCHAR(' || character_maximum_length || ')'
        else 'VARCHAR' end""",
    "redshift": f"""case when data_type = 'numeric' and numeric_precision > 0 then {_DIGITS}
        when data_type in ('character varying', 'character') and character_maximum_length > 0
        then data_type || '(' || character_maximum_length || ')' else data_type end""",
    "databricks": "full_data_type",
}


def columns_query(dialect: str, database: str, tables: Mapping[str, Collection[str]], any_case: bool = False) -> str:
    """Its rows have schema, table, column, type, whether a bare name means that table, and the column's position.

    `tables` has names by schema, as the warehouse stores them. An empty database is the session's, and an empty schema
    is any. Tables of another letter case, or of another of these schemas, may be listed too. `any_case` is for
    tables' names whose letter case has been lost.
    """
    parser = rules_for(dialect).parser
    if parser == "bigquery":
        return " union all ".join(_of_dataset(database, schema, names) for schema, names in tables.items())
    names = {name for each in tables.values() for name in each}
    conditions = [] if "" in tables else [_among("table_schema", tables, parser)]
    if not conditions or len(names) <= _MOST_NAMES:
        conditions.append(_among("table_name", names, "" if any_case and parser == "snowflake" else parser))
    if parser in ("duckdb", "redshift"):
        conditions.append(f"lower(table_catalog) = lower({_literal(database) if database else 'current_database()'})")
    source = _SOURCES.get(parser) or spelled_in(dialect, (database, "INFORMATION_SCHEMA", "COLUMNS"))
    return (
        f"select table_schema, table_name, column_name, {_TYPES.get(parser, 'data_type')} as spelled_type,"
        f" {_IS_VISIBLE.get(parser, '0')} as is_visible, ordinal_position"
        f" from {source} where {' and '.join(conditions)}"
    )


def can_be_listed(*parts: str) -> bool:
    """Warehouses disagree on how a string escapes these, so such a table is asked for by itself."""
    return not any(mark in part for part in parts for mark in "\\'")


def spelled_in(dialect: str, name: Collection[str]) -> str:
    return spelled(filter(None, name), quote_of(dialect))


def _of_dataset(project: str, dataset: str, names: Collection[str]) -> str:
    """BigQuery has a view for each dataset. Its hidden columns are the likes of _PARTITIONTIME."""
    only = f" and {_among('table_name', names, 'bigquery')}" if len(names) <= _MOST_NAMES else ""
    view = spelled_in("bigquery", (project, dataset, "INFORMATION_SCHEMA", "COLUMNS"))
    return (
        "select table_schema, table_name, column_name, data_type, 0 as is_visible, ordinal_position"
        f" from {view} where is_hidden = 'NO'{only}"
    )


def _among(column: str, names: Collection[str], parser: str) -> str:
    """Where it can, it compares the bare column: only then do these warehouses skip the rest of their catalog."""
    if parser == "snowflake":
        spellings = {each for name in names for each in (name, name.upper())}
    else:
        spellings = {name.lower() for name in names}
        column = column if parser in ("databricks", "trino") else f"lower({column})"
    return f"{column} in ({', '.join(map(_literal, sorted(spellings)))})"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
