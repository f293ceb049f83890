"""What a check holds against a change whatever its verdicts, as for a notice that has not run."""

from __future__ import annotations

import msgspec

from foreshock.models import Evidence


class Objection(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    """A stable id, such as `removed-too-early`."""
    id: str
    """The node that it is about."""
    name: str
    owner_team: str | None
    evidence: Evidence
    fails: bool = True
    """False for a warning."""
    table: str | None = None
    """The id of the table whose promise is at stake, where that is another node than `id`."""
    column: str | None = None
    is_news: bool = True
    """False for a warning that stood before this change, of which no owner is told again."""
    accepted: str | None = None
    """Set by the ruling: the reason and expiry with which it is waived."""

    @property
    def fails_check(self) -> bool:
        return self.fails and not self.accepted

    @property
    def weight(self) -> str:
        return "accepted" if self.accepted else "refused" if self.fails else "warning"
