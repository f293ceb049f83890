"""Where OpenLineage's clients send their events."""

from __future__ import annotations

import codecs

import msgspec
from fastapi import APIRouter, Request, Response

from foreshock._readers.openlineage.events import Event, decode_event
from foreshock._readers.openlineage.history import History
from foreshock._server.openapi import shapes
from foreshock._server.problems import Refusal
from foreshock._server.routes.common import caller_of, reply, service_of
from foreshock._store import Environment, Store
from foreshock._store.sql_store import SqlStore
from foreshock.errors import ForeshockError

router = APIRouter()


class Received(msgspec.Struct, frozen=True):
    events: int


@router.post("/lineage", openapi_extra=shapes(Received, Event))
async def report_events(request: Request) -> Response:
    """Takes an OpenLineage event, or an array of them, whole or not at all. Needs a publish key."""
    if not caller_of(request).may_publish:
        raise Refusal(403, "Sending events needs a publish key.")
    service, body = service_of(request), await request.body()

    def perform(store: Store) -> Received:
        if not isinstance(store, SqlStore):
            raise Refusal(503, "This server has no database of its own. Send events to the one that it uses.")
        events, history = _events(body.removeprefix(codecs.BOM_UTF8)), History()
        for event in events:
            history.add(event)
        store.report_events(Environment.named(service.environment), history)
        return Received(len(events))

    return reply(await service.with_store(perform))


def _events(body: bytes) -> list[Event]:
    try:
        if body.lstrip()[:1] == b"[":
            return msgspec.json.decode(body, type=list[Event])
        return [decode_event(body)]
    except (ForeshockError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"The body is not an OpenLineage event: {error}") from None
