"""The part of the graph that a picture shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from foreshock._estate import Estate
from foreshock._walk.answers import Reached, Unproven, Walk
from foreshock._walk.edges import ColumnRef, Role
from foreshock._walk.tables import Limits, reached


class Link(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    source: ColumnRef
    target: ColumnRef
    role: Role | None = None
    """None between tables."""
    indirect: bool = False
    """It passes through nodes that are left out."""


class Outline(msgspec.Struct, frozen=True):
    focus: ColumnRef | None
    nodes: list[Reached]
    edges: list[Link]
    unproven: list[Unproven] = []


def whole_outline(estate: Estate, limits: Limits) -> Outline:
    every = [reached(estate, node.id, 0) for node in estate.nodes.values() if limits.enters(node)]
    shown = sorted(filter(limits.lists, every), key=lambda node: node.id)
    return Outline(None, shown, _bridged(_between(estate, every), shown))


def outline_of(estate: Estate, walks: Sequence[Walk]) -> Outline:
    start = walks[0]
    shown = list({node.id: node for walk in walks for node in (walk.table, *walk.nodes)}.values())
    if start.column is None:
        links = _between(estate, [*shown, *(node for walk in walks for node in walk.passed)])
    else:
        links = [Link(step.source, step.target, step.role) for walk in walks for step in walk.steps]
        links += (link for walk in walks for link in _in_doubt(estate, walk))
    unproven = list(dict.fromkeys(each for walk in walks for each in walk.unproven))
    return Outline(ColumnRef(start.table.id, start.column), shown, _bridged(links, shown), unproven)


def _in_doubt(estate: Estate, walk: Walk) -> Iterator[Link]:
    proven = {step.target.node for step in walk.steps}
    for reader in (each.node for each in walk.unproven if walk.direction == "downstream" and each.node not in proven):
        read = (each for each in walk.columns if each.node in estate.parents(reader))
        yield from (Link(ColumnRef(each.node, each.column), ColumnRef(reader, None)) for each in read)


def _between(estate: Estate, nodes: Sequence[Reached]) -> list[Link]:
    ids = dict.fromkeys(node.id for node in nodes)
    pairs = ((parent, node_id) for node_id in ids for parent in estate.parents(node_id) if parent in ids)
    return [Link(ColumnRef(parent, None), ColumnRef(node_id, None)) for parent, node_id in pairs]


def _bridged(links: Sequence[Link], shown: Sequence[Reached]) -> list[Link]:
    """The links between shown nodes, and one for each path between two of them that leads through others."""
    ids = {node.id for node in shown}
    sources: dict[ColumnRef, list[ColumnRef]] = {}
    for link in (each for each in links if each.target.node not in ids):
        sources.setdefault(link.target, []).append(link.source)
    kept = {(link.source, link.target): link for link in links if {link.source.node, link.target.node} <= ids}
    for link in (each for each in links if each.target.node in ids and each.source.node not in ids):
        queue, seen = [link.source], {link.source}
        for ref in queue:  # grows
            if ref.node in ids:
                kept.setdefault((ref, link.target), Link(ref, link.target, link.role, indirect=True))
            queue += (each for each in sources.get(ref, ()) if each not in seen)
            seen.update(sources.get(ref, ()))
    return list(kept.values())
