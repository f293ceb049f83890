"""Asks a real database what a change to a column does to a chain of queries."""

import random
from collections import Counter
from contextlib import contextmanager

_SAMPLE_VALUES = {
    "text": ["'1'", "'2'", "'3'"],
    "boolean": ["true", "false"],
    "date": ["date '2024-01-01'", "date '2024-02-03'"],
    "timestamp": ["timestamp '2024-01-01 10:00'", "timestamp '2024-02-03 11:00'"],
}
_ROWS = 7


class Engine:
    def __init__(self, dialect, cursor, failure):
        self.dialect, self._cursor, self._failure = dialect, cursor, failure

    @classmethod
    @contextmanager
    def duckdb(cls):
        import duckdb

        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
            yield cls("duckdb", connection, duckdb.Error)

    @classmethod
    @contextmanager
    def postgres(cls, server):
        import psycopg2

        connection = psycopg2.connect(host=server.host, port=server.port, user=server.user, dbname="postgres")
        connection.autocommit = True
        try:
            connection.cursor().execute("set jit = off")  # With no statistics, it would compile every query.
            yield cls("postgres", connection.cursor(), psycopg2.Error)
        finally:
            connection.close()

    def build(self, tables, models, scrambled=None):
        """For each model in order, its column names and rows, up to the first that fails, which gets its error.

        `tables` maps names to columns. The values of a column depend on its name alone, unless it is `scrambled`.
        """
        built = {}
        self._cursor.execute("begin")
        try:
            self._cursor.execute(";".join(_create(name, columns, scrambled) for name, columns in tables.items()))
            for name, sql in models.items():
                try:
                    self._cursor.execute(f"create temp table {name} as {sql}")
                except self._failure as error:
                    return built | {name: error}
                self._cursor.execute(f"select * from {name}")
                built[name] = [column[0] for column in self._cursor.description], self._cursor.fetchall()
            return built
        finally:
            self._cursor.execute("rollback")


def _create(table, columns, scrambled):
    def values(column):
        chance = random.Random(f"{table}.{column.name} {(table, column.name) == scrambled}")
        return chance.choices(_SAMPLE_VALUES.get(column.type, ["1", "2", "3", "1", "2", "null"]), k=_ROWS)

    listed = ", ".join(f'"{column.name}" {column.type}' for column in columns)
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*map(values, columns), strict=True))
    return f"create temp table {table} ({listed}); insert into {table} values {rows}"


def shared_columns_differ(before, after):
    """Whether two results differ in the columns that both have, whatever the order of their rows."""
    shared = [name for name in before[0] if name in after[0]]
    bags = [
        Counter(repr([row[names.index(name)] for name in shared]) for row in rows) for names, rows in (before, after)
    ]
    return bags[0] != bags[1]
