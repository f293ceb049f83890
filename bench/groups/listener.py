"""a task that does nothing, from the worker's fork to its end, with the listener against without it"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench.airflow import airflow_home, script
from bench.figures import Bench, Figure
from bench.processes import BenchError, Cost, interleave
from foreshock.store import Environment, open_store

_DAG = """\
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG

with DAG("trivial"):
    PythonOperator(task_id="nothing", python_callable=lambda: None)
"""


def measure(bench: Bench) -> Iterator[Figure]:
    plain, listening = bench.scratch / "plain", bench.scratch / "listening"
    envs = airflow_home(plain), airflow_home(listening, listener="true")
    for home in (plain, listening):
        (home / "dags/trivial.py").write_text(_DAG)
    with script("working", envs[0]) as without, script("working", envs[1]) as within:
        without("start")
        yield Figure("loading the plugin", 1000 * within("start"), " ms", 100, "with the listener")
        turns: dict[str, Callable[[], Cost]] = {"without": partial(_run, without), "within": partial(_run, within)}
        interleave(1, turns)  # The first run starts Airflow's execution API.
        theirs, ours = (cost.seconds for cost in interleave(6 * bench.repeats, turns).values())
        within("discover")
    if not open_store(listening).latest_runs(Environment.named()):
        raise BenchError("the task's run did not reach the store")
    yield Figure("listener, trivial task", 100 * (ours / theirs - 1), "%", 5, f"{ours:.3f} s against {theirs:.3f} s")


def _run(call: Callable[..., Any]) -> Cost:
    return Cost(call("run_task"), 0, 0)
