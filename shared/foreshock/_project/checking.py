"""Finding the changes between an earlier state of a project and its files as they are now."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from foreshock._config import read_config
from foreshock._contracts.links import TiedChange
from foreshock._estate import Estate, Node
from foreshock._estate.templates import Templates
from foreshock._impact import Outcome, World, compare
from foreshock._impact.diff import restate_incrementals
from foreshock._impact.rewriting import Rewriter
from foreshock._policy.assessment import Assessment, assess
from foreshock._policy.breaches import contract_breaches
from foreshock._policy.objection import Objection
from foreshock._project.base_commit import both_sides
from foreshock._project.compiling import Compiling, private_compile
from foreshock._project.descriptions import changed_descriptions
from foreshock._project.git import merge_base
from foreshock._project.layout import read_layout
from foreshock._project.loading import Project
from foreshock._project.revision import Revision, templates_in
from foreshock._project.windows import window_objections
from foreshock._readers.dbt import NOT_COMPILED, Manifest, var_readers
from foreshock._refresh import report_with_plan
from foreshock._words import some
from foreshock.errors import ForeshockError
from foreshock.models import Change, ChangeKind, ImpactReport, Verdict

if TYPE_CHECKING:
    from foreshock._project.tie_versions import Versions

_BUILT = ("model", "snapshot", "seed")


@dataclass
class Checked:
    """What a check found. Whether that passes is for the policy to say."""

    project: Project
    report: ImpactReport
    outcome: Outcome
    before: World
    project_name: str
    against: str
    """The earlier state, in words."""
    described: list[Change]
    """Tables and columns whose descriptions changed."""
    objections: list[Objection] = field(default_factory=list)
    """What is held against the change whatever its verdicts."""
    fields: list[TiedChange] = field(default_factory=list)
    """The changes to tied contracts."""
    contract: str = ""
    """The one contract's file, where nothing else was compared."""

    @property
    def after(self) -> World:
        return self.outcome.after

    @property
    def estate(self) -> Estate:
        """The project as it is now, with its outside consumers."""
        return self.outcome.after.estate

    @cached_property
    def assessments(self) -> list[Assessment]:
        return assess(self.outcome, self.described, self.fields)


@dataclass
class _Earlier:
    nodes: dict[str, Node]
    catalog_time: datetime | None
    notes: list[str]
    manifest: Manifest | None = None


_Sides = tuple[Revision, _Earlier, Callable[[], Templates]]


def check(project: Project, state: Path | None, compiling: Compiling, base: str | None = None) -> Checked:
    """Against the git ref `base`, the artifacts in `state`, or else the recorded baseline."""
    if base is not None and state:
        raise ForeshockError("Give `--state` or `--base`, not both.")
    commit = None if base is None else merge_base(project.root, base)
    versions, uncompared = _contracts(project.root, commit)
    if commit is None:
        new, earlier, templates = _from_artifacts(project, state, compiling)
        against = str(state or "the recorded baseline")
    else:
        new, earlier, templates = _from_git(project, commit, compiling)
        against = f"{base} ({commit[:7]})"
    after = _agree_on_sources(earlier, new)
    before, _ = project.memory.with_consumers(new.project_name, earlier.nodes.values())
    estate, remarks = project.memory.with_consumers(new.project_name, after)
    world = World(before, project.scopes, live=False, rewriter=Rewriter(templates))
    outcome, fields, objections = _compare(world, estate, versions)
    report = reported(outcome, fields)
    restate_incrementals(outcome)
    project.cache.save()
    notes = [*report.notes, *remarks, *earlier.notes, *uncompared, *_unknown_logic(earlier, after, report)]
    report = replace(report, changes=outcome.changes, notes=notes)
    described = changed_descriptions(earlier.nodes, after, earlier.manifest, new.manifest)
    objections += contract_breaches(earlier.nodes.values(), estate)
    objections += window_objections(project, new.project_name, outcome, world, state, commit)
    return Checked(project, report, outcome, world, new.project_name, against, described, objections, fields)


def reported(outcome: Outcome, fields: list[TiedChange]) -> ImpactReport:
    """What a service sends from now on changes no row that is stored, so new values alone need no refresh."""
    of_values = {each.change for each in fields if each.change and each.change.kind is ChangeKind.LOGIC}
    is_all = fields and not outcome.edited and of_values.issuperset(outcome.changes)
    return outcome.report() if is_all else report_with_plan(outcome)


def _contracts(root: Path, commit: str | None) -> tuple[list[Versions], list[str]]:
    """Both versions of each tied contract, with notes on the others."""
    if not (entries := read_config(root).contracts):
        return [], []
    if commit is None:
        files = some(list(dict.fromkeys(each.file for each in entries)))
        return [], [f"Changes to {files} are not checked: only `--base` knows a contract's earlier version."]
    from foreshock._project.contract_history import tied_versions

    return tied_versions(root, entries, commit)


def _compare(
    world: World, estate: Estate, versions: list[Versions]
) -> tuple[Outcome, list[TiedChange], list[Objection]]:
    if not versions:
        return compare(world, estate), [], []
    from foreshock._project.field_tracing import trace

    return trace(versions, world, estate, lambda seeds: compare(world, estate, seeds=seeds))


def _from_artifacts(project: Project, state: Path | None, compiling: Compiling) -> _Sides:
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


def _from_git(project: Project, commit: str, compiling: Compiling) -> _Sides:
    """Both sides are compiled now, with one target and one warehouse, so that only the code differs."""
    if not compiling.allowed:
        raise ForeshockError("`--base` has dbt compile both sides, so it cannot go with `--no-compile`.")
    root, why = project.root, f"Comparing with commit {commit[:7]}"
    target = read_layout(root, project.cache).target(root)
    with compiling.waiting(why), both_sides(root, target, commit, compiling.arguments) as (manifest, base):
        new = Revision(root, manifest, memory=project.memory, built=target)
        templates = templates_in(root, manifest, new.manifest)
        if base is None:
            return new, _Earlier({}, None, [f"Commit {commit[:7]} has no dbt project here: all is new."]), templates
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


def _baseline(new: Revision) -> _Earlier:
    baselines = new.baselines(production_first=True)
    if not baselines:
        raise ForeshockError(
            "No baseline has been recorded. Install Foreshock's dbt package and run `dbt run` on the earlier code, "
            "or give that code's artifacts: `foreshock check --state DIR`."
        )
    builds = baselines[0].values()
    return _Earlier({build.node.id: build.node for build in builds}, max(build.built_at for build in builds), [])


def _unfit(new: Revision, old: Revision | _Earlier, sources: list[str]) -> str:
    """Why these artifacts cannot be judged, even with the SQL that others lend them."""
    if stale := new.why_stale(sources):
        return stale
    if isinstance(old, Revision) and new.lacks_sql():
        # Their vars may have had other values, which only compiling shows.
        unsure = var_readers(new.manifest, new.root)
        new.borrow_sql({node.id: replace(node, queries=()) if node.id in unsure else node for node in old.nodes})
    new.borrow_recorded_sql()
    return new.why_incomplete()


def _from_state(old: Revision, new: Revision) -> _Earlier:
    old.borrow_sql({node.id: node for node in new.nodes})
    old.borrow_recorded_sql()
    return _Earlier(with_changed_vars(old, new), old.catalog_time, [], old.manifest)


def with_changed_vars(old: Revision, new: Revision) -> dict[str, Node]:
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


def _with_unrecorded(baseline: _Earlier, new: Revision) -> _Earlier:
    """Runs record what they build. The rest is taken as it is now, and a table that none built counts as new."""
    unrecorded = [node for node in new.nodes if node.id not in baseline.nodes]
    baseline.nodes |= {node.id: node for node in unrecorded if node.type not in _BUILT}
    if unbuilt := [node.name for node in unrecorded if node.type in _BUILT]:
        baseline.notes.append(f"No recorded run built {some(unbuilt)}: taken as new.")
    return baseline


def _agree_on_sources(earlier: _Earlier, new: Revision) -> list[Node]:
    """A source has changed only if the later side has the later catalog. Else both take what is known of it."""
    is_later = bool(new.catalog_time and (not earlier.catalog_time or new.catalog_time > earlier.catalog_time))
    after = []
    for node in new.nodes:
        old = earlier.nodes.get(node.id) if node.type == "source" else None
        if old and old.columns is None:
            earlier.nodes[node.id] = replace(old, columns=node.columns)
        known = old.columns if old and old.columns and not (is_later and node.columns) else node.columns
        after.append(replace(node, columns=known, columns_current=True) if node.type == "source" else node)
    return after


def _unknown_logic(earlier: _Earlier, after: list[Node], report: ImpactReport) -> list[str]:
    """Of an edited model without its earlier SQL, only the columns can be compared, and only if they are known."""
    edited = [
        old
        for node in after
        if (old := earlier.nodes.get(node.id)) and old.logic != node.logic
        if old.doubt == NOT_COMPILED and not old.is_test
    ]
    if not edited:
        return []
    lack = f"The earlier state holds no compiled SQL for {some([node.name for node in edited])}"
    advice = "Run `dbt compile` on the earlier code, and give its target folder to `--state`."
    breaks = any(node.verdict is Verdict.BREAKS for node in report.affected_nodes)
    if not breaks and any(node.columns is None for node in edited):
        raise ForeshockError(f"{lack}, so what changed there is unknown. {advice}")
    return [f"{lack}, so changes to values are not found. {advice}"]
