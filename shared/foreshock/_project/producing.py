"""The run that last produced a table, by whoever tells of it: scanned files, the store's runs, or dbt's builds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone

import msgspec

from foreshock._estate import Estate, Node
from foreshock._estate.observed import REPORTED_BY, RUNS
from foreshock._project.loading import Project
from foreshock._store import Environment, Store
from foreshock._walk.answers import ProducingRun
from foreshock._walk.tables import reached

_Run = tuple[str, str, datetime]
"""Its id, state and time."""


def producing_runs(project: Project, estate: Estate, table: Node) -> tuple[ProducingRun | None, ProducingRun | None]:
    """The last that succeeded, or else the latest, and then a later one that has not succeeded."""
    makers = [estate.nodes[each] for each in table.writers if each in estate.nodes] or [table]
    stored = _stored(project, makers)
    found = [(run, maker) for maker in makers for run in (*_scanned(maker), *stored.get(maker.id, ()))]
    found.sort(key=lambda each: (each[0][2], each[0][0], each[1].id), reverse=True)
    if not found:
        return None, None
    best = next((each for each in found if each[0][1] == "success"), found[0])
    is_overtaken = found[0][0][0] != best[0][0]
    return _described(estate, *best), _described(estate, *found[0]) if is_overtaken else None


def _described(estate: Estate, run: _Run, maker: Node) -> ProducingRun:
    parents = (each for each in estate.parents(maker.id) if estate.nodes[each].relation)
    inputs = sorted(reached(estate, each, 1).name for each in parents)
    return ProducingRun(maker.id, maker.name, maker.tool, *run, inputs)


def _scanned(job: Node) -> list[_Run]:
    told = job.attributes
    with suppress(KeyError, msgspec.MsgspecError):
        if RUNS in told:
            runs = msgspec.json.decode(told[RUNS], type=list[_Run])
        else:
            runs = [msgspec.convert((told["run_id"], told.get("run_state", "success"), told["run_time"]), _Run)]
        return [(run_id, state, at if at.tzinfo else at.replace(tzinfo=timezone.utc)) for run_id, state, at in runs]
    return []


def _stored(project: Project, makers: list[Node]) -> dict[str, list[_Run]]:
    """A project's own store is asked through the cache, as opening it costs more than the walk."""
    memory = project.memory
    if not memory.exists:
        return {}
    key = "runs " + " ".join(f"{maker.id} {maker.attributes.get(REPORTED_BY, '')}" for maker in makers)
    stamp = memory.stamp() if memory.is_own else ""
    if stamp and (cached := project.cache.get(key, stamp)):
        return msgspec.msgpack.decode(cached, type=dict[str, list[_Run]])
    found = {maker.id: list(_in_store(memory.store, maker)) for maker in makers}
    if stamp:
        project.cache.put(key, msgspec.msgpack.encode(found), stamp)
    return found


def _in_store(store: Store, maker: Node) -> Iterator[_Run]:
    ids = [maker.id, maker.attributes.get(REPORTED_BY, maker.id)]
    for asked in (store.latest_runs, store.successful_runs):
        yield from ((run.run_id, run.state, run.at) for run in asked(Environment.named(), ids).values())
    if maker.tool == "dbt" and maker.relation:
        for environment in (each for each in store.environments() if not each.is_named):
            build = store.baseline(environment, [maker.id]).get(maker.id)
            if build and build.node.relation == maker.relation:
                yield build.run_id, "success", build.built_at
