"""What is broken now, and which DAGs that holds."""

from __future__ import annotations

from foreshock._estate import Estate
from foreshock._explorer.answers import HoldingBreak
from foreshock._explorer.records import built_in
from foreshock._impact import World
from foreshock._store import Broken, Environment, Store, broken_now
from foreshock._store.records import PRODUCTION


def open_breaks(world: World, store: Store | None, environment: str = PRODUCTION) -> list[HoldingBreak]:
    if store is None:
        return []
    here = {Environment.named(environment), *built_in(store, environment)}
    found: dict[str, HoldingBreak] = {}
    for each in broken_now(store):
        if each.environment in here:
            found.setdefault(each.node.id, HoldingBreak(each.node, each.since, _held_dags(world.estate, each)))
    return list(found.values())


def _held_dags(estate: Estate, broken: Broken) -> list[str]:
    """Its own, and each with a task below it, however far: those are where a sensor holds."""
    below = estate.downstream([broken.node.id]) if broken.node.id in estate.nodes else []
    dags = {broken.dag_id, *(estate.nodes[each].attributes.get("dag_id") for each in below)}
    return sorted(filter(None, dags))
