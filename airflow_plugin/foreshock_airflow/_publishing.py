"""The version under which a DAG is published, by which discovery and `sync` keep from undoing each other's work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from foreshock._cache import digest
from foreshock._estate import Node
from foreshock._store import Environment, Store
from foreshock_airflow._tasks import CUT, producer_of, with_parents

LOADED = "loaded"
VOLATILE = "volatile"


class Version(NamedTuple):
    key: str = ""
    """Of the serialized DAG that discovery last read. Empty if only `sync` has seen the DAG."""
    content: str = ""
    flags: tuple[str, ...] = ()
    """LOADED: `sync` gave some of its nodes. VOLATILE: it must be read again though its key is the same."""

    def __str__(self) -> str:
        return ":".join((self.key, self.content, *self.flags))


def published_versions(store: Store, environment: Environment) -> dict[str, Version]:
    """By DAG id."""
    prefix = producer_of("")
    found = {}
    for producer, text in store.producers(environment).items():
        key, content, *flags = (*text.split(":"), "") if ":" not in text else text.split(":")
        if producer.startswith(prefix):
            found[producer.removeprefix(prefix)] = Version(key if content else "", content, tuple(flags))
    return found


def content_of(nodes: list[Node]) -> str:
    return digest(msgspec.json.encode(nodes).decode())[:16]


def crossed(nodes: Iterable[Node], parents: Mapping[str, list[str]]) -> list[Node]:
    return [with_parents(node, parents[node.id]) if node.id in parents else node for node in nodes]


def with_earlier(node: Node, earlier: Node | None) -> Node:
    """A node read from the metadata, with what a fuller reading showed and is not known to be out of date."""
    if earlier is None:
        return node
    is_same_code = earlier.logic.startswith(node.logic)
    is_poorer = node.doubt or not node.queries or not node.dialect
    tasks = [each for each in node.parents if each.startswith(producer_of(""))]
    tables = tuple(each for each in earlier.parents if not each.startswith(producer_of("")))
    if is_same_code and is_poorer and (tables or earlier.writes):
        return replace(earlier, parents=(*tables, *tasks), owner=node.owner, tags=node.tags)
    if node.doubt != CUT:
        return node
    # The code has changed, maybe past the cut. The tables that it named there still count, in doubt.
    return replace(with_parents(node, tables), writes=tuple(dict.fromkeys((*node.writes, *earlier.writes))))
