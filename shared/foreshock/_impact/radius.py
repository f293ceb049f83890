"""Which of a diff's findings each of its changes accounts for.

A finding names the changed tables behind it, but not their columns. So each change is carried down the graph once
more, alone. That only shares the findings out: it never adds one, nor makes one graver.
"""

from __future__ import annotations

from functools import cache, cached_property

from msgspec.structs import replace

from foreshock._impact.outcome import Outcome
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from foreshock._impact.tables import by_name, reshaped
from foreshock._impact.world import World
from foreshock._sql.binding import ROWS, Table
from foreshock.models import AffectedNode, Change, ChangeKind

_MOST_FINDINGS_RETRACED = 50_000
"""Past this much work, a change is given all that its table's changes reach."""


def radii(outcome: Outcome) -> dict[Change, list[AffectedNode]]:
    """Every finding that a changed table causes is under at least one change, with its full verdict."""
    affected = cache(outcome.affected)
    found: dict[Change, dict[str, AffectedNode]] = {change: {} for change in outcome.changes}
    retraced = _Retracer(outcome, outcome.before).all() if len(found) > 1 else {}
    explained = set()
    for change, alone in retraced.items():
        for node_id in filter(outcome.findings.__contains__, alone.findings):
            excess = alone.findings[node_id].verdict.gravity - outcome.findings[node_id].verdict.gravity
            if excess <= 0 or change.id in outcome.findings[node_id].causes:
                whole = affected(node_id)
                found[change][node_id] = whole if excess > 0 else _in_the_words_of(whole, alone.affected(node_id))
                explained.update([node_id] if excess >= 0 else [])
    by_table: dict[str, list[Change]] = {}
    for change in found:
        by_table.setdefault(change.id, []).append(change)
    for node_id, finding in outcome.findings.items():
        suspects = [change for cause in finding.causes for change in by_table.get(cause, ())]
        if node_id in explained:
            suspects = [change for change in suspects if change not in retraced]
        else:
            suspects = [change for change in suspects if change.kind is not ChangeKind.ADD] or suspects
        for change in suspects:
            found[change][node_id] = affected(node_id)
    return {change: list(nodes.values()) for change, nodes in found.items()}


def _in_the_words_of(whole: AffectedNode, part: AffectedNode) -> AffectedNode:
    """Only the whole diff knows the best advice, such as a column's new name."""
    known = {(each.file, each.line, each.message): each for each in whole.evidence}
    return replace(part, evidence=[known.get((each.file, each.line, each.message), each) for each in part.evidence])


class _Retracer:
    def __init__(self, outcome: Outcome, before: World) -> None:
        self._outcome, self._before = outcome, before

    def all(self) -> dict[Change, Outcome]:
        """What each change to a table that stays would do alone."""
        outcome, retraced, work = self._outcome, {}, 0
        below = cache(lambda table: set(outcome.after.estate.downstream([table])) - {table})
        for change in outcome.changes:
            stays = change.id in outcome.after.estate.nodes and change.id in self._before.estate.nodes
            if not stays or work > _MOST_FINDINGS_RETRACED or below(change.id).isdisjoint(outcome.findings):
                continue
            # The earlier code of an edited reader would be blamed for names that it has since given up.
            has_edited_readers = self._before.live or not below(change.id).isdisjoint(outcome.edited)
            world = self._both if has_edited_readers and change.kind is not ChangeKind.ADD else self._before
            if change in outcome.retracers:
                retraced[change] = outcome.retracers[change](world)
            else:
                seed = self._shift(change, world.table(change.id))
                retraced[change] = Propagation(world, world.estate, Settings()).run({change.id: seed})
            work += len(retraced[change].findings)
        return retraced

    @cached_property
    def _both(self) -> World:
        return _LaterCodeWithEarlierColumns(self._outcome, self._before)

    def _shift(self, change: Change, old: Table) -> Shift:
        """This change's part of what happened to its table."""
        causes, name = frozenset({change.id}), (change.column or ROWS).lower()
        real = self._outcome.shifts.get(change.id, Shift())
        drifted = real.drifted & {name} if change.column else set(real.drifted)
        if change.kind is ChangeKind.LOGIC or not real.table:
            return Shift(causes=causes, drifted=drifted)
        later, columns = by_name(real.table.columns), by_name(old.columns)
        to = (change.to or "").lower() if change.kind is ChangeKind.RENAME else name
        if name in real.table.lost:
            columns.pop(name, None)
        columns |= {to: later[to]} if to in later else {}
        table = reshaped(old, tuple(columns.values()), old.complete, self._before.estate.nodes[change.id].dialect)
        if name in real.table.lost:
            table.lost, table.absent = {name: real.table.lost[name]}, table.absent | (real.table.absent & {name})
        if to in real.table.renamed_from and to in table.added:
            table.renamed_from = {to: name}
        if name in real.table.retyped:
            table.retyped, table.retyped_from = frozenset({name}), {name: real.table.retyped_from.get(name, "")}
            drifted &= real.table.narrowed
        return Shift(causes=causes, table=table, drifted=drifted)


class _LaterCodeWithEarlierColumns(World):
    """Each table has its new columns and its old ones, so that mended readers bind, and so do the others."""

    def __init__(self, outcome: Outcome, before: World) -> None:
        after = outcome.after
        reached = (after.node(each) for each in (*outcome.findings, *outcome.shifts) if each in after.estate.nodes)
        super().__init__(after.estate.replacing(reached), before.scopes, live=before.live, rewriter=before.rewriter)
        self._outcome, self._before = outcome, before

    def table(self, node_id: str) -> Table:
        if node_id not in self._tables:
            table = self._outcome.after.table(node_id)
            if node_id in self._outcome.shifts.tables and node_id in self._before.estate.nodes:
                old = self._before.table(node_id)
                columns = (*old.columns, *(c for n, c in by_name(table.columns).items() if n in table.added))
                table = replace(old, columns=columns, absent=old.absent - table.added)
            self._tables[node_id] = table
        return self._tables[node_id]

    def _unsettled_parents(self, node_id: str) -> list[str]:
        return []
