"""What `foreshock unused` prints."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import wrap
from typing import TYPE_CHECKING

from foreshock._estate import Estate
from foreshock._report.style import BOLD, DIM, GOOD, Paint, printable
from foreshock._words import counted, fold, in_a_line, more

if TYPE_CHECKING:
    from foreshock._impact.unused import Unused, UnusedInTable

_TABLES, _FINAL_TABLES, _COLUMNS, _NAMES = 15, 8, 8, 3
_WIDTH = 116


def render_unused(found: Unused, estate: Estate, paint: Paint, show_all: bool) -> str:
    text = _Text(estate, paint, show_all)
    paragraphs = [
        list(text.tables(found.unused, _TABLES, "unused:", "nothing reads")),
        list(text.tables(found.final, _FINAL_TABLES, "final:", "nothing known reads, though people or tools may")),
        [f"{paint('note:', BOLD)} {paint(note)}" for note in (*text.omissions(found), *found.notes)],
        [_summary(found, paint)],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _count(tables: list[UnusedInTable]) -> int:
    return sum(len(table.columns) for table in tables)


def _summary(found: Unused, paint: Paint) -> str:
    if not (found.unused or found.final or found.in_doubt or found.unknown_tables):
        return paint("Every column is read.", GOOD)
    return f"{_count(found.unused)} unused, {_count(found.final)} in final tables, {found.in_doubt} left out for doubt"


class _Text:
    def __init__(self, estate: Estate, paint: Paint, show_all: bool) -> None:
        self._estate, self._paint, self._show_all = estate, paint, show_all

    def tables(self, tables: list[UnusedInTable], limit: int, label: str, meaning: str) -> Iterator[str]:
        if not tables:
            return
        paint = self._paint
        columns = f"{counted(_count(tables), 'column')} in {counted(len(tables), 'table')}"
        yield f"{paint(label, BOLD)} {columns} that {meaning}"
        shown, hidden = fold(sorted(tables, key=lambda table: -len(table.columns)), limit, self._show_all)
        for table in shown:
            share = f"{len(table.columns)} of {table.column_count}"
            yield f"  {paint(f'{table.type} {table.name}', BOLD)}  {share}  {paint(table.file, DIM)}"
            yield from self._columns(table) if label != "final:" or self._show_all else ()
        if hidden:
            yield "  " + paint(more(hidden), DIM)

    def _columns(self, table: UnusedInTable) -> Iterator[str]:
        groups: dict[tuple[str, ...], list[str]] = {}
        for column in table.columns:
            groups.setdefault(tuple(column.reaches), []).append(column.name)
        for reaches, names in sorted(groups.items()):
            text = in_a_line(names, _COLUMNS, self._show_all)
            text += (
                f" (`*` carries {'them' if names[1:] else 'it'} into final {self._names(reaches)})" if reaches else ""
            )
            yield from wrap(
                printable(text),
                _WIDTH,
                initial_indent="    ",
                subsequent_indent="    ",
                break_on_hyphens=False,
                break_long_words=False,
            )

    def omissions(self, found: Unused) -> Iterator[str]:
        if found.in_doubt:
            yield (
                f"Left out {counted(found.in_doubt, 'column')} that {self._names(found.doubted_by)} may read. "
                "`foreshock impact` tells more of any one."
            )
        if found.unknown_tables:
            yield (
                f"Not all columns of {self._names(found.unknown_tables)} are known, so more may be unused. "
                "`foreshock doctor` says what to do."
            )

    def _names(self, node_ids: tuple[str, ...] | list[str]) -> str:
        return in_a_line([self._estate.nodes[each].name for each in node_ids], _NAMES)
