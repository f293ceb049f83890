"""Open breaks. An edit to a broken consumer is noted beside its break, and judged when the breaks are next read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import select

from foreshock._config import Production
from foreshock._estate import Node
from foreshock._store import tables
from foreshock._store.records import Environment, OpenBreak
from foreshock._store.rows import Rows, aware, decode, encode, environment_of, is_production
from foreshock.models import AffectedNode


class Edit(NamedTuple):
    before: Node
    after: Node


def read(rows: Rows) -> tuple[dict[str, OpenBreak], dict[str, Edit]]:
    found = rows.select(tables.breaks)
    opened = {row.node_id: OpenBreak(decode(row.finding, AffectedNode), row.run_id, aware(row.since)) for row in found}
    return opened, {row.node_id: decode(row.edit, Edit) for row in found if row.edit}


def update(rows: Rows, opened: Iterable[AffectedNode], closed: Iterable[str], run_id: str) -> None:
    new: dict[str, dict[str, Any]] = {node.id: {"node_id": node.id, "finding": encode(node)} for node in opened}
    old = {row.node_id: row for row in rows.select(tables.breaks, {*new, *closed})}
    for node_id in old.keys() & new.keys():
        new[node_id].update(run_id=old[node_id].run_id, since=old[node_id].since)
    rows.delete(tables.breaks, old)
    rows.insert(tables.breaks, new.values(), run_id=run_id, since=rows.now)
    if (mended := old.keys() - new.keys()) and not rows.environment.is_named:
        # A sensor's copy of the break would otherwise stay for as long as its DAG is paused.
        rows.of(_named_for(rows)).delete(tables.breaks, mended)
    rows.is_changed |= {key: row.finding for key, row in old.items()} != {key: new[key]["finding"] for key in new}


def _named_for(rows: Rows) -> Environment:
    (row,) = rows.execute(select(tables.environments).where(tables.environments.c.id == rows.environment.key))
    return Environment.named() if is_production(row, Production()) else Environment.named(row.target)


def among(rows: Rows, node_ids: Collection[str]) -> set[str]:
    """Those with an open break in any environment."""
    return {row.node_id for row in rows.execute(select(tables.breaks.c.node_id)) if row.node_id in node_ids}


def note_edits(rows: Rows, before: Mapping[str, Node], after: Mapping[str, Node]) -> None:
    """These consumers of this environment have changed. One that is gone takes its breaks with it."""
    joined = select(tables.breaks, tables.environments).join_from(tables.breaks, tables.environments)
    for node_id in (each for each in before if before[each] != after.get(each)):
        for row in rows.execute(joined.where(tables.breaks.c.node_id == node_id)):
            there = rows.of(environment_of(row))
            if not _counts_in(rows, there.environment, node_id):
                continue
            if node_id in after:
                first = decode(row.edit, Edit).before if row.edit else before[node_id]
                there.update(tables.breaks, {"edit": encode(Edit(first, after[node_id]))}, [node_id])
            else:
                there.delete(tables.breaks, [node_id])


def settle(rows: Rows, edits: Mapping[str, Edit], findings: Mapping[str, AffectedNode | None]) -> None:
    """Keep what was made of these edits, unless there has been a further one since."""
    for node_id, edit in read(rows)[1].items():
        if edit == edits.get(node_id):
            if finding := findings[node_id]:
                rows.update(tables.breaks, {"edit": None, "finding": encode(finding)}, [node_id])
            else:
                rows.delete(tables.breaks, [node_id])


def _counts_in(rows: Rows, broken: Environment, node_id: str) -> bool:
    """Whether the consumer in `rows` is the one that is broken there: a target may have its own copy of a DAG."""
    if rows.environment == Environment.named() and broken != rows.environment:
        copies = {broken, Environment.named(broken.target)} - {rows.environment}
        return not any(rows.of(each).select(tables.consumers, [node_id]) for each in copies)
    return rows.environment.target == broken.target and rows.environment.project in ("", broken.project)
