"""From a request to accept, to the entries for the file."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from foreshock._config import Config
from foreshock._estate import Estate, split_name
from foreshock._estate.graph import nearest_matches
from foreshock._impact import Outcome
from foreshock._policy.acceptance import Acceptance, Waiver, plain_name
from foreshock._policy.objection import Objection
from foreshock._policy.ruling import Hearing, with_waivers
from foreshock.errors import UnknownNameError
from foreshock.models import AffectedNode, Change, ChangeKind


class Request(NamedTuple):
    """All but the first two narrow what is accepted."""

    reason: str
    until: date
    table: str | None = None
    column: str | None = None
    kind: ChangeKind | None = None
    to: str | None = None
    consumers: Sequence[str] = ()
    fail_on: str | None = None


def propose(
    request: Request, outcome: Outcome, config: Config, known: Sequence[Acceptance]
) -> tuple[list[Acceptance], list[AffectedNode]]:
    """The new entries, and the nodes that fail even with them."""
    estate, before = outcome.after.estate, outcome.before.estate
    hearing = Hearing(outcome.report(), estate, config, request.fail_on, outcome, before)
    at_fault = [node for node, _ in hearing.at_fault]
    tables = Estate([*before.nodes.values(), *estate.nodes.values()])
    changes = _chosen_changes(request, outcome.changes, tables)
    needed = hearing.cover(known).needed(_chosen_nodes(request.consumers, at_fault), request.reason, request.until)
    new = [each for each in needed if (each.table, each.column, each.change) in changes]
    cover = hearing.cover([*known, *new])
    return new, [node for node in at_fault if not cover.excuse(node.id)]


def waive(
    rules: Sequence[str], request: Request, outcome: Outcome, objections: Sequence[Objection], known: list[Acceptance]
) -> list[Acceptance]:
    """The entries that set aside what these rules object to now, and nothing that they may object to later."""
    tables = Estate([*outcome.before.estate.nodes.values(), *outcome.after.estate.nodes.values()])
    table = tables.find(request.table).id if request.table else None
    failing = [each for each in objections if each.fails]
    for name in set(rules) - {each.rule for each in failing}:
        found = ", ".join(dict.fromkeys(each.rule for each in failing)) or "none"
        raise UnknownNameError(f"Nothing fails by the rule `{name}`. The rules that fail: {found}.")
    waivers: dict[tuple[str, str | None], dict[Waiver, None]] = {}
    for each in with_waivers(failing, known):
        about = each.table or each.id
        is_asked = table in (None, about) and (request.column or "").lower() in ("", (each.column or "").lower())
        if each.fails_check and each.rule in rules and is_asked and _is_among(each, request.consumers):
            waivers.setdefault((about, each.column), {})[Waiver(each.rule, each.id)] = None
    terms = request.reason, request.until
    return [
        Acceptance(table=about, column=column, change=ChangeKind.DROP, reason=terms[0], until=terms[1], waives=(*own,))
        for (about, column), own in waivers.items()
    ]


def _is_among(node: AffectedNode | Objection, names: Sequence[str]) -> bool:
    called = {each.lower() for each in (node.id, node.name, plain_name(node.id))}
    return not names or any(name.lower() in called for name in names)


def _chosen_changes(request: Request, changes: Sequence[Change], estate: Estate) -> set[tuple[object, ...]]:
    if request.table:
        table = estate.find(request.table)
        own = [change for change in changes if change.id == table.id]
        changes = [change for change in own if _is_asked(request, change)]
        if not changes:
            found = ", ".join(f"{each.kind} {each.column or 'the table'}" for each in own) or "none"
            raise UnknownNameError(f"No such change to {table.name} was found. Its changes: {found}.")
    return {(change.id, change.column, change.kind) for change in changes}


def _is_asked(request: Request, change: Change) -> bool:
    def fits(asked: str | None, found: str | None) -> bool:
        return asked is None or (found or "").lower() in (asked.lower(), ".".join(split_name(asked)).lower())

    return fits(request.column, change.column) and fits(request.to, change.to) and request.kind in (None, change.kind)


def _chosen_nodes(names: Sequence[str], nodes: list[AffectedNode]) -> list[AffectedNode]:
    chosen: dict[str, AffectedNode] = {}
    for name in names:
        called = [node for node in nodes if _is_among(node, [name])]
        if not called:
            nearest = nearest_matches(name, (node.name for node in nodes))
            raise UnknownNameError(f"`{name}` is not among the consumers that fail.{nearest}")
        chosen |= {node.id: node for node in called}
    return list(chosen.values()) if names else nodes
