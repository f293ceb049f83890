"""What a change does, and the public report of it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

from foreshock._estate import Estate, Node
from foreshock._impact.locate import Locator, Remark
from foreshock._impact.shifts import Shifts
from foreshock._impact.unplaced import unplaced_notes
from foreshock._impact.world import World
from foreshock.models import AffectedNode, Change, Evidence, ImpactReport, Verdict


def described(
    node: Node,
    verdict: Verdict,
    evidence: Iterable[Evidence],
    depth: int = 1,
    columns: Iterable[str] = (),
    via: Iterable[str] = (),
) -> AffectedNode:
    return AffectedNode(
        id=node.id,
        name=node.name,
        tool=node.tool,
        type=node.type,
        depth=depth,
        verdict=verdict,
        owner_team=node.owner,
        columns=list(columns),
        evidence=list(evidence),
        via=list(via),
        is_advisory=node.is_advisory,
    )


@dataclass(slots=True)
class Finding:
    verdict: Verdict
    via: tuple[str, ...]
    causes: frozenset[str]
    """The changed nodes that lead to this verdict."""
    remarks: list[Remark]
    columns: list[str]


@dataclass
class Outcome:
    after: World
    before: World
    shifts: Shifts
    again: Callable[[Container[str]], Outcome]
    """The same change, if these incremental models get a full refresh."""
    origins: list[str] = field(default_factory=list)
    """Ids of the nodes that were edited, removed or asked about, whether or not anything came of it."""
    outgrown: set[str] = field(default_factory=set)
    """Ids of the tables that outlive a run and whose query now gives other columns."""
    changes: list[Change] = field(default_factory=list)
    findings: dict[str, Finding] = field(default_factory=dict)
    """In build order."""
    notes: list[str] = field(default_factory=list)
    asides: dict[str, list[Remark]] = field(default_factory=dict)
    """By node id: places that name a changed column without earning a verdict."""
    edited: frozenset[str] = frozenset()
    """Set by a diff."""
    as_written: Shifts = field(default_factory=Shifts)
    """For edited incremental models, what a full refresh makes of their tables. See `restate_incrementals`."""

    retracers: dict[Change, Callable[[World], Outcome]] = field(default_factory=dict)
    """What a change would do alone, for those that the shift of their table does not tell apart."""

    def __post_init__(self) -> None:
        self._locator = Locator(self.after.estate.root)

    def affected(self, node_id: str) -> AffectedNode:
        node, finding = self.after.estate.nodes[node_id], self.findings[node_id]
        evidence = self._locator.evidence(finding.remarks)
        return described(node, finding.verdict, evidence, len(finding.via), finding.columns, finding.via)

    def aside_notes(self) -> list[str]:
        return [
            f"{each.file}:{each.line or 1}: {each.message}."
            for remarks in self.asides.values()
            for each in self._locator.evidence(remarks)
        ]

    def unplaced_notes(self, estate: Estate) -> list[str]:
        return unplaced_notes(estate, self.changes, self._locator)

    def report(self, depth: int | None = None) -> ImpactReport:
        within = [node_id for node_id, finding in self.findings.items() if depth is None or len(finding.via) <= depth]
        nodes = sorted(map(self.affected, within), key=lambda node: (node.depth, -node.verdict.gravity, node.id))
        notes = [*self.notes, *self.aside_notes(), *self.unplaced_notes(self.after.estate)]
        if deeper := len(self.findings) - len(within):
            notes.append(f"{deeper} more affected {'node lies' if deeper == 1 else 'nodes lie'} beyond depth {depth}.")
        return ImpactReport(changes=self.changes, affected_nodes=nodes, notes=notes)
