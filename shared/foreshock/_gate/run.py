"""What a host says about the run that it is about to make."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from foreshock._cache import digest
from foreshock._estate import Column, Estate, Node

Columns = tuple[Column, ...]
ColumnsOf = Callable[[str], Columns | None]


class Stored(NamedTuple):
    """A relation in the warehouse."""

    columns: Columns
    is_view: bool = False
    deferred: bool = False
    """It is another environment's, which this run reads and never writes."""


class Host(Protocol):
    def stored(self, node_ids: Collection[str]) -> Mapping[str, Stored]:
        """The relations that the run finds for these nodes. Those that are absent are left out."""

    def compile(self, node: Node, columns_of: ColumnsOf) -> Node:
        """The node with its SQL, given these columns, or else with a doubt."""


@dataclass(frozen=True)
class Run:
    estate: Estate
    """The project: at least the selected nodes, all below them, and all above those. Only seeds have columns."""
    selected: frozenset[str]
    host: Host
    full_refresh: frozenset[str] = field(default_factory=frozenset)
    """Nodes whose tables the run starts afresh."""
    unbound_views: frozenset[str] = field(default_factory=frozenset)
    deferrable: frozenset[str] = field(default_factory=frozenset)
    """Nodes that are read from another environment when this one lacks them."""

    @property
    def written(self) -> list[str]:
        """The selected nodes that have a relation."""
        return [node.id for node in self.estate.nodes.values() if node.id in self.selected and is_built(node)]


def is_built(node: Node) -> bool:
    return node.tool == "dbt" and node.type in ("model", "seed", "snapshot") and not node.is_inlined


def stored_inputs(estate: Estate, node_id: str) -> list[str]:
    """The tables that a node reads, itself or through inlined models."""
    return [each for each in _inputs(estate, node_id) if not estate.nodes[each].is_inlined]


def inlined_inputs(estate: Estate, node_id: str) -> list[str]:
    return [each for each in _inputs(estate, node_id) if estate.nodes[each].is_inlined]


def _inputs(estate: Estate, node_id: str) -> list[str]:
    found = estate.parents(node_id)
    for parent in found:  # grows
        if estate.nodes[parent].is_inlined:
            found += (each for each in estate.parents(parent) if each not in found)
    return found


def names(columns: Iterable[Column] | None) -> list[str]:
    return [column.name.lower() for column in columns or ()]


def inputs_digest(estate: Estate, node_id: str, columns_of: ColumnsOf) -> str:
    tables = sorted(stored_inputs(estate, node_id))
    return digest(*(f"{table} {sorted(names(columns_of(table)))}" for table in tables))
