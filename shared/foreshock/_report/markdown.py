"""A check as one comment on a pull request."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from foreshock._report.affected_paths import affected_paths
from foreshock._report.field_map import landing
from foreshock._report.frame import place
from foreshock._report.markup import block, code, details, person, prose, table
from foreshock._report.mermaid import render_mermaid
from foreshock._report.review import LatestRun, Review
from foreshock._report.text import ONLY_A_WARNING
from foreshock._words import at_most, counted
from foreshock.models import AffectedNode, ChangeKind, Drop, Risk, Verdict

if TYPE_CHECKING:
    from foreshock._policy.assessment import Assessment
    from foreshock._policy.objection import Objection

_T = TypeVar("_T")
MOST_BYTES = 65_000
"""GitHub refuses 65,536 characters. Bytes are never fewer, however characters are counted."""

_LIMITS = (200, 140, 100, 70, 50, 35, 25, 12, 6, 3, 1, 0)
_OPEN_ROWS, _MOST_BOXES, _MOST_PLACES, _MOST_NAMES = 10, 16, 3, 20
_BYTES_OF_CODE_A_ROW, _LONGEST_DDL = 150, 2000
_RISKS = {Risk.HIGH: "🔴&nbsp;high", Risk.MEDIUM: "🟠&nbsp;medium", Risk.LOW: "🟢&nbsp;low"}
_VERBS = {
    "removal": "Drop",
    "rename": "Rename",
    "narrowing": "Retype",
    "widening": "Widen",
    "addition": "Add",
    "meaning": "Change the logic of",
    "description": "Change the description of",
}
_SEE_ALL = "`foreshock check --json` has them all."


def render_markdown(review: Review) -> str:
    """Every list is cut shorter and shorter until the whole fits, and says what it leaves out."""
    assessments, runs = review.assess(), review.latest_runs()
    attempts = (_Comment(review, assessments, runs, limit).render() for limit in _LIMITS)
    return next(text for text in attempts if len(text.encode()) <= MOST_BYTES)


def marker(project: str) -> str:
    """By which a later run finds its comment."""
    name = re.sub(r"\W", "_", project)[:200]
    return f"<!-- foreshock:{name} -->"


class _Comment:
    def __init__(
        self, review: Review, assessments: Sequence[Assessment], runs: Sequence[LatestRun], limit: int
    ) -> None:
        self._review, self._report, self._ruling = review, review.report, review.ruling
        self._assessments, self._runs, self._limit = assessments, runs, limit

    def render(self) -> str:
        paragraphs = [
            f"{marker(self._review.project)}\n{self._verdict()}",
            *self._decision(),
            *self._objections(),
            *self._alert_map(),
            *self._diagram(),
            *self._consumers(),
            *self._refresh(),
            *self._latest_runs(),
            *self._notes(),
            f"<sub>Project {code(self._review.project)}, compared with {code(self._review.against)}.</sub>",
        ]
        return "\n\n".join(filter(None, paragraphs)) + "\n"

    def _verdict(self) -> str:
        outcome = "✅ Foreshock passed" if self._ruling.passed else "❌ Foreshock failed"
        refusals = sum(each.fails_check for each in self._ruling.objections)
        refused = f", {counted(refusals, 'objection')}" if refusals else ""
        if not self._assessments:
            return f"### {outcome}: {refused.removeprefix(', ') or 'no change found'}"
        nodes = self._report.affected_nodes
        reach = f"{len(nodes)} affected ({', '.join(_tally(nodes))})" if nodes else "no consumer affected"
        accepted = f", {len(self._ruling.accepted)} accepted" if self._ruling.accepted else ""
        warned = sum(map(self._review.only_warns, nodes))
        aside = f", {warned} only {'warns' if warned == 1 else 'warn'}" if warned else ""
        return f"### {outcome}: {counted(len(self._assessments), 'change')}, {reach}{accepted}{aside}{refused}"

    def _decision(self) -> Iterator[str]:
        yield from self._bullets(self._ruling.reasons, "reason")
        if self._ruling.reviews:
            yield f"**Needs a review by:** {self._in_a_line(self._ruling.reviews, person)}"

    def _objections(self) -> Iterator[str]:
        heads, objections = ("Rule", "About", "Owner", "Where and why"), self._ruling.objections
        if grave := [each for each in objections if each.fails]:
            yield "#### Objections"
            yield from self._table(heads, grave, _objection, "objection")
        if mild := [each for each in objections if not each.fails]:
            yield details(counted(len(mild), "warning"), *self._table(heads, mild, _objection, "warning", folded=True))

    def _alert_map(self) -> Iterator[str]:
        if self._assessments:
            heads = ("Change", "Risk", "Blast radius", "Producer's owner", "Most affected consumer", "Mitigation")
            yield "#### Alert map"
            yield from self._table(heads, self._assessments, _alert, "change")

    def _diagram(self) -> Iterator[str]:
        boxes, arrows, left_out = affected_paths(self._review, min(_MOST_BOXES, 2 * self._limit))
        if arrows:
            yield "#### Affected paths"
            yield block("mermaid", render_mermaid(boxes, arrows).split("\n"))
            yield f"_Not drawn: {counted(left_out, 'more affected node')}._" if left_out else ""

    def _consumers(self) -> Iterator[str]:
        failing, heads = set(self._ruling.failing), ("Verdict", "Consumer", "Owner", "Where and why")
        nodes = sorted(
            self._report.affected_nodes,
            key=lambda node: (node.id not in failing, -node.verdict.gravity, node.type.endswith("test"), node.depth),
        )
        broken = (node.id for node in nodes if node.verdict is Verdict.BREAKS and not node.is_advisory)
        at_stake = {*failing, *self._ruling.accepted, *broken}
        if grave := [node for node in nodes if node.id in at_stake]:
            yield "#### Consumers to mend"
            yield from self._table(heads, grave, self._consumer, "consumer")
        if others := [node for node in nodes if node.id not in at_stake]:
            summary = f"{'Also affected' if grave else 'Affected'}: {', '.join(_tally(others))}"
            yield details(summary, *self._table(heads, others, self._consumer, "consumer", folded=True))

    def _consumer(self, node: AffectedNode) -> Sequence[str]:
        shown = node.evidence[: _MOST_PLACES if node.verdict is Verdict.BREAKS else 1]
        places = [line for each in shown for line in (each.file and code(place(each)), prose(each.message)) if line]
        places += [f"and {hidden} more"] if (hidden := len(node.evidence) - len(shown)) else []
        verdict = f"{node.verdict} (accepted)" if node.id in self._ruling.accepted else str(node.verdict)
        verdict += f" ({ONLY_A_WARNING})" if self._review.only_warns(node) else ""
        kind = node.type.replace("_", " ") if node.tool in ("dbt", node.type) else f"{node.tool} {node.type}"
        return (
            verdict,
            f"{prose(kind)} {code(self._review.name(node.id), 60)}",
            person(node.owner_team),
            "<br>".join(places),
        )

    def _refresh(self) -> Iterator[str]:
        plan = self._report.refresh
        if not (plan.commands or plan.drop or plan.warnings):
            return
        yield "#### Refresh plan"
        if plan.drop:
            optional = " Those upstream are optional." * any(each.position == "upstream" for each in plan.drop)
            yield f"These incremental models need a full refresh, in this order.{optional}"
            yield from self._table(("Model", "Position", "DDL"), plan.drop, _drop, "model")
        yield from self._bullets(plan.warnings, "warning", "⚠️ ")
        yield from self._commands(plan.commands)
        lists = {
            "Takes the new column by itself": plan.absorbs,
            "Rebuilds by itself": plan.rebuilds,
            "Exposures reached": plan.exposures,
        }
        lines = [f"- {title}: {self._in_a_line(ids, self._named)}" for title, ids in lists.items() if ids]
        lines += [f"- Tests that run again: {len(plan.tests)}"] if plan.tests else []
        yield "\n".join(lines)

    def _commands(self, commands: Sequence[str]) -> Iterator[str]:
        """All or none: a part of a command would do something else."""
        if sum(map(len, commands)) > self._limit * _BYTES_OF_CODE_A_ROW:
            yield f"_The commands are too long for this comment. {_SEE_ALL}_"
        elif commands:
            yield block("sh", commands)

    def _latest_runs(self) -> Iterator[str]:
        def cells(run: LatestRun) -> Sequence[str]:
            label = f"[{code(run.run_id)}]({run.url})" if run.url else code(run.run_id)
            return code(run.job), label, prose(run.state), f"{run.at:%Y-%m-%d %H:%M %Z}"

        if self._runs:
            yield "#### Latest runs of the affected jobs"
            yield from self._table(("Job", "Run", "State", "When"), self._runs, cells, "job")

    def _notes(self) -> Iterator[str]:
        if notes := self._report.notes:
            yield details(counted(len(notes), "note"), *self._bullets(notes, "note"))

    def _named(self, node_id: str) -> str:
        return code(self._review.name(node_id))

    def _table(
        self,
        heads: Sequence[str],
        items: Sequence[_T],
        cells: Callable[[_T], Sequence[str]],
        noun: str,
        folded: bool = False,
    ) -> Iterator[str]:
        rows = [cells(item) for item in items[: self._limit]]
        open_rows = len(rows) if folded or len(rows) <= _OPEN_ROWS + 2 else _OPEN_ROWS
        if rows:
            yield table(heads, rows[:open_rows])
        if rest := rows[open_rows:]:
            yield details(counted(len(rest), f"more {noun}"), table(heads, rest))
        yield self._left_out(items, noun)

    def _bullets(self, sentences: Sequence[str], noun: str, sign: str = "") -> Iterator[str]:
        yield "\n".join(f"- {sign}{prose(each)}" for each in sentences[: self._limit])
        yield self._left_out(sentences, noun)

    def _left_out(self, items: Sequence[object], noun: str) -> str:
        hidden = len(items) - self._limit
        return f"_Left out for size: {counted(hidden, f'more {noun}')}. {_SEE_ALL}_" if hidden > 0 else ""

    def _in_a_line(self, items: Sequence[str], shown_as: Callable[[str], str]) -> str:
        return at_most(list(map(shown_as, items)), min(self._limit + 1, _MOST_NAMES))


def _alert(assessment: Assessment) -> Sequence[str]:
    change, nodes = assessment.change, assessment.affected
    subject = code(f"{change.table}.{change.column}" if change.column else change.table)
    to = f" to {code(change.to)}" if change.to else ""
    what = f"{_VERBS[assessment.nature]} {subject}{to}"
    consumer = next((node for node in nodes if node.id != change.id), None)
    return (
        _of_fields(assessment, what) if assessment.fields else what,
        _RISKS[assessment.risk],
        "<br>".join(each.replace(" ", "&nbsp;") for each in _tally(nodes)) or "none",
        person(assessment.producer_owner),
        f"{person(consumer.owner_team)}<br>{code(consumer.name, 40)}" if consumer else "none",
        prose(assessment.mitigation),
    )


def _of_fields(assessment: Assessment, downstream: str) -> str:
    shown = assessment.fields[:_MOST_PLACES]
    lines = [f"{code(each.field.field)} {prose(each.field.message)}" for each in shown]
    lines += [f"and {hidden} more"] if (hidden := len(assessment.fields) - len(shown)) else []
    is_told = assessment.change.kind not in (None, ChangeKind.LOGIC) and not shown[0].inside
    return "<br>".join([*lines, downstream if is_told else prose(f"({landing(shown[0])})")])


def _objection(objection: Objection) -> Sequence[str]:
    evidence = objection.evidence
    lines = [evidence.file and code(place(evidence)), prose(evidence.message)]
    lines += [prose(f"Help: {evidence.help}")] if evidence.help else []
    lines += [prose(f"Accepted: {objection.accepted}")] if objection.accepted else []
    rule = code(objection.rule) + (" (accepted)" if objection.accepted else "")
    return rule, code(objection.name, 60), person(objection.owner_team), "<br>".join(filter(None, lines))


def _drop(drop: Drop) -> Sequence[str]:
    warnings = (f"⚠️ {prose(each)}" for each in drop.warnings)
    return code(drop.name), drop.position, "<br>".join([code(drop.ddl, _LONGEST_DDL), *warnings])


def _tally(nodes: Iterable[AffectedNode]) -> list[str]:
    counts = Counter(node.verdict for node in nodes)
    return [f"{counts[verdict]} {verdict}" for verdict in Verdict if verdict in counts]
