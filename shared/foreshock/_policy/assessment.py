"""Each change with its risk, what it reaches, and how to soften it: one row of the alert map."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from foreshock._contracts.links import TiedChange
from foreshock._impact import Outcome
from foreshock._impact.radius import radii
from foreshock._policy.risk import RULES, Nature, field_mitigation, mitigation, nature_of
from foreshock.models import AffectedNode, Change, Risk


class Assessment(msgspec.Struct, frozen=True, kw_only=True):
    change: Change
    """It has no kind if only a description changes, or a field whose change reaches no column."""
    risk: Risk
    producer_owner: str | None
    affected: list[AffectedNode]
    """What this change reaches, the most affected first, each with the verdict that this change alone gives it."""
    mitigation: str
    nature: Nature = "meaning"
    fields: list[TiedChange] = []
    """The changes to a contract that it comes of. It then has their risk, and the contract's owner."""


def assess(outcome: Outcome, described: Iterable[Change] = (), fields: Sequence[TiedChange] = ()) -> list[Assessment]:
    """One for each change, the gravest first. `described` are the tables and columns whose descriptions changed."""
    reached = radii(outcome) | {change: [] for change in described}
    rows = {change: _assess(outcome, change, nodes) for change, nodes in reached.items()}
    idle = []
    for each in fields:
        if each.change in rows:
            rows[each.change] = _with_field(rows[each.change], each)
        else:
            change = Change(id=each.table, table=outcome.after.estate.nodes[each.table].name, column=each.column)
            idle.append(_with_field(_assess(outcome, change, []), each))
    return sorted((*rows.values(), *idle), key=_urgency)


def _with_field(row: Assessment, tied: TiedChange) -> Assessment:
    fields = [*row.fields, tied]
    gravest = min(fields, key=lambda each: list(Risk).index(each.field.risk))
    owner = tied.owner or row.producer_owner
    return replace(
        row, fields=fields, risk=gravest.field.risk, producer_owner=owner, mitigation=field_mitigation(gravest)
    )


def _assess(outcome: Outcome, change: Change, affected: list[AffectedNode]) -> Assessment:
    earlier = outcome.before.estate.nodes.get(change.id)
    producer = outcome.after.estate.nodes.get(change.id, earlier)
    shift = outcome.as_written.get(change.id) or outcome.shifts.get(change.id)
    table = shift.table if shift else None
    name = (change.column or "").lower()
    nature = nature_of(change, widens=bool(table and table.retyped_from.get(name) and name not in table.narrowed))
    return Assessment(
        change=change,
        risk=RULES[nature].risk,
        producer_owner=producer.owner if producer else None,
        affected=sorted(affected, key=_harm),
        mitigation=mitigation(change, nature, contract=bool(earlier and earlier.contract)),
        nature=nature,
    )


def _harm(node: AffectedNode) -> tuple[int, bool, bool, int, str]:
    return -node.verdict.gravity, node.is_advisory, node.type in ("test", "unit_test"), node.depth, node.id


def _urgency(each: Assessment) -> tuple[int, int, int]:
    gravest = each.affected[0].verdict.gravity if each.affected else -1
    return -gravest, list(Risk).index(each.risk), -len(each.affected)
