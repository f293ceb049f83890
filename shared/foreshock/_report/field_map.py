"""Fields beside the columns in which they land, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from foreshock._estate.names import short_name
from foreshock._report.style import width
from foreshock._words import counted, fold, in_a_line, more
from foreshock.models import Risk

if TYPE_CHECKING:
    from foreshock._contracts.links import TiedChange

_ROWS, _NAMES = 12, 20
_HOW = {"name": "", "override": "by `columns`", "payload": "as JSON", "table": "a table of its own"}


class Mapped(msgspec.Struct, frozen=True, kw_only=True):
    field: str
    """Empty for the whole record."""
    table: str
    column: str | None
    how: str
    """name, override, payload, table, or path for one that SQL reads out of JSON."""
    json_path: str | None = None
    """Empty if the column holds just this field, as JSON."""


class FieldMap(msgspec.Struct, frozen=True, kw_only=True):
    contract: str
    record: str
    table: str
    mapped: list[Mapped]
    ambiguous: dict[str, list[str]]
    """By column, the fields that its name fits."""
    unmatched_fields: list[str]
    unmatched_columns: list[str]
    unmatched_paths: list[str]
    """JSON paths that SQL reads and the contract does not have."""
    warnings: list[str]


def map_lines(found: FieldMap, show_all: bool) -> Iterator[str]:
    yield f"{found.contract}{f' ({found.record})' if found.record else ''} -> {short_name(found.table)}"
    rows = [(each.field or "(the whole record)", _place(each, found.table), _how(each)) for each in found.mapped]
    widths = [max((width(row[index]) for row in rows), default=0) for index in (0, 1)]
    for field, place, how in rows:
        yield f"  {field}{' ' * (widths[0] - width(field))}  {place}{' ' * (widths[1] - width(place))}  {how}".rstrip()
    for column, fields in found.ambiguous.items():
        yield f"  Ambiguous: {column} fits {' and '.join(fields)}. Say which under `columns` in foreshock.yml."
    lists = {
        "Fields with no column": found.unmatched_fields,
        "Columns with no field": found.unmatched_columns,
        "Paths that SQL reads, with no field": found.unmatched_paths,
    }
    for title, names in lists.items():
        yield from [f"  {title}: {in_a_line(names, len(names) if show_all else _NAMES)}"] if names else []
    yield from (f"  warning: {each}" for each in found.warnings)


def _place(mapped: Mapped, table: str) -> str:
    parts = (short_name(mapped.table) if mapped.table != table else "", mapped.column, mapped.json_path)
    return ".".join(filter(None, parts))


def _how(mapped: Mapped) -> str:
    how = _HOW.get(mapped.how, "read out of JSON")
    return how or ("as JSON" if mapped.json_path == "" else "")


def landing_lines(fields: Sequence[TiedChange], show_all: bool) -> list[str]:
    """Where each changed field lands. Those of low risk that change no column are only counted."""
    telling = [each for each in fields if each.change or each.field.risk is not Risk.LOW]
    shown, hidden = fold(sorted(telling, key=lambda each: list(Risk).index(each.field.risk)), _ROWS, show_all)
    lines = [
        f"field: {each.field.field} {each.field.message} ({each.field.risk} risk, {each.contract}); {landing(each)}"
        for each in shown
    ]
    lines += [more(hidden, "--all")] if hidden else []
    if quiet := len(fields) - len(telling):
        lines.append(f"field: {counted(quiet, 'change')} of low risk, with no effect on a column")
    return lines


def landing(tied: TiedChange) -> str:
    place = f"`{'.'.join(filter(None, (short_name(tied.table), tied.column, *tied.inside)))}`"
    if tied.is_doubtful:
        return f"it may land in {place}"
    if tied.change:
        return f"it lands in {place}"
    return f"readers of {place} see no change" if tied.column else f"it lands in no column of {place}"
