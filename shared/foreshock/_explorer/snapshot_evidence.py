"""Evidence in few bytes: each text is kept once per chunk, and each place is looked up once."""

from __future__ import annotations

import re
from collections.abc import Iterable

from foreshock._estate import Estate
from foreshock._impact.locate import Locator, Remark
from foreshock.models import Evidence

Cited = tuple[int, int, int, int]
"""Line, message, help and file. Texts are given by number, and 0 is none."""

_COLUMN, _TABLE = "`\x01`", " \x02"


class Citations:
    def __init__(self, estate: Estate) -> None:
        self._estate, self._locator = estate, Locator(estate.root)
        self._numbers = {"": 0}
        self._places: dict[tuple[object, ...], Evidence] = {}

    def texts(self) -> list[str]:
        return list(self._numbers)

    def cite(self, remarks: Iterable[Remark], table: str = "", column: str = "") -> list[Cited]:
        """The page puts the input's and its column's names back, so that messages about different ones are one text."""
        name = self._estate.nodes[table].name if table else ""

        def blanked(text: str | None) -> int:
            text = re.sub("[\x01\x02]", "?", text or "").replace(f"`{column}`", _COLUMN)
            return self._number(text.replace(f" {name}", _TABLE) if name else text)

        placed = ((remark, self._place(remark)) for remark in remarks)
        cited = (
            (at.line or 0, blanked(each.message), blanked(each.help), self._number(at.file)) for each, at in placed
        )
        return list(dict.fromkeys(cited))

    def _place(self, remark: Remark) -> Evidence:
        key = (remark.node.id, remark.name, remark.query, remark.at, remark.near)
        if key not in self._places:
            self._places[key] = self._locator.evidence([remark])[0]
        return self._places[key]

    def _number(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers))
