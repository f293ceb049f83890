"""The table of decisions: what stops a run, and what only earns a warning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from foreshock._cache import Cache
from foreshock._estate.names import short_name
from foreshock._gate.accepted import following, honour
from foreshock._gate.decision import Concern, Decision
from foreshock._gate.forecast import Forecast, Future, faults_in
from foreshock._gate.lapses import broken_since_record, lapsed
from foreshock._gate.memory import Memory
from foreshock._gate.outside import Outside
from foreshock._gate.run import Run, is_built, names, stored_inputs
from foreshock._gate.tables import Tables
from foreshock._gate.views import dropped_views, invalid_views
from foreshock._impact.outcome import described
from foreshock._policy.acceptance import Acceptance
from foreshock._policy.breaches import contract_breaches
from foreshock._sql import Scopes
from foreshock.models import AffectedNode, Evidence, Verdict

_ASIDES_SHOWN = 5


def decide(run: Run, memory: Memory, cache: Cache | None = None, accepted: Sequence[Acceptance] = ()) -> Decision:
    return _Judge(run, memory, Scopes(cache or Cache())).decide(accepted)


class _Judge:
    def __init__(self, run: Run, memory: Memory, scopes: Scopes) -> None:
        self._run, self._memory, self._scopes = run, memory, scopes
        self._outside = Outside(run.estate, memory)
        self._estate = self._outside.estate
        self._nodes = self._estate.nodes
        self._tables = Tables(run, self._estate, memory)
        self._forecast = Forecast(run, self._estate, self._tables, scopes)
        self._written = run.written
        self._lapsed = lapsed(self._written, self._tables, memory)
        self._decision = Decision(written=len(self._written))
        self._stops: dict[str, AffectedNode] = {}
        self._told: set[str] = set()

    def decide(self, accepted: Sequence[Acceptance]) -> Decision:
        still_open = [each for each in self._estate.downstream(self._written) if each in self._memory.open_breaks]
        unwatched = self._readers_of_lapsed()
        also = [*still_open, *unwatched]
        left = self._forecast.selection_alone(also)
        if unrecorded := self._forecast.set_aside_unrecorded(left):
            self._decision.unrecorded = self._selectors(unrecorded)
            left = self._forecast.selection_alone(also)
        if changed := self._forecast.changed(left):
            left = self._forecast.left_by_run(changed, also)
            changed = self._forecast.changed(left)
        self._judge_this_run(left)
        later = self._once_rebuilt(changed) if changed else None
        if later:
            self._judge_consumers(later)
        self._judge_views(left, changed)
        self._report_failing(left)
        if later:
            self._warn_of_the_rest(left, later)
            self._note_unrun_branches(later)
            self._decision.notes += later.outcome.unplaced_notes(self._estate)
        self._review_open_breaks(left, still_open)
        self._report_missed(left, unwatched)
        self._warn_of_seeds_and_outsiders()
        self._warn_of_contracts()
        self._decision.stops = list(self._stops.values())
        if accepted:
            futures = [left, later] if later else [left]
            honour(self._decision, accepted, futures, following(self._estate, self._tables, left))
        return self._conclude(left, changed)

    def _once_rebuilt(self, changed: set[str]) -> Future:
        """A fault may be only an edit to another parent that is not built yet, so each is looked at twice."""
        quick = self._forecast.once_rebuilt(changed)
        suspects = [each for each in self._consumers(quick) if quick.faults(each)]
        return self._forecast.once_rebuilt(changed, suspects) if suspects else quick

    def _consumers(self, future: Future) -> list[str]:
        found = {*future.outcome.findings, *future.reached}
        return [each for each in self._estate.downstream(future.edited) if each in found]

    def _judge_this_run(self, left: Future) -> None:
        """What fails during the run or straight after it: selected nodes, and outside readers of what it writes."""
        for node_id in left.having(Verdict.BREAKS):
            outside = self._nodes[node_id].is_outside
            if node_id not in self._outside.elsewhere and (outside or node_id in self._run.selected):
                self._stop(left, node_id)

    def _judge_consumers(self, later: Future) -> None:
        for node_id in later.having(Verdict.BREAKS):
            if is_built(self._nodes[node_id]):
                self._stop(later, node_id)
        if self._stops:
            blocked = (each for each in later.having(Verdict.BLOCKED) if not self._nodes[each].is_test)
            self._decision.blocked = [later.outcome.affected(each) for each in blocked if each not in self._stops]

    def _stop(self, future: Future, node_id: str) -> None:
        # An inlined model fails only in its readers, which show its faults.
        if self._nodes[node_id].is_inlined or self._nodes[node_id].is_advisory or node_id in self._stops:
            return
        if causes := future.causes(node_id) & self._run.selected:
            self._stops[node_id] = future.outcome.affected(node_id)
            self._decision.causes[node_id] = sorted(causes)

    def _judge_views(self, left: Future, changed: set[str]) -> None:
        failing = {each for each in self._written if left.faults(each)}
        dropped = dropped_views(self._run, self._tables, self._forecast, failing)
        invalid = invalid_views(self._estate, self._tables, self._forecast, left, changed)
        for concern, views, fate in (
            (Concern.VIEW_DROPPED, dropped, "drops"),
            (Concern.VIEW_INVALID, invalid, "leaves invalid"),
        ):
            lost = [each for each in views if each not in self._stops]
            self._decision.warn(
                concern, [self._described(each, Verdict.BREAKS) for each in lost], self._selectors(lost)
            )
            for view, causes in views.items():
                # With a view gone, --defer reads the other environment's.
                if not (views is dropped and view in self._run.deferrable):
                    self._stop_readers_of_view(view, causes, fate)

    def _stop_readers_of_view(self, view: str, causes: set[str], fate: str) -> None:
        readers = list(self._estate.children(view))
        for reader in readers:  # grows
            node = self._nodes[reader]
            if node.is_inlined:
                readers += self._estate.children(reader)
            elif reader in self._run.selected and reader not in self._stops and view not in self._stops:
                message = f"it reads the view `{self._nodes[view].name}`, which this run {fate} and does not rebuild"
                advice = f"add {self._selectors([view])[0]} to --select"
                evidence = Evidence(file=node.file, line=None, message=message, help=advice)
                self._stops[reader] = self._described(reader, Verdict.BREAKS, [evidence])
                self._decision.causes[reader] = sorted(causes)

    def _report_failing(self, left: Future) -> None:
        """Selected nodes that fail whatever the run does above them. dbt skips their branch and builds the rest."""
        waiting = []
        for node_id in self._written:
            if node_id not in self._stops and (faults := left.faults(node_id)):
                self._decision.failing.append(self._described(node_id, Verdict.BREAKS, faults, depth=0))
                self._told.add(node_id)
                waiting.append(node_id)
        project = self._forecast.as_project_stands(waiting) if waiting else None
        if mended := [each for each in waiting if project and not faults_in(project, each)]:
            selectors = " ".join(f"+{each}" for each in self._selectors(mended))
            self._decision.notes.append(f"A parent that is not selected has the fix: run with --select {selectors}")

    def _warn_of_the_rest(self, left: Future, later: Future) -> None:
        found: dict[Concern, list[AffectedNode]] = {}
        for node_id in self._consumers(later):
            settled = node_id in self._stops or node_id in self._told or self._starts_change(later, node_id)
            if not settled and (concern := self._concern(left, later, node_id)):
                self._told.add(node_id)
                found.setdefault(concern, []).append(self._seen_in(later, node_id, concern))
        if Concern.DRIFTS in found:
            found[Concern.DRIFTS] = self._real_drift(later, found[Concern.DRIFTS])
        for concern, nodes in found.items():
            wider = self._wider_selection(later, nodes) if concern is Concern.FIX_NOT_SELECTED else None
            self._decision.warn(concern, nodes, wider)

    def _note_unrun_branches(self, later: Future) -> None:
        """Branches that another `var()` would take, and that name a changed column."""
        notes = list(dict.fromkeys(later.outcome.aside_notes()))
        self._decision.notes += notes[:_ASIDES_SHOWN]
        if hidden := notes[_ASIDES_SHOWN:]:
            self._decision.notes.append(f"{len(hidden)} more like these: `foreshock impact` lists them all.")

    @staticmethod
    def _starts_change(later: Future, node_id: str) -> bool:
        finding = later.outcome.findings.get(node_id)
        below_another = finding and finding.verdict is not Verdict.BREAKS and finding.causes - {node_id}
        return node_id in later.edited and (not below_another or bool(later.faults(node_id)))

    def _real_drift(self, later: Future, drifting: list[AffectedNode]) -> list[AffectedNode]:
        """SQL that needs the change says nothing of the values before it. What built the table does."""
        tables = (each for each in self._consumers(later) if self._nodes[each].relation and each not in later.edited)
        fixed = [each for each in tables if faults_in(later.before, each) and not later.faults(each)]
        if not fixed:
            return drifting
        real = set(self._forecast.once_rebuilt({*later.edited, *fixed}, fixed).having(Verdict.DRIFTS))
        return [node for node in drifting if node.id in real]

    def _concern(self, left: Future, later: Future, node_id: str) -> Concern | None:
        node, finding = self._nodes[node_id], later.outcome.findings.get(node_id)
        verdict = finding.verdict if finding else None
        if node.is_advisory and verdict is not Verdict.UNPROVEN:
            return Concern.ADVISORY if verdict is Verdict.BREAKS else None
        if verdict is Verdict.BREAKS and node.is_outside:
            return Concern.PRODUCTION if node_id in self._outside.elsewhere else Concern.OUTSIDE_LATER
        if verdict is Verdict.BREAKS and node.is_test:
            return Concern.TEST
        if node.is_inlined and verdict is not Verdict.UNPROVEN:
            return None
        if later.faults(node_id):
            return Concern.OLDER
        if verdict is Verdict.UNPROVEN:
            return Concern.UNPROVEN
        if is_built(node) and node_id not in self._run.selected and self._has_fix(left, later, node_id):
            return Concern.FIX_NOT_SELECTED
        drifts = verdict is Verdict.DRIFTS and not node.is_test and not faults_in(later.before, node_id)
        return Concern.DRIFTS if drifts else None

    def _has_fix(self, left: Future, later: Future, node_id: str) -> bool:
        """Its SQL needs the change, or the SQL that built it does not survive the change."""
        if faults_in(later.before, node_id) or left.causes(node_id):
            return True
        # With no record of that SQL, a lost column that the table has and its new SQL lacks shows the same.
        inputs = stored_inputs(self._estate, node_id)
        old = {name for each in inputs for name in names(self._tables.old_columns(each))}
        lost = old - {name for each in inputs for name in names(later.outcome.after.columns(each))}
        predicted = later.before.columns(node_id)
        return bool(predicted and lost & set(names(self._tables.old_columns(node_id))) - set(names(predicted)))

    def _wider_selection(self, later: Future, fixed: list[AffectedNode]) -> list[str]:
        """The changed nodes, any other parent whose edit is not built yet, and all below them."""
        below = set(self._estate.downstream(later.edited))
        above = [each for each in self._estate.upstream(node.id for node in fixed) if each in later.after.nodes]
        pending = (
            each
            for each in above
            if each not in below and names(later.before.columns(each)) != names(self._tables.old_columns(each))
        )
        roots = [*(each for each in above if each in later.edited), *pending]
        return [f"{each}+" for each in self._selectors(each for each in roots if is_built(self._nodes[each]))]

    def _review_open_breaks(self, left: Future, still_open: list[str]) -> None:
        unseen = [each for each in still_open if each not in self._stops and each not in self._run.selected]
        project = self._forecast.as_project_stands([each for each in unseen if self._nodes[each].tool == "dbt"])
        older = []
        for node_id in unseen:
            faults = faults_in(project, node_id) if self._nodes[node_id].tool == "dbt" else left.faults(node_id)
            if faults and node_id not in self._told:
                older.append(self._described(node_id, Verdict.BREAKS, faults))
            elif not faults and not left.faults(node_id):
                above = set(self._estate.upstream([node_id]))
                self._decision.mended[node_id] = [each for each in self._written if each in above]
        self._decision.warn(Concern.OLDER, older)

    def _readers_of_lapsed(self) -> list[str]:
        readers = {reader: None for each in self._lapsed for reader in self._estate.children(each)}
        outside = (each for each in readers if self._nodes[each].is_outside)
        known = {*self._outside.elsewhere, *self._memory.open_breaks}
        return [each for each in outside if each not in known and not self._nodes[each].is_advisory]

    def _report_missed(self, left: Future, readers: list[str]) -> None:
        failing = [each for each in readers if each not in self._stops and left.faults(each)]
        broken = broken_since_record(left.before, self._lapsed, failing, self._memory, self._scopes)
        self._decision.missed = [self._described(each, Verdict.BREAKS, left.faults(each)) for each in broken]
        self._decision.warn(Concern.OLDER, [node for node in self._decision.missed if node.id not in self._told])

    def _warn_of_seeds_and_outsiders(self) -> None:
        seeds = [each for each in self._written if self._nodes[each].type == "seed" and self._tables.keeps_table(each)]
        headers = {each: set(names(self._nodes[each].columns)) for each in seeds if self._nodes[each].columns}
        stale = [each for each, header in headers.items() if header != set(names(self._tables.old_columns(each)))]
        self._decision.warn(Concern.SEED, [self._described(each, Verdict.UNPROVEN) for each in stale])
        blocked = [
            self._described(each, Verdict.BLOCKED, [Evidence(file=self._nodes[each].file, line=None, message=why)])
            for each, why in ((each, f"it reads `{table}`") for each, table in self._outside.abandoned.items())
            if not self._nodes[each].is_advisory
        ]
        self._decision.warn(Concern.ABANDONED, blocked)
        self._decision.notes += self._outside.notes

    def _warn_of_contracts(self) -> None:
        promised = self._memory.production_builds or self._memory.builds
        found = contract_breaches((promised[each].node for each in self._written if each in promised), self._estate)
        failing = (each for each in found if each.fails)
        nodes = [self._described(each.id, Verdict.RESHAPED, [each.evidence], depth=0) for each in failing]
        self._decision.warn(Concern.CONTRACT, nodes)

    def _conclude(self, left: Future, changed: set[str]) -> Decision:
        decision = self._decision
        causes = {cause for node in decision.stops for cause in decision.causes[node.id]}
        decision.changes = [change for change in left.outcome.changes if change.id in changed]
        above = {each: set(self._estate.upstream([each])) - {each} for each in causes}
        first = sorted(each for each in causes if not causes & above[each])
        decision.exclude = [f"{each}+" for each in self._selectors(first)]
        return decision

    def _seen_in(self, future: Future, node_id: str, concern: Concern) -> AffectedNode:
        if concern is Concern.OLDER:
            return self._described(node_id, Verdict.BREAKS, future.faults(node_id))
        if node_id in future.outcome.findings:
            return future.outcome.affected(node_id)
        return self._described(node_id, Verdict.RESHAPED)

    def _described(
        self, node_id: str, verdict: Verdict, evidence: Collection[Evidence] = (), depth: int = 1
    ) -> AffectedNode:
        return described(self._nodes[node_id], verdict, evidence, depth)

    def _selectors(self, node_ids: Iterable[str]) -> list[str]:
        return list(map(short_name, node_ids))
