"""Sending what is due. A sender first takes the notices for itself, so no two send the same one."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from foreshock._alerts import ledger as ledgers
from foreshock._alerts.credentials import Credentials
from foreshock._alerts.ledger import Ledger, Notice
from foreshock._alerts.letters import bundles, cut
from foreshock._alerts.slack import Slack, channel_name
from foreshock._config import Config
from foreshock._config.alerts import JiraRoute
from foreshock._http import HttpError
from foreshock._store import Store
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._alerts.jira import Jira

SECONDS = 10
"""After this long with one service, a sender starts no further request to it."""
_LONGEST_PAUSE = 3600
_HOLD_SECONDS = 90
"""Past a sender's time. What a sender that was killed had taken is free again after it."""
_LATER = "It is kept for the next sender, or `foreshock alerts`."


class Courier:
    def __init__(self, store: Store, config: Config, credentials: Credentials, seconds: float = SECONDS) -> None:
        self._store, self._config, self._credentials = store, config, credentials
        self._seconds = seconds
        self._slack = Slack(credentials, seconds)

    @cached_property
    def jira(self) -> Jira:
        from foreshock._alerts.jira import Jira

        return Jira(self._credentials, self._config.alerts.jira or JiraRoute(), self._seconds)

    def send(self, *, at_once: bool = False) -> list[str]:
        """A line for each thing sent or not. `at_once` does not wait out the pause after a failure."""
        ledger, taken = ledgers.edit(self._store, partial(self._take, at_once))
        lines = [self._deliver(bundle, ledger) for bundle in bundles(taken)]
        lacking = {
            f"Not sent to {destination(each)}: set {names}. {_LATER}"
            for each in ledger.values()
            if each.is_pending and (names := self._credentials.lacking(each.service, each.address))
        }
        return [*filter(None, lines), *sorted(lacking)]

    def explained(self, error: Exception) -> str:
        text = str(error) if isinstance(error, ForeshockError) else f"{type(error).__name__}: {error}"
        return cut(self._credentials.hidden_in(text), 500).rstrip(".") + "."

    def _take(self, at_once: bool, ledger: Ledger) -> tuple[Ledger, list[Notice]]:
        now = time.time()
        due = [
            each
            for each in ledger.values()
            if each.is_pending and not self._credentials.lacking(each.service, each.address)
            if now >= max(each.held_until, each.not_before, 0 if at_once else _next_try(each))
        ]
        for notice in due:
            notice.held_until = now + 2 * self._seconds + _HOLD_SECONDS
        return ledger, due

    def _deliver(self, bundle: Sequence[Notice], ledger: Ledger) -> str:
        first, fault = bundle[0], None
        try:
            service = self._slack if first.service == "slack" else self.jira
            done = "" if first.ending and first.sent_as is None else service.deliver(bundle, ledger)
            line = done and f"{destination(first)}: {done}"
        except Exception as error:  # An answer of any shape may come, and the other bundles still go.
            fault, line = error, f"Not sent to {destination(first)}: {self.explained(error)} {_LATER}"
        ledgers.edit(self._store, partial(self._settle, bundle, fault))
        return line

    def _settle(self, bundle: Sequence[Notice], fault: Exception | None, ledger: Ledger) -> None:
        """Others may have seen the break, or its end, while it was being sent."""
        asked = fault.retry_after if isinstance(fault, HttpError) else None
        for sent in (each for each in bundle if each.key in ledger):
            notice = ledger[sent.key]
            notice.sent_as, notice.labelled, notice.is_commented = sent.sent_as, sent.labelled, sent.is_commented
            notice.held_until, notice.error = 0, self.explained(fault) if fault else ""
            notice.failures, notice.failed_at = (notice.failures + 1, time.time()) if fault else (0, 0)
            notice.not_before = time.time() + min(asked, _LONGEST_PAUSE) if asked else 0
            is_announced = sent.ending and not fault
            if notice.ending and (is_announced or notice.sent_as is None):
                del ledger[sent.key]
            elif is_announced:
                notice.sent_as, notice.labelled, notice.is_commented = None, [], False


def destination(notice: Notice) -> str:
    if notice.service == "jira":
        return f"Jira {notice.address}"
    return f"Slack {channel_name(notice.address)}" if notice.address else "Slack's webhook"


def _next_try(notice: Notice) -> float:
    """At once after one failure, then after a minute, and so on to an hour: an outage must not slow every run."""
    return notice.failed_at + min(60 << min(notice.failures - 2, 6), _LONGEST_PAUSE) if notice.failures > 1 else 0
