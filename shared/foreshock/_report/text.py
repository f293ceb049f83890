"""The report for terminals and logs: the change, then its consumers, gravest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from foreshock._estate.names import short_name, with_version
from foreshock._report.frame import frame, place
from foreshock._report.plan import plan_paragraphs
from foreshock._report.style import BOLD, DIM, GOOD, GUTTER, VERDICT_STYLES, Paint, printable, width
from foreshock._words import counted, fold, in_a_line, joined, kind_of, more
from foreshock.models import AffectedNode, Change, ChangeKind, ImpactReport, Verdict

if TYPE_CHECKING:
    from foreshock._contracts.links import TiedChange

_T = TypeVar("_T")
_MEANINGS = {
    Verdict.BREAKS: "will fail",
    Verdict.UNPROVEN: "may be affected",
    Verdict.BLOCKED: "will be skipped or go stale",
    Verdict.DRIFTS: "will run, but values or rows can change",
    Verdict.RESHAPED: "will run, with other columns",
    Verdict.READS: "reached directly or through other tables",
}
_FRAMED = {Verdict.BREAKS: 10, Verdict.UNPROVEN: 5}
_ROWS, _FRAMES_PER_NODE, _COLUMNS = 8, 3, 4
_CELL = 52
ONLY_A_WARNING = "only a warning"


def render_text(
    report: ImpactReport,
    *,
    color: bool = False,
    show_all: bool = False,
    unfold: str = "",
    fields: Sequence[TiedChange] = (),
) -> str:
    """Long lists are folded unless `show_all` is set. `unfold` tells the reader how to see them: "--all"."""
    return _Text(report, Paint(color), show_all, unfold, fields).render()


def describe_change(change: Change) -> str:
    table = with_version(change.id, change.table)
    subject = f"{table}.{change.column}" if change.column else table
    if change.kind is None:
        return f"who reads {subject}"
    if change.kind is ChangeKind.LOGIC:
        return f"change the logic of {subject}"
    return f"{change.kind} {subject}" + (f" to {change.to}" if change.to else "")


class _Text:
    def __init__(
        self, report: ImpactReport, paint: Paint, show_all: bool, unfold: str, fields: Sequence[TiedChange]
    ) -> None:
        self._fields = fields
        self._report, self._paint, self._show_all, self._unfold = report, paint, show_all, unfold
        self._names = {change.id: with_version(change.id, change.table) for change in report.changes}
        self._names |= {node.id: with_version(node.id, node.name) for node in report.affected_nodes}

    def render(self) -> str:
        paragraphs = [list(self._changes())]
        for verdict in Verdict:
            nodes = [node for node in self._report.affected_nodes if node.verdict is verdict]
            nodes.sort(key=lambda node: (node.is_advisory, node.type in ("test", "unit_test"), node.depth))
            paragraphs += self._section(verdict, nodes) if nodes else ()
        paragraphs += plan_paragraphs(self._report.refresh, self._paint, self._show_all, self._unfold)
        paragraphs.append([f"{self._paint('note:', BOLD)} {self._paint(note)}" for note in self._report.notes])
        paragraphs.append([self._summary()])
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)

    def _fold(self, items: Sequence[_T], limit: int) -> tuple[Sequence[_T], Sequence[_T]]:
        return fold(items, limit, self._show_all)

    def _more(self, hidden: Sequence[object], indent: str = "  ") -> Iterator[str]:
        if hidden:
            yield indent + self._paint(more(hidden, self._unfold), DIM)

    def _changes(self) -> Iterator[str]:
        if self._fields:
            from foreshock._report.field_map import landing_lines

            yield from (self._paint(line, BOLD) for line in landing_lines(self._fields, self._show_all))
        # A field's own line says better how its values change.
        told = {each.change for each in self._fields if each.change and each.change.kind is ChangeKind.LOGIC}
        shown, hidden = self._fold([each for each in self._report.changes if each not in told], _ROWS)
        for change in shown:
            yield self._paint(f"{'change' if change.kind else 'question'}: {describe_change(change)}", BOLD)
        yield from self._more(hidden)

    def _section(self, verdict: Verdict, nodes: list[AffectedNode]) -> Iterator[list[str]]:
        framed, listed = self._fold(nodes, _FRAMED[verdict]) if verdict in _FRAMED else ((), nodes)
        for node in framed:
            yield list(self._diagnostic(node))
        if listed:
            count = f"{len(listed)} more" if framed else _count(listed)
            heading = f"{self._paint(f'{verdict}:', VERDICT_STYLES[verdict])} {count} {_MEANINGS[verdict]}"
            shown, hidden = self._fold(listed, _ROWS)
            yield [heading, *self._table([self._row(node) for node in shown]), *self._more(hidden)]

    def _diagnostic(self, node: AffectedNode) -> Iterator[str]:
        paint, style = self._paint, VERDICT_STYLES[Verdict.UNPROVEN if node.is_advisory else node.verdict]
        shown, hidden = self._fold(node.evidence, _FRAMES_PER_NODE)
        margin = max([2, *(len(str(evidence.line or "")) for evidence in shown)])
        mark = f" ({ONLY_A_WARNING})" if node.is_advisory else ""
        yield f"{paint(f'{node.verdict}:', style)} {paint(_title(node), BOLD)}{mark}"
        for evidence in shown:
            yield from frame(evidence, paint, style, margin)
        yield from self._more(hidden, " " * (margin + 1))
        remarks = [("owner", node.owner_team)] if node.owner_team else []
        if len(node.via) > 1:
            remarks.append(("via", " > ".join(self._names.get(step) or short_name(step) for step in node.via)))
        remarks += dict.fromkeys(("help", evidence.help) for evidence in shown if evidence.help)
        for label, text in remarks:
            yield f"{' ' * margin} {paint('=', GUTTER)} {paint(f'{label}:', BOLD)} {paint(text)}"

    def _row(self, node: AffectedNode) -> list[str]:
        columns = in_a_line(node.columns, _COLUMNS, self._show_all)
        where = place(node.evidence[0]) if node.evidence else ""
        title = _title(node)
        if len(title) > _CELL and not self._show_all:
            title = title[: _CELL - 3] + "..."
        mark = ONLY_A_WARNING if node.is_advisory else ""
        return [title, where, node.owner_team or "", f"({columns})" if columns else "", mark]

    def _table(self, rows: list[list[str]]) -> Iterator[str]:
        rows = [[printable(cell) for cell in row] for row in rows]
        # Generated test names run to hundreds of characters, and must not widen every row.
        widths = [min(_CELL, max(map(width, column))) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=True) if room)
            yield ("  " + "  ".join(cells)).rstrip()

    def _summary(self) -> str:
        counts = Counter(node.verdict for node in self._report.affected_nodes)
        if not counts:
            has_changes = self._report.changes or self._fields
            return self._paint("No consumer is affected." if has_changes else "No change found.", GOOD)
        parts = (self._paint(f"{counts[v]} {v}", VERDICT_STYLES[v]) for v in Verdict if v in counts)
        warned = sum(node.is_advisory for node in self._report.affected_nodes)
        aside = f" ({warned} only {'warns' if warned == 1 else 'warn'})" if warned else ""
        return f"{counts.total()} affected: {', '.join(parts)}{aside}"


def _title(node: AffectedNode) -> str:
    return f"{kind_of(node.tool, node.type)} {with_version(node.id, node.name)}"


def _count(nodes: Sequence[AffectedNode]) -> str:
    """Such as "2 models and 1 test"."""
    kinds = Counter(kind_of(node.tool, node.type) for node in nodes)
    return joined(counted(count, kind) for kind, count in kinds.items())
