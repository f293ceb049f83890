"""What contracts add to a project's estate. It is kept apart, so that no other question pays for it or is swayed."""

from __future__ import annotations

import os
from pathlib import Path

import msgspec

from foreshock._cache import Cache
from foreshock._config import read_config
from foreshock._impact import World
from foreshock._project.layout import stamp_of
from foreshock._project.packing import PackedNodes
from foreshock._project.questions import LEFT_OUT


class Overlay(msgspec.Struct, frozen=True):
    nodes: PackedNodes
    notes: list[str]
    inputs: list[str]
    inputs_stamp: str | None
    """None when a contract could not be read, since it is then unknown which file would mend that."""

    def still_holds(self) -> bool:
        return self.inputs_stamp == stamp_of(self.inputs)


def overlay_of(root: Path, world: World, cache: Cache, stamp: str) -> Overlay:
    """`stamp` stands for the world and for foreshock.yml."""
    if packed := cache.get("contracts", stamp):
        overlay = msgspec.msgpack.decode(packed, type=Overlay)
        if overlay.still_holds():
            return overlay
    overlay = _read(root, world) if read_config(root).contracts else Overlay(PackedNodes.of([]), [], [], "")
    cache.put("contracts", msgspec.msgpack.encode(overlay), stamp)
    return overlay


def _read(root: Path, world: World) -> Overlay:
    from foreshock._project.contract_nodes import contract_nodes
    from foreshock._project.ties import load_ties, path_of

    named = [str(path_of(root, entry.file)) for entry in read_config(root).contracts]
    # A folder's stamp shows a migration that is added to it.
    named += [folder for path in named for folder, _, _ in os.walk(path)]
    before = stamp_of(named)
    ties, faults = load_ties(root, world)
    nodes, notes = contract_nodes(ties, world.estate.nodes)
    inputs = [*named, *sorted({file for tie in ties for file in tie.inventory.files})]
    is_settled = not faults and before == stamp_of(named)
    notes += (f"{LEFT_OUT} {fault.rstrip('.')}." for fault in dict.fromkeys(faults))
    return Overlay(PackedNodes.of(nodes), notes, inputs, stamp_of(inputs) if is_settled else None)
