"""What is broken now, across a store's environments."""

from __future__ import annotations

from datetime import datetime

import msgspec

from foreshock._store.interface import Store, dbt_environments
from foreshock._store.records import Environment
from foreshock.models import AffectedNode


class Broken(msgspec.Struct, frozen=True, kw_only=True):
    node: AffectedNode
    since: datetime
    run_id: str
    environment: Environment
    is_production: bool
    dag_id: str | None = None


def broken_now(store: Store, *, production_only: bool = False) -> list[Broken]:
    """Production's first, then the oldest. A break that both the hook and a sensor have opened is listed once."""
    known = [each for each in store.environments() if not each.holds_outlines]
    production = {Environment.named(), *dbt_environments(store, Environment.named())}
    found = [
        Broken(node=each.node, since=each.since, run_id=each.run_id, environment=at, is_production=at in production)
        for at in known
        if at in production or not production_only
        for each in store.open_breaks(at).values()
    ]
    listed: dict[str, list[Broken]] = {}
    for each in sorted(found, key=lambda each: each.since):
        same_node = listed.setdefault(each.node.id, [])
        if not any(_is_one_place(each, other) for other in same_node):
            same_node.append(each)
    dags = _dags(store, known) if any(each.node.tool == "airflow" for each in found) else {}
    result = (msgspec.structs.replace(each, dag_id=dags.get(key)) for key, same in listed.items() for each in same)
    return sorted(result, key=lambda each: (not each.is_production, each.since, each.node.id))


def _is_one_place(one: Broken, other: Broken) -> bool:
    if not (one.environment.is_named or other.environment.is_named):
        return False
    return (one.is_production and other.is_production) or one.environment.target == other.environment.target


def _dags(store: Store, environments: list[Environment]) -> dict[str, str | None]:
    return {node.id: node.attributes.get("dag_id") for each in environments for node in store.consumers(each)}
