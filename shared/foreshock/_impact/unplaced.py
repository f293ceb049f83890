"""Consumers that read a table whose name is unknown. No change reaches them, so those that may be hit get a note."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from foreshock._estate import Estate
from foreshock._impact.locate import Locator, Remark
from foreshock.models import Change, ChangeKind

_MOST_NOTES = 5


def unplaced_notes(estate: Estate, changes: Iterable[Change], locator: Locator) -> list[str]:
    columns = {each.column.lower() for each in changes if each.column and each.kind is not ChangeKind.ADD}
    remarks = list(_remarks(estate, columns)) if columns else []
    notes = [f"{each.file}:{each.line or 1}: {each.message}." for each in locator.evidence(remarks[:_MOST_NOTES])]
    if more := remarks[_MOST_NOTES:]:
        notes.append(f"{len(more)} more may name such a column in an unknown table: `foreshock doctor` lists them.")
    return notes


def _remarks(estate: Estate, columns: set[str]) -> Iterator[Remark]:
    for node in (node for node in estate.nodes.values() if node.unplaced):
        for mention in node.unplaced:
            if names := sorted(columns.intersection(mention.names)):
                message = f"{node.name} names `{names[0]}` and may be affected: {mention.doubt.reason}"
                yield Remark(node, message, None, names[0], source_at=mention.place_of(names[0]))
                break
