"""The estate as one caller may see it. What they may not see still counts, without its name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from msgspec.structs import replace

from foreshock._cache import digest
from foreshock._estate import Estate, Node
from foreshock._estate.names import spelled
from foreshock._server.access import Caller
from foreshock._server.catalog import Catalog
from foreshock.models import AffectedNode, Evidence, ImpactReport

HIDDEN = "(hidden)"
_WHY = Evidence(file="", line=None, message="it belongs to a DAG that you may not see")
_WORD = re.compile(r"[\w.-]+")


class View:
    """Lasts for one request."""

    def __init__(self, catalog: Catalog, notes: list[str], caller: Caller) -> None:
        self.catalog = catalog
        self._notes, self._sees_dag = notes, caller.sees_dag
        self._hidden: frozenset[str] = frozenset()
        if sees := caller.sees_dag:
            self._hidden = catalog.hidden_with(frozenset(dag_id for dag_id in catalog.tasks if not sees(dag_id)))

    @property
    def estate(self) -> Estate:
        """Where to look names up: neither a match nor a near miss can be a hidden node."""
        return self.catalog.estate_without(self._hidden) if self._hidden else self.catalog.estate

    @property
    def notes(self) -> list[str]:
        return self._told(self._notes)

    @property
    def hides_any(self) -> bool:
        return bool(self._hidden)

    def is_stand_in(self, node_id: str) -> bool:
        return node_id in self._stand_ins.values()

    def sees_dag(self, dag_id: str) -> bool:
        return self._sees_dag is None or self._sees_dag(dag_id)

    def sees(self, node_id: str) -> bool:
        if self._sees_dag is None or node_id in self.catalog.estate.nodes:
            return node_id not in self._hidden
        # It is on record, but not in this estate. A DAG's id may hold dots, so each way to read the id must pass.
        tool, *parts = node_id.split(".")
        if tool == "airflow":
            return all(self._sees_dag(".".join(parts[:end])) for end in range(1, max(len(parts), 2)))
        return tool != "table"

    def id_of(self, node_id: str) -> str:
        if self.sees(node_id):
            return node_id
        return self._stand_ins.setdefault(node_id, f"hidden.{len(self._stand_ins) + 1}")

    def owner_of(self, node: Node) -> str | None:
        """A table with no owner of its own has taken that of the task that writes it."""
        nodes = self.catalog.estate.nodes
        writers = [each for each in node.writers if each in nodes and nodes[each].owner == node.owner]
        return None if writers and self._hidden.issuperset(writers) else node.owner

    def report(self, report: ImpactReport) -> ImpactReport:
        nodes = report.affected_nodes
        if self._hidden:
            # Sorted again, or a hidden node's place would tell how its id begins.
            nodes = sorted(map(self.affected, nodes), key=lambda node: (node.depth, -node.verdict.gravity, node.id))
        # A plan lists only dbt's nodes, which everyone sees, but its warnings name the jobs on the way.
        refresh = replace(report.refresh, warnings=self._told(report.refresh.warnings))
        return replace(report, affected_nodes=nodes, notes=self._told([*self._notes, *report.notes]), refresh=refresh)

    def affected(self, node: AffectedNode) -> AffectedNode:
        if self._sees_dag is None:
            return node
        via = [self.id_of(each) for each in node.via]
        if not self.sees(node.id):
            return replace(
                node, id=self.id_of(node.id), name=HIDDEN, owner_team=None, columns=[], evidence=[_WHY], via=via
            )
        gone = {name for each in node.via if not self.sees(each) for name in (each, each.partition(".")[2])}
        evidence = [
            replace(each, message=self._unnamed(each.message, gone), help=each.help and self._unnamed(each.help, gone))
            for each in node.evidence
        ]
        known = self.catalog.estate.nodes.get(node.id)
        owner = self.owner_of(known) if known and known.writers else node.owner_team
        return replace(node, via=via, evidence=evidence, owner_team=owner)

    def _told(self, notes: list[str]) -> list[str]:
        return [self._unnamed(note) for note in notes] if self._hidden else notes

    def _unnamed(self, text: str, more: Iterable[str] = ()) -> str:
        words, phrases = self._hidden_names
        for phrase in sorted((*phrases, *more), key=len, reverse=True):
            if phrase in text:
                text = re.sub(rf"(?<![\w.-]){re.escape(phrase)}(?!\.?[\w-])", HIDDEN, text)

        def mask(match: re.Match[str]) -> str:
            word = match[0] if match[0] in words else match[0].rstrip(".")
            return HIDDEN + match[0][len(word) :] if word in words else match[0]

        return _WORD.sub(mask, text)

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        """The same in each request, so that a page can match its answers, and in an order that tells no name."""
        return {each: f"hidden.{number}" for number, each in enumerate(sorted(self._hidden, key=digest), 1)}

    @cached_property
    def _hidden_names(self) -> tuple[set[str], list[str]]:
        """Those that are one word, which is nearly all, and the rest."""
        nodes = map(self.catalog.estate.nodes.__getitem__, self._hidden)
        names = {name for node in nodes for name in (node.id, node.name, spelled(node.relation)) if name}
        return names, [name for name in names if not _WORD.fullmatch(name)]
