"""When what is deprecated may go."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from foreshock._estate.facts import Deprecation
from foreshock._policy.acceptance import today
from foreshock._words import counted

NOTICE_DAYS = 30
TOO_EARLY = "removed-too-early"


class Obstacle(NamedTuple):
    cause: str
    advice: str


def notice_days(mark: Deprecation) -> int:
    return NOTICE_DAYS if mark.notice_days is None else mark.notice_days


def notice_start(mark: Deprecation) -> date | None:
    return mark.deprecated_on or mark.seen_on


def first_day(mark: Deprecation) -> date | None:
    """On which it may go. None if its notice has not started."""
    start, days = notice_start(mark), notice_days(mark)
    if mark.fault or (days and not start):
        return None
    if start is None:
        return mark.removal_on or today()
    ends = date.fromordinal(min(start.toordinal() + days, date.max.toordinal()))
    return max(ends, mark.removal_on or date.min)


def days_left(mark: Deprecation) -> int | None:
    day = first_day(mark)
    return None if day is None else max(0, (day - today()).days)


def obstacles(mark: Deprecation, version: str = "") -> Iterator[Obstacle]:
    """Why it may not go today. `version` is that of its contract after the change."""
    day, left = first_day(mark), days_left(mark)
    if mark.fault:
        yield Obstacle(f"its mark cannot be read: {mark.fault}", "keep it, and mend the mark in a change of its own")
    elif day is None:
        yield Obstacle(
            f"its notice of {counted(notice_days(mark), 'day')} has not started: it has no `deprecated_on`, "
            "and no production run is known to have seen the mark",
            "keep it, and in a change of its own add `deprecated_on: YYYY-MM-DD`, the day that its readers were told",
        )
    elif left:
        is_stated = day == mark.removal_on
        why = "its removal date is" if is_stated else f"{_notice_in_words(mark)} ends on"
        yield Obstacle(f"{why} {day}, in {counted(left, 'day')}", f"keep it until {day}")
    if (target := awaited_version(mark, version)) is not None:
        now = f"the contract is at {version}" if version else "the contract states no `version`"
        yield Obstacle(f"it is promised until version {target}, and {now}", f"keep it until version {target}")


def awaited_version(mark: Deprecation, version: str) -> str | None:
    target = mark.removal_target or mark.removed_in
    return target if _release(version) < _release(target) else None


def terms(mark: Deprecation) -> str:
    """Such as "may go from 2030-01-31 (12 days left)"."""
    day, left = first_day(mark), days_left(mark)
    version = f" and version {mark.removal_target}" if mark.removal_target else ""
    if day is None:
        return (
            f"may go from {mark.removal_on}{version} at the earliest" if mark.removal_on else "has no removal date yet"
        )
    return f"may go from {day}{version} ({counted(left, 'day') + ' left' if left else 'its notice has run'})"


def _notice_in_words(mark: Deprecation) -> str:
    seen = "" if mark.deprecated_on else ", when production first saw the mark,"
    return f"its notice of {counted(notice_days(mark), 'day')} from {notice_start(mark)}{seen}"


def _release(version: str) -> tuple[int, ...]:
    """So that 1.10 follows 1.9, v2 is 2.0.0, and 2.0.0-rc1 is not yet that."""
    found = re.match(r"[vV]?(\d{1,18}(?:[.-]\d{1,18})*)(-?[a-zA-Z])?", version.strip())
    numbers = [int(part) for part in re.split(r"[.-]", found[1])] if found else []
    return (*numbers, *[0] * (8 - len(numbers)), -1 if found and found[2] else 0)
