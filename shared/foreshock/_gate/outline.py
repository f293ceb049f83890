"""A project's whole graph, kept in the store for servers that cannot read its files.

The baseline holds only what runs have built. An outline adds sources, tests and exposures, and forgets removed models.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from foreshock._cache import digest
from foreshock._estate import Node
from foreshock._store import Environment, Store, dbt_environments


def _shelf(name: str) -> Environment:
    """Apart from the consumers of that name, under one that no dbt target can have."""
    return Environment.named(f"{name} outlines")


def publish_outline(
    store: Store, name: str, environment: Environment, nodes: Sequence[Node], complete: Callable[[Node], Node]
) -> None:
    """`name` is `production` or the target's. `complete` adds SQL, and is called only when the project has changed."""
    version = digest(environment.key, msgspec.json.encode(sorted(nodes, key=lambda node: node.id)).decode())
    if store.producers(_shelf(name)).get(environment.project) != version:
        marked = (replace(complete(node), attributes={"environment": environment.key}) for node in nodes)
        store.publish(_shelf(name), environment.project, list(marked), version)


def outlines(store: Store, name: str) -> list[tuple[Environment, list[Node]]]:
    """Each project's environment of that name, with its outline. That is empty if none was published."""
    by_key: dict[str, list[Node]] = {}
    for node in store.consumers(_shelf(name)):
        by_key.setdefault(node.attributes["environment"], []).append(replace(node, attributes={}))
    # The last written comes first, and is the one that counts.
    latest = {each.project: each for each in reversed(dbt_environments(store, Environment.named(name)))}
    return [(environment, by_key.get(environment.key, [])) for environment in latest.values()]
