"""All that one state of a project marks as deprecated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._estate.facts import Deprecation
from foreshock._words import letters


class Promise(NamedTuple):
    """What a table's `data_contract.yml` says, beside its marks."""

    version: str
    fields: frozenset[str]
    """The columns of the fields that it still has, as `letters`."""
    is_payload: bool = False
    """Its fields are no columns of the table."""


@dataclass
class Marks:
    by_table: dict[str, dict[str, Deprecation]] = field(default_factory=dict)
    """By node id, and then by column in lower case."""
    promises: dict[str, Promise] = field(default_factory=dict)

    @classmethod
    def of(cls, nodes: Iterable[Node]) -> Marks:
        marks = cls()
        for node in nodes:
            for mark in node.deprecations:
                marks.add(node.id, mark)
        return marks

    def __iter__(self) -> Iterator[tuple[str, Deprecation]]:
        return ((table, mark) for table, own in self.by_table.items() for mark in own.values())

    def __bool__(self) -> bool:
        return bool(self.by_table)

    def get(self, table: str, column: str) -> Deprecation | None:
        own = self.by_table.get(table, {})
        alike = (mark for mark in own.values() if mark.file and letters(mark.column) == letters(column))
        return own.get(column.lower()) or next(alike, None)

    def version(self, table: str) -> str:
        return self.promises[table].version if table in self.promises else ""

    def put(self, table: str, mark: Deprecation) -> None:
        self.by_table.setdefault(table, {})[mark.column.lower()] = mark

    def add(self, table: str, mark: Deprecation) -> None:
        """A column that is marked in two places keeps the promises of both."""
        if known := self.by_table.get(table, {}).get(mark.column.lower()):
            notices = [each.notice_days for each in (known, mark) if each.notice_days is not None]
            mark = replace(
                mark,
                replacement=known.replacement or mark.replacement,
                deprecated_on=max(filter(None, (known.deprecated_on, mark.deprecated_on)), default=None),
                removal_on=max(filter(None, (known.removal_on, mark.removal_on)), default=None),
                notice_days=max(notices, default=None),
                fault=known.fault,
                key=known.key,
            )
        self.put(table, mark)

    def date_by(self, stored: Marks) -> None:
        """Gives each mark the day on which production first saw it."""
        for table, mark in list(self):
            if seen := stored.get(table, mark.column):
                self.put(table, replace(mark, seen_on=seen.seen_on))
