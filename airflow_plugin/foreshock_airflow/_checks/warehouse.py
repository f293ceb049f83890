"""Live columns, through an Airflow connection. No row of any table is read."""

from __future__ import annotations

import threading
from collections.abc import Collection
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeoutError
from contextlib import closing, suppress
from contextvars import copy_context
from typing import Any, NamedTuple

from foreshock._estate import Column, TableName
from foreshock._sql.dialects import rules_for
from foreshock_airflow._checks.finding import OutOfReachError

_TABLES_PER_QUERY = 200
_TICKED = ("bigquery", "mysql", "spark", "databricks")

# Each gives schema, table, column, type, and whether the table is the one that its bare name means.
_STANDARD = """
    select table_schema, table_name, column_name, data_type, 0 from {prefix}{view}
    where lower(table_name) in ({tables}) {only} order by ordinal_position
"""
_CATALOGS = {
    # Its information schema leaves out materialized views, and the columns that a role has no grant on.
    "postgres": """
        select n.nspname, c.relname, a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod),
            pg_catalog.pg_table_is_visible(c.oid)
        from pg_catalog.pg_class c
        join pg_catalog.pg_namespace n on n.oid = c.relnamespace
        join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
        where c.relkind in ('r', 'p', 'v', 'm', 'f') and lower(c.relname) in ({tables}) order by a.attnum
    """,
    "sqlite": """
        select 'main', t.name, c.name, c.type, 1 from sqlite_master t, pragma_table_xinfo(t.name) c
        where t.type in ('table', 'view') and lower(t.name) in ({tables}) order by c.cid
    """,
}


class Wanted(NamedTuple):
    name: TableName
    """With the connection's default database and schema."""
    written: TableName
    """As the SQL has it."""


Columns = dict[TableName, "tuple[Column, ...] | None"]
"""None for a table that is not there."""


def live_columns(hook: Any, conn_id: str, dialect: str, tables: Collection[Wanted], seconds: float) -> Columns:
    answer: Future[Columns] = Future()

    def ask() -> None:
        try:
            # Not the hook's own methods: they log each query, and report it as the task's lineage.
            with closing(hook.get_conn()) as connection:
                columns = _Catalog(connection, dialect).columns(tables)
            answer.set_result(columns)
        except Exception as error:
            answer.set_exception(error)

    thread = threading.Thread(target=copy_context().run, args=[ask], daemon=True)
    thread.start()
    thread.join(seconds)  # To its very end: a driver still at work when the process exits can abort it.
    try:
        return answer.result(0)
    except FutureTimeoutError:
        raise OutOfReachError(f"The connection `{conn_id}` gave no columns within check_timeout={seconds:g}.") from None
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise OutOfReachError(f"The connection `{conn_id}` gave no columns: {cause}") from None


class _Catalog:
    def __init__(self, connection: Any, dialect: str) -> None:
        self._connection, self._rules = connection, rules_for(dialect)
        self._listed: dict[tuple[str, ...], dict[tuple[str, str, bool], list[Column]]] = {}
        self._answered: set[str] = set()

    def columns(self, tables: Collection[Wanted]) -> Columns:
        places: dict[str, set[str]] = {}
        for table in tables:
            places.setdefault(self._place(table), set()).add(table.name[-1])
        for place, names in places.items():
            self._list(place, sorted(name for name in names if "\\" not in name))
        return {table.name: self._from_listing(table) or self._probe(table) for table in tables}

    def _place(self, table: Wanted) -> str:
        """What the information schema that lists the table belongs to."""
        if self._rules.parser == "bigquery":
            return self._spelled(table.name[:-1])
        return "" if self._rules.parser in _CATALOGS else "".join(table.written[-3:-2])

    def _list(self, place: str, names: list[str]) -> None:
        try:
            for start in range(0, len(names), _TABLES_PER_QUERY):
                rows, _ = self._run(self._listing(place, names[start : start + _TABLES_PER_QUERY]))
                for schema, table, column, kind, visible in rows:
                    same_name = self._listed.setdefault((place, table.lower()), {})
                    same_name.setdefault((schema, table, bool(visible)), []).append(Column(column, kind or ""))
            self._answered.add(place)
        except Exception:
            # No information schema: each table is asked by itself.
            self._listed = {key: found for key, found in self._listed.items() if key[0] != place}

    def _listing(self, place: str, names: list[str]) -> str:
        parser = self._rules.parser
        prefix = place if parser == "bigquery" else self._spelled((place,) if place else ())
        only = ""
        if parser in ("duckdb", "redshift"):  # One view lists all of their databases.
            prefix, only = "", f"and lower(table_catalog) = lower({_literal(place) if place else 'current_database()'})"
        view = "svv_columns" if parser == "redshift" else "INFORMATION_SCHEMA.COLUMNS"
        parts = {"prefix": f"{prefix}." if prefix else "", "view": view, "only": only}
        return _CATALOGS.get(parser, _STANDARD).format(tables=", ".join(map(_literal, names)), **parts)

    def _from_listing(self, table: Wanted) -> tuple[Column, ...] | None:
        listed = self._listed.get((self._place(table), table.name[-1]), {})
        if len(table.written) == 1 and self._rules.parser in _CATALOGS:
            found = [key for key in listed if key[2]]
        else:
            found = [key for key in listed if (key[0].lower(),) == table.name[-2:-1]]
        # Of two names that differ only in case, the one that needs no quotes.
        found.sort(key=lambda key: key[1] != self._rules.stored(key[1]))
        return tuple(listed[found[0]]) if found else None

    def _probe(self, table: Wanted) -> tuple[Column, ...] | None:
        """Only the warehouse knows its synonyms, system tables and search path."""
        try:
            _, description = self._run(f"select * from {self._spelled(table.written)} where 1 = 0")
        except Exception:
            if self._place(table) not in self._answered:
                raise
            self._run("select 1")  # A lost connection is no lost table.
            return None
        return tuple(Column(column[0]) for column in description)

    def _run(self, sql: str) -> tuple[list[Any], Any]:
        with closing(self._connection.cursor()) as cursor:
            try:
                cursor.execute(sql)
                return list(cursor.fetchall()), cursor.description
            finally:
                with suppress(Exception):
                    self._connection.rollback()

    def _spelled(self, name: TableName) -> str:
        quote = "`" if self._rules.parser in _TICKED else '"'
        return ".".join(
            part if part.isidentifier() else quote + part.replace(quote, quote * 2) + quote for part in name
        )


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
