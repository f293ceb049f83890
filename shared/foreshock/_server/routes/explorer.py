"""The lineage page, and the answers that only it needs."""

from __future__ import annotations

from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from msgspec.structs import replace

from foreshock._explorer import describe
from foreshock._explorer.answers import Detail, GraphNode, HoldingBreak, Overview
from foreshock._explorer.breaks import open_breaks
from foreshock._explorer.highlights import highlights
from foreshock._explorer.page import page
from foreshock._server.openapi import PRIVATE, shapes
from foreshock._server.privacy import HIDDEN, View
from foreshock._server.problems import Refusal
from foreshock._server.routes.common import reply, service_of, with_view
from foreshock._store.link import API
from foreshock._walk.edges import ColumnEdge, ColumnRef, Direction
from foreshock.errors import UnknownNameError

router = APIRouter(prefix="/explorer", tags=[PRIVATE])
home = APIRouter(include_in_schema=False)
# The rest of the policy is in the page, which is also saved as a file. This part works only as a header.
_FRAMING = {"Content-Security-Policy": "frame-ancestors 'self'"}
_Chosen = Annotated[str, Query(description='Columns, as JSON: `[{"node": ID, "column": NAME}]`.')]


@home.get("/")
def lineage_page(request: Request) -> Response:
    boot = {"mode": "live", "api": API.lstrip("/"), "airflow": request.app.state.airflow}
    return HTMLResponse(page(boot, "Lineage · Foreshock"), headers=_FRAMING)


@router.get("/overview", openapi_extra=shapes(Overview))
async def overview(request: Request) -> Response:
    """Every node but the tests, with its parents."""

    def answer(view: View) -> Overview:
        found = describe.overview(view.catalog.world, view.notes)
        if not view.hides_any:
            return found
        parents = {each for node in found.nodes for each in node.parents}
        nodes = [node for node in found.nodes if view.sees(node.id) or node.parents or node.id in parents]
        return replace(found, nodes=sorted((_shown_node(view, node) for node in nodes), key=lambda node: node.id))

    return reply(await with_view(request, answer))


@router.get("/detail", openapi_extra=shapes(Detail))
async def detail(
    request: Request, node: Annotated[str, Query(description="An id.")], chosen: _Chosen = "[]"
) -> Response:
    """A node's columns, tests, history and SQL, with the lines that produce or use the chosen columns."""
    service, columns = service_of(request), _columns(chosen)
    store = await service.opened_store()

    def answer(view: View) -> Detail:
        if view.is_stand_in(node):
            return Detail(id=node, doubt="It belongs to a DAG that you may not see.")
        if node not in view.estate.nodes:
            raise UnknownNameError(f"There is no node `{node}`. It may have been renamed or removed.")
        paths = view.catalog.paths
        found = describe.detail(paths.world, node, store, paths.columns, service.environment)
        run = found.latest_run
        return replace(
            found,
            highlights=highlights(paths, node, [each for each in columns if view.sees(each.node)]),
            latest_run=None if run and run.dag_id and not view.sees_dag(run.dag_id) else run,
        )

    return reply(await with_view(request, answer))


@router.get("/paths", openapi_extra=shapes(list[ColumnEdge]))
async def paths(
    request: Request,
    chosen: _Chosen,
    direction: Direction = "both",
    depth: Annotated[int, Query(ge=0, description="How many steps to follow.")] = 2,
) -> Response:
    """The edges from column to column around the chosen ones. Each carries a value, decides rows, or only names."""
    columns = _columns(chosen)

    def answer(view: View) -> list[ColumnEdge]:
        edges = view.catalog.paths.around([each for each in columns if view.sees(each.node)], direction, depth)
        return _shown_edges(view, edges) if view.hides_any else edges

    return reply(await with_view(request, answer))


@router.get("/breaks", openapi_extra=shapes(list[HoldingBreak]))
async def holding_breaks(request: Request) -> Response:
    """The open breaks of this server's environment, each with the DAGs at or below it."""
    service = service_of(request)
    store = await service.opened_store()

    def answer(view: View) -> list[HoldingBreak]:
        return [
            replace(each, node=view.affected(each.node), dags=list(filter(view.sees_dag, each.dags)))
            for each in open_breaks(view.catalog.world, store, service.environment)
        ]

    return reply(await with_view(request, answer))


def _columns(chosen: str) -> list[ColumnRef]:
    try:
        return msgspec.json.decode(chosen, type=list[ColumnRef])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f'`chosen` must be JSON like [{{"node": ID, "column": NAME}}]: {error}') from None


def _shown_node(view: View, node: GraphNode) -> GraphNode:
    parents = sorted(map(view.id_of, node.parents))
    if view.sees(node.id):
        return replace(node, parents=parents, owner=view.owner_of(view.catalog.estate.nodes[node.id]))
    return GraphNode(view.id_of(node.id), HIDDEN, node.tool, node.type, "", None, HIDDEN, parents)


def _shown_edges(view: View, edges: list[ColumnEdge]) -> list[ColumnEdge]:
    names: dict[ColumnRef, str] = {}

    def shown(ref: ColumnRef) -> ColumnRef:
        if view.sees(ref.node):
            return ref
        return ColumnRef(view.id_of(ref.node), ref.column and names.setdefault(ref, f"column {len(names) + 1}"))

    return [ColumnEdge(shown(edge.source), shown(edge.target), edge.role) for edge in edges]
