"""Which of the changes lead to a node's verdict. In doubt it is all that could, so that no acceptance is too wide."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from foreshock._estate import Estate
from foreshock.models import Change, ChangeKind, ImpactReport, Verdict

if TYPE_CHECKING:
    from foreshock._impact import Outcome

_OF_VALUES = (ChangeKind.LOGIC, ChangeKind.RETYPE)


class Blame:
    """Without the `outcome`, only the graph tells, and not the columns."""

    def __init__(
        self, estate: Estate, changes: Sequence[Change], verdicts: dict[str, Verdict], outcome: Outcome | None
    ) -> None:
        self.estate, self.changes, self.verdicts, self._outcome = estate, changes, verdicts, outcome
        self._findings = outcome.findings if outcome else {}

    @classmethod
    def in_report(cls, report: ImpactReport, estate: Estate, outcome: Outcome | None = None) -> Blame:
        return cls(estate, report.changes, {node.id: node.verdict for node in report.affected_nodes}, outcome)

    @classmethod
    def in_outcome(cls, outcome: Outcome) -> Blame:
        verdicts = {node_id: finding.verdict for node_id, finding in outcome.findings.items()}
        return cls(outcome.after.estate, outcome.changes, verdicts, outcome)

    def tables(self, node_id: str) -> Collection[str]:
        """The changed tables that reach it."""
        if finding := self._findings.get(node_id):
            return finding.causes
        changed = {change.id for change in self.changes}
        above = changed.intersection(self.estate.upstream([node_id])) if node_id in self.estate.nodes else changed
        return above | (changed - self.estate.nodes.keys())

    def stoppers(self, node_id: str) -> list[str]:
        """The broken nodes that leave it blocked."""
        return self._stoppers.get(node_id, [])

    def changes_behind(self, node_id: str) -> list[Change]:
        """None for a node that is only blocked, or that its own edit breaks."""
        verdict = self.verdicts[node_id]
        if self.stoppers(node_id):
            return self._hidden_drift(node_id)
        changes = self._changes_to(set(self.tables(node_id)) - {node_id})
        if verdict is Verdict.BREAKS and node_id in self._findings:
            return self._by_name(node_id, changes)
        changes = changes or self._changes_to({node_id})  # Its own edit may leave it in doubt.
        if len(changes) > 1 and (own := [change for change in changes if node_id in self._radii.get(change, ())]):
            return own
        if verdict is Verdict.DRIFTS:
            return [change for change in changes if change.kind in _OF_VALUES] or changes
        return _without_additions(changes) if verdict is Verdict.UNPROVEN else changes

    def _changes_to(self, tables: Collection[str]) -> list[Change]:
        """A broken model keeps its table, so its edit reaches nobody."""
        return [each for each in self.changes if each.id in tables and self.verdicts.get(each.id) is not Verdict.BREAKS]

    def _by_name(self, node_id: str, changes: list[Change]) -> list[Change]:
        found: list[Change] = []
        for remark in self._findings[node_id].remarks:
            named = [change for change in changes if _is_called(change, remark.name.lower())]
            if not named and self._is_own_mistake(node_id, remark.name):
                return []
            found += named or [change for change in changes if change.kind is not ChangeKind.LOGIC] or changes
        return list(dict.fromkeys(found))

    def _is_own_mistake(self, node_id: str, name: str) -> bool:
        """Its edit names a column that no change took away."""
        if not self._outcome or all(change.id != node_id for change in self.changes):
            return False
        faults = self._outcome.after.binding(node_id).faults
        return any(fault.kind == "missing" and fault.name == name and not fault.tables for fault in faults)

    def _hidden_drift(self, node_id: str) -> list[Change]:
        """`blocked` is the graver verdict, but new values may reach the node by another way."""
        if (finding := self._findings.get(node_id)) and not finding.columns:
            return []
        above = set(self.estate.upstream([node_id])) - {node_id}
        drifting = (change for change in self._changes_to(above) if change.kind in _OF_VALUES)
        return [change for change in drifting if self.verdicts.get(change.id) is not Verdict.BLOCKED]

    @cached_property
    def _radii(self) -> dict[Change, set[str]]:
        """The nodes to which each change, by itself, gives the verdict that they have."""
        from foreshock._impact.radius import radii

        reached = radii(self._outcome) if self._outcome else {}
        return {
            change: {node.id for node in nodes if node.verdict is self.verdicts.get(node.id)}
            for change, nodes in reached.items()
        }

    @cached_property
    def _stoppers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for broken in (each for each, verdict in self.verdicts.items() if verdict is Verdict.BREAKS):
            for below in self.estate.downstream([broken]):
                if self.verdicts.get(below) is Verdict.BLOCKED:
                    found.setdefault(below, []).append(broken)
        return found


def _without_additions(changes: list[Change]) -> list[Change]:
    return [change for change in changes if change.kind is not ChangeKind.ADD] or changes


def _is_called(change: Change, name: str) -> bool:
    """Whether a fault on this name is the change's doing. New logic takes no name away, and adds none."""
    if not name or change.kind is ChangeKind.LOGIC:
        return False
    if change.column is None:
        return change.kind is not ChangeKind.ADD and name == change.table.lower()
    column, to = change.column.lower(), (change.to or "").lower()
    return name in (column, column.rpartition(".")[2]) or (change.kind is ChangeKind.RENAME and name == to)
