"""Whose approval a wide change still needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from foreshock._config import Config
from foreshock._estate import Estate
from foreshock._policy.owners import owner_names, reviewers_of
from foreshock._policy.threshold import fails
from foreshock.models import AffectedNode, ImpactReport, Verdict


class Reviews(NamedTuple):
    is_met: bool = True
    owners: tuple[str, ...] = ()
    """Those who have yet to approve."""
    handles: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


def reviews_needed(report: ImpactReport, estate: Estate, config: Config, approved_by: Collection[str]) -> Reviews:
    limit = config.policy.review_above
    consumers = [node for node in report.affected_nodes if _is_harmed_consumer(node)]
    if limit is None or len(consumers) <= limit:
        return Reviews()
    wide = f"{len(consumers)} consumer{' is' if len(consumers) == 1 else 's are'} affected, more than {limit}"
    owners, approvers = handles_by_owner(consumers, estate, config), set(map(_plain, approved_by)) - {""}
    if not owners and not approvers:
        return Reviews(False, reasons=(f"{wide}, and none has an owner, so it needs anyone's approval.",))
    waiting = {name: known for name, known in owners.items() if approvers.isdisjoint(map(_plain, known or [name]))}
    if not waiting:
        return Reviews(reasons=(f"{wide}, and the review that this needs was given.",))
    listed = ", ".join(name + _bracketed(each for each in known if each != name) for name, known in waiting.items())
    reasons = [f"{wide}, so it needs the review of their owners: {listed}."]
    if unknown := [name for name, known in waiting.items() if not known]:
        reasons.append(
            f"No reviewer is known for {', '.join(unknown)}: add `reviewers` under `owners` in foreshock.yml."
        )
    handles = tuple(dict.fromkeys(each for known in waiting.values() for each in known))
    return Reviews(False, tuple(waiting), handles, tuple(reasons))


def handles_by_owner(nodes: Iterable[AffectedNode], estate: Estate, config: Config) -> dict[str, tuple[str, ...]]:
    owned: dict[str, tuple[str, list[str]]] = {}
    for node in nodes:
        for name in owner_names(node.owner_team):
            owned.setdefault(name.lower(), (name, []))[1].append(node.id)
    return {
        name: reviewers_of(name, config.owners, [estate.nodes[each] for each in ids if each in estate.nodes])
        for _, (name, ids) in sorted(owned.items())
    }


def _is_harmed_consumer(node: AffectedNode) -> bool:
    counts = node.depth > 0 and node.type not in ("test", "unit_test", "table") and not node.is_advisory
    return counts and fails(node.verdict, Verdict.DRIFTS)


def _plain(handle: str) -> str:
    return handle.strip().removeprefix("@").lower()


def _bracketed(words: Iterable[str]) -> str:
    text = " or ".join(words)
    return f" ({text})" if text else ""
