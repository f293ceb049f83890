"""Production as the store knows it, for a server that has no dbt project on its disk."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._estate.joining import join
from foreshock._impact import World
from foreshock._project.questions import Questions
from foreshock._store import Build, Environment, Store
from foreshock._store.records import PRODUCTION

_NO_PROJECT = "The store holds no dbt project yet. A production `dbt run` with Foreshock's package records it."


class StoredProject(Questions):
    """`environment` is `production`, or the name of a dbt target."""

    def __init__(self, store: Store, cache_root: Path | None = None, environment: str = PRODUCTION) -> None:
        super().__init__(cache_root)
        self._store, self._environment = store, environment
        self._current: tuple[str, World, list[str]] | None = None

    def current(self) -> tuple[World, list[str]]:
        version = self._store.version()
        if not self._current or self._current[0] != version:
            from foreshock._gate.outside import outsiders
            from foreshock._readers.scanning.scanned import stale_notes

            tables = list(self._dbt_nodes())
            consumers = outsiders(self._store.consumers(Environment.named(self._environment)), tables)
            estate = join(tables, consumers)
            # Most writes are reports of runs, which leave the estate and all its bindings as they were.
            same = self._current and self._current[1].estate.nodes == estate.nodes
            world = self._current[1] if self._current and same else World(estate, self.scopes, live=False)
            self._current = version, world, stale_notes(consumers) if tables else [_NO_PROJECT]
        return self._current[1:]

    def _dbt_nodes(self) -> Iterator[Node]:
        from foreshock._gate.outline import outlines

        for environment, outline in outlines(self._store, self._environment):
            builds = self._store.baseline(environment)
            nodes = outline or [build.node for build in builds.values()]
            yield from (_as_built(node, builds.get(node.id)) for node in nodes)


def _as_built(node: Node, build: Build | None) -> Node:
    """What is deployed counts, and the project only where nothing was recorded."""
    if build is None:
        return node
    return build.node if build.node.queries else replace(node, columns=build.node.columns, columns_current=True)
