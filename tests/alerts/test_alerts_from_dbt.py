"""The hook and the check, with real dbt."""

import json

import pytest

from foreshock._estate import Node, Query
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from foreshock._store import Environment, open_store
from support.alert_services import SETTINGS, variables

FILES = {"models/orders.sql": "select 1 as id, 'new' as status", "foreshock.yml": SETTINGS}
MENDED = Query("select id from prod.orders")


@pytest.mark.slow
def test_one_break_from_a_stopped_run_through_a_check_to_its_mending(make_project, slack, jira):
    project, env = make_project(FILES), variables(slack, jira)
    sql = Query("select id from prod.orders where status = 'new'")
    task = Node(id="airflow.crm.sync", name="crm.sync", tool="airflow", type="task", owner="finance", queries=(sql,))
    open_store(project.root).publish(Environment.named(), "airflow.crm", [with_tables(task, Scopes())])
    project.dbt("run", "--target", "prod", env=env).ok()
    project.edit("models/orders.sql", "as status", "as state")

    project.dbt("run", env=env).ok()
    assert not (slack.requests or jira.requests), "a developer's run tells nobody"

    jira.faults["/issue"] = [(500, "down", {})]
    stopped = project.dbt("run", "--target", "prod", env=env)
    assert stopped.stopped and "Not sent to Jira FIN" in stopped.output
    assert "was stopped" in json.dumps(slack.messages)

    assert project.foreshock("check", "--notify", env=env).code == 1
    assert (len(slack.messages), list(jira.issues)) == (1, ["FIN-1"])

    mended = with_tables(Node(id=task.id, name=task.name, tool="airflow", type="task", queries=(MENDED,)), Scopes())
    open_store(project.root).publish(Environment.named(), "airflow.crm", [mended])
    project.dbt("run", "--target", "prod", env=env).ok()
    assert [each["text"] for each in slack.messages[1:]] == ["Mended: airflow task crm.sync"]
    assert jira.issues["FIN-1"]["status"]["name"] == "Finish"
