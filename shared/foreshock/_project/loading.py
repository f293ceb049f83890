"""A project's estate, read once for each state of its files."""

from __future__ import annotations

import os
from functools import partial
from hashlib import blake2b
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

import msgspec

from foreshock._cache import digest
from foreshock._config import CONFIG_FILE
from foreshock._impact import World
from foreshock._impact.rewriting import Rewriter
from foreshock._project.consumers import ProjectStore
from foreshock._project.layout import find_root, read_layout, stamp_of
from foreshock._project.packing import PackedEstate, PackedNodes
from foreshock._project.questions import Progress, Questions
from foreshock._readers.codeowners import codeowners_inputs
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._estate.templates import Templates
    from foreshock._project.overlay import Overlay
    from foreshock._store import Store

_ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json", "partial_parse.msgpack")
_SETTINGS = ("dbt_project.yml", "vars.yml", "packages.yml", "dependencies.yml", ".dbtignore", CONFIG_FILE)


class Loaded(msgspec.Struct, frozen=True):
    nodes: PackedNodes
    notes: list[str]
    identity: str
    """A digest of the nodes. It outlasts a `dbt compile` that changes nothing."""
    further_inputs: list[str]
    """Files that only reading shows to matter: those of packages."""
    further_stamp: str
    sql_note: str
    """The one of `notes` that says which models have no SQL."""
    refusal: str
    """Why no question about columns can be answered."""


class Project(Questions):
    """`parallel` forks to lower SQL, so it is for the command line and never for a host's process.

    Source files only add a note that the artifacts are stale, so a server looks at them every `recheck_seconds`.
    `dialect` overrides the adapter's. Without `needs_sql`, a manifest that was only parsed will do.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        store: Store | None = None,
        *,
        parallel: bool = False,
        progress: Progress | None = None,
        recheck_seconds: float = 0,
        dialect: str | None = None,
        needs_sql: bool = True,
    ) -> None:
        self.root = find_root(folder)
        super().__init__(self.root, parallel, progress)
        self.memory = ProjectStore(self.root, store, self.cache, self.scopes)
        self._current: tuple[str, Loaded, World] | None = None
        self._overlaid: tuple[World, Overlay, World] | None = None
        self._overlay_checked = "", 0.0
        self._recheck_seconds = recheck_seconds
        self._checked = "", 0.0
        self.dialect, self._needs_sql = dialect, needs_sql

    @property
    def sql_note(self) -> str:
        """The note of `current` that an answer about tables alone can leave out."""
        return self._current[1].sql_note if self._current else ""

    def current(self) -> tuple[World, list[str]]:
        layout = read_layout(self.root, self.cache)
        target = layout.target(self.root)
        inputs = [*(target / name for name in _ARTIFACTS), *(self.root / name for name in _SETTINGS)]
        inputs += codeowners_inputs(self.root)
        artifacts = digest(str(target), stamp_of(inputs), self.memory.stamp(), self.dialect or "")
        if self._current and self._checked[0] == artifacts and monotonic() < self._checked[1]:
            return self._current[2], self._current[1].notes
        sources = layout.source_files(self.root)
        scan = self.memory.scan()
        stamp = digest(artifacts, scan.stamp if scan else "", *sources, *sources.values())
        if not (self._current and self._current[0] == stamp and self._still_holds(self._current[1])):
            loaded = self._cached(stamp) or self._read(target, list(sources), stamp)
            if loaded.refusal and self._needs_sql:
                raise ForeshockError(loaded.refusal)
            self._current = stamp, loaded, self._world(loaded)
            rendered_from = digest(loaded.identity, loaded.further_stamp, stamp_of(inputs))
            self._current[2].rewriter = Rewriter(partial(self._templates, target), self.cache, rendered_from)
        self._checked = artifacts, monotonic() + self._recheck_seconds
        return self._current[2], self._current[1].notes

    def with_contracts(self) -> tuple[World, list[str]]:
        from foreshock._project.overlay import overlay_of

        world, notes = self.current()
        assert self._current
        loaded = self._current[1]
        stamp = digest(loaded.identity, stamp_of([self.root / CONFIG_FILE]))
        known = self._overlaid if self._overlaid and self._overlaid[0] is world else None
        checked, until = self._overlay_checked
        if not (known and checked == stamp and (monotonic() < until or known[1].still_holds())):
            overlay = overlay_of(self.root, world, self.cache, stamp)
            if known and known[1].nodes == overlay.nodes:
                known = world, overlay, known[2]
            else:
                known = world, overlay, self._new_world(loaded, overlay.nodes) if overlay.nodes.whole else world
            self._overlaid, self._overlay_checked = known, (stamp, monotonic() + self._recheck_seconds)
        known[2].rewriter = world.rewriter
        return known[2], [*notes, *known[1].notes]

    def _world(self, loaded: Loaded) -> World:
        if self._current and self._current[1].identity == loaded.identity:
            return self._current[2]
        return self._new_world(loaded)

    def _new_world(self, loaded: Loaded, contracts: PackedNodes | None = None) -> World:
        """Contracts change no binding, so both worlds share those."""
        estate = PackedEstate(loaded.nodes.replacing(contracts) if contracts else loaded.nodes, str(self.root))
        return World(estate, self.scopes, cache=self.cache, stamp=loaded.identity, live=False)

    def _templates(self, target: Path) -> Templates:
        from foreshock._project.revision import templates_in

        return templates_in(self.root, target / "manifest.json")()

    def _still_holds(self, loaded: Loaded) -> bool:
        return loaded.further_stamp == self._stamp(loaded.further_inputs)

    def _stamp(self, paths: list[str]) -> str:
        return digest(stamp_of(os.path.join(self.root, path) for path in paths))

    def _cached(self, stamp: str) -> Loaded | None:
        try:
            loaded = msgspec.msgpack.decode(self.cache.get("estate", stamp) or b"", type=Loaded)
        except msgspec.DecodeError:
            return None
        return loaded if self._still_holds(loaded) else None

    def _read(self, target: Path, sources: list[str], stamp: str) -> Loaded:
        from foreshock._project.revision import Revision

        revision = Revision(self.root, target / "manifest.json", memory=self.memory, foresee=self._foresee)
        further = sorted({node.file for node in revision.nodes if node.file}.difference(sources))
        further_stamp = self._stamp(further)
        notes = revision.complete(sources)
        revision.read_as(self.dialect)
        estate, remarks = self.memory.with_consumers(revision.project_name, revision.nodes)
        nodes = PackedNodes.of(list(estate.nodes.values()))
        identity = blake2b(b"".join(nodes.whole.values()), digest_size=16).hexdigest()
        loaded = Loaded(
            nodes, [*notes, *remarks], identity, further, further_stamp, revision.sql_note(), revision.refusal()
        )
        self.cache.put("estate", msgspec.msgpack.encode(loaded), stamp)
        return loaded
