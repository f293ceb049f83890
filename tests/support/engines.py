"""Asks a real database what a change to a column does to a chain of queries."""

import os
import random
import re
from contextlib import contextmanager
from unittest.mock import patch

_SAMPLE_VALUES = {
    "text": ["'1'", "'2'", "'3'"],
    "boolean": ["true", "false"],
    "date": ["date '2024-01-01'", "date '2024-02-03'"],
    "timestamp": ["timestamp '2024-01-01 10:00'", "timestamp '2024-02-03 11:00'"],
}
_ROWS = 7


class Engine:
    def __init__(self, dialect, cursor, failure):
        self.dialect, self.cursor, self.failure = dialect, cursor, failure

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
        self.cursor.execute("begin")
        try:
            self.cursor.execute(";".join(_create(name, columns, scrambled) for name, columns in tables.items()))
            for name, sql in models.items():
                try:
                    self.cursor.execute(f"create temp table {name} as {sql}")
                except self.failure as error:
                    return built | {name: error}
                self.cursor.execute(f"select * from {name}")
                built[name] = [column[0] for column in self.cursor.description], self.cursor.fetchall()
            return built
        finally:
            self.cursor.execute("rollback")


class Spark:
    """Local Spark. It analyses each query as a view and runs none, so it gives no rows."""

    def __init__(self, session):
        self._session = session

    @classmethod
    @contextmanager
    def running(cls, folder):
        from pyspark.sql import SparkSession

        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.warehouse.dir": str(folder),
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # A short run.
        }
        with patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1"):
            session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        try:
            session.sparkContext.setLogLevel("OFF")
            yield cls(session)
        finally:
            session.stop()

    def build(self, tables, models):
        from pyspark.errors import AnalysisException

        built = {}
        for name, columns in tables.items():
            typed = (f"cast(null as {re.sub('^text$', 'string', c.type)}) as `{c.name}`" for c in columns)
            self._session.sql(f"create or replace view {name} as select {', '.join(typed)}")
        for name, sql in models.items():
            try:
                self._session.sql(f"create or replace view {name} as {sql}")
            except AnalysisException as error:
                return built | {name: error}
            built[name] = self._session.table(name).columns, None
        return built


def _create(table, columns, scrambled):
    def values(column):
        if column.type.startswith("struct"):
            return ["null"] * _ROWS
        chance = random.Random(f"{table}.{column.name} {(table, column.name) == scrambled}")
        return chance.choices(_SAMPLE_VALUES.get(column.type, ["1", "2", "3", "1", "2", "null"]), k=_ROWS)

    listed = ", ".join(f'"{column.name}" {column.type}' for column in columns)
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*map(values, columns), strict=True))
    return f"create temp table {table} ({listed}); insert into {table} values {rows}"
