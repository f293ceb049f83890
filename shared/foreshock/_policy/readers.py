"""Who reads a column or a table: those whom its removal would harm. The check and the audit both ask here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import msgspec

from foreshock._estate import Node
from foreshock._estate.names import short_name
from foreshock._impact import Finding, Outcome, World
from foreshock._impact.explain import Explainer
from foreshock._impact.locate import Locator, Remark
from foreshock._policy.migration import made_again
from foreshock._sql.binding import ROWS, Binding, Reading, origin
from foreshock.models import Change, ChangeKind, Evidence, Verdict

How = Literal["names", "star", "unproven", "passes", "own_test"]


class Reader(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    tool: str
    type: str
    owner_team: str | None
    how: How
    """`star` takes it with `*` and may depend on it. `passes` only hands it on, and `own_test` goes with it."""
    evidence: list[Evidence]
    via: list[str]
    """The names of the tables whose `*` brings it here."""
    is_advisory: bool = False

    @property
    def must_act(self) -> bool:
        return self.how not in ("passes", "own_test")


class Readers:
    """Of a column, or of the whole table if `column` is empty. The column may be gone already."""

    def __init__(self, world: World, table: str, column: str) -> None:
        self._world, self._table, self._column = world, world.estate.nodes[table], column.lower()
        self._words, self._locator = Explainer(world.estate), Locator(world.estate.root)
        self._carriers = {table: list[str]()}
        self._bindings: dict[str, Binding] = {}
        self.by_id: dict[str, Reader] = {}
        starts = [table]
        for start in starts:  # grows
            starts += self._below(start, column)

    def only_aliases(self, node_id: str, replacement: str) -> bool:
        """Whether it names the column just to write the replacement from it, or to leave it out of a star."""
        node, binding = self._world.estate.nodes[node_id], self._bindings[node_id]
        named = [each for each in self._readings(binding) if each.clause != "EXCLUDE"]
        if not named:
            return bool(self._readings(binding))
        if not (binding.result and node.relation and replacement) or any(each.clause != "SELECT" for each in named):
            return False
        origins = self._origins()
        fed = {each.name.lower() for each in binding.result.outputs if not origins.isdisjoint(each.origins)}
        return fed - {self._column} == {replacement.lower()} and origins.isdisjoint(binding.result.rows)

    def _below(self, start: str, column: str) -> list[str]:
        """Gives the broken models that also pass it on: a model that breaks hides what lies below it."""
        change = Change(id=start, table=self._table.name, column=column or None, kind=ChangeKind.DROP)
        outcome = made_again(self._world, change)
        if outcome.outgrown:
            outcome = outcome.again(self._world.estate.nodes)
        hiding = []
        for node_id, finding in outcome.findings.items():
            node = self._world.estate.nodes[node_id]
            self._bindings.setdefault(node_id, outcome.before.binding(node_id) if column else Binding())
            via = next((self._carriers[each] for each in node.parents if each in self._carriers), None)
            if via is None:
                continue
            passes = bool(column) and self._passes(node, outcome)
            if how := self._how(node, finding, outcome, passes):
                self._add(node, how, finding, via)
            if passes and node_id not in self._carriers:
                self._carriers[node_id] = [*via, called(node)]
                hiding += [node_id] if finding.verdict is Verdict.BREAKS and node.relation else []
        return hiding

    def _passes(self, node: Node, outcome: Outcome) -> bool:
        shift = outcome.shifts.get(node.id)
        if shift and (shift.relays or (shift.table and self._column in shift.table.lost)):
            return True
        was, now = outcome.before.binding(node.id).result, outcome.after.binding(node.id).result
        if not (was and now) or node.is_test:
            return False
        had, has = ({each.name.lower() for each in side.outputs} for side in (was, now))
        return self._column in now.lost or self._column in had - has

    def _how(self, node: Node, finding: Finding, outcome: Outcome, passes: bool) -> How | None:
        remarks = _own(node, finding)
        if not self._column:
            if finding.verdict is Verdict.BLOCKED or not remarks:
                return None
            return (
                "own_test" if self._is_own_test(node) else "names" if finding.verdict is Verdict.BREAKS else "unproven"
            )
        leaf = self._column.rpartition(".")[2]
        is_missed = finding.verdict is Verdict.BREAKS and any(
            fault.kind == "missing" and fault.name.lower().rpartition(".")[2] == leaf
            for fault in outcome.after.binding(node.id).faults
            if remarks
        )
        if self._is_own_test(node) and remarks:
            return "own_test"
        if is_missed or (finding.verdict is not Verdict.UNPROVEN and self._is_named_in_place(node, finding)):
            return "names"
        if remarks and finding.verdict in (Verdict.BREAKS, Verdict.UNPROVEN):
            return "star" if finding.verdict is Verdict.BREAKS else "unproven"
        if passes:
            return "star" if node.is_job and not node.writes else "passes"
        return None

    def _is_named_in_place(self, node: Node, finding: Finding) -> bool:
        """Its name would silently mean another column. A template that lists columns just stops naming it."""
        return finding.verdict is Verdict.DRIFTS and not node.inspects and bool(self._readings(self._bindings[node.id]))

    def _is_own_test(self, node: Node) -> bool:
        if not node.is_test or self._table.id not in node.parents:
            return False
        about = [each.lower() for each in node.anchor[:-1]]
        if self._column:
            return about[-2:] == [self._table.name.lower(), self._column]
        is_its_unit_test = node.type == "unit_test" and node.parents[0] == self._table.id
        return is_its_unit_test or node.parents == (self._table.id,) or self._table.name.lower() in about[:1]

    def _origins(self) -> set[str]:
        return {origin(table, self._column or ROWS) for table in self._carriers}

    def _readings(self, binding: Binding) -> list[Reading]:
        origins = self._origins()
        return [each for each in binding.readings if each.origin in origins]

    def _add(self, node: Node, how: How, finding: Finding, via: list[str]) -> None:
        known = self.by_id.get(node.id)
        if known is None or (how == "names" != known.how):
            self.by_id[node.id] = Reader(
                id=node.id,
                name=called(node),
                tool=node.tool,
                type=node.type,
                owner_team=node.owner,
                how=how,
                evidence=self._locator.evidence(self._remarks(node, how, finding)),
                via=via,
                is_advisory=node.is_advisory,
            )

    def _remarks(self, node: Node, how: How, finding: Finding) -> Iterator[Remark]:
        """In the present tense: the engine's own words are about a removal."""
        table = next(each for each in node.parents if each in self._carriers)
        readings = self._readings(self._bindings[node.id]) if how in ("names", "own_test") else []
        if readings:
            yield from (self._words.reading(node, each, "") for each in readings)
        elif not self._column and how != "unproven":
            yield self._words.about_input(node, table, f"it reads {self._table.name}")
        elif how == "passes" or not (finding.verdict.gravity >= Verdict.UNPROVEN.gravity and _own(node, finding)):
            yield self._words.about_input(node, table, f"`*` takes `{self._column}` from {self._words.name(table)}")
        else:
            yield from _own(node, finding)


def called(node: Node) -> str:
    """Versions of a model share its name, and a source is often named like a model."""
    return short_name(node.id) if node.tool == "dbt" and node.type in ("model", "source") else node.name


def _own(node: Node, finding: Finding) -> list[Remark]:
    """Without what it only inherits from an inlined model, or from a node above that is in doubt."""
    return [each for each in finding.remarks if each.node.id == node.id and not each.is_inherited]
