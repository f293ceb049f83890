"""Long lists, cut short."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

_T = TypeVar("_T")


def fold(items: Sequence[_T], limit: int, show_all: bool = False) -> tuple[Sequence[_T], Sequence[_T]]:
    """What to show and what to hide. A line that says "1 more" takes the room of what it hides."""
    return (items, ()) if show_all or len(items) <= limit + 1 else (items[:limit], items[limit:])


def in_a_line(names: Sequence[str], limit: int, show_all: bool = False) -> str:
    shown, hidden = fold(names, limit, show_all)
    return ", ".join(shown) + (f" and {len(hidden)} more" if hidden else "")


def more(hidden: Sequence[object], unfold: str = "--all") -> str:
    return f"... and {len(hidden)} more" + (f" ({unfold} shows them)" if unfold else "")


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{count} {noun if count == 1 else plural}"
