"""Finding the changes between an earlier state of a project and its files as they are now."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from foreshock._config import read_config
from foreshock._contracts.links import TiedChange
from foreshock._estate import Estate, Node
from foreshock._impact import Outcome, World, compare
from foreshock._impact.diff import restate_incrementals
from foreshock._impact.rewriting import Rewriter
from foreshock._policy.assessment import Assessment, assess
from foreshock._policy.breaches import contract_breaches
from foreshock._policy.objection import Objection
from foreshock._project.compiling import Compiling
from foreshock._project.descriptions import changed_descriptions
from foreshock._project.git import merge_base
from foreshock._project.loading import Project
from foreshock._project.revision import Revision
from foreshock._project.sides import Earlier, from_artifacts, from_git
from foreshock._project.windows import window_objections
from foreshock._readers.dbt import NOT_COMPILED
from foreshock._refresh import report_with_plan
from foreshock._words import some
from foreshock.errors import ForeshockError
from foreshock.models import Change, ChangeKind, ImpactReport, Verdict

if TYPE_CHECKING:
    from foreshock._project.tie_versions import Versions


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


def check(project: Project, state: Path | None, compiling: Compiling, base: str | None = None) -> Checked:
    """Against the git ref `base`, the artifacts in `state`, or else the recorded baseline."""
    if base is not None and state:
        raise ForeshockError("Give `--state` or `--base`, not both.")
    commit = None if base is None else merge_base(project.root, base)
    versions, uncompared = _contracts(project.root, commit)
    if commit is None:
        new, earlier, templates = from_artifacts(project, state, compiling)
        against = str(state or "the recorded baseline")
    else:
        new, earlier, templates = from_git(project, commit, compiling)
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


def _agree_on_sources(earlier: Earlier, new: Revision) -> list[Node]:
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


def _unknown_logic(earlier: Earlier, after: list[Node], report: ImpactReport) -> list[str]:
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
