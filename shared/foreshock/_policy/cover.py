"""Which verdicts the accepted breaks excuse. The check, the hook and the sensor all ask here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date

from foreshock._policy.acceptance import Acceptance, Consumer
from foreshock._policy.blame import Blame
from foreshock.models import AffectedNode, Change, ChangeKind, Verdict

PassesOn = Callable[[str, Acceptance], bool]
"""Whether a table only follows an accepted change from above, as when a run rebuilds a `select *`."""


class Cover:
    """`drift_counts` says of a blocked node whether `drifts` would fail it too."""

    def __init__(
        self,
        acceptances: Sequence[Acceptance],
        blame: Blame,
        *,
        passes_on: PassesOn = lambda table, acceptance: False,
        drift_counts: Callable[[str], bool] = lambda node_id: True,
    ) -> None:
        self._acceptances, self._blame = list(acceptances), blame
        self._passes_on, self._drift_counts = passes_on, drift_counts

    def excuse(self, node_id: str) -> str | None:
        """The reasons and dates, if every change that harms this node is accepted for it."""
        if not self._acceptances or node_id not in self._blame.verdicts:
            return None
        found = self._holding(node_id)
        return "; ".join(dict.fromkeys(each.words for each in found)) if found else None

    def lapsed(self, node_id: str) -> date | None:
        """The day on which an acceptance that this node needs ran out."""
        changes = self.unaccepted(node_id) if self._acceptances else []
        return max((each.until for change in changes for each in self._naming(node_id, change)), default=None)

    def unaccepted(self, node_id: str) -> list[Change]:
        return [change for change in self._changes(node_id) if not self._current(node_id, change)]

    def needed(self, nodes: Iterable[AffectedNode], reason: str, until: date) -> list[Acceptance]:
        """The entries that would excuse these nodes, one for each change."""
        consumers: dict[Change, list[Consumer]] = {}
        for node in nodes:
            for change in self.unaccepted(node.id):
                consumers.setdefault(change, []).append(Consumer(node.id, self._verdict(node.id), node.owner_team))
        return [
            Acceptance(
                table=change.id,
                column=change.column,
                change=change.kind or ChangeKind.LOGIC,
                to=change.to,
                reason=reason,
                until=until,
                consumers=tuple(sorted(named, key=lambda each: each.id)),
            )
            for change, named in consumers.items()
        ]

    def _holding(self, node_id: str) -> list[Acceptance]:
        needs = [self._current(node_id, change) for change in self._changes(node_id)]
        needs += map(self._holding, self._blame.stoppers(node_id))
        return [each for found in needs for each in found] if all(needs) else []

    def _changes(self, node_id: str) -> list[Change]:
        if self._blame.stoppers(node_id) and not self._drift_counts(node_id):
            return []
        return self._blame.changes_behind(node_id)

    def _verdict(self, node_id: str) -> Verdict:
        return Verdict.DRIFTS if self._blame.stoppers(node_id) else self._blame.verdicts[node_id]

    def _current(self, node_id: str, change: Change) -> list[Acceptance]:
        holding = (each for each in self._naming(node_id, change) if not each.has_expired)
        return sorted(holding, key=lambda each: each.until)[-1:]

    def _naming(self, node_id: str, change: Change) -> list[Acceptance]:
        return [
            each
            for each in self._acceptances
            if each.is_like(change, self._blame.changes) and each.names(node_id, self._verdict(node_id))
            if each.table == change.id or self._passes_on(change.id, each)
        ]
