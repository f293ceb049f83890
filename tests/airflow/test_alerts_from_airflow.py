"""The sensor and the listener tell the owners, with the secrets of Airflow's connections."""

import json
import os
from types import SimpleNamespace

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from foreshock._alerts.credentials import Credentials
from foreshock._alerts.runs import all_breaks
from foreshock._alerts.sightings import Sighting
from foreshock._alerts.telling import tell
from foreshock._config import read_config
from foreshock._store import open_store
from foreshock.models import ImpactReport
from foreshock_airflow import _listener as listener
from foreshock_airflow._checks.finding import Finding
from foreshock_airflow.sensor import ImpactSensor
from support import alert_services
from support.stores import broken

try:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG
except ImportError:
    from airflow.operators.bash import BashOperator

    from airflow import DAG


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", f"sqlite:///{tmp_path}/store.db")
    return open_store(url=f"sqlite:///{tmp_path}/store.db")


@pytest.fixture
def warehouse(postgres, monkeypatch):
    database = postgres.database()
    monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", database.url.replace("postgresql:", "postgres:"))
    database.sql(None, "create schema prod; create table prod.orders (id int, status text)")
    return database


def sensor_over(sql="select 1", **options):
    with DAG("report", schedule=None, default_args={"owner": "finance"}):
        sensor = ImpactSensor(task_id="inputs_ok", **options)
        sensor >> SQLExecuteQueryOperator(task_id="t0", conn_id="warehouse", sql=sql)
    return sensor


def poke(sensor):
    pushed = {}
    ti = SimpleNamespace(xcom_push=lambda key, value: pushed.update(value))
    sensor.poke({"dag": sensor.dag, "task": sensor, "ti": ti, "task_instance": ti, "run_id": "run"})
    return SimpleNamespace(**pushed)


@pytest.fixture
def services(monkeypatch, tmp_path):
    (tmp_path / "foreshock.yml").write_text(alert_services.SETTINGS)
    for name in [name for name in os.environ if name.startswith(("FORESHOCK_SLACK", "FORESHOCK_JIRA"))]:
        monkeypatch.delenv(name)
    with alert_services.serving(alert_services.Slack()) as slack, alert_services.serving(alert_services.Jira()) as jira:
        connections = {
            "slack": {"password": alert_services.SLACK_TOKEN, "extra": {"base_url": f"{slack.url}/api/"}},
            "jira": {"host": jira.url, "login": alert_services.EMAIL, "password": alert_services.JIRA_TOKEN},
        }
        for name, fields in connections.items():
            monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", json.dumps({"conn_type": name, **fields}))
            monkeypatch.setenv(f"AIRFLOW__FORESHOCK__{name.upper()}_CONN_ID", name)
        monkeypatch.setenv("AIRFLOW__FORESHOCK__ALERTS_FILE", str(tmp_path / "foreshock.yml"))
        yield slack, jira


def test_a_waiting_sensor_tells_once_and_announces_the_mending(warehouse, services):
    (slack, jira), sensor = services, sensor_over("select status from prod.orders")
    warehouse.sql(None, "alter table prod.orders rename status to state")
    slack.faults["postMessage"] = [(500, "down", {})]
    assert [poke(sensor).status for _ in range(3)] == ["held"] * 3
    warehouse.sql(None, "alter table prod.orders rename state to status")
    assert [poke(sensor).status for _ in range(2)] == ["safe"] * 2
    assert [each["text"] for each in slack.messages] == [
        "Break: airflow task report.t0",
        "Mended: airflow task report.t0",
    ]
    assert jira.issues["FIN-1"]["status"]["name"] == "Finish"


def test_a_held_production_run_is_told_and_other_questions_are_not(services, monkeypatch):
    slack, node = services[0], broken("airflow.crm.sync", "finance")
    held = Finding(ImpactReport(changes=[], affected_nodes=[node]), "a run", [node])
    monkeypatch.setattr(ImpactSensor, "_check", lambda *_: held)
    poke(sensor_over(table="orders", column="status", change="drop"))
    poke(sensor_over(select="orders", target="dev"))
    with monkeypatch.context() as staging:
        staging.setenv("AIRFLOW__FORESHOCK__ENVIRONMENT", "staging")
        poke(sensor_over(select="orders"))
    assert not slack.requests
    poke(sensor_over(select="orders"))
    held = Finding(ImpactReport(changes=[], affected_nodes=[]), "a run")
    poke(sensor_over(select="orders"))
    assert [each["text"].partition(":")[0] for each in slack.messages] == ["Break", "Mended"]


def test_the_listener_sends_what_the_hook_had_no_secrets_for(services, store, tmp_path, monkeypatch):
    seen = Sighting("a stopped run", "Stopped.", all_breaks([broken("orders", "finance")], []))
    assert "Not sent" in tell(store, read_config(tmp_path), lambda _: [seen], Credentials())[0]
    monkeypatch.setenv("AIRFLOW__FORESHOCK__LISTENER_TIMEOUT", "60")
    task = BashOperator(task_id="t", bash_command="dbt run")
    listener.on_task_instance_failed(SimpleNamespace(dag_id="d", task_id="t", run_id="r", try_number=1, task=task))
    assert (len(services[0].messages), len(services[1].issues)) == (1, 1)
