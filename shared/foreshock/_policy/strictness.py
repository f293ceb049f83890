"""The mildest verdict that fails each node: the policy's threshold, or a stricter rule's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foreshock._config.policy import Rule
from foreshock._estate import Estate, Node
from foreshock._policy.blame import Blame
from foreshock._policy.threshold import fails
from foreshock.models import Verdict


class Threshold(NamedTuple):
    fail_on: Verdict | str
    why: str


class Strictness:
    """A node matches by what it was `before` too, so that a change cannot shed a rule along with its tag."""

    def __init__(self, base: Threshold, rules: Sequence[Rule], blame: Blame, before: Estate | None) -> None:
        stricter = (rule for rule in rules if not fails(rule.fail_on, base.fail_on))
        self._rules = sorted(stricter, key=lambda rule: -rule.fail_on.gravity)
        self._base, self._blame = base, blame
        self._estates = [blame.estate, *([before] if before else [])]

    def failed(self, node_id: str, verdict: Verdict) -> Threshold | None:
        """The threshold that this verdict would reach on this node."""
        if fails(verdict, self._base.fail_on):
            return self._base
        for rule in (each for each in self._rules if fails(verdict, each.fail_on)):
            if rule.applies_to != "changed" and self._matches(rule, [node_id]):
                return Threshold(rule.fail_on, f"the rule for consumers with {_described(rule)}")
            if rule.applies_to != "consumer" and self._matches(rule, self._blame.tables(node_id)):
                return Threshold(rule.fail_on, f"the rule for changes to models with {_described(rule)}")
        return None

    def _matches(self, rule: Rule, node_ids: Iterable[str]) -> bool:
        nodes = (estate.nodes[each] for each in node_ids for estate in self._estates if each in estate.nodes)
        return any(_fits(rule, node) for node in nodes)


def _fits(rule: Rule, node: Node) -> bool:
    pairs = ((rule.tag, node.tags), (rule.group, [node.group or ""]), (rule.access, [node.access or ""]))
    return all(not wanted or {*map(str.lower, wanted)} & {*map(str.lower, has)} for wanted, has in pairs)


def _described(rule: Rule) -> str:
    keys = {"tag": rule.tag, "group": rule.group, "access": rule.access}
    return " and ".join(f"{key} {' or '.join(values)}" for key, values in keys.items() if values)
