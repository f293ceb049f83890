"""The sensor with no arguments, on real operators, connections, PostgreSQL and a real store."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from msgspec.structs import replace

from foreshock._estate import Column, Node, Query
from foreshock._impact.outcome import described
from foreshock._store import Environment, TaskRun, open_store
from foreshock.models import Evidence, Verdict
from foreshock_airflow._sensor_compat import exceptions
from foreshock_airflow._sensor_link import ForeshockLink
from foreshock_airflow._tasks import nodes_of
from foreshock_airflow.sensor import ImpactSensor

try:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset
except ImportError:
    from airflow.operators.bash import BashOperator

    from airflow import DAG
    from airflow import Dataset as Asset

AIRFLOW, DBT = Environment.named(), Environment("shop", "", "prod", "prod")
TASK = "airflow.report.t0"


@pytest.fixture
def store(tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/store.db"
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", url)
    return open_store(url=url)


@pytest.fixture
def warehouse(postgres, monkeypatch, store):
    database = postgres.database()
    monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", database.url.replace("postgresql:", "postgres:"))
    database.run = lambda sql: database.sql(None, sql)
    database.run("create schema prod; create table prod.orders (id int, status text, amount int)")
    return database


def sensor_over(*statements, conn="warehouse", **options):
    with DAG("report", schedule=None, default_args={"owner": "finance"}, params={"column": "status"}):
        sensor = ImpactSensor(task_id="inputs_ok", **options)
        for number, sql in enumerate(statements):
            sensor >> SQLExecuteQueryOperator(task_id=f"t{number}", conn_id=conn, sql=sql)
    return sensor


def context_of(sensor, pushed):
    ti = SimpleNamespace(xcom_push=lambda key, value: pushed.update(value), xcom_pull=lambda *_, **__: None)
    run = {"run_id": "run", "ds": "2026-01-31", "ds_nodash": "20260131", "params": {"column": "status"}}
    return {"dag": sensor.dag, "task": sensor, "ti": ti, "task_instance": ti, **run}


def poke(sensor):
    pushed = {}
    is_open = bool(sensor.poke(context_of(sensor, pushed)))
    assert is_open == (pushed["status"] in ("safe", "warned"))
    return SimpleNamespace(**pushed)


def model(name, *parents):
    facts = {"id": f"model.shop.{name}", "name": name, "tool": "dbt", "type": "model", "owner": "analytics"}
    return Node(
        **facts, relation=("prod", name), parents=parents, columns=(Column("id"),), queries=(Query("select 1"),)
    )


def broken(node):
    return described(node, Verdict.BREAKS, [Evidence(file="a.sql", line=2, message="`id` is gone")])


def test_a_manual_alter_holds_until_either_side_mends_it(warehouse, store):
    sensor = sensor_over("select id,\n  status from prod.orders")
    assert poke(sensor).status == "safe"
    warehouse.run("alter table prod.orders rename status to state")
    held = poke(sensor)
    assert (held.status, held.owners) == ("held", ["finance"])
    assert "`status`" in held.reason and "report.t0" in held.reason
    assert "status" in held.affected_nodes[0]["evidence"][0]["code"]
    assert list(store.open_breaks(AIRFLOW)) == [TASK]
    assert poke(sensor_over("select id, state from prod.orders")).status == "safe"
    assert not store.open_breaks(AIRFLOW)
    assert poke(sensor).status == "held"
    warehouse.run("alter table prod.orders rename state to status")
    assert poke(sensor).status == "safe"
    assert not store.open_breaks(AIRFLOW)


@pytest.mark.parametrize(
    ("status", "statements"),
    [
        ("held", ["select * from prod.nowhere"]),
        ("held", ["select * from orders"]),
        ("held", ["select id from prod.orders where gone > 1"]),
        ("held", ["create table mine as select * from prod.orders", "select gone from mine"]),
        ("held", ["select {{ params.column }}_x from prod.orders"]),
        ("held", ["select gone from prod.days_{{ ds_nodash }}"]),
        ("held", ["select gone from prod.totals"]),
        ("safe", ["select id from prod.days_{{ ds_nodash }}"]),
        ("safe", ["select {{ params.column }} from prod.orders"]),
        ("safe", ["select relname from pg_class"]),
        ("safe", ["select id from prod.totals"]),
        ("safe", ['select "Id" from prod."It\'s"']),
        ("safe", ["create table mine as select id from prod.orders", "select id from mine"]),
        (
            "safe",
            ["create table mine as select id from prod.orders", "alter table mine add x int", "select x from mine"],
        ),
        ("safe", ["create table if not exists mine (x int)", "select x, id from mine, prod.orders"]),
        ("safe", ["insert into not_yet select id from prod.orders", "select anything from not_yet"]),
        ("safe", ["create temp table t as select id from prod.orders; select id from t"]),
        ("warned", ["select id from prod.orders where ((("]),
        ("warned", ["select id from prod.orders, {{ ti.xcom_pull('name') }}"]),
    ],
)
def test_what_holds(warehouse, status, statements):
    warehouse.run("""create materialized view prod.totals as select id from prod.orders;
        create table prod.days_20260131 (id int); create table prod."It's" ("Id" int)""")
    found = poke(sensor_over(*statements))
    assert found.status == status, found.reason


def test_the_roles_search_path_counts(warehouse):
    warehouse.run(f"alter database {warehouse.name} set search_path = prod")
    assert poke(sensor_over("select status from orders")).status == "safe"
    assert "`gone`" in poke(sensor_over("select gone from orders")).reason


def test_sqlite(tmp_path, monkeypatch, store):
    monkeypatch.setenv("AIRFLOW_CONN_LITE", f'{{"conn_type": "sqlite", "host": "{tmp_path}/lite.db"}}')
    with closing(sqlite3.connect(tmp_path / "lite.db")) as connection:
        connection.execute("create table Orders (id int)")
    statuses = [
        poke(sensor_over(f"select {sql}", conn="lite")).status
        for sql in ("id from orders", "x from orders", "1 from no")
    ]
    assert statuses == ["safe", "held", "held"]


def test_on_break_and_fail_on(warehouse):
    with pytest.raises(exceptions.AirflowFailException, match=r"finance.*`gone`"):
        poke(sensor_over("select gone from prod.orders", on_break="fail"))
    with pytest.raises(exceptions.AirflowSkipException, match="`gone`"):
        poke(sensor_over("select gone from prod.orders", on_break="skip"))
    assert poke(sensor_over("select id from prod.orders where (((", fail_on="unproven")).status == "held"


def test_a_broken_model_above_an_input_holds(warehouse, store):
    staging, other = model("stg"), model("other")
    store.record(DBT, [staging, other, model("orders", staging.id)], "1", is_production=True)
    sensor = sensor_over("select id from prod.orders")
    store.update_breaks(DBT, [broken(other)], [], "2")
    assert poke(sensor).status == "safe"
    store.update_breaks(DBT, [broken(staging)], [], "2")
    held = poke(sensor)
    assert (held.status, held.owners) == ("held", ["analytics"])
    assert [(node["id"], node["verdict"]) for node in held.affected_nodes] == [
        (staging.id, "breaks"),
        (TASK, "blocked"),
    ]
    store.update_breaks(DBT, [], [staging.id], "3")
    assert poke(sensor).status == "safe"


def test_it_does_not_wait_for_a_model_that_its_own_dag_builds(warehouse, store):
    unbuilt = model("unbuilt")
    store.record(DBT, [unbuilt], "1", is_production=True)
    store.update_breaks(DBT, [broken(unbuilt)], [], "2")
    sensor = sensor_over("select id from prod.unbuilt")
    BashOperator(task_id="dbt", bash_command="dbt run", dag=sensor.dag)
    assert poke(sensor).status == "held"
    store.report_run(AIRFLOW, TaskRun(node_id="airflow.report.dbt", run_id="1", state="success", built=(unbuilt.id,)))
    assert poke(sensor).status == "safe"


def test_the_hooks_break_is_closed_only_with_proof(warehouse, store):
    store.record(DBT, [model("orders")], "1", is_production=True)
    store.update_breaks(DBT, [broken(Node(id=TASK, name="report.t0", tool="airflow", type="task"))], [], "2")
    assert poke(sensor_over("select id from prod.orders where (((")).status == "held"
    assert poke(sensor_over("select id from prod.orders")).status == "safe"
    assert not store.open_breaks(DBT)


def test_a_python_task_is_checked_by_the_sql_that_it_last_sent(warehouse, store):
    sensor = sensor_over(conn_id="warehouse")
    BashOperator(task_id="t0", bash_command="true", dag=sensor.dag)
    published = nodes_of(sensor.dag)
    store.publish(AIRFLOW, "airflow.report", published)

    def after_sending(sql, table):
        seen = replace(published[1], dialect="postgres", queries=(Query(sql),), parents=(table,))
        store.report_run(AIRFLOW, TaskRun(node_id=TASK, run_id=sql, state="success", node=seen))
        return poke(sensor).status

    assert after_sending("select status from prod.orders", "prod.orders") == "safe"
    assert after_sending("select gone from prod.orders", "prod.orders") == "held"
    daily = f"prod.staging_{6 * 7}"
    assert after_sending(f"select id from {daily}", daily) == "warned"


def test_sql_files_get_the_runs_parameters(warehouse, tmp_path):
    (tmp_path / "load.sql").write_bytes(b"\xef\xbb\xbfSELECT id,\r\n  {{ params.column }}\r\nFROM PROD.ORDERS\r\n")
    with DAG("report", schedule=None, template_searchpath=str(tmp_path), params={"column": "status"}):
        sensor = ImpactSensor(task_id="inputs_ok")
        SQLExecuteQueryOperator(task_id="t0", conn_id="warehouse", sql="load.sql")
    assert poke(sensor).status == "safe"
    pushed = {}
    assert not sensor.poke(context_of(sensor, pushed) | {"dag_run": SimpleNamespace(conf={"column": "gone"})})
    assert "`gone`" in pushed["reason"] and "load.sql:2" in pushed["reason"]


def test_inlets_need_a_connection(warehouse):
    def sensor(table, **options):
        made = sensor_over(**options)
        inlet = Asset(f"postgres://127.0.0.1:5432/{warehouse.name}/prod/{table}")
        BashOperator(task_id="export", bash_command="true", inlets=[inlet], dag=made.dag)
        return made

    with pytest.raises(exceptions.AirflowFailException, match=r"report\.export .* Add conn_id="):
        poke(sensor("orders"))
    assert poke(sensor("orders", conn_id="warehouse")).status == "warned"
    assert "does not exist" in poke(sensor("nowhere", conn_id="warehouse")).reason


def test_it_fails_when_it_cannot_ever_check(warehouse):
    with pytest.raises(exceptions.AirflowFailException, match="inlets="):
        poke(sensor_over())
    with pytest.raises(exceptions.AirflowFailException, match="`unknown`"):
        poke(sensor_over("select id from prod.orders", conn="unknown", on_break="skip"))


def test_it_does_not_wait_for_a_store_that_is_not_set_up(warehouse, monkeypatch):
    for url, words in ((warehouse.url, "db upgrade"), ("nonsense", r"\[foreshock\]")):
        monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", url)
        with pytest.raises(exceptions.AirflowFailException, match=words):
            poke(sensor_over("select id from prod.orders"))


def test_it_waits_out_a_warehouse_that_is_down(warehouse, monkeypatch):
    server = warehouse.server
    monkeypatch.setenv("AIRFLOW_CONN_DOWN", f"postgres://{server.user}:hunter2x@{server.host}:{server.port}/hunter2x")
    found = poke(sensor_over("select id from prod.orders", conn="down"))
    assert found.status == "unchecked"
    assert "`down`" in found.reason and "hunter2x" not in found.reason
    with pytest.raises(exceptions.AirflowException) as raised:
        poke(sensor_over("select id from prod.orders", conn="down", on_break="skip"))
    assert type(raised.value) is exceptions.AirflowException  # Neither a skip nor the end of its retries.


def test_it_does_not_wait_for_a_login_that_is_refused(warehouse, monkeypatch):
    server = warehouse.server
    monkeypatch.setenv("AIRFLOW_CONN_WRONG", f"postgres://nobody:hunter2x@{server.host}:{server.port}/postgres")
    with pytest.raises(exceptions.AirflowFailException, match="`wrong` cannot log in") as raised:
        poke(sensor_over("select id from prod.orders", conn="wrong"))
    assert "hunter2x" not in str(raised.value)


def test_it_waits_out_a_damaged_store(warehouse, tmp_path):
    (tmp_path / "store.db").write_bytes(b"not a database" * 100)
    assert poke(sensor_over("select id from prod.orders")).status == "unchecked"
    (tmp_path / "store.db").unlink()
    assert poke(sensor_over("select id from prod.orders")).status == "safe"


def test_no_password_in_evidence(warehouse, store):
    found = poke(sensor_over("select gone, 'postgres://me:hunter2x@db/x' from prod.orders"))
    assert found.status == "held"
    assert "hunter2x" not in f"{found} {store.open_breaks(AIRFLOW)}"


def test_a_deferral_outlasts_the_worker_that_made_it(warehouse):
    sensor = sensor_over("select gone from prod.orders", deferrable=True, poke_interval=1)
    context = context_of(sensor, {})
    started = datetime.now(timezone.utc).timestamp()
    with pytest.raises(exceptions.TaskDeferred) as deferred:
        sensor.execute(context)
    assert deferred.value.trigger.serialize()[1]["at"] >= started + 12


def test_deferring_keeps_one_deadline(warehouse):
    sensor = sensor_over("select gone from prod.orders", deferrable=True, timeout=100, poke_interval=500)
    context = context_of(sensor, {})
    with pytest.raises(exceptions.TaskDeferred) as deferred:
        sensor.execute(context)
    progress = deferred.value.trigger.serialize()[1]
    deadline = progress["deadline"]
    assert progress["at"] == deadline == pytest.approx(datetime.now(timezone.utc).timestamp() + 100, abs=30)
    with pytest.raises(exceptions.AirflowSensorTimeout):
        sensor.execute_complete(context, {**progress, "deadline": 0})
    warehouse.run("alter table prod.orders add gone int")
    assert sensor.execute_complete(context, progress)["status"] == "safe"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"on_break": "warn"}, "wait, fail, skip"),
        ({"fail_on": "high"}, "breaks, unproven"),
        ({"select": "a", "table": "a"}, "not both"),
        ({"column": "a"}, "need table="),
        ({"table": "a", "change": "rename"}, "needs to="),
    ],
)
def test_mistakes_show_when_the_dag_is_parsed(options, words):
    with pytest.raises(ValueError, match=words):
        sensor_over(**options)


def test_defaults_and_link():
    sensor = sensor_over()
    assert (sensor.mode, sensor.timeout, sensor.on_break) == ("reschedule", 6 * 3600, "wait")
    link = ForeshockLink().get_link(sensor, ti_key=SimpleNamespace(dag_id="a&b"))
    assert link.endswith("/foreshock/?dag=a%26b")


def test_a_dag_file_loads_no_engine():
    code = (
        "import sys; from foreshock_airflow import ImpactSensor, gate_task; gate_task(ImpactSensor(task_id='a'));"
        "heavy = ('sqlglot', 'foreshock._sql', 'foreshock._store.sql_store', 'foreshock._impact');"
        "print('loaded', [name for name in heavy if name in sys.modules])"
    )
    assert "loaded []" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
