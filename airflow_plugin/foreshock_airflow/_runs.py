"""What one run of a task shows: its state, its SQL, and the dbt nodes that it built."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from foreshock_airflow._compat import from_airflow
from foreshock_airflow._operators import runs_dbt, shape_of, value_at
from foreshock_airflow._outline import loaded_task
from foreshock_airflow._settings import Settings

if TYPE_CHECKING:
    from foreshock._store import TaskRun

_BUILDING = ("DbtRunMixin", "DbtBuildMixin", "DbtSeedMixin", "DbtSnapshotMixin")
_reported: dict[int, object] = {}


def report(settings: Settings, task_instance: Any, state: str) -> None:
    # The scheduler and the API server report a task that died or was marked, and have at most a serialized copy of it.
    task = getattr(task_instance, "task", None) if _is_running_here(task_instance) else None
    sent = _sent_sql() if task else []
    if task and state == "success" and not sent and _is_plain(task) and settings.discovery_interval:
        return  # Opening the store would cost a short task much. Discovery reads this state from Airflow's metadata.
    run = run_of(task_instance, state, task, sent)
    settings.open_store(wait_seconds=settings.listener_timeout).report_run(settings.environment, run)


def run_of(task_instance: Any, state: str, task: Any, sent: list[tuple[Any, str]]) -> TaskRun:
    from foreshock._store import TaskRun
    from foreshock_airflow._observing import observed
    from foreshock_airflow._tasks import node_id

    version, node = observed(task, sent) if task else ("", None)
    return TaskRun(
        node_id=node_id(task_instance.dag_id, task_instance.task_id),
        run_id=task_instance.run_id,
        state=state,
        attempt=task_instance.try_number or 0,
        version=version,
        node=node,
        built=_built_by_cosmos(task) if state == "success" else (),
    )


def _is_plain(task: Any) -> bool:
    outline = loaded_task(task)
    return not (runs_dbt(outline) or any(value_at(outline.fields, path) for path in shape_of(outline).sql))


def _is_running_here(task_instance: Any) -> bool:
    running = os.environ.get("AIRFLOW_CTX_DAG_ID"), os.environ.get("AIRFLOW_CTX_TASK_ID")
    return running == (task_instance.dag_id, task_instance.task_id)


def _sent_sql() -> list[tuple[Any, str]]:
    """Each statement with the hook that sent it, once: `airflow dags test` runs many tasks in one process."""
    collector = from_airflow("get_hook_lineage_collector")()
    collected = getattr(collector, "collected_assets", None)
    found = [
        each for each in getattr(collected, "extra", ()) if each.key == "sql_job" and id(each.value) not in _reported
    ]
    _reported.update({id(each.value): each.value for each in found})
    return [(each.context, each.value["sql"]) for each in found if isinstance(each.value.get("sql"), str)]


def _built_by_cosmos(task: Any) -> tuple[str, ...]:
    if not any(each.__name__ in _BUILDING for each in type(task).__mro__):
        return ()
    unique_id = (getattr(task, "extra_context", None) or {}).get("dbt_node_config", {}).get("unique_id")
    return (unique_id,) if unique_id else ()
