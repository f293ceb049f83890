"""Accepted breaks in a dbt run, and in the store for workers that cannot read the project."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import msgspec

from foreshock._cache import digest
from foreshock._estate import Estate, Node
from foreshock._gate.decision import Caution, Concern, Decision
from foreshock._gate.forecast import Future
from foreshock._gate.run import names, stored_inputs
from foreshock._gate.tables import Tables
from foreshock._impact import Outcome
from foreshock._impact.diff import restate_incrementals
from foreshock._impact.shifts import Shifts
from foreshock._policy.acceptance import ACCEPTED_FILE, Acceptance
from foreshock._policy.blame import Blame
from foreshock._policy.cover import Cover, PassesOn
from foreshock._store import Environment, Store
from foreshock.errors import ForeshockError
from foreshock.models import ChangeKind

_OF_A_CHANGE = (Concern.PRODUCTION, Concern.OUTSIDE_LATER, Concern.TEST, Concern.UNPROVEN, Concern.DRIFTS)


def honour(
    decision: Decision, acceptances: Sequence[Acceptance], futures: Sequence[Future], passes_on: PassesOn
) -> None:
    """Turns the stops that are accepted into warnings. A node that breaks in several futures must be so in each."""
    blames = [Blame.in_outcome(future.outcome) for future in futures]
    readings = [[blame, *_as_written(future.outcome)] for blame, future in zip(blames, futures, strict=True)]
    covers = [(each[0].verdicts, [Cover(acceptances, one, passes_on=passes_on) for one in each]) for each in readings]
    warned = [node for caution in decision.cautions if caution.concern in _OF_A_CHANGE for node in caution.nodes]
    for node in (*decision.stops, *warned):
        asked = [each for verdicts, each in covers if verdicts.get(node.id) is node.verdict]
        excuses = [next(filter(None, (cover.excuse(node.id) for cover in each)), "") for each in asked]
        if excuses and all(excuses):
            decision.accepted[node.id] = excuses[-1]
        elif days := [day for each in asked for cover in each if (day := cover.lapsed(node.id))]:
            decision.notes.append(f"The break of {node.name} was accepted only until {max(days)}, which has passed.")
    decision.allowed = [node for node in decision.stops if node.id in decision.accepted]
    decision.stops = [node for node in decision.stops if node.id not in decision.accepted]
    decision.cautions = [caution for each in decision.cautions if (caution := _without(each, decision.accepted)).nodes]
    decision.warn(Concern.ACCEPTED, [*decision.allowed, *(node for node in warned if node.id in decision.accepted)])
    breaking = {node.id for node in decision.stops}
    decision.blocked = [node for node in decision.blocked if breaking.intersection(blames[-1].stoppers(node.id))]


def _as_written(outcome: Outcome) -> list[Blame]:
    """`foreshock accept` names an incremental model's change as written, not as `on_schema_change` lets it through."""
    if outcome.outgrown.isdisjoint(outcome.edited):
        return []
    restated = dataclasses.replace(outcome, as_written=Shifts())
    restate_incrementals(restated)
    return [Blame.in_outcome(restated)]


def following(estate: Estate, tables: Tables, left: Future) -> PassesOn:
    """A table follows a change if nothing shows an edit to it, and a column that it loses is gone from its inputs."""

    def passes_on(table: str, acceptance: Acceptance) -> bool:
        if table not in estate.nodes or tables.is_edited(table):
            return False
        inputs = [each for each in stored_inputs(estate, table) if acceptance.table in estate.upstream([each])]
        if acceptance.change not in (ChangeKind.DROP, ChangeKind.RENAME):
            return bool(inputs)
        lost = (acceptance.column or "").lower()
        return bool(inputs) and all(lost not in names(left.outcome.after.columns(each)) for each in inputs)

    return passes_on


def _without(caution: Caution, accepted: dict[str, str]) -> Caution:
    nodes = [node for node in caution.nodes if node.id not in accepted or caution.concern not in _OF_A_CHANGE]
    return Caution(caution.concern, nodes, caution.select)


def _shelf(name: str) -> Environment:
    """Beside the projects' outlines, where nothing counts as a consumer."""
    return Environment.named(f"{name} accepted outlines")


def publish_accepted(store: Store, name: str, project: str, acceptances: Sequence[Acceptance]) -> None:
    """`name` is `production` or the target's."""
    text = msgspec.json.encode(acceptances).decode()
    version = digest(text) if acceptances else None
    if store.producers(_shelf(name)).get(project) != version:
        file = Node(id=f"accepted.{project}", name=ACCEPTED_FILE, tool="dbt", type="accepted", description=text)
        store.publish(_shelf(name), project, [file] if version else [], version or "")


def stored_accepted(store: Store, name: str) -> list[Acceptance]:
    """As the last run of each project found them."""
    files = store.consumers(_shelf(name))
    try:
        return [each for file in files for each in msgspec.json.decode(file.description, type=list[Acceptance])]
    except msgspec.DecodeError as error:
        advice = "Give dbt and Airflow one Foreshock version."
        raise ForeshockError(f"The store's accepted breaks are unreadable ({error}). {advice}") from None
