"""Who still has to migrate away from an accepted change, whether or not that has been made yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from foreshock._estate import Column, Estate, Node
from foreshock._impact import Outcome, World, what_if
from foreshock._policy.acceptance import Acceptance, Consumer, is_dbt_id, plain_name
from foreshock.models import Change, ChangeKind, Evidence, Verdict

_LOSSES = (ChangeKind.DROP, ChangeKind.RENAME)
_NO_STORE = "it is known only to the store: set FORESHOCK_STORE or FORESHOCK_URL to see whether it has migrated"
_NO_PROJECT = "the project could not be read, so it is listed as it was accepted"


class Migration(msgspec.Struct, frozen=True, kw_only=True):
    """One consumer that has yet to follow one change."""

    id: str
    name: str
    owner_team: str | None
    verdict: Verdict
    evidence: list[Evidence]
    change: Change
    reason: str
    until: date
    expired: bool


class Sight(NamedTuple):
    """What can be seen of the consumers today."""

    world: World
    has_outsiders: bool
    """A store is at hand that would know the consumers outside dbt."""
    former_name: Callable[[str], str]
    """The warehouse's name for the table of a model that is gone."""
    project_name: str = ""
    notes: Sequence[str] = ()


def migrations(acceptances: Sequence[Acceptance], sight: Sight | None) -> list[Migration]:
    """Where several entries name a consumer for one change, the latest date counts."""
    found: dict[tuple[Change, str], Migration] = {}
    for acceptance in sorted(acceptances, key=lambda each: each.until):
        for each in _pending(acceptance, sight):
            found[each.change, each.id] = each
    return sorted(found.values(), key=lambda each: (not each.owner_team, each.owner_team or "", each.until, each.id))


def made_again(world: World, change: Change) -> Outcome:
    """What the change does to today's consumers. If the table shows it already, it is undone first."""
    column, kind = change.column, change.kind
    if column is None:
        return what_if(world, change.id, None, kind, change.to)
    table = world.table(change.id)
    others = tuple(each for each in table.columns if each.name.lower() != column.lower())
    is_listed = len(others) < len(table.columns)
    if not is_listed and (table.complete or column.lower() in table.absent) and kind is not ChangeKind.ADD:
        world = _with_columns(world, change.id, (*others, Column(column)))
    elif is_listed and kind in (ChangeKind.ADD, ChangeKind.RETYPE) and table.complete:
        untyped = (Column(column),) if kind is ChangeKind.RETYPE else ()
        world = _with_columns(world, change.id, (*others, *untyped))
    # To a reader of the old name a rename is a drop, and the new name may be there already.
    kind, to = (ChangeKind.DROP, None) if kind is ChangeKind.RENAME else (kind, change.to)
    return what_if(world, change.id, column, kind, to)


def _with_columns(world: World, table: str, columns: tuple[Column, ...]) -> World:
    """The models below follow their SQL, which is compiled for the table as it is, and not the catalog."""
    nodes = world.estate.nodes
    below = (replace(nodes[each], inspects=()) for each in world.estate.downstream([table]))
    following = [replace(node, columns_current=False) if node.queries else node for node in below]
    stated = replace(nodes[table], columns=columns, columns_current=True, queries=(), doubt=None)
    if not world.table(table).complete:
        stated = replace(stated, columns=None, declared_columns=columns, contract=False)
    return World(world.estate.replacing([*following, stated]), world.scopes, live=False)


def _pending(acceptance: Acceptance, sight: Sight | None) -> Iterator[Migration]:
    change = acceptance.as_change()
    nodes = sight.world.estate.nodes if sight else {}
    outcome = made_again(sight.world, change) if sight and change.id in nodes and acceptance.consumers else None
    for consumer in acceptance.consumers:
        node = nodes.get(consumer.id)
        if sight is None:
            state = _doubt(_NO_PROJECT)
        elif node is None:
            state = None if is_dbt_id(consumer.id) or sight.has_outsiders else _doubt(_NO_STORE)
        elif outcome:
            state = _harm(consumer, change, outcome)
        else:
            state = _reads_leftover(node, sight.world.estate, sight.former_name(change.id))
        if state:
            yield Migration(
                id=consumer.id,
                name=node.name if node else plain_name(consumer.id),
                owner_team=(node and node.owner) or consumer.owner,
                verdict=state[0],
                evidence=state[1],
                change=change,
                reason=acceptance.reason,
                until=acceptance.until,
                expired=acceptance.has_expired,
            )


_State = tuple[Verdict, list[Evidence]] | None


def _doubt(why: str) -> _State:
    return Verdict.UNPROVEN, [Evidence(file="", line=None, message=why)]


def _harm(consumer: Consumer, change: Change, outcome: Outcome) -> _State:
    """One that was to break has migrated once it is sure to run. One that was to drift, once it is out of reach."""
    finding = outcome.findings.get(consumer.id)
    mildest = min(consumer.verdict, Verdict.UNPROVEN, key=lambda verdict: verdict.gravity)
    if finding and finding.verdict.gravity >= mildest.gravity:
        return finding.verdict, outcome.affected(consumer.id).evidence
    if change.column and change.kind in _LOSSES:
        # A template in between may list the columns, so that undoing the change did not bring this one back.
        faults = outcome.after.binding(consumer.id).faults
        if any(fault.kind == "missing" and fault.name.lower() == change.column.lower() for fault in faults):
            return Verdict.BREAKS, outcome.after.faults(consumer.id)
    return None


def _reads_leftover(node: Node, estate: Estate, name: str) -> _State:
    """dbt leaves the table of a removed model in the warehouse."""
    tables = (estate.nodes[each] for each in estate.parents(node.id))
    if any(table.type == "table" and not table.writers and table.relation[-1:] == (name,) for table in tables):
        message = f"it reads {name}, which no model builds any longer"
        return Verdict.BLOCKED, [Evidence(file=node.file, line=None, message=message)]
    return None
