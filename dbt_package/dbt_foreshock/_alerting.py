"""Tells the owners what a production run found. Without `alerts:`, and on any other target, it loads nothing."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from foreshock._config import Config
from foreshock._estate import Node
from foreshock._gate import Decision, Memory
from foreshock._store import Store, open_store
from foreshock.models import Verdict

if TYPE_CHECKING:
    from collections.abc import Callable

    from foreshock._alerts.breaks import Break
    from foreshock._alerts.sightings import Sighting


def run_stopped(root: Path, config: Config, memory: Memory, decision: Decision) -> list[str]:
    """Lines to log. It never raises."""

    def look(store: Store) -> list[Sighting]:
        from foreshock._alerts.runs import all_breaks
        from foreshock._alerts.sightings import Sighting

        where = f"A production {_run(memory)} was stopped before it built anything."
        return [Sighting(_stopped(memory), where, all_breaks(decision.stops, decision.changes, decision.accepted))]

    return _tell(root, config, memory, look)


def run_ended(
    root: Path,
    config: Config,
    memory: Memory,
    decision: Decision,
    built: Iterable[Node],
    worked: Collection[str],
    accepted: Mapping[str, str],
) -> list[str]:
    """Lines to log. It never raises. The run's breaks must be in the store by now."""

    def look(store: Store) -> list[Sighting]:
        from foreshock._alerts.runs import as_it_stands, broken_in_production, has_landed
        from foreshock._alerts.sightings import Sighting

        tables, troubled = {node.id: node for node in built}, _troubled(decision)
        sound = {*worked, *(node.id for node in memory.consumers if node.id not in troubled)}
        broken = broken_in_production(store, memory.environment)

        def is_survived(found: Break) -> bool:
            return found.consumer_id in sound and has_landed(found.change, tables)

        def went_ahead(found: Break) -> bool:
            cause = found.change.id if found.change else found.consumer_id
            return cause in tables and found.consumer_id not in troubled and found.consumer_id not in broken

        where = f"Broken in production now. Found by a {_run(memory)}."
        own = store.open_breaks(memory.environment)
        return [
            as_it_stands(broken, where, own, decision.changes, accepted, is_survived),
            Sighting(_stopped(memory), is_gone=went_ahead),
        ]

    return _tell(root, config, memory, look)


def _tell(root: Path, config: Config, memory: Memory, look: Callable[[Store], list[Sighting]]) -> list[str]:
    if not (config.alerts.are_on and memory.is_production):
        return []
    from foreshock._alerts.credentials import Credentials
    from foreshock._alerts.telling import safely, tell

    def work() -> list[str]:
        store = open_store(root)
        return tell(store, config, lambda ledger: look(store), Credentials())

    return [f"Foreshock: {line}" for line in safely(work)]


def _troubled(decision: Decision) -> set[str]:
    warned = (node for caution in decision.cautions for node in caution.nodes)
    doubted = (node for node in warned if node.verdict.gravity >= Verdict.BLOCKED.gravity)
    return {node.id for node in (*decision.stops, *decision.allowed, *decision.failing, *doubted)}


def _stopped(memory: Memory) -> str:
    return f"{memory.environment.project}: a stopped run"


def _run(memory: Memory) -> str:
    dag, task = (os.environ.get(f"AIRFLOW_CTX_{name}") for name in ("DAG_ID", "TASK_ID"))
    return f"dbt run of {memory.environment.project}" + (f" in the Airflow task {dag}.{task}" if dag and task else "")
