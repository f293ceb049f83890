"""What dropping or renaming an input's column does to each reader, by asking the engine about that reader alone.

A shape is one way in which a table's columns change: `-name` is a drop, `~name` a rename, and `#7` anything else that
comes of those further down. Most columns are settled together, by two questions for each reader and input.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

from foreshock._estate import Node
from foreshock._impact import World
from foreshock._impact.judgement import Case, Reason
from foreshock._impact.locate import Remark
from foreshock._impact.probe import Probe, table_after
from foreshock._impact.shifts import Shift
from foreshock._impact.tables import by_name, reshaped
from foreshock._refresh.steps import role_of
from foreshock._sql.binding import Binding, Table, split_origin
from foreshock.models import ChangeKind, Verdict

NEW_NAME = "foreshock_new_name"
"""Stands for the name that a column is renamed to."""
_MOST_MEETINGS = 20_000

Inputs = tuple[tuple[str, str], ...]
"""Reshaped inputs with their shapes, in the order of the reader's parents."""


class Effect(NamedTuple):
    reasons: list[Reason]
    drifted: set[str]
    shape: str
    """What it passes on, or nothing."""
    touched: set[str]


@dataclass
class Reactions:
    """A column that is in none of these can be dropped or renamed without the reader noticing."""

    breaks: dict[tuple[str, str], list[Remark]] = field(default_factory=dict)
    """By input and column: it names the column, so it breaks whatever else has changed."""
    carries: dict[str, set[str]] = field(default_factory=dict)
    """By input: a star hands these on, and nothing more comes of them."""
    effects: dict[Inputs, Effect] = field(default_factory=dict)
    refreshed: dict[Inputs, Effect] = field(default_factory=dict)
    """In place of those, where a full refresh of the reader makes a difference."""


def is_in_doubt(node: Node, binding: Binding) -> bool:
    return bool(node.doubt or node.mentions or node.inspects or binding.unread)


class Shapes:
    def __init__(self, world: World, order: list[str], columns: Mapping[str, Mapping[str, str]]) -> None:
        """`order` is every node, in build order. `columns` can be asked about: by node, then by key."""
        self._world, self._columns = world, columns
        self._rank = {node_id: rank for rank, node_id in enumerate(order)}
        self._others: dict[str, list[tuple[str, Shift, Binding | None]]] = {}
        self._unasked: list[tuple[str, str]] = []
        self._meetings_left = _MOST_MEETINGS
        self.of = {node_id: Reactions() for node_id in order}

    def label(self, reader: str) -> None:
        estate = self._world.estate
        # A question about a contract starts at its source.
        for parent in (each for each in dict.fromkeys(estate.parents(reader)) if not estate.nodes[each].fields):
            for column in self._settle_together(reader, parent):
                self._ask(reader, ((parent, f"-{column}"),))
                self._ask(reader, ((parent, f"~{column}"),))

    def finish(self) -> None:
        """Once all are labelled: the shapes that only arise on the way down, and the readers where several meet."""
        for node_id, shape in list(self._spreading()):
            if self._follow(node_id, shape, refreshing=False):
                self._follow(node_id, shape, refreshing=True)
        while self._unasked and self._meetings_left > 0:
            node_id, shape = self._unasked.pop()
            for child in self._readers(node_id):
                self._ask_further(child, ((node_id, shape),))

    def _readers(self, node_id: str) -> set[str]:
        return set(self._world.estate.children(node_id)) - {node_id}

    def _settle_together(self, reader: str, parent: str) -> list[str]:
        """Returns the columns that have to be asked about singly."""
        node, binding, table = self._world.node(reader), self._world.binding(reader), self._world.table(parent)
        columns = list(self._columns[parent])
        if is_in_doubt(node, binding) or binding.faults or node.writes or not _is_flat(table):
            return columns
        named = {column for source, column in (split_origin(r.origin) for r in binding.readings) if source == parent}
        unsettled = self._settle_named(reader, table, [column for column in columns if column in named])
        return unsettled + self._settle_unnamed(reader, table, [column for column in columns if column not in named])

    def _without(self, reader: str, table: Table, columns: list[str]) -> tuple[Case, list[Reason]]:
        gone = set(columns)
        kept = tuple(column for column in table.columns if column.name.lower() not in gone)
        probe = Probe(self._world, reader, {table.id: Shift(table=reshaped(table, kept, table.complete))})
        return probe.case, probe.reasons()

    def _settle_named(self, reader: str, table: Table, columns: list[str]) -> list[str]:
        if not columns:
            return []
        case, reasons = self._without(reader, table, columns)
        missing = {f.name.lower() for f in case.now.faults if f.kind == "missing" and f.tables == (table.id,)}
        missing -= {fault.name.lower() for fault in case.now.faults if fault.unless}
        breaks = self.of[reader].breaks
        for remark in (each for reason in reasons if reason.verdict is Verdict.BREAKS for each in reason.remarks):
            if (name := remark.name.lower()) in missing and name in columns:
                breaks.setdefault((table.id, name), []).append(remark)
        return [column for column in columns if (table.id, column) not in breaks]

    def _settle_unnamed(self, reader: str, table: Table, columns: list[str]) -> list[str]:
        if not columns:
            return []
        case, reasons = self._without(reader, table, columns)
        if case.drifted or any(reason.verdict is not Verdict.RESHAPED for reason in reasons):
            return columns
        if not (reasons or case.new):
            return []
        new, node = case.new, case.node
        if not (reasons and new and _is_flat(case.old) and new.complete) or node.on_schema_change or node.is_job:
            return columns
        if new.added or new.retyped or not new.lost.keys() <= set(columns):
            return columns
        self.of[reader].carries[table.id] = set(new.lost)
        return []

    def _ask(self, reader: str, inputs: Inputs) -> Effect:
        node, reactions = self._world.node(reader), self.of[reader]
        effect, case = self._probe(reader, inputs, full_refresh=False)
        reactions.effects[inputs] = effect
        if case.reshapes and node.on_schema_change and role_of(node) not in ("history", "snapshot"):
            reactions.refreshed[inputs] = self._probe(reader, inputs, full_refresh=True)[0]
        return effect

    def _probe(self, reader: str, inputs: Inputs, full_refresh: bool) -> tuple[Effect, Case]:
        shifts, jobs = {}, {}
        for parent, shape in inputs:
            shifts[parent], binding = self._shift(parent, shape)
            jobs.update({parent: binding} if binding else {})
        probe = Probe(self._world, reader, shifts, jobs, full_refresh)
        reasons, case = probe.reasons(), probe.case
        touched = Shift(table=case.new).names()
        return Effect(reasons, case.drifted, self._passed_on(case, reasons), touched), case

    def _ask_further(self, reader: str, inputs: Inputs) -> Effect | None:
        if inputs not in self.of[reader].effects and self._meetings_left > 0:
            self._meetings_left -= 1
            return self._ask(reader, inputs)
        return self.of[reader].effects.get(inputs)

    def _shift(self, node_id: str, shape: str) -> tuple[Shift, Binding | None]:
        if shape[0] == "#":
            return self._others[node_id][int(shape[1:].rstrip("+-"))][1:]
        node, old = self._world.node(node_id), self._world.table(node_id)
        column = self._columns[node_id][shape[1:]]
        kind = ChangeKind.DROP if shape[0] == "-" else ChangeKind.RENAME
        return Shift(table=table_after(node, old, column, kind, NEW_NAME)), None

    def _passed_on(self, case: Case, reasons: list[Reason]) -> str:
        node, verdicts = case.node, {reason.verdict for reason in reasons}
        new = None if Verdict.UNPROVEN in verdicts and (node.doubt or node.inspects) else case.new
        if Verdict.BREAKS in verdicts or node.is_test:
            return ""
        if node.is_job:
            return self._other(node.id, Shift(relays=True), case.now) if node.writes and (new or case.drifted) else ""
        if new is None:
            return ""
        for name in new.lost.keys() & self._columns[node.id].keys() if len(new.lost) == 1 else ():
            shape = f"{'~' if new.added else '-'}{name}"
            if _is_alike(self._shift(node.id, shape)[0].table, new):
                return shape
        return self._other(node.id, Shift(table=new), None)

    def _other(self, node_id: str, shift: Shift, binding: Binding | None) -> str:
        known = self._others.setdefault(node_id, [])
        shape = next((shape for shape, *same in known if same == [shift, binding]), None)
        if shape is None:
            known.append((shape := f"#{len(known)}{_sign(shift.table)}", shift, binding))
            self._unasked.append((node_id, shape))
        return shape

    def _spreading(self) -> Iterator[tuple[str, str]]:
        """The changes that some reader hands on."""
        found: dict[tuple[str, str], None] = {}
        for reactions in self.of.values():
            for parent, columns in reactions.carries.items():
                found.update(((parent, sign + column), None) for column in sorted(columns) for sign in "-~")
            for effects in (reactions.effects, reactions.refreshed):
                found.update((inputs[0], None) for inputs, effect in effects.items() if effect.shape)
        return iter(found)

    def _follow(self, start: str, shape: str, refreshing: bool) -> bool:
        """Says whether a full refresh on the way would make a difference."""
        shapes, estate, differs = {start: shape}, self._world.estate, False
        seen = {start, *self._readers(start)}
        waiting = sorted((self._rank[child], child) for child in seen - {start})
        while waiting:
            reader = heappop(waiting)[1]
            inputs = tuple(
                (parent, shapes[parent]) for parent in dict.fromkeys(estate.parents(reader)) if parent in shapes
            )
            passed = self._step(reader, inputs)
            if refreshed := self.of[reader].refreshed.get(inputs):
                passed, differs = refreshed.shape if refreshing else passed, True
            if passed:
                shapes[reader] = passed
                for child in self._readers(reader) - seen:
                    seen.add(child)
                    heappush(waiting, (self._rank[child], child))
        return differs

    def _step(self, reader: str, inputs: Inputs) -> str:
        """The shape that the reader hands on. The page's `shapes.ts` looks the same things up."""
        reactions = self.of[reader]
        if all(shape[0] != "#" and ((parent, shape),) not in reactions.effects for parent, shape in inputs):
            if any((parent, shape[1:]) in reactions.breaks for parent, shape in inputs):
                return ""
            carried = [shape for parent, shape in inputs if shape[1:] in reactions.carries.get(parent, ())]
            if len(carried) < 2:
                return "".join(carried)
        effect = self._ask_further(reader, inputs)
        return effect.shape if effect else ""


def _sign(table: Table | None) -> str:
    """Whether it only gains columns, or only loses some."""
    if table is None or table.retyped or (table.lost and table.added):
        return ""
    return "-" if table.lost else "+"


def _is_flat(table: Table) -> bool:
    """All of its columns are known, and each stands for itself alone."""
    names = by_name(table.columns)
    return table.complete and len(names) == len(table.columns) and not any("." in name for name in names)


def _is_alike(one: Table | None, other: Table) -> bool:
    def outline(table: Table) -> tuple[object, ...]:
        names = [column.name.lower() for column in table.columns]
        return names, table.complete, table.dated, table.absent, table.lost, table.added, table.retyped, table.growth

    return one is not None and outline(one) == outline(other)
