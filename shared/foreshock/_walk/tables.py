"""From table to table. This needs no SQL."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from foreshock._estate import Estate, Node
from foreshock._estate.graph import nearest_matches
from foreshock._walk.answers import EXTERNAL, Reached, Walk, Way
from foreshock.errors import UnknownNameError

_USUAL_KINDS = ("view", "table", "incremental", "ephemeral", "materialized_view", "snapshot", "seed", "source")


@dataclass(frozen=True)
class Limits:
    depth: int | None = None
    kinds: Collection[str] = ()
    """Materializations or types to list. The walk still passes through the others."""
    tests: bool = False

    def goes_past(self, depth: int) -> bool:
        return self.depth is None or depth < self.depth

    def enters(self, node: Node) -> bool:
        return not node.is_test or self.tests or node.type in self.kinds

    def lists(self, node: Reached) -> bool:
        return not self.kinds or node.kind in self.kinds or node.type in self.kinds

    def check(self, estate: Estate) -> None:
        """A mistyped kind would look like an answer of "none"."""
        if unusual := [kind for kind in self.kinds if kind not in (*_USUAL_KINDS, EXTERNAL, "exposure", "test")]:
            known = {word for node in estate.nodes.values() for word in (node.materialization, node.type) if word}
            for kind in (each for each in unusual if each not in known):
                nearest = nearest_matches(kind, sorted(known.union(_USUAL_KINDS)))
                raise UnknownNameError(f"There is no materialization `{kind}`.{nearest}")


def reached(estate: Estate, node_id: str, depth: int) -> Reached:
    """An id that is no node's is the name of a table that SQL reads directly."""
    node = estate.nodes.get(node_id)
    if node is None:
        return Reached(node_id, node_id, "", EXTERNAL, "", depth)
    name = node.aliases[0] if node.aliases and node.type == "source" else node.name
    name = next(
        (alias for alias in node.aliases if alias.startswith(f"{node.name}.v") and node_id.endswith(alias)), name
    )
    return Reached(
        node_id, name, node.tool, EXTERNAL if node.type == "table" else node.type, node.materialization, depth
    )


def walk_tables(estate: Estate, start: str, way: Way, limits: Limits) -> Walk:
    neighbours = estate.parents if way == "upstream" else estate.children
    depths, queue = {start: 0}, [start]
    for node_id in queue:  # grows
        for other in neighbours(node_id) if limits.goes_past(depths[node_id]) else ():
            if other not in depths and limits.enters(estate.nodes[other]):
                depths[other] = depths[node_id] + 1
                queue.append(other)
    return walk_of(estate, start, way, depths.items(), limits)


def walk_of(estate: Estate, start: str, way: Way, depths: Iterable[tuple[str, int]], limits: Limits) -> Walk:
    nearest = dict(sorted(depths, key=lambda each: -each[1]))
    found = [reached(estate, node_id, depth) for node_id, depth in nearest.items() if node_id != start]
    found.sort(key=lambda node: (node.depth, node.name, node.id))
    return Walk(
        direction=way,
        table=reached(estate, start, 0),
        nodes=[node for node in found if limits.lists(node)],
        passed=[node for node in found if not limits.lists(node)],
    )
