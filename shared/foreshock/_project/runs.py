"""The latest runs of the jobs that a check's changes reach."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from foreshock._estate import Node
from foreshock._report.review import LatestRun
from foreshock._store import Environment

if TYPE_CHECKING:
    from foreshock._project.checking import Checked


def latest_runs(checked: Checked, airflow_url: str | None) -> list[LatestRun]:
    """Of the affected jobs, the gravest first, then of those that build a changed or affected model."""
    memory, nodes = checked.project.memory, checked.estate.nodes
    affected = sorted(checked.report.affected_nodes, key=lambda node: -node.verdict.gravity)
    reached = {*(node.id for node in affected), *(change.id for change in checked.report.changes)}
    if not (reached and memory.exists):
        return []
    runs = memory.store.latest_runs(Environment.named())
    builders = sorted(job for job, run in runs.items() if not reached.isdisjoint(run.built))
    jobs = dict.fromkeys(job for job in (*(node.id for node in affected), *builders) if job in runs and job in nodes)
    return [
        LatestRun(nodes[job].name, run.run_id, run.state, run.at, _link(airflow_url, nodes[job], run.run_id))
        for job in jobs
        for run in [runs[job]]
    ]


def _link(airflow_url: str | None, job: Node, run_id: str) -> str | None:
    dag, task = job.attributes.get("dag_id"), job.attributes.get("task_id")
    if not (airflow_url and dag):
        return None
    steps = ["dags", dag, "runs", run_id, *(["tasks", task] if task else [])]
    return "/".join([quote(airflow_url.rstrip("/"), safe=":/%[]"), *(quote(step, safe="") for step in steps)])
