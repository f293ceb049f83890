"""From what a change does to what must be rebuilt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from foreshock._estate.names import short_name
from foreshock._impact import Outcome
from foreshock._impact.shifts import Shift
from foreshock._refresh.commands import between, build_command, build_order, refresh_commands
from foreshock._refresh.steps import Role, role_of, step_of
from foreshock._refresh.words import MOST_NAMED, WORDS, about
from foreshock._sql.binding import EVERY, ROWS
from foreshock._words import some
from foreshock.models import ChangeKind, Drop, ImpactReport, Position, RefreshPlan, Verdict

ABSORBING = ("append_new_columns", "sync_all_columns")
_IN_DOUBT = (Verdict.BREAKS, Verdict.UNPROVEN, Verdict.BLOCKED)
KEEPING = ("drop", "history", "snapshot")
_TESTS = ("test.", "unit_test.")  # By id, which saves unpacking thousands of nodes.


def is_additive(column: str | Sequence[str] | None, kind: ChangeKind | None, additive: bool) -> bool:
    """An addition that names no column says no more than `additive` does."""
    return additive or (kind is ChangeKind.ADD and not column)


def report_with_plan(outcome: Outcome, depth: int | None = None, *, additive: bool = False) -> ImpactReport:
    """`depth` cuts the list of affected nodes, never the plan."""
    return replace(outcome.report(depth), refresh=plan_for(outcome, additive=additive))


def plan_for(outcome: Outcome, *, additive: bool = False) -> RefreshPlan:
    """For an outcome of `what_if` or `compare`. `additive` is the asker's word that the change only adds columns."""
    return _Planner(outcome, additive).plan()


class _Planner:
    def __init__(self, outcome: Outcome, additive: bool) -> None:
        self._asked, self._additive = outcome, additive
        self._estate = outcome.after.estate
        self._nodes = self._estate.nodes
        # The verdicts are for an ordinary run. A full refresh mends some breaks, and lets other changes through.
        self._final = outcome
        if outcome.outgrown:
            below = (each for each in self._estate.downstream(outcome.outgrown) if not each.startswith(_TESTS))
            self._final = outcome.again({each for each in below if self._role(each) != "history"})
        self._gone = [each for each in outcome.origins if self._shift(each).dropped]
        self._targets = [each for each in outcome.origins if each not in self._gone and self._is_changed(each)]
        self._reached = {*self._targets, *self._affected()}.difference(self._gone)
        self._order = build_order(self._estate, [each for each in self._reached if not self._nodes[each].is_test])

    def plan(self) -> RefreshPlan:
        absorbs = [each for each in self._having("drop", "history") if self._absorbs(each)]
        dropped = [each for each in self._having("drop") if each not in absorbs and not self._is_new(each)]
        redefined = [each for each in self._having("managed", "seed") if self._is_redefined(each)]
        refreshed = {*dropped, *redefined}
        starts = self._starts()
        way = between(self._estate, starts, refreshed)
        upstream = build_order(self._estate, self._upstream())
        positions: dict[str, Position] = {each: "upstream" for each in upstream if self._role(each) == "drop"}
        positions |= {each: "target" if each in self._targets else "downstream" for each in dropped}
        return RefreshPlan(
            drop=[self._drop(each, positions[each]) for each in build_order(self._estate, positions)],
            absorbs=absorbs,
            rebuilds=self._having("rebuilds", "managed"),
            tests=self._tests(),
            exposures=self._having("exposure"),
            commands=[
                *refresh_commands(self._estate, way, refreshed, self._reached),
                *build_command(self._estate, starts),
            ],
            warnings=[
                *self._to_mend(),
                *(step_of(self._estate, each).upstream_warnings[0] for each in upstream if each not in positions),
                *self._cautions(absorbs, redefined),
                *self._jobs_between(way, refreshed),
            ],
        )

    def _role(self, node_id: str) -> Role:
        return role_of(self._nodes[node_id])

    def _having(self, *roles: Role) -> list[str]:
        return [each for each in self._order if self._role(each) in roles]

    def _shift(self, node_id: str) -> Shift:
        return self._final.shifts.get(node_id) or Shift()

    def _is_new(self, node_id: str) -> bool:
        return node_id not in self._asked.before.estate.nodes

    def _is_changed(self, node_id: str) -> bool:
        """An edit of comments or layout changes no table."""
        node = self._nodes[node_id]
        if node.is_test or node.is_job or node.type == "table":
            return bool(node.relation and self._shift(node_id))
        if self._is_new(node_id) or self._shift(node_id) or node_id in self._asked.outgrown:
            return True
        old = self._asked.before.estate.nodes[node_id]
        return (old.uses, old.materialization) != (node.uses, node.materialization)

    def _affected(self) -> Iterator[str]:
        for node_id, finding in self._final.findings.items():
            # A column that is merely named gives its values to nothing.
            if finding.verdict is not Verdict.READS or self._shift(node_id) or not self._nodes[node_id].relation:
                yield node_id
        yield from (node_id for node_id, finding in self._asked.findings.items() if finding.verdict in _IN_DOUBT)

    def _absorbs(self, node_id: str) -> bool:
        shift, finding = self._shift(node_id), self._final.findings.get(node_id)
        if self._nodes[node_id].on_schema_change not in ABSORBING or self._is_new(node_id):
            return False
        if self._additive and not any(change.column for change in self._asked.changes):
            return True
        if finding and finding.verdict in _IN_DOUBT:
            return False
        return shift.only_adds or (self._additive and ROWS not in shift.drifted)

    def _is_redefined(self, node_id: str) -> bool:
        """An ordinary run reloads a seed and refreshes a materialized view, but keeps their definitions."""
        if self._is_new(node_id):
            return False
        shift = self._shift(node_id)
        if self._role(node_id) == "seed":
            return bool(shift.table) or self._additive
        return bool(node_id in self._targets or shift.table or shift.stopped_by or shift.doubted or self._additive)

    def _starts(self) -> list[str]:
        """Where dbt takes the change up: at the change, below a table that is gone, and behind another tool's job."""
        orphans = {child for each in self._gone for child in self._estate.children(each)}
        return [
            each
            for each in self._order
            if self._nodes[each].tool == "dbt" and self._nodes[each].relation
            if each in self._targets or each in orphans or self._role(each) == "source"
        ]

    def _tests(self) -> list[str]:
        children = (child for each in self._order for child in self._estate.children(each))
        tests = (each for each in dict.fromkeys(children) if each.startswith(_TESTS))
        return [each for each in tests if self._nodes[each].tool == "dbt"]

    def _drop(self, node_id: str, position: Position) -> Drop:
        step = step_of(self._estate, node_id)
        warnings = step.upstream_warnings if position == "upstream" else [*self._why(node_id), *step.drop_warnings]
        return Drop(id=node_id, name=short_name(node_id), position=position, ddl=step.ddl, warnings=warnings)

    def _why(self, node_id: str) -> Iterator[str]:
        asked, final = self._asked.findings.get(node_id), self._final.findings.get(node_id)
        shift, said = self._shift(node_id), about(self._nodes[node_id])
        if final and final.verdict is Verdict.UNPROVEN:
            yield WORDS["unproven"]
        elif asked and asked.verdict is Verdict.BLOCKED and (not final or final.verdict is Verdict.BLOCKED):
            yield WORDS["blocked"]
        elif asked and asked.verdict is Verdict.BREAKS and not (final and final.verdict is Verdict.BREAKS):
            yield said["mended"]
        elif "synced" in said and _only_loses(shift):
            yield said["synced"]

    def _upstream(self) -> list[str]:
        """The tables that feed the change and keep rows between runs."""
        changed = {each: self._changed_columns(each) for each in self._targets if not self._is_new(each)}
        above = self._estate.upstream(changed)
        stored = [each for each in above if each not in self._reached and self._role(each) in KEEPING]
        if self._additive or all(self._shift(each).only_adds for each in self._targets):
            stored = [each for each in stored if self._nodes[each].on_schema_change not in ABSORBING]
        if not stored or all(columns == {EVERY} for columns in changed.values()):
            return stored
        from foreshock._refresh.feeding import feeding

        within = set(between(self._estate, stored, changed))
        fed = feeding(self._final, changed, within)
        return [each for each in stored if each in fed]

    def _changed_columns(self, node_id: str) -> set[str]:
        shift = self._shift(node_id)
        renamed = shift.table.renamed_from.keys() if shift.table else ()
        columns = shift.names().difference(renamed)
        return columns if columns and ROWS not in columns else {EVERY}

    def _to_mend(self) -> Iterator[str]:
        findings = self._final.findings
        broken = [each for each in self._order if each in findings and findings[each].verdict is Verdict.BREAKS]
        broken = [each for each in broken if self._nodes[each].tool == "dbt" and self._nodes[each].relation]
        asked = self._asked.findings
        later = [each for each in broken if each not in asked or asked[each].verdict is not Verdict.BREAKS]
        if now := [each for each in broken if each not in later]:
            yield WORDS["mend"].format(_some(now))
        if later:
            yield WORDS["mend_later"].format(_some(later))

    def _cautions(self, absorbs: list[str], redefined: list[str]) -> Iterator[str]:
        for node_id in self._having("snapshot", "history", "custom"):
            if node_id not in absorbs and not self._is_new(node_id):
                yield step_of(self._estate, node_id).warning
        if absorbs:
            yield WORDS["absorbs"].format(_some(absorbs))
        for occasion, node_ids in {"redefined": redefined, "gone": self._gone}.items():
            nodes = (self._nodes.get(each) or self._asked.before.estate.nodes[each] for each in node_ids)
            yield from filter(None, (about(node).get(occasion) for node in nodes))

    def _jobs_between(self, way: list[str], refreshed: set[str]) -> Iterator[str]:
        for job in (self._nodes[each] for each in way if each in self._reached and self._role(each) == "job"):
            waiting = [each for each in between(self._estate, [job.id], refreshed) if each in refreshed]
            yield _some(waiting).join(about(job)["crossed"].rsplit("{}", 1))


def _only_loses(shift: Shift) -> bool:
    table = shift.table
    return bool(table and table.lost and not (table.added or table.retyped or shift.drifted))


def _some(node_ids: Iterable[str]) -> str:
    return some(map(short_name, node_ids), MOST_NAMED)
