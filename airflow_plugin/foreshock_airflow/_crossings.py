"""Dependencies between DAGs: sensors on other DAGs, triggers, and assets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from foreshock_airflow._outline import DagOutline, TaskOutline
from foreshock_airflow._tasks import node_id


class Ends(NamedTuple):
    """Where one DAG meets others. Each pair begins with one of its task ids."""

    tasks: tuple[str, ...]
    last: tuple[str, ...]
    first: tuple[str, ...]
    offers: tuple[tuple[str, str], ...]
    """With an asset that the task updates, or `dag <id>` for a DAG that it triggers."""
    needs: tuple[tuple[str, str], ...]
    waits: tuple[tuple[str, str, str], ...]
    """With a DAG, and a task or a group in it, or nothing for all of it."""


def ends_of(dag: DagOutline) -> Ends:
    below = {each for task in dag.tasks for each in task.downstream}
    first = tuple(task.task_id for task in dag.tasks if task.task_id not in below)
    offers = [(task.task_id, asset) for task in dag.tasks for asset in task.outlets]
    offers += [(task.task_id, f"dag {other}") for task in dag.tasks if (other := task.fields.get("trigger_dag_id"))]
    needs = [(task.task_id, asset) for task in dag.tasks for asset in task.inlets]
    needs += [(task_id, start) for task_id in first for start in (*dag.scheduled_on, f"dag {dag.dag_id}")]
    return Ends(
        tasks=tuple(task.task_id for task in dag.tasks),
        last=tuple(task.task_id for task in dag.tasks if not task.downstream),
        first=first,
        offers=tuple(offers),
        needs=tuple(needs),
        waits=tuple(each for task in dag.tasks for each in _waits(task)),
    )


def _waits(task: TaskOutline) -> Iterator[tuple[str, str, str]]:
    fields = task.fields
    other = fields.get("external_dag_id")
    if isinstance(other, str) and "ExternalTaskMarker" not in task.classes:  # A marker points downstream.
        names = (
            fields.get("external_task_ids") or fields.get("external_task_id") or fields.get("external_task_group_id")
        )
        for name in names if isinstance(names, (list, tuple, set)) else [names or ""]:
            yield task.task_id, other, str(name)


class Crossings:
    def __init__(self, ends: Mapping[str, Ends]) -> None:
        self._ends = ends
        self._offered: dict[str, list[tuple[str, str]]] = {}
        for dag_id, each in ends.items():
            for task_id, offer in each.offers:
                self._offered.setdefault(offer, []).append((dag_id, task_id))

    def parents(self, dag_id: str) -> dict[str, list[str]]:
        """By node id, the tasks of other DAGs that each task of this one runs after."""
        ends = self._ends[dag_id]
        pairs = [(task_id, *other) for task_id, need in ends.needs for other in self._offered.get(need, ())]
        pairs += [(task_id, other, each) for task_id, other, name in ends.waits for each in self._awaited(other, name)]
        found: dict[str, list[str]] = {}
        for task_id, other_dag, other_task in sorted(set(pairs)):
            if other_dag != dag_id:
                found.setdefault(node_id(dag_id, task_id), []).append(node_id(other_dag, other_task))
        return found

    def _awaited(self, dag_id: str, name: str) -> list[str]:
        if dag_id not in self._ends:
            return [name] if name else []
        ends = self._ends[dag_id]
        return [each for each in ends.tasks if each == name or each.startswith(f"{name}.")] if name else [*ends.last]
