"""What a run tells the store for the sake of others: Airflow, and servers that cannot read the project."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from functools import cache

from dbt_foreshock._project import Project
from foreshock._config import read_config
from foreshock._estate import Node
from foreshock._estate.aliases import alias_nodes
from foreshock._gate import Memory
from foreshock._gate.accepted import publish_accepted
from foreshock._gate.marks import record_marks
from foreshock._gate.outline import publish_outline
from foreshock._gate.scanned import publish_scanned
from foreshock._policy.acceptance import Acceptance
from foreshock._policy.marks import Marks
from foreshock._readers.dbt import NOT_COMPILED
from foreshock._readers.scanning.scanned import producer_of
from foreshock._store import Environment, Store, TaskRun, is_store_named
from foreshock._store.records import PRODUCTION
from foreshock.errors import ForeshockError


def _airflow_environment() -> Environment:
    return Environment.named(os.environ.get("FORESHOCK_ENVIRONMENT") or PRODUCTION)


def report_to_airflow(store: Store, built: Collection[str]) -> None:
    """Inside an Airflow task, links the task to the nodes that it built."""
    dag, task, run, attempt = (
        os.environ.get(f"AIRFLOW_CTX_{name}", "") for name in ("DAG_ID", "TASK_ID", "DAG_RUN_ID", "TRY_NUMBER")
    )
    if dag and task and built:
        number = int(attempt) if attempt.isdigit() else 0
        report = TaskRun(
            node_id=f"airflow.{dag}.{task}", run_id=run, state="running", attempt=number, built=tuple(built)
        )
        store.report_run(_airflow_environment(), report)


def is_read_by_servers(memory: Memory) -> bool:
    """A developer's run is not, and nor is a store that only this project uses."""
    return is_store_named() and (memory.is_production or _airflow_environment().target == memory.environment.target)


def share_accepted(store: Store, memory: Memory, acceptances: Sequence[Acceptance]) -> None:
    publish_accepted(store, _name(memory), memory.environment.project, acceptances)


def share_scanned(store: Store, memory: Memory) -> None:
    producer = producer_of(memory.environment.project)
    publish_scanned(store, Environment.named(_name(memory)), producer, memory.scanned.nodes, memory.aliases)


def share_marks(store: Store, memory: Memory, project: Project) -> None:
    """Starts the notice of each new mark of deprecation."""
    from foreshock._project.contract_marks import add_contract_marks

    marks = Marks()
    for table, mark in project.deprecations():
        marks.add(table, mark)
    estate = cache(lambda: project.run(project.everything()).estate)
    try:
        config = read_config(project.root)
    except ForeshockError:
        are_read = False
    else:
        are_read = not add_contract_marks(
            marks, project.root, config, estate, lambda table: estate().nodes[table].declared_columns
        )
    record_marks(store, str(memory.environment.project), marks, are_read)


def _name(memory: Memory) -> str:
    return PRODUCTION if memory.is_production else memory.environment.target


def share_outline(store: Store, memory: Memory, project: Project) -> None:
    here = memory.environment
    baseline = cache(lambda: store.baseline(here))

    def complete(node: Node) -> Node:
        """Compiles what no run has recorded, such as tests."""
        builds = baseline()
        if node.doubt != NOT_COMPILED or (node.id in builds and builds[node.id].node.queries):
            return node
        return project.compile(node, lambda each: builds[each].node.columns if each in builds else None)

    nodes = list(project.run(project.everything()).estate.nodes.values())
    publish_outline(store, _name(memory), here, [*nodes, *alias_nodes(memory.aliases, here.project)], complete)
