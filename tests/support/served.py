"""A small store, with one DAG that everyone may see and one that is another team's secret."""

from foreshock._estate import Node, Query
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from foreshock._store import Environment, TaskRun
from foreshock.models import AffectedNode, Evidence, Verdict
from support.estates import columns, model

DBT, AIRFLOW = Environment("shop", "shop", "prod", "prod"), Environment.named()
SECRET = "airflow.secret_dag.secret_task"
DROP = {"table": "orders", "column": "status", "change": "drop"}


def task(dag_id, task_id, sql):
    name = f"{dag_id}.{task_id}"
    facts = {"file": f"{dag_id}.py", "owner": f"{dag_id}_team", "attributes": {"dag_id": dag_id}, "dialect": "postgres"}
    node = Node(id=f"airflow.{name}", name=name, tool="airflow", type="task", queries=(Query(sql),), **facts)
    return with_tables(node, Scopes())


def fill(store):
    facts = {"relation": ("shop", "prod", "orders"), "columns": columns("id, status"), "dialect": "postgres"}
    store.record(DBT, [model("orders", "select 1 as id, 1 as status", **facts)], "run", is_production=True)
    sql = (
        "create table shop.ops.export as select id, status from shop.prod.orders;"
        "create table shop.ops.secret_table as select status as secret_column from shop.prod.orders"
    )
    store.publish(AIRFLOW, "airflow.secret_dag", [task("secret_dag", "secret_task", sql)], "1")
    store.publish(AIRFLOW, "airflow.report", [task("report", "send", "select status from shop.ops.export")], "1")
    store.report_run(AIRFLOW, TaskRun(node_id=SECRET, run_id="secret_run", state="success"))
    broken = AffectedNode(
        id=SECRET,
        name="secret_dag.secret_task",
        tool="airflow",
        type="task",
        depth=1,
        verdict=Verdict.BREAKS,
        owner_team="secret_dag_team",
        columns=["secret_column"],
        evidence=[Evidence(file="secret_dag.py", line=1, message="`secret_column` is gone")],
        via=["orders"],
    )
    store.update_breaks(AIRFLOW, [broken], [], "secret_run")
    return store
