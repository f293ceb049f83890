"""OpenLineage events. Each job's history is kept, and its node is published anew when that changes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from foreshock._readers.jobs import with_tables
from foreshock._readers.openlineage.history import History, Job, Table
from foreshock._readers.openlineage.jobs import dataset_node, job_node
from foreshock._sql import Scopes
from foreshock._store import consumers, tables
from foreshock._store.merging import Runs
from foreshock._store.records import TaskRun
from foreshock._store.rows import Rows, decode, encode

_Kept = TypeVar("_Kept", Job, Table)


def prepared(history: History) -> Scopes:
    """With the new SQL parsed, so that other writers do not wait for that."""
    scopes = Scopes()
    for job in history.jobs.values():
        job_node(job, scopes)
    return scopes


def report(rows: Rows, history: History, scopes: Scopes) -> None:
    for key, new in history.jobs.items():
        producer = f"openlineage.job.{key}"
        if (job := _merged(rows, producer, new)) and (node := job_node(job, scopes)):
            consumers.publish(rows, producer, [with_tables(node, scopes)], "")
            _note_runs(rows, (TaskRun(node_id=node.id, **run._asdict()) for run in job.latest_runs()))
    for key, told in history.datasets.items():
        producer = f"openlineage.dataset.{key}"
        if (table := _merged(rows, producer, told)) and (node := dataset_node(key, table)):
            consumers.publish(rows, producer, [node], "")


def _merged(rows: Rows, producer: str, new: _Kept) -> _Kept | None:
    """None when the store knew all of it."""
    old = next((row.history for row in rows.select(tables.events, producer=producer)), None)
    kept = decode(old or encode(new), type(new))
    kept.absorb(new)
    if isinstance(kept, Job):
        kept.prune()
    if (text := encode(kept)) == old:
        return None
    rows.delete(tables.events, producer=producer)
    rows.insert(tables.events, [{"producer": producer, "history": text}], reported_at=rows.now)
    return kept


def _note_runs(rows: Rows, runs: Iterable[TaskRun]) -> None:
    if runs := list(runs):
        consumers.save(rows, Runs(runs[0], succeeded=next((run for run in runs if run.state == "success"), None)))
