"""Finding tables, columns and consumers by name."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import msgspec
from fastapi import APIRouter, Query, Request, Response

from foreshock._estate import Node
from foreshock._server.openapi import shapes
from foreshock._server.privacy import View
from foreshock._server.routes.common import NodeSummary, reply, summary, with_view
from foreshock.errors import ForeshockError

router = APIRouter()
Kind = Literal["table", "column", "consumer"]


class Match(msgspec.Struct, frozen=True):
    kind: Kind
    node: NodeSummary
    column: str | None


class Matches(msgspec.Struct, frozen=True):
    """`total` counts those past `limit` too."""

    matches: list[Match]
    total: int


class _Hit(NamedTuple):
    """Sorts the best first."""

    rank: int
    is_minor: bool
    length: int
    node_id: str
    column: str
    kind: Kind


@router.get("/search", openapi_extra=shapes(Matches))
async def search(
    request: Request,
    q: Annotated[str, Query(max_length=500, description="Words that must all occur, in any letter case.")],
    kind: Annotated[Kind | None, Query(description="Only this kind.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Response:
    """Tables, columns and consumers by name: exact names first, then beginnings. `orders.status` finds a column."""
    if not (words := q.lower().split()):
        raise ForeshockError("`q` is empty. Give a part of a name.")

    def answer(view: View) -> Matches:
        hits = [] if kind == "column" else [hit for hit in _nodes(view, words) if kind in (None, hit.kind)]
        hits += _columns(view, words) if kind in (None, "column") else ()
        nodes, best = view.estate.nodes, heapq.nsmallest(limit, hits)
        return Matches([Match(h.kind, summary(view, nodes[h.node_id]), h.column or None) for h in best], len(hits))

    return reply(await with_view(request, answer))


def _nodes(view: View, words: list[str]) -> Iterator[_Hit]:
    for node in view.estate.nodes.values():
        names = _names(node)
        text = " ".join(names)
        if all(word in text for word in words) or words == [node.id.lower()]:
            rank = min(_rank(name, words[-1]) for name in names)
            kind: Kind = "table" if node.relation or node.fields else "consumer"
            yield _Hit(rank, node.is_test, len(node.name), node.id, "", kind)


def _columns(view: View, words: list[str]) -> Iterator[_Hit]:
    """The last word, or what follows its last dot, is looked for in the column, and the rest in its table too."""
    table, _, wanted = words[-1].rpartition(".")
    for node_id, columns in view.catalog.columns.items():
        found = [column.name for column in columns if wanted in column.name.lower()]
        if found and view.sees(node_id):
            names = " ".join(_names(view.catalog.estate.nodes[node_id]))
            for column in found:
                if all(word in names or word in column.lower() for word in (*words[:-1], table)):
                    yield _Hit(_rank(column.lower(), wanted), True, len(column), node_id, column, "column")


def _names(node: Node) -> list[str]:
    return [name.lower() for name in (node.name, *node.aliases, ".".join(node.relation))]


def _rank(name: str, word: str) -> int:
    return 0 if name == word else 1 if name.startswith(word) else 2
