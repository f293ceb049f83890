"""The sensor and the cluster policy, run by Airflow's own task runner."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

POLICY = """
def task_policy(task):
    from foreshock_airflow import gate_task

    if task.task_id.startswith("gated"):
        gate_task(task, on_break="skip" if "skip" in task.task_id else "fail")
"""

DAG = """
import sqlite3
from pathlib import Path

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from foreshock_airflow import ImpactSensor

HERE = Path(__file__).parent


class Mending(ImpactSensor):
    def poke(self, context):
        answer = super().poke(context)
        if not answer:
            with sqlite3.connect(HERE / "lite.db") as connection:
                connection.execute(f"alter table orders add {self.task_id}")
        return answer


with DAG("waits", schedule=None, default_args={"owner": "finance"}):
    Mending(task_id="poking", mode="poke", poke_interval=0.1, timeout=60) >> Sql(
        task_id="load", conn_id="lite", sql="select {{ 'poking' }} from orders"
    )

with DAG("defers", schedule=None):
    Mending(task_id="deferring", deferrable=True, poke_interval=0.1, timeout=60) >> Sql(
        task_id="load", conn_id="lite", sql="select deferring from orders"
    )

with DAG("gates", schedule=None, default_args={"owner": "finance"}):
    ImpactSensor(task_id="skipping", on_break="skip") >> Sql(task_id="below", conn_id="lite", sql="select 1")
    Sql(task_id="gated_fine", conn_id="lite", sql="select id from orders", pre_execute=lambda _: (HERE / "own").touch())
    Sql(task_id="gated_skip", conn_id="lite", sql="select {{ 'gone' }} from orders")
    Sql(task_id="gated_fail", conn_id="lite", sql="select gone from orders")
    mapped = Sql.partial(task_id="gated_skip_mapped", conn_id="lite")
    mapped.expand(sql=[f"select {c} from orders" for c in ("id", "x")])
"""

RUN = """
from airflow.cli.cli_parser import get_parser

for dag_id in ("waits", "defers", "gates"):
    arguments = get_parser().parse_args(["dags", "test", dag_id])
    try:
        arguments.func(arguments)
    except SystemExit:
        pass
"""


def test_modes_xcom_and_policy(fresh_airflow_env):
    home = Path(fresh_airflow_env["AIRFLOW_HOME"])
    (home / "config").mkdir()
    (home / "config" / "airflow_local_settings.py").write_text(POLICY)
    (home / "dags" / "gates.py").write_text(DAG)
    with closing(sqlite3.connect(home / "dags" / "lite.db")) as connection:
        connection.execute("create table orders (id int)")
    env = {
        **fresh_airflow_env,
        "AIRFLOW_CONN_LITE": json.dumps({"conn_type": "sqlite", "host": f"{home}/dags/lite.db"}),
    }
    done = subprocess.run([sys.executable, "-c", RUN], env=env, capture_output=True, text=True, timeout=240)
    (home / "output.log").write_text(done.stdout + done.stderr)
    with closing(sqlite3.connect(home / "airflow.db")) as connection:
        rows = connection.execute(
            "select dag_id, task_id, state from task_instance order by 1, 2, map_index"
        ).fetchall()
        pushed = dict(connection.execute("select task_id, value from xcom where key = 'foreshock'"))
    assert rows == [
        ("defers", "deferring", "success"),
        ("defers", "load", "success"),
        ("gates", "below", "skipped"),
        ("gates", "gated_fail", "failed"),
        ("gates", "gated_fine", "success"),
        ("gates", "gated_skip", "skipped"),
        ("gates", "gated_skip_mapped", "success"),
        ("gates", "gated_skip_mapped", "skipped"),
        ("gates", "skipping", "skipped"),
        ("waits", "load", "success"),
        ("waits", "poking", "success"),
    ], f"see {home}/output.log"
    assert (home / "dags" / "own").exists()
    assert "safe" in str(pushed["poking"]) and "safe" in str(pushed["deferring"])
    assert all("held" in str(pushed[task]) and "finance" in str(pushed[task]) for task in ("skipping", "gated_fail"))
    assert "`poking` in SELECT" in done.stdout + done.stderr
