"""The project as its files are now, for tracking accepted breaks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from foreshock._impact import Outcome, World, what_if
from foreshock._impact.rewriting import Rewriter
from foreshock._policy.acceptance import Acceptance, plain_name
from foreshock._policy.migration import Migration, Sight, made_again, migrations
from foreshock._project.compiling import Compiling, private_compile
from foreshock._project.layout import read_layout
from foreshock._project.loading import Project
from foreshock._project.revision import Revision, templates_in
from foreshock._store import is_store_named
from foreshock.errors import ForeshockError, UnknownNameError
from foreshock.models import Change, ChangeKind, Verdict


def still_to_migrate(
    project: Project, acceptances: Sequence[Acceptance], compiling: Compiling
) -> tuple[list[Migration], list[str]]:
    """With notes. If the project cannot be read, nobody is struck off."""
    try:
        return migrations(acceptances, look_at(project, compiling)), []
    except ForeshockError as error:
        return migrations(acceptances, None), [str(error)]
    finally:
        project.cache.save()


def named_change(
    root: Path, compiling: Compiling, table: str, column: str | None, kind: ChangeKind, to: str | None
) -> Outcome:
    """What it does, even if the column is gone already."""
    world = look_at(Project(root, parallel=True), compiling).world
    node = world.estate.find(table)
    try:
        return what_if(world, node.id, column, kind, to)
    except UnknownNameError:
        change = Change(id=node.id, table=node.name, column=column, kind=kind, to=to)
        outcome = made_again(world, change)
        if all(finding.verdict is not Verdict.BREAKS for finding in outcome.findings.values()):
            raise  # Nobody names it either, so it is mistyped.
        outcome.changes = [change]
        return outcome


def look_at(project: Project, compiling: Compiling, unfit: str = "") -> Sight:
    """Stale artifacts are never judged. `unfit` is the caller's own reason to have dbt compile."""
    root, memory = project.root, project.memory
    layout = read_layout(root, project.cache)
    target = layout.target(root)
    why = unfit or "There is no manifest"
    if not unfit and (manifest := target / "manifest.json").exists():
        revision = Revision(root, manifest, memory=memory, built=target)
        if not (why := _unfit(revision, list(layout.source_files(root)))):
            return _sight(project, revision)
    if not compiling.allowed:
        raise ForeshockError(f"{why}. Run `dbt compile`.")
    with compiling.waiting(why), private_compile(root, target, why, compiling.arguments) as manifest:
        return _sight(project, Revision(root, manifest, memory=memory, built=target))


def _unfit(revision: Revision, sources: list[str]) -> str:
    if stale := revision.why_stale(sources):
        return stale
    revision.borrow_recorded_sql()
    return revision.why_incomplete()


def _sight(project: Project, revision: Revision) -> Sight:
    memory = project.memory
    estate, notes = memory.with_consumers(revision.project_name, revision.nodes)
    rewriter = Rewriter(templates_in(project.root, revision.path, revision.manifest))

    def former_name(node_id: str) -> str:
        built = (builds[node_id].node for builds in revision.baselines(production_first=True) if node_id in builds)
        return next((node.relation[-1] for node in built if node.relation), plain_name(node_id).lower())

    # A developer's own store, which only dbt runs have filled, says nothing of Airflow's tasks.
    has_outsiders = is_store_named() or (memory.exists and any(each.is_named for each in memory.store.environments()))
    world = World(estate, project.scopes, live=False, rewriter=rewriter)
    return Sight(world, has_outsiders, former_name, revision.project_name, notes)
