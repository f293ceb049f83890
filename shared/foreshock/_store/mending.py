"""Whether an edit to a broken consumer has mended it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from msgspec.structs import replace

from foreshock._cache import Cache
from foreshock._estate import Node
from foreshock._estate.joining import join
from foreshock._impact.world import World
from foreshock._sql import Scopes
from foreshock.models import AffectedNode, Evidence


def still_broken(finding: AffectedNode, before: Node, after: Node, built: Iterable[Node]) -> AffectedNode | None:
    """The finding as it now stands, or None once there is no proof of a break."""
    tables = [replace(node, queries=(), parents=(), uses=(), columns_current=True) for node in built if node.relation]
    scopes = Scopes(Cache())

    def faults(consumer: Node) -> list[Evidence]:
        return World(join(tables, [consumer]), scopes).faults(consumer.id)

    finding = replace(finding, owner_team=after.owner or finding.owner_team)
    if evidence := faults(after):
        return replace(finding, evidence=evidence)
    # The record cannot explain a break that came from outside dbt, as by a manual ALTER.
    return finding if not faults(before) and _still_names(finding, before, after) else None


def _still_names(finding: AffectedNode, before: Node, after: Node) -> bool:
    marked = [each.code[slice(*each.span)] for each in finding.evidence if each.code and each.span]
    names = {word for text in marked or finding.columns for word in _words(text)[-1:]} & _named_by(before)
    if names:
        return bool(names & _named_by(after))
    return (before.queries, before.uses) == (after.queries, after.uses) and {*before.parents} <= {*after.parents}


def _named_by(node: Node) -> set[str]:
    texts = (*(query.sql for query in node.queries), *(use.column for use in node.uses))
    return {word for text in texts for word in _words(text)}


def _words(text: str) -> list[str]:
    return re.findall(r"[\w$]+", text.lower())
