"""The SQL that a node's template would write once the tables that it looks up have changed.

This part only remembers answers. `reproducing.py` works them out, and needs Jinja.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING

import msgspec

from foreshock._cache import Cache
from foreshock._estate import Doubt, Node, Query
from foreshock._sql.binding import Binding, Table

if TYPE_CHECKING:
    from foreshock._estate.templates import Templates
    from foreshock._impact.world import World

LET_DBT_DECIDE = "let `dbt run` decide: Foreshock's hook compiles it against the new columns"
_KEPT_PER_NODE = 16
_TOO_MANY = Doubt(
    "its Jinja looks up that table's columns, and this offline page holds no answer", "ask `foreshock impact`"
)


class Rewrite(msgspec.Struct, frozen=True, omit_defaults=True):
    before: tuple[Query, ...] = ()
    after: tuple[Query, ...] = ()
    """Both leave out hooks, and are empty where the node's own SQL holds."""
    doubt: Doubt | None = None
    refusal: str = ""
    """Why it would fail, whatever its SQL."""
    strangers: tuple[str, ...] = ()
    """Tables that it looks up without depending on them. They are taken not to change."""


@dataclass
class Question:
    node: Node
    before: World
    changed: Mapping[str, Table]
    """Its inputs whose columns differ, as they will be."""
    compiled: Callable[[], Binding]
    """Its own SQL, bound before the change."""
    is_edited: bool = False


class Rewriter:
    """With a `cache`, `stamp` must change with the estate and with whatever the templates read."""

    def __init__(self, templates: Callable[[], Templates], cache: Cache | None = None, stamp: str = "") -> None:
        self._load_templates, self._cache, self._stamp = templates, cache, stamp
        self._known: dict[str, dict[bytes, Rewrite]] = {}
        self._left: int | None = None

    def limited(self, questions: int) -> Rewriter:
        """One that answers so many questions, and leaves the rest in doubt."""
        other = Rewriter(lambda: self._templates)
        other._left = questions
        return other

    def load(self, node_ids: Iterable[str]) -> None:
        keys = {f"rewrite {node_id}": node_id for node_id in node_ids if node_id not in self._known}
        found = self._cache.get_many(keys, self._stamp) if self._cache else {}
        for key, node_id in keys.items():
            self._known[node_id] = msgspec.msgpack.decode(found[key], type=dict[bytes, Rewrite]) if key in found else {}

    def rewrite(self, question: Question) -> Rewrite:
        node_id = question.node.id
        self.load([node_id])
        known = self._known[node_id]
        key = blake2b(msgspec.msgpack.encode(question.changed, order="deterministic"), digest_size=16).digest()
        if key not in known:
            if self._left == 0:
                return Rewrite(doubt=_TOO_MANY)
            from foreshock._impact.reproducing import work_out

            known[key] = work_out(self._templates, question)
            self._left = self._left and self._left - 1
            if len(known) > _KEPT_PER_NODE:
                del known[next(iter(known))]
            if self._cache:
                self._cache.put(f"rewrite {node_id}", msgspec.msgpack.encode(known), self._stamp)
        return known[key]

    @cached_property
    def _templates(self) -> Templates:
        return self._load_templates()


def with_sql(node: Node, queries: tuple[Query, ...]) -> Node:
    if not queries:
        return node
    return msgspec.structs.replace(node, queries=(*queries, *(each for each in node.queries if each.role == "hook")))
