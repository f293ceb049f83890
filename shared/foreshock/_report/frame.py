"""One piece of evidence, as a compiler would show it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreshock._report.style import GUTTER, Paint, printable, width
from foreshock.models import Evidence

if TYPE_CHECKING:
    from foreshock._contracts.changes import FieldChange

_CONTEXT = 60


def place(found: Evidence | FieldChange) -> str:
    return f"{found.file}:{found.line}" if found.file and found.line else found.file


def with_place(evidence: Evidence) -> str:
    return f"{evidence.message} ({place(evidence)})" if evidence.file else evidence.message


def frame(evidence: Evidence, paint: Paint, style: str, margin: int) -> Iterator[str]:
    """`margin` is the width kept for line numbers."""
    blank = " " * margin
    if evidence.file:
        note = " (shown as compiled)" if evidence.compiled and evidence.code else ""
        yield f"{blank}{paint('-->', GUTTER)} {paint(place(evidence))}{note}"
    if not (evidence.code and evidence.code.strip()):
        yield f"{blank} {paint('=', GUTTER)} {paint(evidence.message)}"
        return
    before, marked, after = _excerpt(evidence.code, evidence.span)
    number = "" if evidence.compiled else str(evidence.line or "")
    bar = paint("|", GUTTER)
    yield f"{paint(number.rjust(margin), GUTTER)} {bar} {before}{paint(marked, style)}{after}"
    if marked:
        yield f"{blank} {bar} {' ' * width(before)}{paint('^' * width(marked) + ' ' + evidence.message, style)}"
    else:
        yield f"{blank} {paint('=', GUTTER)} {paint(evidence.message)}"


def _excerpt(code: str, span: tuple[int, int] | None) -> tuple[str, str, str]:
    """The line around the span, unindented, and cut where generated SQL runs on."""
    start, end = span or (0, 0)
    before, marked, after = printable(code[:start]).lstrip(), printable(code[start:end]), printable(code[end:]).rstrip()
    after = after if marked else after.lstrip()
    if len(before) > _CONTEXT:
        before = "..." + before[-_CONTEXT:]
    room = 2 * _CONTEXT - len(before)
    return before, marked, after if len(after) <= room else after[:room] + "..."
