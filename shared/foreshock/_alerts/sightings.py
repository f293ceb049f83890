"""What one witness has seen, and what that does to the ledger."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from foreshock._alerts.breaks import Break
from foreshock._alerts.ledger import Ledger, Notice
from foreshock._alerts.routes import routes
from foreshock._config import Config

PRODUCTION = "production"
"""The witness of what is broken now. Any other sees only what would break."""
MENDED = "Mended"
LAPSE_DAYS = 30
"""After this long unseen, what never reached production is forgotten: it must not silence a later break."""


def _never(found: Break) -> bool:
    return False


@dataclass(frozen=True)
class Sighting:
    witness: str
    where: str = ""
    """The sentence that opens a message."""
    breaks: Sequence[Break] = ()
    is_gone: Callable[[Break], bool] = _never
    """Whether this witness can tell that a break which it saw is no more. Not having looked is not enough."""
    is_survived: Callable[[Break], bool] = _never
    """Whether production has the change and the consumer works, whoever saw the break."""
    link: str = ""


def note(ledger: Ledger, sighting: Sighting, config: Config, has_default_webhook: bool) -> list[str]:
    """Gives a remark for each owner whom nothing reaches."""
    unreached = set()
    for key, notice in list(ledger.items()):
        if PRODUCTION not in notice.witnesses and not notice.ending and today() - notice.seen_on > LAPSE_DAYS:
            del ledger[key]
    for found in sighting.breaks:
        for service, address in routes(found, config).items():
            fresh = Notice(service=service, address=address, about=found)
            if address or fresh.key in ledger or (service == "slack" and has_default_webhook):
                _confirm(ledger.setdefault(fresh.key, fresh), fresh, sighting)
            else:
                unreached.add((service, found.owner or "a consumer with no owner"))
    seen = {found.id for found in sighting.breaks}
    for notice in [each for each in ledger.values() if not each.ending and each.about.id not in seen]:
        _review(ledger, notice, sighting)
    setting = {"slack": "alerts.slack.channel", "jira": "alerts.jira.project"}
    return [
        f"No {service.title()} route for {owner}: set {setting[service]} in foreshock.yml, or their own under `owners`."
        for service, owner in sorted(unreached)
    ]


def today() -> int:
    return int(time.time() // 86400)


def end(ledger: Ledger, notice: Notice, ending: str, *, is_proven: bool) -> None:
    notice.witnesses, notice.ending, notice.is_proven, notice.failures = [], ending, is_proven, 0
    if notice.sent_as is None and notice.held_until < time.time():
        del ledger[notice.key]  # Nobody heard of it.


def _confirm(notice: Notice, fresh: Notice, sighting: Sighting) -> None:
    if notice.is_commented:  # Its ticket has just been told that it was over.
        notice.sent_as, notice.labelled, notice.is_commented = None, [], False
    notice.ending, notice.is_proven, notice.seen_on = "", False, today()
    notice.witnesses = sorted({*notice.witnesses, sighting.witness})
    if notice.sent_as is None:
        known, found = notice.about, fresh.about
        notice.about = replace(found, change=found.change or known.change, accepted=found.accepted or known.accepted)
        notice.where, notice.link = sighting.where, sighting.link
        if fresh.address and fresh.address != notice.address:
            notice.address, notice.failures = fresh.address, 0


def _review(ledger: Ledger, notice: Notice, sighting: Sighting) -> None:
    if sighting.witness in notice.witnesses and sighting.is_gone(notice.about):
        notice.witnesses.remove(sighting.witness)
        # A merged branch is never checked again, so production's word overrides the branches'.
        if sighting.witness == PRODUCTION or not notice.witnesses:
            end(ledger, notice, MENDED, is_proven=sighting.witness == PRODUCTION)
    elif PRODUCTION not in notice.witnesses and sighting.is_survived(notice.about):
        end(ledger, notice, MENDED, is_proven=True)
