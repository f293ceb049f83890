"""Runs dbt and a real adapter with a recorder for a connection: `python recorded_warehouse.py PROJECT RUNS_AS_JSON`.

It prints, for each run, what the hook sent and said. Nothing is built, and no socket can be opened. SQLite answers the
hook's catalog queries, from a table in the shape of the vendor's view.
"""

import json
import re
import socket
import sqlite3
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import sqlglot
from sqlglot import exp


def refuse(*_arguments, **_options):
    raise AssertionError("this test must not use the network")


socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = refuse

from dbt.adapters.contracts.connection import AdapterResponse  # noqa: E402
from dbt.cli.main import dbtRunner  # noqa: E402
from dbt.task.run import ModelRunner, RunTask  # noqa: E402

AMOUNT = {"snowflake": ("NUMBER", None), "redshift": ("numeric", None), "databricks": ("DECIMAL", "decimal(10,2)")}
VIEW = (
    "table_catalog, table_schema, table_name, column_name, ordinal_position, data_type, full_data_type,"
    " character_maximum_length, numeric_precision, numeric_scale, is_hidden"
)


class Recorder:
    def __init__(self, adapter, manifest, run):
        self.adapter, self.kind, self.sent = adapter, adapter.type(), []
        self.forbidden = run.get("forbidden")
        self.nodes = [] if run.get("empty") else [n for n in manifest.nodes.values() if n.resource_type == "model"]
        self.tables = {}
        for node in (*self.nodes, *manifest.sources.values()):
            columns = ["id", "amount", *(["old"] if node.name in run.get("with_old", ()) else [])]
            self.tables[node.database, node.schema, node.identifier] = columns
        self.catalog = sqlite3.connect(":memory:", check_same_thread=False)
        self.catalog.execute(f"create table listed ({VIEW})")
        self.catalog.executemany("insert into listed values (?, ?, ?, ?, ?, ?, ?, null, 10, 2, ?)", self._rows())

    def _rows(self):
        fold = str.upper if self.kind == "snowflake" else str
        short, full = AMOUNT.get(self.kind, ("decimal(10,2)", None))
        for table, columns in self.tables.items():
            for position, column in reversed(list(enumerate(columns))):
                yield *(fold(str(part)) for part in (*table, column)), position, short, full, "NO"
            if self.kind == "bigquery":
                yield *table, "_PARTITIONTIME", None, "TIMESTAMP", None, "YES"

    def note(self, text):
        if self.adapter.connections.get_thread_connection().name == "foreshock":
            self.sent.append(text)

    def answer(self, sql):
        sql = re.sub(r"/\*.*?\*/", "", sql, flags=re.DOTALL).strip()
        self.note(sql)
        if self.forbidden and self.forbidden in sql:
            raise RuntimeError("permission denied")
        if shown := re.fullmatch(r"show table extended in (\w+) like '(.*)'", sql):
            return ["database", "tableName", "isTemporary", "information"], list(self._shown(*shown.groups()))
        if "current_catalog" in sql:
            return ["name"], [("hive_metastore",)]
        if "is_visible" not in sql:
            return ["nothing"], []
        cursor = self.catalog.execute(sqlglot.parse_one(sql, self.kind).transform(self._in_sqlite).sql("sqlite"))
        return [each[0] for each in cursor.description], cursor.fetchall()

    def _shown(self, wanted, pattern):
        for (_, schema, name), columns in self.tables.items():
            if schema == wanted and (pattern == "*" or name in pattern.split("|")):
                tree = "".join(f" |-- {column}: decimal(10,2) (nullable = true)\n" for column in columns)
                yield schema, name, False, f"Type: MANAGED\nSchema: root\n{tree}"

    def _in_sqlite(self, part):
        if not isinstance(part, exp.Table):
            return part
        *place, _, _ = ["", *(name for each in part.parts for name in each.name.split("."))]
        only = [f"lower({key}) = lower('{name}')" for key, name in zip(VIEW.split(", "), place[1:], strict=False)]
        return sqlglot.parse_one(f"select * from listed where {' and '.join(only) or '1 = 1'}").subquery()

    def cursor(self):
        cursor = MagicMock()

        def execute(sql, *_arguments, **_options):
            names, rows = self.answer(sql)
            cursor.description = [(name, None) for name in names]
            cursor.fetchall.return_value = rows
            return cursor

        cursor.execute = execute
        return cursor

    def open(self, connection):
        handle = MagicMock(cursor=self.cursor, execute=lambda sql, *_: self.cursor().execute(sql))
        for call in ("list_tables", "list_routines", "get_table"):  # Of BigQuery's API.
            getattr(handle, call).side_effect = lambda *_, call=call, **__: self.note(call) or []
        connection.handle, connection.state = handle, "open"
        return connection

    def bigquery_job(self, sql, **_options):
        names, rows = self.answer(sql)
        result = MagicMock(schema=[SimpleNamespace(name=name) for name in names])
        result.__iter__.return_value = [dict(zip(names, row, strict=True)) for row in rows]
        return MagicMock(statement_type="SCRIPT", total_bytes_processed=0), result

    def fill_cache(self, manifest):
        """As dbt does before any hook."""
        models = [node for node in manifest.nodes.values() if node.resource_type == "model"]
        self.adapter.cache.update_schemas((node.database, node.schema) for node in models)
        for node in self.nodes:
            self.adapter.cache.add(self.adapter.Relation.create_from(self.adapter.config, node, type="table"))


def record(project, manifest, run):
    recorders, said = [], []
    before_run = RunTask.before_run

    def connect(task, adapter, selected_uids):
        recorders.append(recorder := Recorder(adapter, task.manifest, run))
        type(adapter.connections).open = staticmethod(recorder.open)
        adapter.connections.get_response = lambda _cursor: AdapterResponse("OK")
        adapter.connections.raw_execute = recorder.bigquery_job
        task.create_schemas = lambda *_: None
        task.populate_adapter_cache = lambda *_: recorder.fill_cache(task.manifest)
        return before_run(task, adapter, selected_uids)

    def listen(event):
        said.extend([event.info.msg] if event.info.name == "Note" else [])

    RunTask.before_run = connect
    result = dbtRunner(manifest, [listen]).invoke(["run", *project, "--select", run["select"]])
    RunTask.before_run = before_run
    assert result.success, result.exception
    return {"sent": recorders[0].sent, "said": "\n".join(said)}


def pretend_to_build(runner, _manifest):
    from dbt.artifacts.schemas.run import RunResult

    return RunResult("success", [], "thread", 0, {}, "OK", None, runner.node)


def main(root, runs):
    quiet = ["--log-level", "none", "--log-level-file", "none", "--no-write-json", "--no-send-anonymous-usage-stats"]
    project = ["--project-dir", root, "--profiles-dir", root, *quiet]
    parsed = dbtRunner().invoke(["parse", *project])
    assert parsed.success, parsed.exception
    ModelRunner.safe_run = pretend_to_build
    print(json.dumps({name: record(project, parsed.result, run) for name, run in runs.items()}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
