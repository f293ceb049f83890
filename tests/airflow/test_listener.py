"""Real tasks, run by `airflow dags test` with the plugin found by its entry point."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from foreshock._store import Environment, open_store
from foreshock_airflow import _listener as listener
from foreshock_airflow import _runs as runs
from foreshock_airflow._settings import Settings
from foreshock_airflow._sync import sync

DAG = """\
import datetime
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator

def read():
    SqliteHook("shop").get_records(f"select total from orders where status = '{'hunter2' * 2}'")
    return "status"

with DAG("d", start_date=datetime.datetime(2020, 1, 1), schedule=None):
    python = PythonOperator(task_id="python", python_callable=read)
    rendered = Sql(task_id="rendered", conn_id="shop", sql="select {{ ti.xcom_pull(task_ids='python') }} from orders")
    bash = BashOperator(task_id="bash", env={"OUT": __file__ + ".out"}, bash_command='echo "$FORESHOCK_STORE" > "$OUT"')
    python >> rendered >> bash >> Sql(task_id="fails", conn_id="shop", sql="select missing from orders")
"""
DISCOVER = """
from foreshock_airflow._discovery import Discovery
from foreshock_airflow._settings import Settings
Discovery(Settings.load().open_store(), Settings.load().environment).run()
"""
PRODUCTION = Environment.named()
TASK = SimpleNamespace(dag_id="d", task_id="t", run_id="r", try_number=1, task=None)


def test_runs_add_what_only_they_know(fresh_airflow_env, monkeypatch):
    home = Path(fresh_airflow_env["AIRFLOW_HOME"])
    (home / "dags/d.py").write_text(DAG)
    with closing(sqlite3.connect(home / "shop.db")) as shop:
        shop.execute("create table orders (status, total)")
    connection = json.dumps({"conn_type": "sqlite", "host": str(home / "shop.db")})
    settings = {
        "AIRFLOW_CONN_SHOP": connection,
        "AIRFLOW__FORESHOCK__LISTENER_TIMEOUT": "60",
        "AIRFLOW_HOME": str(home),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    sync(Settings.load(), home / "dags")
    store = Settings.load().open_store()
    assert {node.name for node in store.consumers(PRODUCTION) if node.doubt} == {"d.rendered"}

    command = [Path(sys.executable).with_name("airflow"), "dags", "test", "d"]
    done = subprocess.run(command, env=fresh_airflow_env | settings, capture_output=True, text=True, timeout=240)

    assert "airflow.d.bash" not in store.latest_runs(PRODUCTION)
    subprocess.run([sys.executable, "-c", DISCOVER], env=fresh_airflow_env | settings, check=True, timeout=120)
    states = {node_id: run.state for node_id, run in store.latest_runs(PRODUCTION).items()}
    expected = dict.fromkeys(("python", "rendered", "bash"), "success") | {"fails": "failed"}
    assert states == {f"airflow.d.{name}": state for name, state in expected.items()}, done.stdout + done.stderr
    nodes = {node.name: node for node in store.consumers(PRODUCTION)}
    assert [query.sql for query in nodes["d.rendered"].queries] == ["select status from orders"]
    assert [query.sql for query in nodes["d.python"].queries] == ["select total from orders where status = '***'"]
    assert (nodes["d.python"].parents, nodes["d.python"].file) == (("orders",), "d.py")
    assert "hunter2hunter2" not in repr(nodes)
    assert not any(node.doubt for node in nodes.values())
    seen_by_bash = open_store(url=(home / "dags/d.py.out").read_text().strip())
    assert seen_by_bash.producers(PRODUCTION) == store.producers(PRODUCTION) != {}

    (home / "dags/d.py").write_text(DAG.replace("select total", "select 1"))
    sync(Settings.load(), home / "dags")
    assert "changed" in {node.name: node for node in store.consumers(PRODUCTION)}["d.python"].doubt.reason


def test_a_store_that_is_down_harms_no_task_and_shows_no_password(monkeypatch, tmp_path):
    warnings = []
    monkeypatch.setattr(listener.log, "warning", lambda text, *values: warnings.append(text % values))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2hunter2@127.0.0.1:{unused.getsockname()[1]}/store"
        monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", url)
        listener.on_task_instance_success(TASK)
    assert "the task is not affected" in warnings[0]
    assert "hunter2" not in warnings[0]

    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", f"sqlite:///{tmp_path}/store.db")
    monkeypatch.setenv("AIRFLOW__FORESHOCK__LISTENER_TIMEOUT", "60")
    listener.on_task_instance_failed(TASK)
    assert Settings.load().open_store().latest_runs(PRODUCTION)["airflow.d.t"].state == "failed"


def test_a_store_that_hangs_holds_no_task_and_few_threads(monkeypatch):
    answer, asked = threading.Event(), []
    monkeypatch.setenv("AIRFLOW__FORESHOCK__LISTENER_TIMEOUT", "0.01")
    monkeypatch.setattr(listener, "_reporting", [])
    monkeypatch.setattr(runs, "report", lambda *_: (asked.append(1), answer.wait(60)))
    for _ in range(10):
        listener.on_task_instance_success(TASK)
    assert len(listener._reporting) == 4
    answer.set()
    for thread in listener._reporting:
        thread.join()
    listener.on_task_instance_success(TASK)
    listener._reporting[0].join()
    assert len(asked) == 5


def test_a_cosmos_task_finds_the_store_and_is_linked_to_its_model(monkeypatch):
    from cosmos import ProfileConfig
    from cosmos.operators.local import DbtRunLocalOperator

    from airflow import DAG as Dag

    monkeypatch.setattr(os, "environ", os.environ | {"AIRFLOW__FORESHOCK__URL": "http://127.0.0.1/foreshock"})
    task = DbtRunLocalOperator(
        task_id="t",
        dag=Dag("d", schedule=None),
        project_dir=".",
        profile_config=ProfileConfig("shop", "prod", profiles_yml_filepath=__file__),
        env={"TZ": "UTC"},
        extra_context={"dbt_node_config": {"unique_id": "model.shop.orders"}},
    )
    instance = SimpleNamespace(**vars(TASK) | {"task": task})
    listener.on_task_instance_running(instance)
    assert (task.env["FORESHOCK_URL"], task.env["TZ"]) == ("http://127.0.0.1/foreshock", "UTC")
    assert [runs.run_of(instance, state, task, []).built for state in ("success", "failed")] == [
        ("model.shop.orders",),
        (),
    ]
