"""Where a break is told: by its owner and its risk."""

from __future__ import annotations

from foreshock._alerts.breaks import Break
from foreshock._alerts.ledger import Service
from foreshock._config import Config
from foreshock._policy.owners import contact_of
from foreshock.models import Risk

_HIGHEST_FIRST = [risk.value for risk in Risk]


def routes(found: Break, config: Config) -> dict[Service, str]:
    """The address in each service that wants this risk. It is empty where neither the owner nor the default has one."""
    contact = contact_of(found.owner, config.owners)
    slack, jira = config.alerts.slack, config.alerts.jira
    addresses: dict[Service, str] = {}
    if slack and _reaches(found.risk, slack.risk):
        addresses["slack"] = (contact.slack or slack.channel or "").strip().removeprefix("#")
    if jira and _reaches(found.risk, jira.risk):
        addresses["jira"] = (contact.jira or jira.project or "").strip().upper()
    return addresses


def _reaches(risk: Risk, lowest: str) -> bool:
    return _HIGHEST_FIRST.index(risk.value) <= _HIGHEST_FIRST.index(lowest)
