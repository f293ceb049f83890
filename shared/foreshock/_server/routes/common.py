"""What the groups of routes share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import msgspec
from fastapi import Request, Response

from foreshock._estate import Node
from foreshock._estate.names import spelled
from foreshock._server.access import Caller
from foreshock._server.catalog import dag_of
from foreshock._server.guard import CALLER
from foreshock._server.privacy import HIDDEN, View
from foreshock._server.service import Service

_Result = TypeVar("_Result")


class NodeSummary(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    tool: str
    type: str
    owner_team: str | None = None
    relation: str | None = None
    materialization: str | None = None
    dag_id: str | None = None


def summary(view: View, node: Node) -> NodeSummary:
    if not view.sees(node.id):
        return NodeSummary(id=view.id_of(node.id), name=HIDDEN, tool=node.tool, type=node.type)
    return NodeSummary(
        id=node.id,
        name=node.name,
        tool=node.tool,
        type=node.type,
        owner_team=view.owner_of(node),
        relation=None if node.is_inlined else spelled(node.relation) or None,
        materialization=node.materialization or None,
        dag_id=dag_of(node),
    )


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope[CALLER]
    return caller


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def with_view(request: Request, work: Callable[[View], _Result]) -> _Result:
    return await service_of(request).with_view(caller_of(request), work)


def reply(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
