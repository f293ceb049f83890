"""The neighbourhood of a node or a DAG."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response

from foreshock._estate.graph import nearest_matches
from foreshock._server.openapi import shapes
from foreshock._server.privacy import View
from foreshock._server.routes.common import NodeSummary, reply, summary, with_view
from foreshock._walk.edges import Direction
from foreshock.errors import ForeshockError, UnknownNameError

router = APIRouter()


class Neighbour(NodeSummary, frozen=True, kw_only=True):
    """`depth` counts steps from the centre, and is negative upstream."""

    depth: int


class Edge(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """`to` depends on `from`."""

    source: str
    target: str


class Lineage(msgspec.Struct, frozen=True):
    """`omitted` counts the nodes within the depth that `limit` left out, which are the farthest."""

    nodes: list[Neighbour]
    edges: list[Edge]
    omitted: int
    notes: list[str]


@router.get("/lineage", openapi_extra=shapes(Lineage))
async def lineage(
    request: Request,
    node: Annotated[str | None, Query(description="Any node's id, or a table's or a task's name.")] = None,
    dag: Annotated[str | None, Query(description="A DAG's id, in place of `node`: all its tasks.")] = None,
    direction: Direction = "both",
    depth: Annotated[int, Query(ge=0, description="How many steps to follow.")] = 2,
    limit: Annotated[int, Query(ge=1, description="The most nodes to give.")] = 1000,
) -> Response:
    """The nodes around a node or a DAG, nearest first, and the edges between them."""
    if (node is None) == (dag is None):
        raise ForeshockError("Give either `node` or `dag`.")

    def answer(view: View) -> Lineage:
        centre = _tasks(view, dag or "") if node is None else [_node(view, node)]
        return _around(view, centre, direction, depth, limit)

    return reply(await with_view(request, answer))


def _node(view: View, name: str) -> str:
    try:
        return view.estate.find(name).id
    except UnknownNameError:
        named = [node.id for node in view.estate.nodes.values() if not node.relation and node.name == name]
        if len(named) != 1:
            raise
        return named[0]


def _tasks(view: View, dag_id: str) -> list[str]:
    if dag_id in view.catalog.tasks and view.sees_dag(dag_id):
        return view.catalog.tasks[dag_id]
    nearest = nearest_matches(dag_id, filter(view.sees_dag, view.catalog.tasks))
    raise UnknownNameError(f"There is no DAG `{dag_id}`.{nearest}")


def _around(view: View, centre: list[str], direction: Direction, depth: int, limit: int) -> Lineage:
    estate = view.catalog.estate
    above = _distances(centre, estate.parents, 0 if direction == "downstream" else depth)
    depths = _distances(centre, estate.children, 0 if direction == "upstream" else depth)
    depths |= {each: -steps for each, steps in above.items() if steps < depths.get(each, steps + 1)}
    nearest = sorted(depths, key=lambda each: (abs(depths[each]), depths[each], view.id_of(each)))[:limit]
    kept = set(nearest)
    nodes = [Neighbour(**msgspec.structs.asdict(summary(view, estate.nodes[n])), depth=depths[n]) for n in nearest]
    edges = [
        Edge(view.id_of(parent), view.id_of(each))
        for each in nearest
        for parent in dict.fromkeys(estate.parents(each))
        if parent in kept
    ]
    return Lineage(nodes, edges, len(depths) - len(kept), view.notes)


def _distances(starts: list[str], neighbours: Callable[[str], Sequence[str]], most: int) -> dict[str, int]:
    found = wave = dict.fromkeys(starts, 0)
    for steps in range(1, most + 1):
        if not (wave := {each: steps for node_id in wave for each in neighbours(node_id) if each not in found}):
            break
        found |= wave
    return found
