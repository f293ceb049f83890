"""A consumer in a shared store, as the hook, the command line and a server without the project see it."""

import json

from foreshock._estate import Node, Query
from foreshock._project import StoredProject
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from foreshock._store import Environment, open_store
from foreshock.models import ChangeKind

FILES = {
    "models/orders.sql": "select 1 as id, 'new' as status",
    "tests/has_status.sql": "select * from {{ ref('orders') }} where status is null",
    "foreshock.yml": "scan: bi",
    "bi/new.sql": "select id from prod.orders where status = 'new'",
}


def test_every_host_counts_a_task_that_reads_production(make_project, tmp_path):
    project, url = make_project(FILES), f"sqlite:///{tmp_path}/shared.db"
    store, env = open_store(url=url), {"FORESHOCK_STORE": url}
    sql = Query("select id from prod.orders where status = 'new'")
    task = Node(id="airflow.crm.sync", name="crm.sync", tool="airflow", type="task", owner="Growth", queries=(sql,))
    store.publish(Environment.named(), "airflow.crm", [with_tables(task, Scopes())])
    in_task = {"AIRFLOW_CTX_DAG_ID": "build", "AIRFLOW_CTX_TASK_ID": "dbt", "AIRFLOW_CTX_DAG_RUN_ID": "one"}

    project.dbt("run", "--target", "prod", env=env | in_task).ok()

    assert [each.split(".")[-1] for each in store.latest_runs(Environment.named())["airflow.build.dbt"].built] == [
        "orders"
    ]
    served = StoredProject(store).what_if("orders", "status", ChangeKind.DROP, None, None)
    verdicts = {node.name: node.verdict for node in served.affected_nodes}
    assert verdicts == dict.fromkeys(("crm.sync", "has_status", "new.sql"), "breaks")
    asked = project.foreshock("impact", "orders", "--column", "status", "--change", "drop", "--json", env=env)
    assert ("crm.sync", "breaks") in [
        (node["name"], node["verdict"]) for node in json.loads(asked.output)["affected_nodes"]
    ]

    project.edit("models/orders.sql", "as status", "as state")
    stopped = project.dbt("run", "--target", "prod", env=env)
    assert stopped.stopped
    assert "crm.sync" in stopped.output
    assert "Growth" in stopped.output
    assert "would break 2 consumers" in stopped.output
    checked = project.foreshock("check", "--target", "dev", env=env)
    assert (checked.code, "crm.sync" in checked.output) == (1, True)
