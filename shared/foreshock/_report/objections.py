"""A check's objections, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foreshock._report.frame import frame, place
from foreshock._report.style import BOLD, DIM, GUTTER, VERDICT_STYLES, Paint
from foreshock._words import fold, more
from foreshock.models import Verdict

if TYPE_CHECKING:
    from foreshock._policy.objection import Objection

_FRAMED, _LISTED = 10, 8


def objection_lines(objections: Sequence[Objection], paint: Paint, show_all: bool = False) -> list[str]:
    """With an empty line around each paragraph. Warnings that stood before the change get a line each."""
    framed, hidden = fold([each for each in objections if each.fails or each.is_news], _FRAMED, show_all)
    listed, unlisted = fold([each for each in objections if not (each.fails or each.is_news)], _LISTED, show_all)
    paragraphs = [list(_diagnostic(each, paint)) for each in framed]
    paragraphs.append([_line(each, paint) for each in listed])
    paragraphs.append([paint(more(left_out, "--all"), DIM)] if (left_out := [*hidden, *unlisted]) else [])
    return ["", *(line for lines in paragraphs if lines for line in (*lines, ""))] if objections else []


def _style(objection: Objection) -> str:
    return VERDICT_STYLES[Verdict.BREAKS if objection.fails_check else Verdict.UNPROVEN]


def _heading(objection: Objection, paint: Paint) -> str:
    return f"{paint(f'{objection.weight}[{objection.rule}]:', _style(objection))} {paint(objection.name, BOLD)}"


def _line(objection: Objection, paint: Paint) -> str:
    about = ", ".join(filter(None, (place(objection.evidence), objection.owner_team)))
    return _heading(objection, paint) + paint(f"{f' ({about})' if about else ''}: {objection.evidence.message}")


def _diagnostic(objection: Objection, paint: Paint) -> Iterator[str]:
    evidence = objection.evidence
    margin = max(2, len(str(evidence.line or "")))
    yield _heading(objection, paint)
    yield from frame(evidence, paint, _style(objection), margin)
    for label, text in (("owner", objection.owner_team), ("help", evidence.help), ("accepted", objection.accepted)):
        if text:
            yield f"{' ' * margin} {paint('=', GUTTER)} {paint(f'{label}:', BOLD)} {paint(text)}"
