"""The verdict on a run, as plain data."""

from __future__ import annotations

from enum import Enum

import msgspec

from foreshock.models import AffectedNode, Change


class Concern(Enum):
    """What is worth a warning, in the order in which they are shown."""

    ACCEPTED = "accepted"
    PRODUCTION = "production"
    CONTRACT = "contract"
    OUTSIDE_LATER = "outside_later"
    FIX_NOT_SELECTED = "fix_not_selected"
    VIEW_DROPPED = "view_dropped"
    VIEW_INVALID = "view_invalid"
    SEED = "seed"
    ABANDONED = "abandoned"
    TEST = "test"
    ADVISORY = "advisory"
    OLDER = "older"
    UNPROVEN = "unproven"
    DRIFTS = "drifts"


class Caution(msgspec.Struct, frozen=True):
    concern: Concern
    nodes: list[AffectedNode]
    select: list[str] = []
    """Selectors of the run that would settle it."""


class Decision(msgspec.Struct, kw_only=True):
    written: int
    """How many relations the run writes."""
    changes: list[Change] = []
    stops: list[AffectedNode] = []
    """What the run would break. It may go ahead only if there is nothing here."""
    allowed: list[AffectedNode] = []
    """What it would break too, but on purpose."""
    accepted: dict[str, str] = {}
    """For those, and for nodes that only earn a warning, the reason and the expiry of their acceptance."""
    blocked: list[AffectedNode] = []
    causes: dict[str, list[str]] = {}
    """For each node that the run would break, the selected nodes that do it."""
    exclude: list[str] = []
    """Selectors that, left out, let the rest of the run go ahead."""
    failing: list[AffectedNode] = []
    """Selected nodes that will fail whatever else is built."""
    cautions: list[Caution] = []
    notes: list[str] = []
    unrecorded: list[str] = []
    """Selected nodes whose SQL only dbt can tell, and that no run has recorded, so that an edit would go unseen."""
    missed: list[AffectedNode] = []
    """Outside consumers that an earlier build broke, and that no run has recorded as broken."""
    mended: dict[str, list[str]] = {}
    """Open breaks that are over once the listed nodes are built."""

    def warn(self, concern: Concern, nodes: list[AffectedNode], select: list[str] | None = None) -> None:
        if nodes:
            self.cautions.append(Caution(concern, nodes, select or []))
