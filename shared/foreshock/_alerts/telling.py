"""From what a host has seen to what is sent. Nothing here raises, so no gate's result depends on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from foreshock._alerts import ledger as ledgers
from foreshock._alerts.credentials import SLACK_WEBHOOK, Credentials
from foreshock._alerts.delivery import Courier, destination
from foreshock._alerts.ledger import Ledger, count_open
from foreshock._alerts.letters import bundles, letter_for
from foreshock._alerts.sightings import Sighting, note
from foreshock._config import Config
from foreshock._report import printable
from foreshock._store import Store
from foreshock.errors import ForeshockError

Look = Callable[[Ledger], Iterable[Sighting]]
"""Called after each reading of the ledger, so that what it reads from the store is never the older of the two."""


def tell(
    store: Store, config: Config, look: Look, credentials: Credentials, courier: Courier | None = None
) -> list[str]:
    remarks = ledgers.edit(store, lambda ledger: _note_all(ledger, look, config, credentials))
    return [*(courier or Courier(store, config, credentials)).send(), *remarks]


def rehearse(store: Store, config: Config, look: Look, credentials: Credentials) -> list[str]:
    """What `tell` would send. It writes nothing, and asks neither service."""
    ledger = ledgers.read(store)
    remarks = _note_all(ledger, look, config, credentials)
    return [*(drafts(ledger) or ["Nothing would be sent."]), *remarks]


def drafts(ledger: Ledger) -> list[str]:
    lines: list[str] = []
    for bundle in bundles(each for each in ledger.values() if each.sent_as is None or each.ending):
        first = bundle[0]
        text = letter_for(bundle, count_open(first, ledger)).lines()
        lines += [f"Would send to {destination(first)}:", *(f"  {line}" for line in text)]
    return lines


def safely(work: Callable[[], list[str]]) -> list[str]:
    """Its lines, fit for a log, or one that says why there are none."""
    try:
        lines = work()
    except Exception as error:
        cause = str(error) if isinstance(error, ForeshockError) else f"{type(error).__name__}: {error}"
        lines = [f"Alerts were not sent: {cause}"]
    credentials = Credentials()
    return [printable(credentials.hidden_in(line)) for line in lines]


def _note_all(ledger: Ledger, look: Look, config: Config, credentials: Credentials) -> list[str]:
    has_webhook = bool(credentials.get(SLACK_WEBHOOK))
    return sorted({remark for sighting in look(ledger) for remark in note(ledger, sighting, config, has_webhook)})
