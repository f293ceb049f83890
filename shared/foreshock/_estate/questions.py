"""Checks of a question's arguments, alike for the Python client and the server."""

from __future__ import annotations

from foreshock.errors import ForeshockError
from foreshock.models import ChangeKind


def checked_kind(change: ChangeKind | str | None) -> ChangeKind | None:
    try:
        return None if change is None else ChangeKind(str(change).lower())
    except ValueError:
        raise ForeshockError(f"`{change}` is not a kind of change. Give one of: {', '.join(ChangeKind)}.") from None


def checked_depth(depth: object) -> int | None:
    if depth is None or (isinstance(depth, int) and depth >= 1):
        return depth and int(depth)
    raise ForeshockError(f"The depth must be a whole number from 1 up, or None for no limit, not {depth!r}.")
