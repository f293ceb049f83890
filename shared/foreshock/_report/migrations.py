"""Who still has to migrate, by owner."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from foreshock._policy.acceptance import ACCEPTED_FILE, today
from foreshock._report.frame import place
from foreshock._report.style import BOLD, GOOD, VERDICT_STYLES, Paint
from foreshock._report.text import describe_change
from foreshock._words import counted
from foreshock.models import Verdict

if TYPE_CHECKING:
    from foreshock._policy.migration import Migration


def render_migrations(pending: Sequence[Migration], paint: Paint) -> str:
    if not pending:
        return paint("Nobody is left to migrate.", GOOD) + f" {ACCEPTED_FILE} can be deleted once this is deployed."
    by_owner: dict[str, list[Migration]] = {}
    for each in pending:
        by_owner.setdefault(each.owner_team or "no owner named", []).append(each)
    count = len({each.id for each in pending})
    heading = f"{count} consumer{' still has' if count == 1 else 's still have'} to migrate:"
    return "\n\n".join([heading, *("\n".join(_owner(name, own, paint)) for name, own in by_owner.items())])


def _owner(name: str, pending: list[Migration], paint: Paint) -> Iterator[str]:
    yield paint(name, BOLD)
    groups: dict[str, list[Migration]] = {}
    for each in pending:
        title = f"{paint(describe_change(each.change))}, {_deadline(each, paint)}: {paint(each.reason)}"
        groups.setdefault(title, []).append(each)
    for title, consumers in groups.items():
        yield f"  {title}"
        for each in consumers:
            yield f"    {paint(f'{each.verdict}:', VERDICT_STYLES[each.verdict])} {paint(each.name, BOLD)}"
            for evidence in each.evidence[:1]:
                yield f"      {paint(': '.join(filter(None, (place(evidence), evidence.message))))}"


def _deadline(migration: Migration, paint: Paint) -> str:
    if migration.expired:
        return paint(f"overdue since {migration.until}", VERDICT_STYLES[Verdict.BREAKS])
    days = (migration.until - today()).days
    return f"until {migration.until} ({counted(days, 'day') + ' left' if days else 'today'})"
