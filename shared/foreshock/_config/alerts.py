"""The `alerts:` section: who is told what, and where. It holds no secret, and no address that one is sent to."""

from __future__ import annotations

from typing import ClassVar, Literal

import msgspec

_Risk = Literal["high", "medium", "low"]


class SlackRoute(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    shorthand: ClassVar[str] = "channel"

    channel: str | None = None
    """The channel for owners who have none of their own."""
    risk: _Risk = "medium"
    """The lowest risk that earns a message."""


class JiraRoute(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    shorthand: ClassVar[str] = "project"

    project: str | None = None
    """The project key for owners who have none of their own."""
    risk: _Risk = "high"
    """The lowest risk that earns a ticket."""
    issue_type: str = "Task"
    """The type of the tickets that are opened."""
    done: str | None = None
    """The transition or status that closes a ticket. By default, the first that leads to a done status."""


class Alerts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    slack: SlackRoute | None = None
    """Turns Slack messages on."""
    jira: JiraRoute | None = None
    """Turns Jira tickets on."""
    verdict: Literal["breaks", "unproven", "blocked", "drifts", "reshaped"] = "breaks"
    """The mildest verdict that a check tells of."""

    @property
    def are_on(self) -> bool:
        return bool(self.slack or self.jira)
