"""A graph to draw, as plain data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from foreshock.models import Verdict

FOCUS = "focus"
COLOURS = {
    FOCUS: ("#e0e7ff", "#4338ca"),
    Verdict.BREAKS.value: ("#fee2e2", "#b91c1c"),
    Verdict.UNPROVEN.value: ("#fef3c7", "#b45309"),
    Verdict.BLOCKED.value: ("#f3e8ff", "#7e22ce"),
    Verdict.DRIFTS.value: ("#cffafe", "#0e7490"),
    Verdict.RESHAPED.value: ("#dbeafe", "#1d4ed8"),
    Verdict.READS.value: ("#dcfce7", "#15803d"),
}
"""Fill and border."""
INK = "#111827"
_LONGEST_LABEL = 48


def shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 3] + "..."


class Box(NamedTuple):
    id: str
    label: str
    verdict: Verdict | None = None
    """Colours the box, and is written in it."""
    group: str = ""
    """Boxes of one group are drawn in a frame with this title."""
    detail: str = ""
    """A second line."""
    is_focus: bool = False
    """What the question is about."""

    @property
    def lines(self) -> list[str]:
        return [self.label, *filter(None, (self.detail, self.verdict and self.verdict.value))]

    @property
    def look(self) -> str | None:
        """A key of `COLOURS`."""
        return self.verdict.value if self.verdict else FOCUS if self.is_focus else None


class Arrow(NamedTuple):
    source: str
    target: str
    label: str = ""
    dashed: bool = False


class Diagram:
    """Boxes get plain names, so that no id of the user's has to be spelled in another language."""

    def __init__(self, boxes: Iterable[Box], arrows: Iterable[Arrow]) -> None:
        unique = {box.id: box for box in boxes}
        names = {key: f"n{number}" for number, key in enumerate(unique)}
        self.boxes = {names[key]: box for key, box in unique.items()}
        self.arrows = [
            arrow._replace(source=names[arrow.source], target=names[arrow.target])
            for arrow in dict.fromkeys(arrows)
            if arrow.source in names and arrow.target in names
        ]
        self.groups: dict[str, list[str]] = {}
        for name, box in self.boxes.items():
            self.groups.setdefault(box.group, []).append(name)
