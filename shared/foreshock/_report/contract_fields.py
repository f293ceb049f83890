"""What `foreshock contract show` prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foreshock._report import markup
from foreshock._report.style import BOLD, DIM, Paint, printable, width
from foreshock._words import counted, in_a_line

if TYPE_CHECKING:
    from foreshock._contracts.listing import ListedField, ListedRecord, Listing

_HEADS = ("Field", "Type", "Required", "Stability", "Description")
_WIDEST, _LONGEST_DESCRIPTION, _IN_A_LINE = 48, 100, 6


def aligned(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Pads every cell but a row's last. A very long one pushes only its own row aside."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST, max(map(width, column))) for column in zip(*rows, strict=True)]
    return [
        [*(cell + " " * (most - width(cell)) for cell, most in zip(row[:-1], widths, strict=False)), row[-1]]
        for row in rows
    ]


def listing_text(listing: Listing, paint: Paint, show_all: bool) -> str:
    paragraphs = [[f"{paint(listing.file, BOLD)}  {paint(_about(listing), DIM)}"]]
    for record, fields in _by_record(listing):
        heading = f"{paint(record.name, BOLD)}  {paint(_about_record(record, bool(fields), show_all), DIM)}".strip()
        rows = aligned([(each.path, *_cells(each, show_all)) for each in fields])
        paragraphs.append([*filter(None, [heading]), *(f"  {'  '.join(row)}".rstrip() for row in rows)])
    paragraphs.append([f"{paint('note:', BOLD)} {paint(note)}" for note in listing.notes])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def listing_markdown(listing: Listing, show_all: bool) -> str:
    paragraphs = [f"## {markup.code(listing.file)}", markup.prose(_about(listing))]
    for record, fields in _by_record(listing):
        paragraphs.append(record.name and f"### {markup.code(record.name)}")
        paragraphs.append(markup.prose(_about_record(record, bool(fields), show_all)))
        rows = [[markup.code(each.path), *map(markup.prose, _cells(each, show_all))] for each in fields]
        paragraphs.append(markup.table(_HEADS, rows) if rows else "")
    return "\n\n".join(filter(None, [*paragraphs, *map(markup.prose, listing.notes)]))


def _by_record(listing: Listing) -> Iterator[tuple[ListedRecord, list[ListedField]]]:
    fields: dict[str, list[ListedField]] = {}
    for field in listing.fields:
        fields.setdefault(field.record, []).append(field)
    return ((record, fields.pop(record.name, [])) for record in listing.records)


def _about(listing: Listing) -> str:
    version = listing.version and f"version {listing.version}"
    return ", ".join(filter(None, (listing.format, version, counted(len(listing.fields), "field"))))


def _about_record(record: ListedRecord, has_fields: bool, show_all: bool) -> str:
    facts = (
        "" if has_fields and record.type == "object" else record.type + _values(record.values, show_all),
        in_a_line(record.places, _IN_A_LINE, show_all),
        "" if record.stability == "stable" else record.stability,
    )
    return "; ".join(filter(None, facts))


def _cells(field: ListedField, show_all: bool) -> tuple[str, ...]:
    unsaid = [value for value in field.meaning.values() if value not in field.type]
    marks = [*dict.fromkeys(unsaid), *["recursive"] * field.recursive, *["remote"] * bool(field.remote)]
    spelled = field.type + f" ({', '.join(marks)})" * bool(marks) + _values(field.values, show_all)
    presence = ("required" if field.required else "optional") + ", nullable" * field.nullable
    description = " ".join(field.description.split())
    if len(description) > _LONGEST_DESCRIPTION and not show_all:
        description = description[: _LONGEST_DESCRIPTION - 3] + "..."
    return spelled, presence, field.stability, description


def _values(values: list[str] | None, show_all: bool) -> str:
    return f" [{in_a_line(values, _IN_A_LINE, show_all)}]" if values else ""
