"""The words of a message or a ticket, as plain text that each service then lays out."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from foreshock._alerts.breaks import Break
from foreshock._alerts.ledger import Notice
from foreshock._report import printable
from foreshock.models import Verdict

_FATES = {
    Verdict.BREAKS: "breaks",
    Verdict.UNPROVEN: "may break",
    Verdict.BLOCKED: "goes stale",
    Verdict.DRIFTS: "can change its values",
    Verdict.RESHAPED: "changes its columns",
}


@dataclass(frozen=True)
class Letter:
    title: str
    opening: str
    items: Sequence[Sequence[str]]
    """Each a heading and its lines."""
    link: str = ""

    def laid_out(self, layout: Callable[[Letter], dict[str, Any]], most_items: int, size: int) -> dict[str, Any]:
        """With as many items as keep its JSON within `size`, and a count of the others."""
        shown = min(most_items, len(self.items))
        while True:
            items = [[cut(line, 400) for line in item] for item in self.items[:shown]]
            items += [[f"And {len(self.items) - shown} more."]] if shown < len(self.items) else []
            result = layout(Letter(self.title, cut(self.opening, 400), items, self.link))
            if not shown or len(json.dumps(result)) <= size:
                return result
            shown -= 1

    def lines(self) -> list[str]:
        items = (f"{'    ' if at else '  - '}{line}" for item in self.items for at, line in enumerate(item))
        return [printable(line) for line in (self.title, self.opening, *items, self.link) if line]


def cut(text: str, most: int) -> str:
    """One printable line. Both services count UTF-16 units."""
    units = printable(text).encode("utf-16-le")
    if len(units) <= 2 * most:
        return units.decode("utf-16-le")
    return units[: 2 * most - 2].decode("utf-16-le", "ignore") + "…"


def bundles(notices: Iterable[Notice]) -> list[list[Notice]]:
    """What goes out together: a message for each channel, a ticket for each owner, a reply for each of those."""
    groups: dict[object, list[Notice]] = {}
    for each in sorted(notices, key=lambda each: (each.service, each.address, each.about.consumer, each.about.id)):
        owner = (each.about.owner or "").casefold() if each.service == "jira" and each.sent_as is None else None
        about = each.ending or (each.where if each.sent_as is None else "")
        key = (each.service, each.address, owner, each.sent_as, about, each.is_proven, each.is_commented)
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def letter_for(bundle: Sequence[Notice], left: int = 0) -> Letter:
    """`left` counts the breaks of its message or ticket that are still open."""
    first = bundle[0]
    breaks = sorted((each.about for each in bundle), key=lambda each: -each.verdict.gravity)
    who = _some([each.consumer for each in breaks], "consumers")
    if first.ending:
        opening = f"{left} more still open." if left else "Nothing more is open here." if first.sent_as else ""
        items = [[each.consumer, *([f"Was: {each.evidence}"] if each.evidence else [])] for each in breaks]
        return Letter(f"{first.ending}: {who}", opening, items)
    label = "Break" if breaks[0].verdict is Verdict.BREAKS else "Change"
    label = ("Objection" if label == "Break" else "Warning") if all(each.objection for each in breaks) else label
    label = f"Accepted {label.lower()}" if all(each.accepted for each in breaks) else label
    cause = _some([each.cause for each in breaks if each.change], "changes")
    title = f"{label}: {who}{f' ({cause})' if cause else ''}"
    return Letter(title, first.where, [_item(each) for each in breaks], first.link)


def _some(names: list[str], plural: str) -> str:
    distinct = set(names)
    return f"{len(distinct)} {plural}" if len(distinct) > 1 else "".join(distinct)


def _item(found: Break) -> list[str]:
    heading = f"{found.consumer} {found.objection or _FATES.get(found.verdict, 'is affected')}"
    facts = {
        "Change": found.change and f"{found.cause} ({found.risk} risk)",
        "Why": found.evidence,
        "To mend": found.advice,
        "Accepted": found.accepted,
        "Owner": found.owner,
    }
    return [heading, *(f"{name}: {text}" for name, text in facts.items() if text)]
