"""The secrets, and the addresses that they are sent to. A pull request can edit foreshock.yml, so none is there."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Mapping

SLACK_TOKEN = "FORESHOCK_SLACK_TOKEN"
SLACK_WEBHOOK = "FORESHOCK_SLACK_WEBHOOK"
SLACK_URL = "FORESHOCK_SLACK_URL"
JIRA_URL = "FORESHOCK_JIRA_URL"
JIRA_EMAIL = "FORESHOCK_JIRA_EMAIL"
JIRA_TOKEN = "FORESHOCK_JIRA_TOKEN"


class Credentials:
    """Those of the environment. `more` has the same names, and comes first."""

    def __init__(self, more: Mapping[str, str] | None = None) -> None:
        given = (*os.environ.items(), *(more or {}).items())
        ours = ("FORESHOCK_SLACK_", "FORESHOCK_JIRA_")
        self._values = {name: text.strip() for name, text in given if name.startswith(ours) and text.strip()}

    def get(self, name: str) -> str:
        return self._values.get(name, "")

    def webhook(self, channel: str) -> str:
        """A webhook posts to one channel only. The default one serves where there is no token to choose with."""
        own = self.get(webhook_name(channel))
        return own or ("" if self.get(SLACK_TOKEN) else self.get(SLACK_WEBHOOK))

    @property
    def jira_login(self) -> str:
        return base64.b64encode(f"{self.get(JIRA_EMAIL)}:{self.get(JIRA_TOKEN)}".encode(errors="replace")).decode()

    def lacking(self, service: str, address: str) -> str:
        """The variables to set before this address can be reached."""
        if service == "jira":
            return ", ".join(name for name in (JIRA_URL, JIRA_EMAIL, JIRA_TOKEN) if not self.get(name))
        if self.webhook(address) or (address and self.get(SLACK_TOKEN)):
            return ""
        return f"{SLACK_TOKEN} or {webhook_name(address)}" if address else SLACK_WEBHOOK

    def hidden_in(self, text: str) -> str:
        """A proxy's error page may repeat the request."""
        secrets = {self.get(SLACK_TOKEN), self.get(JIRA_TOKEN), self.jira_login if self.get(JIRA_TOKEN) else ""}
        for name, value in self._values.items():
            if name.startswith(SLACK_WEBHOOK):
                last = value.rstrip("/").rpartition("/")[2]
                secrets |= {value, last if len(last) > 7 else ""}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***").replace(repr(secret)[1:-1], "***")
        return text


def webhook_name(channel: str) -> str:
    """
    >>> webhook_name("finance-data")
    'FORESHOCK_SLACK_WEBHOOK_FINANCE_DATA'
    """
    return f"{SLACK_WEBHOOK}_{re.sub(r'[^A-Z0-9]', '_', channel.upper())}" if channel else SLACK_WEBHOOK
