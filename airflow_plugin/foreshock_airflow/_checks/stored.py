"""The store's open breaks, as they bear on some tasks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from foreshock._estate import Estate, Node, TableName
from foreshock._estate.joining import join
from foreshock._gate.accepted import stored_accepted
from foreshock._impact.outcome import described
from foreshock._policy.acceptance import Acceptance
from foreshock._project import StoredProject
from foreshock._store import Environment, OpenBreak, Store, dbt_environments
from foreshock.models import AffectedNode, Evidence, Verdict
from foreshock_airflow._checks.finding import without_secrets


class Stored:
    """One look at the store. A break lies in Airflow's environment, or in that of the dbt run that opened it."""

    def __init__(self, store: Store, environment: Environment, task_ids: Collection[str]) -> None:
        self._store, self._here = store, environment
        self._projects = dbt_environments(store, environment)
        self._breaks = {each: store.open_breaks(each) for each in (*self._projects, environment)}
        self.breaks: dict[str, OpenBreak] = {
            key: each for found in self._breaks.values() for key, each in found.items()
        }
        self._runs = store.latest_runs(environment, sorted({*task_ids, *self.breaks}))
        self._built = {each for key in task_ids if key in self._runs for each in self._runs[key].built}

    @cached_property
    def consumers(self) -> dict[str, Node]:
        return {node.id: node for node in self._store.consumers(self._here)}

    def accepted(self) -> list[Acceptance]:
        return stored_accepted(self._store, self._here.target)

    def built_tables(self) -> list[TableName]:
        """Those of the dbt models that the tasks themselves build."""
        builds = (self._store.baseline(each, sorted(self._built)) for each in self._projects if self._built)
        return [build.node.relation for found in builds for build in found.values() if build.node.relation]

    def standing(self, node_id: str) -> AffectedNode | None:
        """Its open break, unless it has since run to its end."""
        opened, run = self.breaks.get(node_id), self._runs.get(node_id)
        if not opened or (run and run.state == "success" and run.at > opened.since):
            return None
        return opened.node

    def above(self, tasks: Sequence[Node]) -> list[AffectedNode]:
        """Broken nodes whose data the tasks read, however far up, and the tasks that they leave with stale input."""
        own = {task.id for task in tasks} | self._built
        broken = {key: node for key in self.breaks.keys() - own if (node := self.standing(key))}
        if not broken:
            return []
        estate = self._estate(tasks)
        causes: dict[str, AffectedNode] = {}
        stale = []
        for task in tasks:
            ways = {key: way for key, way in _ways_up(estate, task.id).items() if key in broken}
            causes |= {key: broken[key] for key in ways}
            stale += [self._stale(estate, task, list(ways.values()))] if ways else []
        return [*causes.values(), *stale]

    def settle(self, broken: Sequence[AffectedNode], mended: Collection[str], run_id: str) -> None:
        """Writes only what is new, since a waiting sensor comes by every minute."""
        elsewhere = {key for each in self._projects for key in self._breaks[each]}
        safe = (msgspec.convert(without_secrets(node), AffectedNode) for node in broken if node.id not in elsewhere)
        new = [node for node in safe if self.standing(node.id) != node]
        for environment, known in self._breaks.items():
            opened, closed = new if environment == self._here else [], sorted(known.keys() & set(mended))
            if opened or closed:
                self._store.update_breaks(environment, opened, closed, run_id)

    def _estate(self, tasks: Sequence[Node]) -> Estate:
        world, _ = StoredProject(self._store, environment=self._here.target).current()
        return join(world.estate.nodes.values(), tasks)

    def _stale(self, estate: Estate, task: Node, ways: list[list[str]]) -> AffectedNode:
        evidence = []
        for way in ways:
            cause, since = estate.nodes[way[0]].name, f"{self.breaks[way[0]].since:%Y-%m-%d %H:%M} UTC"
            how = "it is" if len(way) == 1 else f"{cause}, above it, is"
            message = f"its input {estate.nodes[way[-1]].name} is stale: {how} broken since {since}"
            evidence.append(Evidence(file=task.file, line=None, message=message, help=f"mend {cause}, and run it"))
        return replace(described(task, Verdict.BLOCKED, evidence), via=ways[0], depth=len(ways[0]))


def _ways_up(estate: Estate, start: str) -> dict[str, list[str]]:
    """For each node above, the shortest way from it down to a parent of `start`. Mere order of tasks is no way."""
    ways: dict[str, list[str]] = {start: []}
    pending = [start]
    for node_id in pending:  # grows
        for parent in estate.parents(node_id):
            if parent not in ways and not (estate.nodes[node_id].is_job and estate.nodes[parent].is_job):
                ways[parent] = [parent, *ways[node_id]]
                pending.append(parent)
    return ways
