"""What `foreshock doctor` prints."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foreshock._report.style import BOLD, DIM, GOOD, VERDICT_STYLES, Paint
from foreshock._words import counted, fold, in_a_line, more
from foreshock.models import Verdict

if TYPE_CHECKING:
    from foreshock._estate.unmatched import Unmatched
    from foreshock._impact.coverage import Cause, Coverage
    from foreshock._readers.scanning.scanned import Unreadable

_DOUBT = VERDICT_STYLES[Verdict.UNPROVEN]
_STYLES = {"ok": GOOD, "warning": _DOUBT, "failed": VERDICT_STYLES[Verdict.BREAKS], "skipped": DIM}
_ROWS, _CONSUMERS = 5, 3


def render_doctor(
    checks: Sequence[tuple[str, str, str]],
    coverage: Coverage | None,
    outside: list[list[str]],
    notes: list[str],
    paint: Paint,
    show_all: bool,
) -> str:
    """Each check is its name, its status and its message. `outside` are paragraphs on outside consumers."""
    room = max(len(name) for name, _, _ in checks)
    rows = (f"  {paint(f'{state:7}', _STYLES[state])}  {name:{room}}  {paint(text)}" for name, state, text in checks)
    paragraphs = [[paint("Set-up", BOLD), *rows]]
    if coverage:
        paragraphs.append(list(_tallies(coverage, paint)))
        paragraphs += (list(_cause(cause, paint, show_all)) for cause in coverage.unproven)
    paragraphs += outside
    paragraphs.append([f"{paint('note:', BOLD)} {paint(note)}" for note in notes])
    paragraphs.append([_summary(Counter(state for _, state, _ in checks), coverage)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def unreadable_lines(files: Sequence[Unreadable], paint: Paint, show_all: bool) -> Iterator[str]:
    if files:
        yield f"{paint(f'unreadable ({len(files)}):', _DOUBT)} {paint('these scanned files cannot be read', BOLD)}"
        shown, hidden = fold(files, _ROWS, show_all)
        for each in shown:
            kept = " (what it said before still counts, and is stale)" if each.is_kept else ""
            yield "  " + paint(f"{each.file}: {each.cause}{kept}")
        yield from ["  " + paint(more(hidden), DIM)] if hidden else []
        yield f"  {paint('help:', BOLD)} mend or export each again, or list it under its `scan:` entry's `exclude`"


def unmatched_paragraphs(names: Sequence[Unmatched], paint: Paint, show_all: bool) -> Iterator[list[str]]:
    for label, meaning, found in (
        ("ambiguous", "fit several tables, so none is assumed", [each for each in names if each.is_ambiguous]),
        ("unmatched", "fit no table of the project", [each for each in names if not each.is_ambiguous]),
    ):
        if found:
            heading = f"{paint(f'{label} ({len(found)}):', _DOUBT)} {paint(f'these names {meaning}', BOLD)}"
            yield [heading, *_names(found, paint, show_all)]


def _names(names: Sequence[Unmatched], paint: Paint, show_all: bool) -> Iterator[str]:
    shown, hidden = fold(names, 2 * _ROWS, show_all)
    aliases: dict[str, list[str]] = {}
    for each in shown:
        yield "  " + paint(f"{each.name}  named by {in_a_line(each.named_by, _CONSUMERS, show_all)}")
        if each.candidates:
            yield "    " + paint(f"may be {' or '.join(each.candidates)}")
            aliases.setdefault(each.candidates[0], []).append(each.name)
    yield from ["  " + paint(more(hidden), DIM)] if hidden else []
    if aliases:
        yield f"  {paint('help:', BOLD)} where the first guess is right, add its line to foreshock.yml"
        yield "    aliases:"
        yield from ("      " + paint(f"{_yaml(key)}: [{', '.join(map(_yaml, aliases[key]))}]") for key in aliases)


def _yaml(text: str) -> str:
    return text if re.fullmatch(r"\w[\w.]*", text) else "'" + text.replace("'", "''") + "'"


def _share(coverage: Coverage) -> str:
    """Rounded down, so that 100% means all."""
    return f"{coverage.proven * 1000 // coverage.total / 10:g}%" if coverage.total else "100%"


def _tallies(coverage: Coverage, paint: Paint) -> Iterator[str]:
    yield paint(f"Proven: {coverage.proven} of {counted(coverage.total, 'node')} ({_share(coverage)})", BOLD)
    room = len(str(coverage.total))
    for kind, tally in coverage.by_type.items():
        yield f"  {tally.proven:{room}} of {paint(counted(tally.total, kind.replace('_', ' ')))}"


def _cause(cause: Cause, paint: Paint, show_all: bool) -> Iterator[str]:
    yield f"{paint(f'unproven ({len(cause.nodes)}):', _DOUBT)} {paint(cause.reason, BOLD)}"
    shown, hidden = fold(cause.nodes, _ROWS, show_all)
    for gap in shown:
        place = f"{gap.file}:{gap.line}" if gap.line else gap.file
        is_plain = gap.file.rpartition("/")[2].partition(".")[0] == gap.name
        title = "" if is_plain else f"{gap.type.replace('_', ' ')} {gap.name}"
        yield "  " + paint("  ".join(filter(None, (place, title, gap.detail))))
    if hidden:
        yield "  " + paint(more(hidden), DIM)
    yield f"  {paint('help:', BOLD)} {paint(cause.remedy)}"


def _summary(states: Counter[str], coverage: Coverage | None) -> str:
    problems = [f"{counted(states['failed'], 'check')} failed"] if states["failed"] else []
    problems += [counted(states["warning"], "warning")] if states["warning"] else []
    return f"{_share(coverage) + ' proven. ' if coverage else ''}Set-up: {', '.join(problems) or 'all is well'}."
