"""The `owners:` section: how to reach each owner, by the name that reports give them."""

from __future__ import annotations

from typing import Annotated

import msgspec

HANDLE = r"^@?\w[\w.-]*(/[\w.-]+)*$"
Handle = Annotated[str, msgspec.Meta(pattern=HANDLE, description='a handle, such as "@user" or "@org/team"')]


class Contact(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reviewers: tuple[Handle, ...] = ()
    """Handles on the code host: `@org/team`, `@user`."""
    slack: str | None = None
    """A Slack channel."""
    jira: str | None = None
    """A Jira project key."""
