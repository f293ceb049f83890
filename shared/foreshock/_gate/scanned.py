"""Sends what a scan found to the store, for those who cannot read its files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from foreshock._cache import digest
from foreshock._estate import Node
from foreshock._estate.aliases import carrying
from foreshock._readers.scanning.scanned import PRODUCER
from foreshock._store import Environment, Store


def publish_scanned(
    store: Store, environment: Environment, producer: str, nodes: Sequence[Node], aliases: Mapping[str, Sequence[str]]
) -> None:
    """They replace all that this producer has said."""
    marked = [replace(node, attributes={**node.attributes, PRODUCER: producer}) for node in carrying(nodes, aliases)]
    version = digest(msgspec.json.encode(marked).decode()) if marked else None
    if store.producers(environment).get(producer) != version:
        store.publish(environment, producer, marked, version or "")


def published_by(store: Store, environment: Environment, producer: str) -> list[Node]:
    return [node for node in store.consumers(environment) if node.attributes.get(PRODUCER) == producer]
