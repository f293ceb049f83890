"""Live columns, through an Airflow connection. No row of any table is read."""

from __future__ import annotations

import copy
import threading
from collections.abc import Collection
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeoutError
from contextlib import closing, suppress
from contextvars import copy_context
from typing import Any, NamedTuple

from foreshock._estate import Column, TableName
from foreshock._sql.catalog import can_be_listed, columns_query, spelled_in
from foreshock._sql.dialects import rules_for
from foreshock.errors import ForeshockError
from foreshock_airflow._checks.finding import REFUSED_LOGIN, OutOfReachError

_ONE_DATABASE = ("postgres", "sqlite")
"""Their catalogs also tell which table a bare name means."""


class Wanted(NamedTuple):
    name: TableName
    """With the connection's default database and schema."""
    written: TableName
    """As the SQL has it, in its letter case."""


Columns = dict[TableName, "tuple[Column, ...] | None"]
"""None for a table that is not there."""


def live_columns(hook: Any, conn_id: str, dialect: str, tables: Collection[Wanted], seconds: float) -> Columns:
    answer: Future[Columns] = Future()

    def ask() -> None:
        try:
            # Not the hook's own methods: they log each query, and report it as the task's lineage.
            with closing(_connect(hook)) as connection:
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
        limit = f"check_timeout={seconds:g}. Raise it, if the warehouse is only slow."
        raise OutOfReachError(f"The connection `{conn_id}` gave no columns within {limit}") from None
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        if REFUSED_LOGIN.search(cause):
            raise ForeshockError(f"The connection `{conn_id}` cannot log in. Mend its credentials: {cause}") from None
        advice = "Check its address and its rights"
        raise OutOfReachError(f"The connection `{conn_id}` gave no columns. {advice}: {cause}") from None


def _connect(hook: Any) -> Any:
    """On a copy, since the task may use this hook next, and Databricks' would hand it the connection that we closed."""
    hook = copy.copy(hook)
    if hasattr(hook, "use_legacy_sql"):  # BigQuery's default, which has no information schema.
        hook.use_legacy_sql = False
    return hook.get_conn()


class _Catalog:
    def __init__(self, connection: Any, dialect: str) -> None:
        self._connection, self._dialect, self._rules = connection, dialect, rules_for(dialect)
        self._listed: dict[tuple[TableName, str], dict[tuple[str, str, bool], list[Column]]] = {}
        self._answered: set[TableName] = set()

    def columns(self, tables: Collection[Wanted]) -> Columns:
        places: dict[TableName, dict[str, set[str]]] = {}
        for table in tables:
            if can_be_listed(*table.name):
                places.setdefault(self._place(table), {}).setdefault(self._schema(table), set()).add(table.name[-1])
        for place, names in places.items():
            with suppress(Exception):  # No information schema: each table is asked by itself.
                self._list(place, names)
        return {table.name: self._from_listing(table) or self._probe(table) for table in tables}

    def _place(self, table: Wanted) -> TableName:
        """What the information schema that lists the table belongs to."""
        if self._rules.parser == "bigquery":
            return ("".join(table.name[-3:-2]), self._schema(table))
        return ("" if self._rules.parser in _ONE_DATABASE else "".join(table.written[-3:-2]).lower(),)

    def _schema(self, table: Wanted) -> str:
        """Empty where the session decides."""
        is_told = self._rules.parser in _ONE_DATABASE
        return "".join(table.written[-2:-1] or (() if is_told else table.name[-2:-1]))

    def _list(self, place: TableName, names: dict[str, set[str]]) -> None:
        rows, _ = self._run(columns_query(self._dialect, place[0], names, any_case=True))
        for schema, table, column, kind, visible, _ in sorted(rows, key=lambda row: row[5]):
            same_name = self._listed.setdefault((place, table.lower()), {})
            same_name.setdefault((schema, table, bool(visible)), []).append(Column(column, kind or ""))
        self._answered.add(place)

    def _from_listing(self, table: Wanted) -> tuple[Column, ...] | None:
        listed = self._listed.get((self._place(table), table.name[-1]), {})
        if len(table.written) == 1 and self._rules.parser in _ONE_DATABASE:
            found = [key for key in listed if key[2]]
        else:
            found = [key for key in listed if (key[0].lower(),) == table.name[-2:-1]]
        # Of two names that differ only in case, the one that needs no quotes.
        found.sort(key=lambda key: key[1] != self._rules.stored(key[1]))
        return tuple(listed[found[0]]) if found else None

    def _probe(self, table: Wanted) -> tuple[Column, ...] | None:
        """Only the warehouse knows its synonyms, system tables and search path."""
        free = " limit 0" if self._rules.parser == "bigquery" else ""  # It bills nothing for that.
        try:
            _, description = self._run(f"select * from {spelled_in(self._dialect, table.written)} where 1 = 0{free}")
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
            except Exception:
                with suppress(Exception):
                    self._connection.rollback()
                raise
