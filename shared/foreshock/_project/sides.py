"""The two sides of a check: the project as it is now, and as a commit, a state folder or the baseline has it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._estate.templates import Templates
from foreshock._project.base_commit import both_sides
from foreshock._project.compiling import Compiling, private_compile
from foreshock._project.layout import read_layout
from foreshock._project.loading import Project
from foreshock._project.revision import Revision, templates_in
from foreshock._readers.dbt import Manifest, var_readers
from foreshock._words import some
from foreshock.errors import ForeshockError

_BUILT = ("model", "snapshot", "seed")


@dataclass
class Earlier:
    nodes: dict[str, Node]
    catalog_time: datetime | None
    notes: list[str]
    manifest: Manifest | None = None


_Sides = tuple[Revision, Earlier, Callable[[], Templates]]


def from_artifacts(project: Project, state: Path | None, compiling: Compiling) -> _Sides:
    root, layout = project.root, read_layout(project.root, project.cache)
    target = layout.target(root)
    read = partial(Revision, root, memory=project.memory)
    new = read(target / "manifest.json", built=target)
    old = read(manifest_in(state, target), earlier=True) if state else _baseline(new)
    templates = templates_in(root, new.path, new.manifest)
    if why := _unfit(new, old, list(layout.source_files(root))):
        if not compiling.allowed:
            raise ForeshockError(f"{why}. Run `dbt compile`, then check again.")
        with compiling.waiting(why), private_compile(root, target, why, compiling.arguments) as manifest:
            new = read(manifest, built=target)
            templates = templates_in(root, manifest, new.manifest)
    return new, _from_state(old, new) if isinstance(old, Revision) else _with_unrecorded(old, new), templates


def from_git(project: Project, commit: str, compiling: Compiling) -> _Sides:
    """Both sides are compiled now, with one target and one warehouse, so that only the code differs."""
    if not compiling.allowed:
        raise ForeshockError("`--base` has dbt compile both sides, so it cannot go with `--no-compile`.")
    root, why = project.root, f"Comparing with commit {commit[:7]}"
    target = read_layout(root, project.cache).target(root)
    with compiling.waiting(why), both_sides(root, target, commit, compiling.arguments) as (manifest, base):
        new = Revision(root, manifest, memory=project.memory, built=target)
        templates = templates_in(root, manifest, new.manifest)
        if base is None:
            return new, Earlier({}, None, [f"Commit {commit[:7]} has no dbt project here: all is new."]), templates
        old = Revision(base.root, base.manifest, memory=project.memory, built=target)
        return new, _from_state(old, new), templates


def manifest_in(state: Path, target: Path) -> Path:
    manifest = state if state.is_file() else state / "manifest.json"
    if not manifest.exists():
        raise ForeshockError(
            f"{manifest} does not exist. Run `dbt compile` on the earlier code, and give its target to `--state`."
        )
    if manifest.resolve() == (target / "manifest.json").resolve():
        raise ForeshockError(
            f"{manifest} is the project's own manifest, which dbt overwrites. "
            "Copy the earlier one to another folder, and give that to `--state`."
        )
    return manifest


def _baseline(new: Revision) -> Earlier:
    baselines = new.baselines(production_first=True)
    if not baselines:
        raise ForeshockError(
            "No baseline has been recorded. Install Foreshock's dbt package and run `dbt run` on the earlier code, "
            "or give that code's artifacts: `foreshock check --state DIR`."
        )
    builds = baselines[0].values()
    return Earlier({build.node.id: build.node for build in builds}, max(build.built_at for build in builds), [])


def _unfit(new: Revision, old: Revision | Earlier, sources: list[str]) -> str:
    """Why these artifacts cannot be judged, even with the SQL that others lend them."""
    if stale := new.why_stale(sources):
        return stale
    if isinstance(old, Revision) and new.lacks_sql():
        # Their vars may have had other values, which only compiling shows.
        unsure = var_readers(new.manifest, new.root)
        new.borrow_sql({node.id: replace(node, queries=()) if node.id in unsure else node for node in old.nodes})
    new.borrow_recorded_sql()
    return new.why_incomplete()


def _from_state(old: Revision, new: Revision) -> Earlier:
    old.borrow_sql({node.id: node for node in new.nodes})
    old.borrow_recorded_sql()
    return Earlier(_with_changed_vars(old, new), old.catalog_time, [], old.manifest)


def _with_changed_vars(old: Revision, new: Revision) -> dict[str, Node]:
    """The earlier nodes, in which `logic` differs where only compiled SQL shows that a var had another value."""
    before, current = ({node.id: node for node in side.nodes} for side in (old, new))
    for key in var_readers(new.manifest, new.root) & before.keys() & current.keys():
        if neutral_sql(before[key], before) != neutral_sql(current[key], current):
            before[key] = replace(before[key], logic=f"{before[key].logic} with other vars")
    return before


def neutral_sql(node: Node, nodes: dict[str, Node]) -> str:
    """Its SQL with ids for table names, which is the same in every target."""
    sql = next((query.sql for query in node.queries if query.role == "build"), "")
    sql = re.sub(r'["`]', "", " ".join(sql.split()))
    tables = [nodes[key] for key in (node.id, *node.parents) if key in nodes]
    names = [
        (".".join(name), table.id) for table in tables for name in (table.relation, *table.other_relations) if name
    ]
    for name, key in names:
        sql = re.sub(rf"(?<![\w.]){re.escape(name)}\b", key.replace("\\", ""), sql, flags=re.IGNORECASE)
    return sql


def _with_unrecorded(baseline: Earlier, new: Revision) -> Earlier:
    """Runs record what they build. The rest is taken as it is now, and a table that none built counts as new."""
    unrecorded = [node for node in new.nodes if node.id not in baseline.nodes]
    baseline.nodes |= {node.id: node for node in unrecorded if node.type not in _BUILT}
    if unbuilt := [node.name for node in unrecorded if node.type in _BUILT]:
        baseline.notes.append(f"No recorded run built {some(unbuilt)}: taken as new.")
    return baseline
