"""`foreshock check --notify`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from foreshock._alerts.breaks import Break, break_of_objection, breaks_of, consumer_mark, in_words, is_of_dbt, mark_of
from foreshock._alerts.credentials import Credentials
from foreshock._alerts.delivery import Courier
from foreshock._alerts.ledger import Ledger, Notice
from foreshock._alerts.origin import origin_of
from foreshock._alerts.sightings import Sighting, today
from foreshock._alerts.telling import rehearse, safely, tell
from foreshock._cache import Cache
from foreshock._config import Config
from foreshock._estate import Estate
from foreshock._impact import World
from foreshock._policy import fails
from foreshock._policy.assessment import Assessment
from foreshock._policy.objection import Objection
from foreshock._readers.dbt.files import project_name
from foreshock._sql import Scopes
from foreshock._store import open_store
from foreshock.models import ImpactReport, Verdict

_UNCONFIGURED = "Nobody is told: foreshock.yml has no `alerts:` with `slack:` or `jira:`."


def tell_of_check(
    root: Path,
    config: Config,
    estate: Estate,
    report: ImpactReport,
    assessments: Sequence[Assessment],
    accepted: Mapping[str, str],
    dry_run: bool = False,
    objections: Sequence[Objection] = (),
    contract: str = "",
) -> list[str]:
    """Lines to print. It never raises. A check of one `contract` takes back only what a check of that one saw."""
    if not config.alerts.are_on:
        return [_UNCONFIGURED]
    return safely(
        lambda: _Check(root, config, estate, report, objections, contract).tell(assessments, accepted, dry_run)
    )


class _Check:
    def __init__(
        self,
        root: Path,
        config: Config,
        estate: Estate,
        report: ImpactReport,
        objections: Sequence[Objection],
        contract: str,
    ) -> None:
        self._root, self._config, self._estate, self._report = root, config, estate, report
        self._origin = origin_of(root)
        self._project = f"{contract} against {_project_name(root)}" if contract else _project_name(root)
        self._witness = f"{self._project}: {self._origin.name}"
        self._nodes = {consumer_mark(node.id): node for node in estate.nodes.values()}
        self._objected = [(each, break_of_objection(each, self._in_words(each))) for each in objections]
        self._in_doubt = {
            consumer_mark(node.id)
            for node in report.affected_nodes
            if fails(node.verdict, Verdict.BLOCKED) or fails(node.verdict, config.alerts.verdict)
        }

    def tell(self, assessments: Sequence[Assessment], accepted: Mapping[str, str], dry_run: bool) -> list[str]:
        store, credentials = open_store(self._root), Credentials()
        where = f"Found by a check of {self._project}, in {self._origin.name}."
        found = self._breaks(assessments, accepted)
        found += [told for each, told in self._objected if each.fails or each.is_news]
        sighting = Sighting(self._witness, where, found, self._is_gone, link=self._origin.link)
        if dry_run:
            return rehearse(store, self._config, lambda ledger: [sighting], credentials)
        courier = Courier(store, self._config, credentials, seconds=30)
        tickets, remarks = self._tickets(courier, credentials)

        def look(ledger: Ledger) -> list[Sighting]:
            for notice in (self._recovered(*each) for each in tickets.items()):
                ledger.setdefault(notice.key, notice)
            return [sighting]

        return [*remarks, *tell(store, self._config, look, credentials, courier)] or ["No new alert to send."]

    def _in_words(self, objection: Objection) -> str:
        node = self._estate.nodes.get(objection.id)
        return in_words(node.tool, node.type, node.name) if node else objection.name

    def _breaks(self, assessments: Sequence[Assessment], accepted: Mapping[str, str]) -> list[Break]:
        reaching: dict[str, list[Assessment]] = {}
        for each in assessments:
            for node in each.affected:
                reaching.setdefault(node.id, []).append(each)
        found = []
        for node in (each for each in self._report.affected_nodes if fails(each.verdict, self._config.alerts.verdict)):
            risks = {each.change: each.risk for each in reaching.get(node.id, ())}
            for one in breaks_of(node, [*risks] or self._report.changes, accepted.get(node.id, "")):
                # A change that is proven to break this consumer is no low risk to it, even if it only adds a column.
                is_rated = one.change in risks and node.verdict is not Verdict.BREAKS
                found.append(replace(one, risk=risks[one.change]) if one.change and is_rated else one)
        return found

    def _tickets(self, courier: Courier, credentials: Credentials) -> tuple[dict[str, str], list[str]]:
        """What earlier checks of the same origin left in Jira, which a new store does not know."""
        if not self._config.alerts.jira or credentials.lacking("jira", ""):
            return {}, []
        try:
            return courier.jira.seen_by(self._witness), []
        except Exception as error:  # Slack is told all the same.
            return {}, [f"Jira was not searched for mended breaks: {courier.explained(error)}"]

    def _recovered(self, break_id: str, ticket: str) -> Notice:
        node = self._nodes.get(mark_of(break_id))
        consumer = in_words(node.tool, node.type, node.name) if node else "a consumer that was removed"
        return Notice(
            service="jira",
            address=ticket.rpartition("-")[0],
            about=Break(id=break_id, consumer=consumer, consumer_id=node.id if node else ""),
            witnesses=[self._witness],
            labelled=[self._witness],
            seen_on=today(),
            sent_as=ticket,
        )

    def _is_gone(self, found: Break) -> bool:
        mark = mark_of(found.id)
        if not self._origin.sees_mending or mark in self._in_doubt or any(found.id == b.id for _, b in self._objected):
            return False
        if mark not in self._nodes:
            return is_of_dbt(mark)  # An outside consumer may only be unknown here.
        # Once the earlier side has the change too, the break is in no diff, and is still there.
        return not self._world.faults(self._nodes[mark].id)

    @cached_property
    def _world(self) -> World:
        return World(self._estate, Scopes(Cache()), live=False)


def _project_name(root: Path) -> str:
    return project_name(root) or root.name
