"""What `foreshock contract diff` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from foreshock._report import markup
from foreshock._report.contract_fields import aligned
from foreshock._report.frame import place
from foreshock._report.style import BOLD, DIM, GOOD, VERDICT_STYLES, Paint
from foreshock._words import counted, fold, more
from foreshock.models import Risk, Verdict

if TYPE_CHECKING:
    from foreshock._contracts.changes import FieldChange

_STYLES = {Risk.HIGH: VERDICT_STYLES[Verdict.BREAKS], Risk.MEDIUM: VERDICT_STYLES[Verdict.UNPROVEN], Risk.LOW: DIM}
_LISTED = 200


def changes_text(changes: Sequence[FieldChange], notes: Sequence[str], paint: Paint, show_all: bool) -> str:
    shown, hidden = fold(changes, _LISTED, show_all)
    rows = aligned([(each.risk.value, each.field, each.message) for each in shown])
    lines = [
        f"{paint(risk, _STYLES[each.risk])}  {paint(field, BOLD)}  {message}  {paint(place(each), DIM)}"
        for each, (risk, field, message) in zip(shown, rows, strict=True)
    ]
    paragraphs = [
        lines + [paint(more(hidden), DIM)] * bool(hidden),
        [f"{paint('note:', BOLD)} {paint(note)}" for note in notes],
        [paint(_summary(changes), "" if changes else GOOD)],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def changes_markdown(file: str, changes: Sequence[FieldChange], notes: Sequence[str], show_all: bool) -> str:
    shown, hidden = fold(changes, _LISTED, show_all)
    rows = [
        (each.risk.value, markup.code(each.field), markup.prose(each.message), markup.code(place(each)))
        for each in shown
    ]
    paragraphs = [
        f"## {markup.code(file)}: {_summary(changes)}",
        markup.table(("Risk", "Field", "Change", "Where"), rows) if rows else "",
        more(hidden) if hidden else "",
        *map(markup.prose, notes),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _summary(changes: Sequence[FieldChange]) -> str:
    if not changes:
        return "No field changed."
    counts = Counter(each.risk for each in changes)
    return f"{counted(len(changes), 'change')}: " + ", ".join(f"{counts[r]} {r.value}" for r in Risk if counts[r])
