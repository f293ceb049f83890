"""What the store remembers of a node: how its columns changed, and its latest run."""

from __future__ import annotations

from foreshock._estate import Estate, Node
from foreshock._explorer.answers import Run, SchemaStep
from foreshock._impact.tables import by_name
from foreshock._store import Environment, SchemaVersion, Store, dbt_environments


def built_in(store: Store, name: str) -> list[Environment]:
    """dbt's environments of that name. A store with none, as on a laptop, answers from those that it has."""
    named = dbt_environments(store, Environment.named(name))
    return named or [each for each in store.environments() if not each.is_named]


def history(store: Store, node: Node, environment: str) -> list[SchemaStep]:
    """The newest first. The oldest adds every column."""
    for each in built_in(store, environment) if node.relation else ():
        if versions := store.history(each, node.id):
            return [_step(now, before) for now, before in zip(versions, [*versions[1:], None], strict=True)]
    return []


def latest_run(store: Store, estate: Estate, node: Node, environment: str) -> Run | None:
    """A table's is the later of dbt's own record and the run of a task that builds or writes it."""
    ids = [node.id] if node.is_job else node.writers or None
    runs = []
    for run in store.latest_runs(Environment.named(environment), ids).values():
        if ids or node.id in run.built:
            task = estate.nodes[run.node_id].attributes if run.node_id in estate.nodes else {}
            runs += [Run(run.run_id, run.at, run.state, task.get("dag_id"), task.get("task_id"))] if task else []
    for each in built_in(store, environment) if node.relation else ():
        if build := store.baseline(each, [node.id]).get(node.id):
            runs.append(Run(build.run_id, build.built_at, "success"))
            break
    return max(runs, key=lambda run: run.at, default=None)


def _step(version: SchemaVersion, before: SchemaVersion | None) -> SchemaStep:
    new, old = by_name(version.columns), by_name(before.columns if before else ())
    return SchemaStep(
        version.since,
        version.run_id,
        added=[column.name for name, column in new.items() if name not in old],
        dropped=[column.name for name, column in old.items() if name not in new],
        retyped=[column.name for name, column in new.items() if name in old and old[name].type != column.type],
    )
