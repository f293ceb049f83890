"""The store's operations, one route each, for those who share no database with it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response

from foreshock._server.catalog import dag_of
from foreshock._server.openapi import PRIVATE, shapes
from foreshock._server.privacy import View
from foreshock._server.problems import Refusal
from foreshock._server.routes.breaks import shown_break
from foreshock._server.routes.common import caller_of, reply, service_of, with_view
from foreshock._store import Store
from foreshock._store.calls import NAMES, Call, call_named
from foreshock._store.records import REVISIONS

router = APIRouter(prefix="/store", tags=[PRIVATE])


def _sees_producer(view: View, producer: str) -> bool:
    if producer.startswith("openlineage."):  # Its name may be that of any DAG's task or table.
        return False
    return not producer.startswith("airflow.") or view.sees_dag(producer.removeprefix("airflow."))


def _all_consumers(view: View, nodes: Any, asked: Any) -> Any:
    """A gate that was given only some of them would pass a break."""
    if all(view.sees_dag(dag_id) if (dag_id := dag_of(node)) else view.sees(node.id) for node in nodes):
        return nodes
    raise Refusal(403, "Some consumers are in DAGs that you may not see. Use a key, or ask /impact.")


def _by_node(view: View, found: Any, asked: Any) -> Any:
    return {node_id: fact for node_id, fact in found.items() if view.sees(node_id)}


# What each read may show to one who is limited to some DAGs. A read that is not listed is refused to them.
_SHOWN: dict[str, Callable[[View, Any, Any], Any]] = {
    "version": lambda view, result, asked: result,
    "environments": lambda view, result, asked: result,
    "baseline": _by_node,
    "latest_runs": _by_node,
    "successful_runs": _by_node,
    "history": lambda view, result, asked: result if view.sees(asked.node_id) else [],
    "producers": lambda view, result, asked: {k: v for k, v in result.items() if _sees_producer(view, k)},
    "consumers": _all_consumers,
    "open_breaks": lambda view, result, asked: {view.id_of(k): shown_break(view, v) for k, v in result.items()},
}


def _endpoint(call: Call) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        caller = caller_of(request)
        if not caller.may_publish and (call.writes or (caller.sees_dag and call.name not in _SHOWN)):
            raise Refusal(403, f"`{call.name}` needs a publish key.")
        _check_revision(request)
        body = await request.body()

        def perform(store: Store) -> tuple[Any, msgspec.Struct]:
            asked = _arguments(call, body)
            return getattr(store, call.name)(**msgspec.structs.asdict(asked)), asked

        result, asked = await service_of(request).with_store(perform, in_order=call.writes)
        if caller.sees_dag and not call.writes:
            return reply(await with_view(request, lambda view: _SHOWN[call.name](view, result, asked)))
        return reply(result)

    return endpoint


def _check_revision(request: Request) -> None:
    """The older side would pass over the fields that it does not know, and a gate would judge half a fact."""
    own = REVISIONS[-1]
    if (given := request.query_params.get("revision", own)) != own:
        older = "where this was sent from" if given in REVISIONS else "on the server"
        raise Refusal(409, f"Its store has the format {own}, and the caller {given[:32]}. Upgrade Foreshock {older}.")


def _arguments(call: Call, body: bytes) -> msgspec.Struct:
    try:
        return msgspec.json.decode(body or b"{}", type=call.arguments)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(400, f"The body does not hold the arguments of `{call.name}`: {error}") from None


for _call in map(call_named, NAMES):
    router.add_api_route(
        f"/{_call.name}",
        _endpoint(_call),
        methods=["POST"],
        name=_call.name,
        description=_call.description + ("\n\nNeeds a publish key." if _call.writes else ""),
        openapi_extra=shapes(_call.result, _call.arguments),
    )
