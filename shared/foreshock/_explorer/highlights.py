"""The lines of a node's SQL that produce or use a column."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foreshock._estate import Node
from foreshock._explorer.answers import Highlight
from foreshock._explorer.listing import Listing
from foreshock._impact import World
from foreshock._impact.node_binding import bind_node
from foreshock._impact.results import NO_RESULT
from foreshock._sql.bind.tracing import Place, TracingBinder
from foreshock._sql.binding import Origin
from foreshock._walk.edges import ROLES, ColumnRef, Role
from foreshock._walk.paths import Key, Paths, key_of


class Marks(NamedTuple):
    sql: str
    own: dict[str, list[Highlight]]
    """By the lower-case name of each of the node's columns."""
    inputs: dict[Key, list[Highlight]]


def highlights(paths: Paths, node_id: str, chosen: Sequence[ColumnRef]) -> list[Highlight]:
    """A column of another node counts through those on its paths: inputs from above, own columns from below."""
    if not chosen:
        return []
    found = marks(paths.world, node_id, paths)
    own = {name for node, name in map(key_of, chosen) if node == node_id}
    others = [each for each in chosen if each.node != node_id]
    own |= {name for node, name in paths.feeding(map(key_of, others)) if node == node_id}
    inputs = paths.fed_by(map(key_of, others), among=found.inputs) if others else set()
    lists = [*(found.own.get(name, ()) for name in own), *(found.inputs[key] for key in inputs)]
    return _strongest(each for lines in lists for each in lines)


def marks(world: World, node_id: str, paths: Paths | None = None) -> Marks:
    """For all columns at once. Give `paths` when asking about many nodes."""
    node, paths = world.estate.nodes[node_id], paths or Paths(world)
    listing = Listing(node)
    if not node.queries or node.writers:
        return Marks(listing.text, {}, {})
    tracer = TracingBinder()
    binding = bind_node(node, world.surroundings(node, lambda _: world.table(node_id)), world.scopes, tracer)
    result, outputs = binding.result or NO_RESULT, paths.outputs(node, binding)
    values = result.feeds_unknown.union(*outputs.values())
    lines = _lines(world, node, listing, tracer.places)

    inputs: dict[Key, list[Highlight]] = {}
    uses: dict[int, list[Highlight]] = {}
    for marker, line in lines.items():
        place = tracer.places[marker]
        role: Role = "value" if marker in values else "rows" if marker in result.rows else "named"
        if place.kind == "star" and role == "named":
            continue
        if place.kind == "name":
            uses.setdefault(place.value.digest, []).append(Highlight(line, role))
        for key in (key for column in place.value.origins for key in paths.columns.meant_by(column)):
            inputs.setdefault(key, []).append(Highlight(line, role))

    digests = {output.name.lower(): output.digest for output in result.outputs if output.digest}
    own = {}
    for name, origins in outputs.items():
        producing = (Highlight(lines[marker], "value") for marker in origins if marker in lines)
        own[name] = _strongest([*producing, *(uses.get(digests[name], ()) if name in digests else ())])
    return Marks(listing.text, own, {key: _strongest(each) for key, each in sorted(inputs.items())})


def _lines(world: World, node: Node, listing: Listing, places: dict[Origin, Place]) -> dict[Origin, int]:
    scripts = [world.scopes.get(query.sql, node.dialect) for query in node.queries]
    numbers: dict[int, int | None] = {}
    lines = {}
    for marker, place in places.items():
        if id(place.script) not in numbers:
            numbers[id(place.script)] = scripts.index(place.script) if place.script in scripts else None
        if (query := numbers[id(place.script)]) is not None:
            at = listing.alias(query, place.name, place.at) if place.kind == "alias" else place.at
            if at >= 0 and (line := listing.line(query, at, place.name)):
                lines[marker] = line
    return lines


def _strongest(found: Iterable[Highlight]) -> list[Highlight]:
    by_line = {each.line: each for each in sorted(found, key=lambda each: -ROLES.index(each.role))}
    return [by_line[line] for line in sorted(by_line)]
