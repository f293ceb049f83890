"""Counts, lists and names, as people write them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

_T = TypeVar("_T")


def plural(count: int, noun: str) -> str:
    """The noun as it stands after this count."""
    if count == 1:
        return noun
    return f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count} {plural(count, noun)}"


def joined(names: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    names = list(names)
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def fold(items: Sequence[_T], limit: int, show_all: bool = False) -> tuple[Sequence[_T], Sequence[_T]]:
    """What to show and what to hide. A line that says "1 more" takes the room of what it hides."""
    return (items, ()) if show_all or len(items) <= limit + 1 else (items[:limit], items[limit:])


def some(names: Iterable[str], limit: int = 3) -> str:
    """For prose: "a, b and c", or "a, b, c and 4 more"."""
    shown, hidden = fold(list(names), limit)
    return joined([*shown, f"{len(hidden)} more"] if hidden else shown)


def listed(columns: Iterable[str], limit: int = 3) -> str:
    """`some`, with each name in backticks."""
    return some((f"`{name}`" for name in columns), limit)


def at_most(names: Sequence[str], most: int) -> str:
    """For after a colon: "a, b, c", or "a, b, c and 1 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def in_a_line(names: Sequence[str], limit: int, show_all: bool = False) -> str:
    """`at_most`, folded."""
    return at_most(names, len(fold(names, limit, show_all)[0]))


def more(hidden: Sequence[object], unfold: str = "--all") -> str:
    """The line that stands for what `fold` hid."""
    return f"... and {len(hidden)} more" + (f" ({unfold} shows them)" if unfold else "")


def letters(name: str) -> str:
    """What the spellings of a name have in common: `orderId`, `order_id` and `Order ID`."""
    return "".join(filter(str.isalnum, name.lower()))


def kind_of(tool: str, node_type: str) -> str:
    """Such as "unit test" or "airflow task"."""
    kind = node_type.replace("_", " ")
    return kind if tool in ("dbt", kind) else f"{tool} {kind}"
