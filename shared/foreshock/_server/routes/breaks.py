"""What is broken now."""

from __future__ import annotations

from typing import Annotated, TypeVar

import msgspec
from fastapi import APIRouter, Query, Request, Response
from msgspec.structs import replace

from foreshock._server.openapi import shapes
from foreshock._server.privacy import View
from foreshock._server.routes.common import caller_of, reply, service_of, with_view
from foreshock._store import Broken, OpenBreak, broken_now

router = APIRouter()
_Break = TypeVar("_Break", Broken, OpenBreak)


class Breaks(msgspec.Struct, frozen=True):
    open_breaks: list[Broken]


@router.get("/breaks", openapi_extra=shapes(Breaks))
async def breaks(
    request: Request, production: Annotated[bool, Query(description="Leave out other environments.")] = False
) -> Response:
    """What is broken now, since when, and whose it is. Production's come first."""
    found = await service_of(request).with_store(lambda store: broken_now(store, production_only=production))
    if found and caller_of(request).sees_dag:
        return reply(await with_view(request, lambda view: Breaks([shown_break(view, each) for each in found])))
    return reply(Breaks(found))


def shown_break(view: View, found: _Break) -> _Break:
    if view.sees(found.node.id):
        return replace(found, node=view.affected(found.node))
    blanks = {"dag_id": None} if isinstance(found, Broken) else {}
    return replace(found, node=view.affected(found.node), run_id="", **blanks)
