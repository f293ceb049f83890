"""A task's node as one of its runs saw it."""

from __future__ import annotations

from collections import Counter
from typing import Any

from msgspec.structs import replace

from foreshock._estate import Doubt, Node
from foreshock._readers.jobs import with_tables
from foreshock_airflow._connections import Warehouse, first_schema
from foreshock_airflow._operators import runs_dbt, shape_of, table_of_asset
from foreshock_airflow._outline import loaded_task, of_loaded
from foreshock_airflow._secrets import scrubbed_sql
from foreshock_airflow._sources import Sources
from foreshock_airflow._statements import logic_of, written_sql
from foreshock_airflow._tasks import DagReader, Lookups, with_inlets, with_statements
from foreshock_airflow._templates import Rendered

_COLLECTED_AT_MOST = 200
_OVERFLOW = Doubt(f"Airflow notes only the first {_COLLECTED_AT_MOST} statements that it sends", "split the task")


def observed(task: Any, sent: list[tuple[Any, str]]) -> tuple[str, Node | None]:
    """The version of the task's code, and its node if it ran any SQL. `task` has been rendered; its DAG's has not."""
    dag = of_loaded(task.dag, [task.dag.task_dict.get(task.task_id, task)])
    written, ran, sources = dag.tasks[0], loaded_task(task), Sources(dag)
    version = logic_of(dag, written, sources)
    statements = written_sql(task.task_id, ran.fields, shape_of(ran), sources).statements
    if runs_dbt(ran) or ran.module.startswith("foreshock_airflow.") or not (statements or sent):
        return version, None
    lookups = Lookups()
    reader = DagReader(dag, lookups)
    if statements:
        # Its own connection and tables, as rendered, and the SQL as written, where evidence points.
        templates = {
            name: written.fields[name]
            for path in shape_of(ran).sql
            if (name := path.partition(".")[0]) in written.fields
        }
        ran.fields = {**ran.fields, **templates}
        return version, reader.node(ran, [scrubbed_sql(each) for each in statements])
    node = _with_sent(reader.placed(reader.bare_node(written), [sql for _, sql in sent]), sent, lookups)
    return version, with_inlets(with_tables(node, lookups.scopes), map(table_of_asset, written.inlets))


def _with_sent(node: Node, sent: list[tuple[Any, str]], lookups: Lookups) -> Node:
    by_connection: dict[tuple[str, Warehouse], list[Rendered]] = {}
    for hook, sql in sent:
        by_connection.setdefault(_connection(hook, lookups), []).append(Rendered(scrubbed_sql(sql)))
    # A node has one dialect and one search path: those of the connection through which it reads most.
    reads = Counter({key: sum("select" in each.text.lower() for each in sql) for key, sql in by_connection.items()})
    conn_id, main = reads.most_common(1)[0][0]
    node = replace(node, dialect=main.dialect, search_path=main.search_path)
    node = replace(node, attributes=node.attributes | {"conn_id": conn_id})
    for (_, warehouse), statements in by_connection.items():
        node = with_statements(node, statements, warehouse)
    return replace(node, doubt=_OVERFLOW) if len(sent) >= _COLLECTED_AT_MOST else node


def _connection(hook: Any, lookups: Lookups) -> tuple[str, Warehouse]:
    fields = vars(hook)
    conn_id = str(getattr(hook, getattr(hook, "conn_name_attr", "conn_id"), None) or "")
    found = (lookups.warehouses(conn_id) or Warehouse()).overridden(fields.get("database"), fields.get("schema"))
    return conn_id, found._replace(schema=first_schema(fields.get("options")) or found.schema)
