"""What each form of the sensor makes of an accepted break."""

import json
import sqlite3
from contextlib import closing
from datetime import date
from types import SimpleNamespace

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from msgspec.structs import replace

from foreshock._estate import Column, Node, Query
from foreshock._gate import Caution, Concern, Decision
from foreshock._gate.accepted import publish_accepted
from foreshock._impact.outcome import described
from foreshock._policy.acceptance import ACCEPTED_FILE, Acceptance, Consumer
from foreshock._policy.accepted_file import append_accepted
from foreshock._store import Environment, open_store
from foreshock.models import ChangeKind, Verdict
from foreshock_airflow._checks.dbt_run import _finding
from foreshock_airflow._sensor_compat import exceptions
from foreshock_airflow.sensor import ImpactSensor
from readers.handmade import model, write

try:
    from airflow.sdk import DAG
except ImportError:
    from airflow import DAG

ORDERS = Node(
    id="model.shop.orders",
    name="orders",
    tool="dbt",
    type="model",
    relation=("lake", "prod", "orders"),
    columns=(Column("id"), Column("status")),
)
EXPORT = Node(
    id="airflow.finance.export",
    name="finance.export",
    tool="airflow",
    type="task",
    dialect="duckdb",
    parents=("prod.orders",),
    queries=(Query("select id, status from prod.orders"),),
)
DROP = Acceptance(
    table=ORDERS.id,
    column="status",
    change=ChangeKind.DROP,
    reason="Retired",
    until=date(2999, 1, 1),
    consumers=(Consumer(EXPORT.id),),
)


@pytest.fixture
def shared(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", url := f"sqlite:///{tmp_path}/store.db")
    store = open_store(url=url)
    store.record(Environment("shop", "lake", "prod", "prod"), [ORDERS], "run", {}, True)
    store.publish(Environment.named(), "airflow.finance", [EXPORT])
    return store


def status(column="status", change="drop", **options):
    pushed = {}
    sensor = ImpactSensor(task_id="gate", table="orders", column=column, change=change, **options)
    sensor.poke({"ti": SimpleNamespace(xcom_push=lambda key, value: pushed.update(value))})
    return pushed["status"]


def test_a_worker_with_only_the_store_honours_it(shared):
    assert status() == "held"
    publish_accepted(shared, "production", "shop", [DROP])
    assert (status(), status(column="id"), status(change=None)) == ("warned", "held", "held")
    publish_accepted(shared, "production", "shop", [replace(DROP, until=date(2020, 1, 1))])
    assert status() == "held"


def test_with_a_project_its_file_decides(shared, tmp_path):
    write(root := tmp_path / "shop", model("orders", "select 1 as id, 2 as status", schema="prod"))
    publish_accepted(shared, "production", "shop", [DROP])
    assert status(project_dir=root) == "held"
    append_accepted(root, [DROP])
    assert status(project_dir=root) == "warned"
    (root / ACCEPTED_FILE).write_text("- [")
    with pytest.raises(exceptions.AirflowFailException, match=ACCEPTED_FILE):
        status(project_dir=root)


@pytest.mark.parametrize("fail_on", ["breaks", "drifts"])
def test_a_run_whose_breaks_are_accepted_may_start(fail_on):
    nodes = [described(EXPORT, Verdict.BREAKS, [])]
    cautions, accepted = [Caution(Concern.ACCEPTED, nodes)], {EXPORT.id: DROP.words}
    finding = _finding(Decision(written=1, allowed=nodes, cautions=cautions, accepted=accepted), fail_on)
    assert (finding.status, "Retired" in finding.text()) == ("warned", True)


def test_a_consumers_own_sensor_holds_and_says_why(shared, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "lake.db")) as lake:
        lake.execute("create table orders (id int)")
    monkeypatch.setenv("AIRFLOW_CONN_LAKE", json.dumps({"conn_type": "sqlite", "host": str(tmp_path / "lake.db")}))
    publish_accepted(shared, "production", "shop", [DROP])
    with DAG("finance", schedule=None) as dag:
        sensor = ImpactSensor(task_id="inputs_ok")
        sensor >> SQLExecuteQueryOperator(task_id="export", conn_id="lake", sql="select status from orders")
    pushed = {}
    ti = SimpleNamespace(xcom_push=lambda key, value: pushed.update(value))
    assert not sensor.poke({"dag": dag, "task": sensor, "ti": ti, "run_id": "run", "params": {}})
    assert pushed["notes"] == ["finance.export has to migrate: `drop orders.status` was accepted. " + DROP.words + "."]
