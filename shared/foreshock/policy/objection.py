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
