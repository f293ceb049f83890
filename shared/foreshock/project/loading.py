"""A project's estate, read once for each state of its files."""

from __future__ import annotations

import os
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path

import msgspec

from foreshock.cache import STATE_FOLDER, Cache, digest
from foreshock.config import CONFIG_FILE
from foreshock.impact import World, what_if
from foreshock.models import ChangeKind, ImpactReport
from foreshock.project.layout import find_root, read_layout, stamp_of
from foreshock.project.packing import PackedEstate, PackedNodes
from foreshock.sql import Scopes

Progress = Callable[[int, int], None]
_ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json", "partial_parse.msgpack")
_SETTINGS = ("dbt_project.yml", "vars.yml", "packages.yml", "dependencies.yml", ".dbtignore", CONFIG_FILE)


class Loaded(msgspec.Struct, frozen=True):
    nodes: PackedNodes
    notes: list[str]
    identity: str
    """A digest of the nodes. It outlasts a `dbt compile` that changes nothing."""
    further_inputs: list[str]
    """Files that only reading shows to matter: those of packages, and the store if it was asked."""
    further_stamp: str
    lasting: bool = True
    """False when it came in part from a store whose changes no file shows."""


class Project:
    """`parallel` forks to lower SQL, so it is for the command line and never for a host's process."""

    def __init__(
        self, folder: str | os.PathLike[str], *, parallel: bool = False, progress: Progress | None = None
    ) -> None:
        self.root = find_root(folder)
        self.cache = Cache(self.root)
        self.scopes = Scopes(self.cache, parallel=parallel, progress=progress)
        self._current: tuple[str, Loaded, World] | None = None

    def what_if(
        self, table: str, column: str | None, kind: ChangeKind | None, to: str | None, depth: int | None
    ) -> ImpactReport:
        try:
            world, notes = self.current()
            report = what_if(world, table, column, kind, to).report(depth)
        finally:
            self.cache.save()
        return msgspec.structs.replace(report, notes=[*notes, *report.notes])

    def current(self) -> tuple[World, list[str]]:
        """The project as its artifacts now describe it, with notes on how far to trust that."""
        layout = read_layout(self.root, self.cache)
        target, sources = layout.target(self.root), layout.source_files(self.root)
        inputs = [*(target / name for name in _ARTIFACTS), *(self.root / name for name in _SETTINGS)]
        stamp = digest(
            str(target), stamp_of(inputs), os.environ.get("FORESHOCK_STORE", ""), *sources, *sources.values()
        )
        if not (self._current and self._current[0] == stamp and self._still_holds(self._current[1])):
            loaded = self._cached(stamp) or self._read(target, list(sources), stamp)
            estate = PackedEstate(loaded.nodes, str(self.root))
            self._current = (
                stamp,
                loaded,
                World(estate, self.scopes, cache=self.cache, stamp=loaded.identity, live=False),
            )
        return self._current[2], self._current[1].notes

    def _still_holds(self, loaded: Loaded) -> bool:
        return loaded.lasting and loaded.further_stamp == self._stamp(loaded.further_inputs)

    def _stamp(self, paths: list[str]) -> str:
        return digest(stamp_of(os.path.join(self.root, path) for path in paths))

    def _cached(self, stamp: str) -> Loaded | None:
        try:
            loaded = msgspec.msgpack.decode(self.cache.get("estate", stamp) or b"", type=Loaded)
        except msgspec.DecodeError:
            return None
        return loaded if self._still_holds(loaded) else None

    def _read(self, target: Path, sources: list[str], stamp: str) -> Loaded:
        from foreshock.project.revision import Revision

        revision = Revision(self.root, target / "manifest.json")
        further = sorted({node.file for node in revision.nodes if node.file}.difference(sources))
        needs_store = bool(revision.lacks_sql())
        if needs_store:
            further += [f"{STATE_FOLDER}/store.db", f"{STATE_FOLDER}/store.db-wal"]
        further_stamp = self._stamp(further)
        notes = revision.complete(sources)
        nodes = PackedNodes.of(revision.nodes)
        identity = blake2b(b"".join(nodes.whole.values()), digest_size=16).hexdigest()
        lasting = not (needs_store and os.environ.get("FORESHOCK_STORE"))
        loaded = Loaded(nodes, notes, identity, further, further_stamp, lasting)
        if lasting:
            self.cache.put("estate", msgspec.msgpack.encode(loaded), stamp)
        return loaded
