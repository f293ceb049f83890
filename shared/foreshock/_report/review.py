"""All that a check has to say, whichever form it is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from foreshock._estate.names import short_name

if TYPE_CHECKING:
    from foreshock._contracts.links import TiedChange
    from foreshock._estate import Estate
    from foreshock._policy.assessment import Assessment
    from foreshock._policy.ruling import Ruling
    from foreshock.models import AffectedNode, ImpactReport


class LatestRun(NamedTuple):
    job: str
    run_id: str
    state: str
    at: datetime
    url: str | None


@dataclass(frozen=True)
class Review:
    project: str
    against: str
    report: ImpactReport
    ruling: Ruling
    estate: Estate
    assess: Callable[[], Sequence[Assessment]]
    """Called only by the forms that show assessments, since they cost a pass for each change."""
    latest_runs: Callable[[], Sequence[LatestRun]] = tuple
    fields: Sequence[TiedChange] = ()
    """The changed fields of tied contracts."""

    def only_warns(self, node: AffectedNode) -> bool:
        return node.is_advisory and node.id not in self.ruling.failing and node.id not in self.ruling.accepted

    def as_ruled(self) -> ImpactReport:
        """The report, in which a consumer that the policy makes count is no longer advisory."""
        nodes = self.report.affected_nodes
        ruled = [replace(node, is_advisory=self.only_warns(node)) if node.is_advisory else node for node in nodes]
        return replace(self.report, affected_nodes=ruled)

    def name(self, node_id: str) -> str:
        node = self.estate.nodes.get(node_id)
        if node and node.type == "model":
            return short_name(node_id)  # Versions of a model share its name.
        return node.name if node else next((c.table for c in self.report.changes if c.id == node_id), node_id)


def ruling_lines(ruling: Ruling) -> list[str]:
    """For a terminal, below the report. The reasons name what is accepted, and whose review is needed."""
    return [*ruling.reasons, f"Check {'passed' if ruling.passed else 'failed'}."]
