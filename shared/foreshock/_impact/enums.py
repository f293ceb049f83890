"""The tests and the SQL that do not know a new value of a column, or that still count on one that goes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from foreshock._estate.facts import AcceptedValues
from foreshock._impact.explain import Explainer
from foreshock._impact.following import Arrival, Passage, follow
from foreshock._impact.locate import Remark
from foreshock._impact.outcome import Finding, Outcome
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from foreshock._impact.world import World
from foreshock._sql.binding import ROWS, origin
from foreshock._sql.traces import Trace
from foreshock._words import listed
from foreshock.models import Verdict

_OPENING = re.compile(r"\b(?:case\b|(?:decode|iff?|iif)(?=\s*\())", re.I)
_GOES = {"else": "goes to its ELSE", "null": "becomes null", "other": "is treated like any other value"}
_TEST_THEN = {
    "fails": (Verdict.BREAKS, "will fail once that arrives"),
    "warns": (Verdict.DRIFTS, "will warn once that arrives"),
    "counts": (Verdict.DRIFTS, "will fail once enough of that arrives"),
}


class _Point(NamedTuple):
    verdict: Verdict | None
    """None for a note."""
    remark: Remark
    column: str | None = None
    """The output that it changes, or ROWS."""


def add_value_findings(
    outcome: Outcome,
    node_id: str,
    column: str,
    path: Sequence[str] = (),
    added: Sequence[str] = (),
    removed: Sequence[str] = (),
    known: Sequence[str] = (),
) -> None:
    """Values come to or go from a column, or a `path` in its JSON. `known` are those that it had before."""
    start = [Trace(origin(node_id, column), value=value, spelled=value) for value in (*added, *removed)]
    if not start:
        return
    world = _world_of(outcome)
    judge = _Judge(Explainer(world.estate), tuple(path), set(added), {each.lower() for each in known})
    outcome.origins += [] if node_id in outcome.origins else [node_id]
    for arrival in follow(world, start, tuple(path)):
        _record(outcome, arrival, list(judge.points(arrival)))
    order = {each: place for place, each in enumerate(outcome.after.estate.downstream(outcome.findings))}
    outcome.findings = dict(sorted(outcome.findings.items(), key=lambda each: order[each[0]]))


def _world_of(outcome: Outcome) -> World:
    """A pull request may teach its readers the value as well. Without one, the bindings are in the cache."""
    return outcome.before if outcome.after.estate is outcome.before.estate else outcome.after


class _Judge:
    def __init__(self, words: Explainer, path: tuple[str, ...], added: set[str], known: set[str]) -> None:
        self._words, self._path, self._added, self._known = words, path, added, known

    def points(self, arrival: Arrival) -> Iterator[_Point]:
        passage, node = arrival.passage, arrival.passage.node
        if node.accepted:
            yield from self._test(passage, node.accepted)
            return
        if node.doubt and node.type in ("model", "snapshot"):
            yield _Point(Verdict.UNPROVEN, self._words.doubt(node, arrival.via[-1], node.doubt))
        for query, at, error in passage.binding.unread:
            if node.queries[query].role != "hook":
                yield _Point(Verdict.UNPROVEN, Remark(node, f"its SQL {error}", "check it by hand", "", query, at))
        places: dict[Trace, tuple[set[str], set[str]]] = {}
        for name, trace in passage.traces():
            if passage.query_of(trace) is not None and self._matters(trace):
                place = trace._replace(origin="", path=(), value=None, spelled="")
                values, columns = places.setdefault(place, (set(), set()))
                values.add(trace.spelled)
                columns.add(name)
        for place, (values, columns) in sorted(places.items(), key=lambda each: each[0].at):
            verdict, remark = self._in_sql(passage, place, sorted(values))
            yield from (_Point(verdict, remark, name) for name in sorted(columns))

    def _matters(self, trace: Trace) -> bool:
        if trace.state == "compared":
            return trace.value not in self._added
        if trace.is_doubt:
            return not trace.is_at(self._path) and () not in trace.inside(self._path)
        # SQL that names none of the enum's values is about something else.
        is_about_it = not self._known or any(each.lower() in self._known for each in trace.named)
        is_left_out = trace.state in ("unknown", "unflagged", "unlisted", "excluded")
        return is_left_out and trace.value in self._added and is_about_it

    def _in_sql(self, passage: Passage, place: Trace, values: list[str]) -> tuple[Verdict | None, Remark]:
        shown = listed(values)
        if place.is_doubt:
            message = f"`{'.'.join(self._path)}` may be read here, in a way that Foreshock cannot follow"
            return Verdict.UNPROVEN, passage.remark(place, message, "check it by hand", place.detail)
        if place.state == "compared":
            message = f"it compares with {shown}, which will no longer arrive"
            advice = "compare with the value that takes its place, and keep this one for old rows"
            return Verdict.DRIFTS, passage.remark(place, message, advice, values[0])
        if place.state in ("unknown", "unflagged"):
            sql = passage.node.queries[passage.query_of(place) or 0].sql
            word = next(reversed(list(_OPENING.finditer(sql, 0, place.at + 1))), None)
            kind = word[0] if word else "case"
            message = f"this {kind.upper()} knows {listed(place.named)} but not {shown}, which {_GOES[place.detail]}"
            place = place._replace(at=word.start()) if word else place
            # A flag for some of the values is an IN list by another name. One for all of them has become a filter.
            if place.state == "unflagged" and not (self._known and self._known <= set(map(str.lower, place.named))):
                return None, passage.remark(place, message, None, kind)
            return Verdict.DRIFTS, passage.remark(place, message, f"give {shown} a branch, or add it to one", kind)
        message = f"this list has {listed(place.named)} but not {shown}"
        if passage.node.is_test and place.state == "excluded":
            message = f"{message}, so the test may fail once that arrives"
            return Verdict.DRIFTS, passage.remark(place, message, f"add {shown} to the list", place.named[0])
        return None, passage.remark(place, message, None, place.named[0])

    def _test(self, passage: Passage, accepted: AcceptedValues) -> Iterator[_Point]:
        arriving = [t for name, t in passage.traces() if name != ROWS and t.state == "intact" and t.is_at(self._path)]
        new = sorted({each.spelled for each in arriving if each.value in self._added} - set(accepted.values))
        gone = sorted({each.spelled for each in arriving if each.value not in self._added} & set(accepted.values))
        if new:
            verdict, then = _TEST_THEN[accepted.otherwise]
            message, advice = f"it does not accept {listed(new)}, and {then}", f"add {listed(new)} to its `values`"
            yield _Point(verdict, Remark(passage.node, message, advice, "accepted_values"))
        if gone:
            message = f"this test still accepts {listed(gone)}, which will no longer arrive"
            yield _Point(None, Remark(passage.node, message, None, "accepted_values"))


def _record(outcome: Outcome, arrival: Arrival, points: list[_Point]) -> None:
    node, causes = arrival.passage.node, frozenset(arrival.via[:1])
    if notes := [point.remark for point in points if point.verdict is None]:
        outcome.asides.setdefault(node.id, []).extend(notes)
    for verdict in {point.verdict for point in points if point.verdict}:
        own = [point for point in points if point.verdict is verdict]
        columns = list(dict.fromkeys(point.column for point in own if point.column and not node.is_test))
        _merge(outcome, node.id, Finding(verdict, arrival.via, causes, [point.remark for point in own], columns))
    drifted = {each.column.lower() for each in points if each.verdict is Verdict.DRIFTS and each.column is not None}
    if drifted and not (node.is_test or node.is_job):
        world = _world_of(outcome)
        below = Propagation(world, world.estate, Settings()).run({node.id: Shift(arrival.via, causes, drifted=drifted)})
        for node_id, finding in below.findings.items():
            _merge(outcome, node_id, finding)
        for node_id, shift in below.shifts.items():
            had = outcome.shifts.get(node_id, shift)
            paths = {name: each for name, each in had.paths.items() if name not in shift.drifted}
            outcome.shifts.record(node_id, replace(had, drifted=had.drifted | shift.drifted, paths=paths))


def _merge(outcome: Outcome, node_id: str, new: Finding) -> None:
    had = outcome.findings.get(node_id)
    if had is None or new.verdict.gravity > had.verdict.gravity:
        outcome.findings[node_id] = new
    elif new.verdict is had.verdict:
        had.remarks += new.remarks
        had.causes |= new.causes
        had.columns = list(dict.fromkeys([*had.columns, *new.columns]))
