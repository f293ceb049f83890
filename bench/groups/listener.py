"""a task that does nothing, from the worker's fork to its end, with the listener against without it"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench.airflow import airflow_home, script
from bench.figures import Bench, Figure
from bench.processes import BenchError, Cost, interleave
from foreshock._store import Environment, open_store

_DAGS = {
    "trivial": """\
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG

with DAG("trivial"):
    PythonOperator(task_id="nothing", python_callable=lambda: None)
""",
    "sql": """\
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

with DAG("sql"):
    SQLExecuteQueryOperator(task_id="select", conn_id="lite", sql="select name from sqlite_master")
""",
}
_Call = Callable[..., Any]


def measure(bench: Bench) -> Iterator[Figure]:
    plain, listening = bench.scratch / "plain", bench.scratch / "listening"
    envs = airflow_home(plain), airflow_home(listening, listener="true")
    for home in (plain, listening):
        for dag_id, code in _DAGS.items():
            (home / f"dags/{dag_id}.py").write_text(code)
    with script("working", envs[0]) as without, script("working", envs[1]) as within:
        without("start")
        yield Figure("loading the plugin", 1000 * within("start"), " ms", 100, "with the listener")
        yield _overhead("trivial", without, within, 6 * bench.repeats, 5)
        yield _overhead("sql", without, within, bench.repeats, None)
        within("discover")
    if len(open_store(listening).latest_runs(Environment.named())) != len(_DAGS):
        raise BenchError("the tasks' runs did not reach the store")


def _overhead(dag_id: str, without: _Call, within: _Call, repeats: int, limit: float | None) -> Figure:
    turns = {"without": partial(_run, without, dag_id), "within": partial(_run, within, dag_id)}
    interleave(1, dict(turns))  # The first run starts Airflow's execution API, or creates the store.
    theirs, ours = (cost.seconds for cost in interleave(repeats, dict(turns)).values())
    detail = f"{ours:.3f} s against {theirs:.3f} s"
    return Figure(f"listener, {dag_id} task", 100 * (ours / theirs - 1), "%", limit, detail)


def _run(call: _Call, dag_id: str) -> Cost:
    return Cost(call("run_task", dag_id), 0, 0)
