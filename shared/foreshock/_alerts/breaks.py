"""What makes one break the same break, whoever sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import msgspec

from foreshock._cache import digest
from foreshock._policy.objection import Objection
from foreshock._report import describe_change
from foreshock._report.frame import with_place
from foreshock.models import AffectedNode, Change, ChangeKind, Evidence, Risk, Verdict

_QUOTED = re.compile(r"`([^`]+)`")
_TESTS = ("test", "unit_test")


class Break(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A consumer, and a name that no longer works for it.

    A sensor knows neither the kind of change nor its table, so only the consumer and the name make the id.
    """

    id: str
    consumer: str
    """In words."""
    consumer_id: str = ""
    owner: str | None = None
    verdict: Verdict = Verdict.BREAKS
    risk: Risk = Risk.HIGH
    change: Change | None = None
    evidence: str = ""
    """Never the line of code, which may hold a password."""
    advice: str = ""
    accepted: str = ""
    objection: str = ""
    """For what is no verdict, its fate in words: "is refused by the rule new-reader"."""

    @property
    def cause(self) -> str:
        return describe_change(self.change).replace("`", "") if self.change else ""


def consumer_mark(node_id: str) -> str:
    """How the ids of a consumer's breaks begin. It fits into a Jira label, and says whether dbt knows the node."""
    is_dbt = node_id.partition(".")[0] in ("model", "snapshot", "seed", "exposure", "analysis")
    return f"{'d' if is_dbt else 'x'}{digest(node_id)[:11]}"


def mark_of(break_id: str) -> str:
    return break_id.partition("-")[0]


def is_of_dbt(mark: str) -> bool:
    return mark.startswith("d")


def in_words(tool: str, kind: str, name: str) -> str:
    return f"{tool} {kind} {name}"


def breaks_of(node: AffectedNode, changes: Sequence[Change] = (), accepted: str = "") -> list[Break]:
    """One for each name in its evidence. A test has none: it belongs to the model that it tests."""
    if node.type in _TESTS or node.is_advisory:
        return []
    found: dict[str, Break] = {}
    for evidence in node.evidence or [Evidence(file="", line=None, message="")]:
        quoted = _QUOTED.search(evidence.message)
        name = _plain(quoted[1]) if quoted else ""
        change = _cause(node, name, changes)
        # A sensor sees a UNION fail too, and cannot know which column did it.
        if change and not name and not (change.column and node.verdict is Verdict.BREAKS):
            name = _plain(change.column or change.table)
        each = Break(
            id=f"{consumer_mark(node.id)}-{digest(name)[:6]}",
            consumer=in_words(node.tool, node.type, node.name),
            consumer_id=node.id,
            owner=node.owner_team,
            verdict=node.verdict,
            change=change,
            evidence=with_place(evidence),
            advice=evidence.help or "",
            accepted=accepted,
        )
        found.setdefault(name, each)
    return list(found.values())


def break_of_objection(objection: Objection, consumer: str) -> Break:
    evidence = objection.evidence
    subject = digest(objection.rule, objection.table or "", (objection.column or "").lower())
    return Break(
        id=f"{consumer_mark(objection.id)}-{subject[:6]}",
        consumer=consumer,
        consumer_id=objection.id,
        owner=objection.owner_team,
        verdict=Verdict.BREAKS if objection.fails else Verdict.READS,
        risk=Risk.HIGH if objection.fails else Risk.MEDIUM,
        evidence=with_place(evidence),
        advice=evidence.help or "",
        accepted=objection.accepted or "",
        objection=f"is {'refused' if objection.fails else 'warned'} by the rule {objection.rule}",
    )


def _plain(name: str) -> str:
    return name.rpartition(".")[2].strip('"').lower()


def _cause(node: AffectedNode, name: str, changes: Iterable[Change]) -> Change | None:
    def fit(change: Change) -> tuple[bool, bool, bool]:
        is_named = _plain(change.column or change.table) == name
        return is_named, change.id in node.via, change.kind not in (ChangeKind.ADD, ChangeKind.LOGIC)

    return max((each for each in changes if any(fit(each)[:2]) or each.id == node.id), key=fit, default=None)
