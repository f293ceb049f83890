"""The answer to a check, and how it is told."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from foreshock._policy.threshold import fails
from foreshock._report import render_text
from foreshock._report.frame import with_place
from foreshock.errors import ForeshockError
from foreshock.models import AffectedNode, ImpactReport, Verdict
from foreshock_airflow._secrets import scrubbed

_NODES_IN_XCOM = 100
# Drivers share no class or code for this. Asking again would not help, and can lock the account.
REFUSED_LOGIN = re.compile(
    r"authentication failed|no password supplied|role \S+ does not exist|access denied for user|login failed for user"
    r"|incorrect username or password|jwt token is invalid|invalid (?:oauth )?access token|invalid_grant|ORA-01017"
    r"|error 401\b",
    re.IGNORECASE,
)


class OutOfReachError(ForeshockError):
    """What the check needs may only be down for now, so it is worth asking again."""


@dataclass
class Finding:
    report: ImpactReport
    checked: str
    """What was looked at: "3 tables that 2 tasks read"."""
    holding: list[AffectedNode] = field(default_factory=list)
    """The nodes that keep the gate shut."""
    fault: str = ""
    """Why there is no answer."""

    @classmethod
    def at_threshold(cls, report: ImpactReport, checked: str, fail_on: str) -> Finding:
        counted = (node for node in report.affected_nodes if not node.is_advisory)
        return cls(report, checked, [node for node in counted if fails(node.verdict, fail_on)])

    def excusing(self, accepted: Mapping[str, str]) -> Finding:
        """`accepted` has, by node id, the reason and the expiry in words."""
        names = {node.id: node.name for node in self.report.affected_nodes}
        notes = [f"Accepted for {names[key]}: {words}." for key, words in accepted.items() if key in names]
        report = msgspec.structs.replace(self.report, notes=[*self.report.notes, *notes])
        return Finding(report, self.checked, [node for node in self.holding if node.id not in accepted])

    @classmethod
    def unchecked(cls, error: Exception) -> Finding:
        return cls(ImpactReport(changes=[], affected_nodes=[]), "nothing", fault=str(error) or type(error).__name__)

    @property
    def is_open(self) -> bool:
        return not (self.fault or self.holding)

    @property
    def status(self) -> str:
        if self.fault:
            return "unchecked"
        if self.holding:
            return "held"
        return "warned" if self.report.affected_nodes else "safe"

    @property
    def reason(self) -> str:
        if self.fault:
            return scrubbed(f"Foreshock could not check. {self.fault}")
        nodes = self._gravest_first()
        if not nodes:
            return f"Foreshock checked {self.checked}: nothing breaks."
        others = len(self.holding or nodes) - 1
        more = f" And {others} more." if others else ""
        lead = "" if self.holding else f" checked {self.checked}, and goes ahead"
        return scrubbed(f"Foreshock{lead}: {_sentence(nodes[0])}{more}")

    def text(self) -> str:
        if self.report.affected_nodes:
            return f"{self.reason}\n\n{scrubbed(render_text(self.report))}"
        return "\n".join([self.reason, *(scrubbed(f"note: {note}") for note in self.report.notes)])

    def as_xcom(self) -> dict[str, Any]:
        nodes = self._gravest_first()
        return {
            "status": self.status,
            "reason": self.reason,
            "owners": sorted({node.owner_team for node in self.holding or nodes if node.owner_team}),
            "affected": len(nodes),
            "affected_nodes": [without_secrets(node) for node in nodes[:_NODES_IN_XCOM]],
            "notes": [scrubbed(note) for note in self.report.notes],
        }

    def _gravest_first(self) -> list[AffectedNode]:
        holding = {node.id for node in self.holding}
        return sorted(self.report.affected_nodes, key=lambda node: (node.id not in holding, -node.verdict.gravity))


def without_secrets(node: AffectedNode) -> dict[str, Any]:
    """As plain JSON. Evidence can quote rendered SQL, and with it a password."""
    plain: dict[str, Any] = _each_text(msgspec.to_builtins(node), scrubbed)
    return plain


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        prose = ("message", "code", "help")
        return {key: change(each) if key in prose and each else _each_text(each, change) for key, each in value.items()}
    return [_each_text(each, change) for each in value] if isinstance(value, (list, tuple)) else value


def _sentence(node: AffectedNode) -> str:
    owner = f" (owner: {node.owner_team})" if node.owner_team else ""
    words = {Verdict.BREAKS: "breaks", Verdict.DRIFTS: "drifts", Verdict.READS: "reads it"}
    sentence = f"{node.tool} {node.type} {node.name}{owner} {words.get(node.verdict, f'is {node.verdict}')}"
    return f"{sentence}: {with_place(node.evidence[0])}." if node.evidence else f"{sentence}."
