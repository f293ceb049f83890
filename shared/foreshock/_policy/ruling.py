"""Whether a check passes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from foreshock._config import Config
from foreshock._estate import Estate
from foreshock._estate.names import with_version
from foreshock._policy.acceptance import Acceptance
from foreshock._policy.accepted_file import read_accepted
from foreshock._policy.blame import Blame
from foreshock._policy.cover import Cover
from foreshock._policy.objection import Objection
from foreshock._policy.reviews import handles_by_owner, reviews_needed
from foreshock._policy.strictness import Strictness, Threshold
from foreshock._words import at_most
from foreshock.models import AffectedNode, ImpactReport, Verdict

if TYPE_CHECKING:
    from foreshock._impact import Outcome

_NAMES_SHOWN = 5


class Ruling(msgspec.Struct, frozen=True, kw_only=True):
    passed: bool
    failing: list[str] = []
    """Ids of the nodes that fail it."""
    accepted: dict[str, str] = {}
    """Ids of the nodes that would fail it but for `foreshock accept`, each with the reason and expiry in words."""
    reviews: list[str] = []
    """The owners whose review it still needs."""
    reviewers: list[str] = []
    """Handles to ask on the code host, for those owners and the owners of failing and accepted nodes."""
    reasons: list[str] = []
    """Sentences that say which rule decided."""
    objections: list[Objection] = []
    """Those that fail it come first."""


class Hearing:
    """A report under a policy. `outcome` is what the report was made of, and `before` the earlier estate."""

    def __init__(
        self,
        report: ImpactReport,
        estate: Estate,
        config: Config,
        fail_on: str | None = None,
        outcome: Outcome | None = None,
        before: Estate | None = None,
    ) -> None:
        chosen = fail_on or config.policy.fail_on
        base = Threshold(chosen, f"--fail-on {chosen}" if fail_on else f"the threshold {chosen}")
        self.blame = Blame.in_report(report, estate, outcome)
        self._strictness = Strictness(base, config.policy.rules, self.blame, before)
        counted = (node for node in report.affected_nodes if not node.is_advisory or config.policy.advisory == "fail")
        reached = ((node, self._strictness.failed(node.id, node.verdict)) for node in counted)
        self.at_fault = [(node, threshold) for node, threshold in reached if threshold]
        """The nodes that fail unless they are accepted."""

    def cover(self, acceptances: Sequence[Acceptance]) -> Cover:
        return Cover(
            acceptances, self.blame, drift_counts=lambda each: bool(self._strictness.failed(each, Verdict.DRIFTS))
        )


def rule(
    report: ImpactReport,
    estate: Estate,
    config: Config,
    fail_on: str | None = None,
    *,
    approved_by: Collection[str] = (),
    outcome: Outcome | None = None,
    before: Estate | None = None,
    objections: Sequence[Objection] = (),
) -> Ruling:
    """`fail_on` comes before the policy's own. Accepted breaks are read from `estate.root`."""
    hearing = Hearing(report, estate, config, fail_on, outcome, before)
    acceptances = read_accepted(estate.root)
    cover, heard = hearing.cover(acceptances), with_waivers(objections, acceptances)
    upheld = [each for each in heard if each.fails_check]
    accepted = {node.id: words for node, _ in hearing.at_fault if (words := cover.excuse(node.id))}
    failing = [(node, threshold) for node, threshold in hearing.at_fault if node.id not in accepted]
    reviews = reviews_needed(report, estate, config, approved_by)
    harmed = handles_by_owner((node for node, _ in hearing.at_fault), estate, config)
    excused = [(node, accepted[node.id]) for node, _ in hearing.at_fault if node.id in accepted]
    return Ruling(
        passed=not failing and not upheld and reviews.is_met,
        failing=[node.id for node, _ in failing],
        accepted=accepted,
        reviews=list(reviews.owners),
        reviewers=list(dict.fromkeys([*reviews.handles, *(each for known in harmed.values() for each in known)])),
        reasons=[*_reasons(failing, excused, cover), *_refusals(upheld), *reviews.reasons],
        objections=heard,
    )


def with_waivers(objections: Sequence[Objection], acceptances: Sequence[Acceptance]) -> list[Objection]:
    def heard(objection: Objection) -> Objection:
        waivers = [each for each in acceptances if objection.fails and each.sets_aside(objection)]
        return replace(objection, accepted=max(waivers, key=lambda each: each.until).words) if waivers else objection

    return sorted(map(heard, objections), key=lambda each: (not each.fails_check, not each.fails, not each.is_news))


def _refusals(upheld: Sequence[Objection]) -> Iterator[str]:
    rules = list(dict.fromkeys(each.rule for each in upheld))
    for name in rules:
        own = list({each.id: each for each in upheld if each.rule == name}.values())
        yield f"Failing by the rule {name}: {_names(own)}."
    if rules:
        command = f"foreshock accept --waive {'RULE' if rules[1:] else rules[0]} --reason TEXT --until DATE"
        yield f"To go ahead on purpose, run `{command}` against the same earlier state."


def _reasons(
    failing: list[tuple[AffectedNode, Threshold]], excused: list[tuple[AffectedNode, str]], cover: Cover
) -> Iterator[str]:
    groups: dict[str, list[AffectedNode]] = {}
    for node, threshold in failing:
        asked = " and `advisory: fail`" if node.is_advisory else ""
        groups.setdefault(f"Failing by {threshold.why}{asked}", []).append(node)
    for node, _ in failing:
        if day := cover.lapsed(node.id):
            groups.setdefault(f"Accepted only until {day}, which has passed", []).append(node)
    yield from (f"{heading}: {_names(nodes)}." for heading, nodes in groups.items())
    for words in dict.fromkeys(words for _, words in excused):
        yield f"Accepted for {_names([node for node, own in excused if own == words])}: {words}."


def _names(nodes: Sequence[AffectedNode | Objection]) -> str:
    return at_most([with_version(each.id, each.name) for each in nodes], _NAMES_SHOWN)
