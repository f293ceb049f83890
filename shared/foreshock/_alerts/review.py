"""`foreshock alerts`: bringing the ledger up to date with no new sighting, and listing it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal

import msgspec

from foreshock._alerts.delivery import destination
from foreshock._alerts.ledger import Ledger, Notice, Service
from foreshock._alerts.routes import routes
from foreshock._alerts.runs import as_it_stands, broken_in_production
from foreshock._alerts.sightings import PRODUCTION, end, note
from foreshock._config import Config
from foreshock._store import Store


class Row(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    consumer: str
    consumer_id: str
    change: str | None
    owner_team: str | None
    service: Service
    to: str
    state: Literal["sent", "pending", "ending"]
    sent_as: str | None
    seen_by: list[str]
    failures: int
    error: str | None


def review(store: Store, config: Config, withdrawn: Collection[str], ledger: Ledger) -> None:
    """Notices breaks that have closed since, and sends what failed to where the settings now say."""
    if any(PRODUCTION in each.witnesses for each in ledger.values()):
        note(ledger, as_it_stands(broken_in_production(store), "", ()), config, has_default_webhook=False)
    for notice in list(ledger.values()):
        if not notice.ending and (notice.about.id in withdrawn or notice.about.consumer_id in withdrawn):
            end(ledger, notice, "Withdrawn", is_proven=True)
        elif notice.sent_as is None and notice.is_misaddressed:
            notice.address = routes(notice.about, config).get(notice.service) or notice.address


def listed(ledger: Ledger) -> list[Row]:
    """Those that are pending come last, where a terminal shows them."""
    return sorted(map(_row, ledger.values()), key=lambda row: (row.state != "sent", row.consumer, row.id, row.to))


def summary(rows: Sequence[Row]) -> list[str]:
    lines = []
    for row in rows:
        ticket = f" as {row.sent_as}" if row.service == "jira" and row.sent_as else ""
        lines.append(f"{row.state:<8}{row.id}  {row.consumer}{f' ({row.change})' if row.change else ''}")
        lines.append(f"        to {row.to}{ticket}" + (f"; seen in {', '.join(row.seen_by)}" if row.seen_by else ""))
        lines += [f"        try {row.failures} failed: {row.error}"] if row.error else []
    pending = sum(row.state != "sent" for row in rows)
    return [*lines, f"{len(rows) - pending} sent, {pending} pending." if rows else "No alert is open or pending."]


def _row(notice: Notice) -> Row:
    about = notice.about
    return Row(
        id=about.id,
        consumer=about.consumer,
        consumer_id=about.consumer_id,
        change=about.cause or None,
        owner_team=about.owner,
        service=notice.service,
        to=destination(notice),
        state="ending" if notice.ending else "pending" if notice.sent_as is None else "sent",
        sent_as=notice.sent_as or None,
        seen_by=notice.witnesses,
        failures=notice.failures,
        error=notice.error or None,
    )
