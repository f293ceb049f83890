"""What `foreshock diff` prints."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreshock._report.style import BOLD, DIM, GOOD, Paint
from foreshock._words import in_a_line

if TYPE_CHECKING:
    from foreshock._walk.differences import Difference, Differences, Entry

_TITLES = {"sql": "SQL", "documented_columns": "documented columns"}
_IN_A_LINE = 12


def render_differences(found: Differences, paint: Paint, show_all: bool) -> str:
    kinds = {"added": found.added, "removed": found.removed, "changed": found.changed}
    paragraphs = [
        [paint(f"{kind}:", BOLD), *(line for entry in entries for line in _entry(entry, paint, show_all))]
        for kind, entries in kinds.items()
        if entries
    ]
    summary = ", ".join(f"{len(entries)} {kind}" for kind, entries in kinds.items())
    paragraphs.append([f"{paint('note:', BOLD)} {paint(note)}" for note in found.notes])
    paragraphs.append([summary if any(kinds.values()) else paint("No model was added, removed or changed.", GOOD)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _entry(entry: Entry, paint: Paint, show_all: bool) -> Iterator[str]:
    kind = entry.materialization if entry.type == "model" else entry.type
    yield f"  {paint(entry.name, BOLD)}  {paint(f'[{kind}]  {entry.file}', DIM)}"
    by_aspect: dict[str, list[str]] = {}
    for change in entry.changes:
        by_aspect.setdefault(change.what, []).append(_told(change))
    for aspect, told in by_aspect.items():
        yield paint(f"    {_TITLES.get(aspect, aspect)}: {in_a_line(told, _IN_A_LINE, show_all)}")


def _told(change: Difference) -> str:
    if change.old and change.new:
        return f"{change.detail} {change.old} -> {change.new}".lstrip()
    return f"-{change.old}" if change.old else f"+{change.new}" if change.new else change.detail
