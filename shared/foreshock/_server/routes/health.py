"""The route that does nothing."""

from __future__ import annotations

import msgspec
from fastapi import APIRouter, Request, Response

from foreshock._server.openapi import shapes
from foreshock._server.routes.common import caller_of, reply

router = APIRouter()


class Health(msgspec.Struct, frozen=True):
    may_publish: bool


@router.get("/health", openapi_extra=shapes(Health))
async def health(request: Request) -> Response:
    """Whether the server is up and accepts your key. It touches neither the store nor the project."""
    return reply(Health(caller_of(request).may_publish))
