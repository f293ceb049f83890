"""A check as SARIF 2.1.0, so that a code host shows each break on its line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from hashlib import sha256
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from foreshock._policy.objection import Objection
from foreshock._report.frame import place
from foreshock._report.review import Review
from foreshock._report.style import printable
from foreshock._report.text import ONLY_A_WARNING
from foreshock.models import AffectedNode, Evidence, Verdict

Json = dict[str, Any]
InRepository = Callable[[str, str], "str | None"]
"""Given a file and the tool that names it, its path from the repository's root. None if it is not there."""

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_RESULTS = 25_000  # GitHub refuses a run with more.
_UNCUT_LINE = 200  # Evidence holds only a part of a long line, and at least this much.
_RULES = {
    Verdict.BREAKS: "A consumer will fail.",
    Verdict.UNPROVEN: "A consumer may be affected, and that cannot be told from its code.",
    Verdict.BLOCKED: "A consumer is below a break, and will be skipped or go stale.",
    Verdict.DRIFTS: "A consumer will run, but its values or rows can change.",
    Verdict.RESHAPED: "A consumer will run, with other columns.",
    Verdict.READS: "A consumer reads what changes.",
}


def render_sarif(review: Review, in_repository: InRepository) -> Json:
    """Results are what breaks, what is unproven, and whatever else the policy fails on."""
    ruling = review.ruling
    results = list(_Results(review, in_repository))
    remarks = [*ruling.reasons, *(f"It needs a review by {owner}." for owner in ruling.reviews), *review.report.notes]
    if len(results) > _MOST_RESULTS:
        remarks.append(f"Left out for size: {len(results) - _MOST_RESULTS} more results.")
    texts = {str(verdict): text for verdict, text in _RULES.items()}
    texts |= {each.rule: f"{each.rule.replace('-', ' ').capitalize()}." for each in ruling.objections}
    rules = [
        {"id": name, "shortDescription": {"text": text}, "fullDescription": {"text": text}}
        for name, text in texts.items()
    ]
    notifications = [{"level": "note", "message": _message(each)} for each in remarks]
    run = {
        "tool": {"driver": {"name": "Foreshock", "version": version("foreshock"), "rules": rules}},
        "automationDetails": {"id": f"foreshock/{review.project}/"},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results[:_MOST_RESULTS],
        "properties": {"passed": ruling.passed, "reviews": ruling.reviews, "reasons": ruling.reasons},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


class _Results:
    def __init__(self, review: Review, in_repository: InRepository) -> None:
        self._review, self._in_repository = review, in_repository
        self._failing, self._accepted = set(review.ruling.failing), review.ruling.accepted
        self._suppresses = bool(self._accepted) or any(each.accepted for each in review.ruling.objections)

    def __iter__(self) -> Iterator[Json]:
        yield from map(self._objection, self._review.ruling.objections)
        nodes = self._review.report.affected_nodes
        for node in sorted(nodes, key=lambda node: (node.id not in self._failing, -node.verdict.gravity)):
            is_ruled_on = node.id in self._failing or node.id in self._accepted
            if is_ruled_on or node.verdict in (Verdict.BREAKS, Verdict.UNPROVEN):
                evidence = node.evidence or [Evidence(file="", line=None, message=_RULES[node.verdict])]
                yield from (self._result(node, each, number) for number, each in enumerate(evidence))

    def _result(self, node: AffectedNode, evidence: Evidence, number: int) -> Json:
        path = self._in_repository(evidence.file, node.tool) if evidence.file else None
        where = f" ({place(evidence)})" if evidence.file and not path else ""
        advice = f" Help: {evidence.help}." if evidence.help else ""
        physical = _physical(path, _region(node.tool, evidence)) if path else self._at([*node.via, node.id][0])
        fingerprint = sha256(f"{node.id}\0{node.verdict}\0{number}".encode(errors="replace")).hexdigest()
        mark = f" ({ONLY_A_WARNING})" if self._review.only_warns(node) else ""
        is_aside = mark and node.verdict is not Verdict.BREAKS
        result: Json = {
            "ruleId": str(node.verdict),
            "level": "error" if node.id in self._failing else "note" if is_aside else "warning",
            "message": _message(f"{node.name}{where} {node.verdict}{mark}: {evidence.message.rstrip('.')}.{advice}"),
            "locations": [{"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": node.id}]}],
            "partialFingerprints": {"foreshock/v1": fingerprint},
            "properties": {"owner": node.owner_team} if node.owner_team else {},
        }
        return result | self._suppressions(self._accepted.get(node.id))

    def _objection(self, objection: Objection) -> Json:
        evidence, node = objection.evidence, self._review.estate.nodes.get(objection.id)
        tool = node.tool if node else "dbt"
        path = self._in_repository(evidence.file, tool) if evidence.file else None
        where = f" ({place(evidence)})" if evidence.file and not path else ""
        advice = f" Help: {evidence.help}." if evidence.help else ""
        physical = _physical(path, _region(tool, evidence)) if path else self._at(objection.table or objection.id)
        identity = f"{objection.id}\0{objection.rule}\0{objection.table}\0{objection.column}"
        return {
            "ruleId": objection.rule,
            "level": "error" if objection.fails_check else "warning",
            "message": _message(f"{objection.name}{where}: {evidence.message.rstrip('.')}.{advice}"),
            "locations": [{"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": objection.id}]}],
            "partialFingerprints": {"foreshock/v1": sha256(identity.encode(errors="replace")).hexdigest()},
            "properties": {"owner": objection.owner_team} if objection.owner_team else {},
            **self._suppressions(objection.accepted),
        }

    def _suppressions(self, why: str | None) -> Json:
        """The standard asks for the property on all results or on none."""
        own = [{"kind": "external", "status": "accepted", "justification": printable(why)}] if why else []
        return {"suppressions": own} if self._suppresses else {}

    def _at(self, changed_id: str) -> Json:
        """For a consumer whose code lies elsewhere. A code host drops a result that has no file."""
        changed = self._review.estate.nodes.get(changed_id)
        files = [*([changed.file] if changed else []), "dbt_project.yml"]
        path = next(filter(None, (self._in_repository(file, "dbt") for file in files)), "dbt_project.yml")
        return _physical(path, {"startLine": 1})


def _physical(path: str, region: Json) -> Json:
    return {"artifactLocation": {"uri": quote(path, errors="replace"), "uriBaseId": "%SRCROOT%"}, "region": region}


def _region(tool: str, evidence: Evidence) -> Json:
    region = {"startLine": evidence.line or 1}
    is_the_files_line = tool == "dbt" and not evidence.compiled and len(evidence.code or "") < _UNCUT_LINE
    if evidence.line and evidence.span and is_the_files_line:
        region |= {"startColumn": evidence.span[0] + 1, "endColumn": evidence.span[1] + 1}
    return region


def _message(text: str) -> Json:
    """In SARIF's plain text, braces are placeholders and square brackets make links."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", printable(text))
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}
