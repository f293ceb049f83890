"""What other tools publish, and what their runs add."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace
from sqlalchemy import select

from foreshock._estate import Node
from foreshock._store import breaks, merging, tables
from foreshock._store.merging import Runs
from foreshock._store.records import TaskRun
from foreshock._store.rows import Rows, aware, decode, encode, environment_of


def producers(rows: Rows, **equal: str) -> dict[str, str]:
    return {row.producer: row.version for row in rows.select(tables.producers, None, **equal)}


def consumers(rows: Rows, node_ids: Collection[str] | None = None) -> dict[str, Node]:
    seen = {node_id: runs.seen for node_id, runs in _runs(rows, node_ids).items()}
    return {
        node.id: merging.completed(node, version, seen.get(node.id), rows.now.date())
        for node, version in _published(rows, node_ids)
    }


def publish(rows: Rows, producer: str, nodes: Iterable[Node], version: str) -> None:
    old = {row.node_id: decode(row.node, Node) for row in rows.select(tables.consumers, producer=producer)}
    old_version = producers(rows, producer=producer).get(producer)
    same = bool(version) and version == old_version
    new = {node.id: merging.republished(old[node.id], node, same) if node.id in old else node for node in nodes}
    if new == old and old_version == (version if new else None):
        return
    with _noting_edits(rows, {*old, *new}):
        rows.delete(tables.consumers, producer=producer)
        rows.delete(tables.producers, producer=producer)
        values = ({"node_id": node.id, "node": encode(node)} for node in new.values())
        rows.insert(tables.consumers, values, producer=producer, published_at=rows.now)
        rows.insert(tables.producers, [{"producer": producer, "version": version}] if new else [])
        _date_early_runs(rows, new.keys() - old.keys(), version)
    gone = old.keys() - new.keys()
    rows.delete(tables.runs, gone - {row.node_id for row in rows.select(tables.consumers, gone)})
    rows.is_changed = True


def report_run(rows: Rows, run: TaskRun) -> None:
    ids = [run.node_id]
    published, version = next(reversed(_published(rows, ids)), (None, ""))
    earlier = _runs(rows, ids).get(run.node_id)
    runs = merging.after(
        earlier, replace(run, at=aware(run.at), version=run.version or (published and published.logic) or version)
    )
    if published:
        before, after = (
            merging.completed(published, version, each.seen if each else None, rows.now.date())
            for each in (earlier, runs)
        )
        if before != after:
            rows.is_changed = True
            breaks.note_edits(rows, {run.node_id: before}, {run.node_id: after})
    rows.is_changed |= runs.latest.built != (earlier.latest.built if earlier else ())
    save(rows, runs)


def latest_runs(rows: Rows, node_ids: Collection[str] | None) -> dict[str, TaskRun]:
    found = _runs(rows, node_ids).items()
    return {node_id: replace(runs.latest, node=runs.seen.node if runs.seen else None) for node_id, runs in found}


def successful_runs(rows: Rows, node_ids: Collection[str]) -> dict[str, TaskRun]:
    found = {node_id: runs.succeeded or runs.latest for node_id, runs in _runs(rows, node_ids).items()}
    return {node_id: run for node_id, run in found.items() if run.state == "success"}


def forget(rows: Rows, name: str) -> list[str]:
    known = map(environment_of, rows.execute(select(tables.environments)))
    places = [rows.of(each) for each in known if not each.holds_outlines]
    ids = {name} | {row.node_id for place in places for row in place.select(tables.consumers, producer=name)}
    removed: set[str] = set()
    for place in places:
        for row in place.select(tables.consumers, ids):
            place.delete(tables.events, producer=row.producer)
        for table in (tables.consumers, tables.runs, tables.breaks):
            found = {row.node_id for row in place.select(table, ids)}
            place.delete(table, found)
            removed |= found
        place.delete(tables.producers, producer=name)
    rows.is_changed = bool(removed)
    return sorted(removed)


def _published(rows: Rows, node_ids: Collection[str] | None) -> list[tuple[Node, str]]:
    """Each node with its producer's version, the last published last."""
    found = sorted(rows.select(tables.consumers, node_ids), key=lambda row: (row.published_at, row.node_id))
    versions = producers(rows, producer=found[0].producer) if len(found) == 1 else producers(rows)
    return [(decode(row.node, Node), versions.get(row.producer, "")) for row in found]


def _runs(rows: Rows, node_ids: Collection[str] | None) -> dict[str, Runs]:
    return {row.node_id: decode(row.runs, Runs) for row in rows.select(tables.runs, node_ids)}


def save(rows: Rows, runs: Runs) -> None:
    rows.delete(tables.runs, [runs.latest.node_id])
    rows.insert(tables.runs, [{"node_id": runs.latest.node_id, "runs": encode(runs)}], reported_at=rows.now)


def _date_early_runs(rows: Rows, node_ids: Collection[str], version: str) -> None:
    """A run that gave no version, before its task was ever published, ran the code that is published first."""
    for runs in _runs(rows, node_ids).values():
        if runs.seen and not runs.seen.version:
            save(rows, replace(runs, seen=replace(runs.seen, version=version)))


@contextmanager
def _noting_edits(rows: Rows, node_ids: Collection[str]) -> Iterator[None]:
    broken = breaks.among(rows, node_ids)
    before = consumers(rows, broken) if broken else {}
    yield
    if before:
        breaks.note_edits(rows, before, consumers(rows, broken))
