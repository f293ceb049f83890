"""Reports in few words, since an agent pays for each. The gravest comes first, and what is left out is counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foreshock._report.frame import place
from foreshock._words import counted, in_a_line
from foreshock.models import AffectedNode, Change, ImpactReport, Verdict

if TYPE_CHECKING:
    from foreshock._policy.ruling import Ruling
    from foreshock._walk.answers import Walk

LISTED, MOST_LISTED = 15, 100
_PLACES, _NOTES, _CHANGES, _NAMES = 2, 3, 6, 5
_LONGEST_LINE = 300
_NEED_MENDING = (Verdict.BREAKS, Verdict.UNPROVEN)


def of_impact(report: ImpactReport, limit: int) -> str:
    lines = [f"{_changes(report.changes)}: {_totals(report.affected_nodes)}", *_nodes(report.affected_nodes, limit)]
    if report.refresh.drop and any(change.kind for change in report.changes):
        refreshed = [each.name for each in report.refresh.drop if each.position != "upstream"]
        lines += [f"Needs a full refresh afterwards: {in_a_line(refreshed, _NAMES)}"] if refreshed else []
    return _text(lines, report.notes)


def of_check(report: ImpactReport, ruling: Ruling, against: str, limit: int) -> str:
    lines = [f"{'PASSED' if ruling.passed else 'FAILED'} against {against}.", *ruling.reasons[:_NOTES]]
    if ruling.passed and any(node.verdict in _NEED_MENDING for node in report.affected_nodes):
        lines.append("What breaks or is unproven below does not fail the gate. Mend it, or tell the user.")
    found = f"{_changes(report.changes)}: {_totals(report.affected_nodes)}" if report.changes else "Nothing changed."
    return _text([*lines, found, *_objections(ruling, limit), *_nodes(report.affected_nodes, limit)], report.notes)


def _objections(ruling: Ruling, limit: int) -> Iterator[str]:
    for each in ruling.objections[:limit]:
        yield f"{each.weight} {each.name} [{each.rule}] {place(each.evidence)} {each.evidence.message}"
        if each.fails_check and each.evidence.help:
            yield f"  fix: {each.evidence.help}"
    yield from _rest(len(ruling.objections) - limit, "")


def of_walk(walk: Walk, files: dict[str, str], limit: int) -> str:
    start = f"{walk.table.name}.{walk.column}" if walk.column else walk.table.name
    lines = [f"{counted(len(walk.nodes), 'node')} {walk.direction} of {start}{', nearest first:' * bool(walk.nodes)}"]
    doubts = {each.node: each.reason for each in walk.unproven}
    for node in walk.nodes[:limit]:
        columns = [each.column for each in walk.columns if each.node == node.id and each.column]
        reached = f": {in_a_line(columns, _NAMES)}" if columns else ""
        lines.append(f"{node.depth} {node.name} [{node.tool} {node.kind}] {files[node.id]}".rstrip() + reached)
    lines += _rest(len(walk.nodes) - limit, "")
    names = {node.id: node.name for node in (walk.table, *walk.nodes)}
    untraced = [f"not traced through {names.get(node, node)}: {reason}" for node, reason in doubts.items()]
    return _text(lines, [*untraced, *walk.notes])


def _nodes(nodes: Sequence[AffectedNode], limit: int) -> Iterator[str]:
    ranked = sorted(nodes, key=lambda node: (-node.verdict.gravity, node.is_advisory, node.type == "test", node.depth))
    for node in ranked[:limit]:
        about = [
            f"{node.tool} {node.type}",
            node.owner_team and f"owner {node.owner_team}",
            node.is_advisory and "warns only",
        ]
        heading = f"{node.verdict} {node.name} [{', '.join(each for each in about if isinstance(each, str))}]"
        if node.verdict not in _NEED_MENDING:
            yield " ".join((heading, *map(place, node.evidence[:1]))).rstrip()
            continue
        yield heading
        yield from (f"  {place(each)} {each.message}" for each in node.evidence[:_PLACES])
        if more := node.evidence[_PLACES:]:
            yield f"  also {in_a_line(list(dict.fromkeys(map(place, more))), _NAMES)}"
        if node.evidence and node.evidence[0].help:
            yield f"  fix: {node.evidence[0].help}"
    yield from _rest(len(ranked) - limit, f" ({_by_verdict(ranked[limit:])})")


def _rest(count: int, which: str) -> list[str]:
    return [f"... and {count} more{which}. Raise `limit`, or ask about less."] if count > 0 else []


def _totals(nodes: Sequence[AffectedNode]) -> str:
    return f"{_by_verdict(nodes)}." if nodes else "nothing that Foreshock knows of is affected."


def _by_verdict(nodes: Sequence[AffectedNode]) -> str:
    counts = Counter(node.verdict for node in nodes)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def _changes(changes: Sequence[Change]) -> str:
    def said(change: Change) -> str:
        subject = ".".join(filter(None, (change.table, change.column)))
        return f"{change.kind or 'who reads'} {subject}" + (f" to {change.to}" if change.to else "")

    return in_a_line([said(change) for change in changes], _CHANGES)


def _text(lines: Sequence[str], notes: Sequence[str]) -> str:
    """A name from someone's file cannot start a line of its own."""
    told = [f"note: {note}" for note in notes[:_NOTES]]
    told += [f"note: {len(notes) - _NOTES} more; see `foreshock doctor`."] if notes[_NOTES:] else []
    flat = (" ".join(line.splitlines()) for line in (*lines, *told))
    return "\n".join(line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..." for line in flat)
