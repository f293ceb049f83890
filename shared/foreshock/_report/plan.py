"""The refresh plan, for terminals and logs."""

from __future__ import annotations

from collections.abc import Iterator

from foreshock._estate.names import short_name
from foreshock._report.style import BOLD, DIM, Paint, printable, width
from foreshock._words import counted, fold, in_a_line, more
from foreshock.models import RefreshPlan

_NAMES, _OPTIONAL = 6, 3
_INDENT = " " * len("  downstream  ")


def plan_paragraphs(plan: RefreshPlan, paint: Paint, show_all: bool = False, unfold: str = "") -> list[list[str]]:
    """Neither a needed drop nor a command is ever folded, since half a plan leaves stale tables."""
    if not (plan.commands or plan.drop or plan.warnings):
        return []
    needed = sum(drop.position != "upstream" for drop in plan.drop)
    count = counted(needed, "incremental model") if needed else "no incremental model"
    heading = f"{paint('refresh:', BOLD)} {count} {'need' if needed > 1 else 'needs'} a full refresh"
    lists = {"absorbs": plan.absorbs, "rebuilds": plan.rebuilds, "exposures": plan.exposures}
    rows = {label: in_a_line(list(map(short_name, ids)), _NAMES, show_all) for label, ids in lists.items()}
    rows["tests"] = f"{len(plan.tests)} to run again" if plan.tests else ""
    return [
        [
            heading,
            *_drops(plan, paint, show_all, unfold),
            *(_row(label, paint(text)) for label, text in rows.items() if text),
            *(_row("warning", paint(warning)) for warning in plan.warnings),
            *(_row("" if index else "run", paint(command, BOLD)) for index, command in enumerate(plan.commands)),
        ]
    ]


def _row(label: str, text: str) -> str:
    return f"  {label}".ljust(len(_INDENT)) + text


def _drops(plan: RefreshPlan, paint: Paint, show_all: bool, unfold: str) -> Iterator[str]:
    _, hidden = fold([drop for drop in plan.drop if drop.position == "upstream"], _OPTIONAL, show_all)
    room = max((width(printable(drop.name)) for drop in plan.drop if drop not in hidden), default=0)
    for drop in plan.drop:
        if drop not in hidden:
            padding = " " * (room - width(printable(drop.name)))
            yield _row(drop.position, f"{paint(drop.name, BOLD)}{padding}  {paint(drop.ddl)}")
            yield from (f"{_INDENT}  {paint(warning, DIM)}" for warning in drop.warnings)
        elif drop is hidden[0]:
            yield _row("upstream", paint(more(hidden, unfold), DIM))
