"""Evidence in few bytes: each text is kept once per chunk, and each place is looked up once."""

from __future__ import annotations

from collections.abc import Iterable

from foreshock.impact.locate import Locator, Remark
from foreshock.models import Evidence

Cited = tuple[int, int, int, int, int, int, int]
"""File, line, message, code, the span's start and end, and help. Texts are given by number, and 0 is none."""

_COLUMN = "`\x01`"


class Citations:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._numbers = {"": 0}
        self._places: dict[tuple[object, ...], Evidence] = {}

    def texts(self) -> list[str]:
        return list(self._numbers)

    def cite(self, remarks: Iterable[Remark], column: str = "") -> list[Cited]:
        """The page puts `column` back, so that the messages about different columns are one text."""
        return list(dict.fromkeys(self._cited(remark, column) for remark in remarks))

    def _cited(self, remark: Remark, column: str) -> Cited:
        key = (remark.node.id, remark.name, remark.query, remark.at, remark.near)
        if key not in self._places:
            self._places[key] = self._locator.evidence([remark])[0]
        place, number = self._places[key], self._number
        message, advice = (text.replace(f"`{column}`", _COLUMN) for text in (remark.message, remark.help or ""))
        start, end = place.span or (0, 0)
        return number(place.file), place.line or 0, number(message), number(place.code), start, end, number(advice)

    def _number(self, text: str | None) -> int:
        return self._numbers.setdefault(text or "", len(self._numbers))
