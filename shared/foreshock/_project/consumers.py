"""The outside consumers that count in answers about a project's artifacts."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from foreshock._cache import STATE_FOLDER, Cache
from foreshock._config import CONFIG_FILE, read_config
from foreshock._config.scan import ScanEntry
from foreshock._estate import Estate, Node
from foreshock._project.layout import stamp_of
from foreshock._sql import Scopes
from foreshock._store import Environment, Store, is_store_named, open_store

if TYPE_CHECKING:
    from foreshock._project.scanning import Scan
    from foreshock._readers.scanning.scanned import Scanned

_SETTINGS = ("FORESHOCK_STORE", "FORESHOCK_URL")
_EMPTY = "The store is empty, so no published consumer was counted. If it should not be, check which store is named."


class ProjectStore:
    """The store that a project uses, opened only when it must be: that costs more than a warm question."""

    def __init__(
        self, root: Path, store: Store | None = None, cache: Cache | None = None, scopes: Scopes | None = None
    ) -> None:
        self._root, self._given = root, store
        self._cache, self._scopes = cache or Cache(), scopes
        self._file = root / STATE_FOLDER / "store.db"

    @property
    def is_own(self) -> bool:
        return self._given is None and not is_store_named()

    @property
    def exists(self) -> bool:
        try:
            return not self.is_own or bool(self._file.stat())
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:  # Opening it will say what is wrong.
            return True

    @cached_property
    def store(self) -> Store:
        return self._given or open_store(self._root)

    def stamp(self) -> str:
        if self.is_own:
            return stamp_of([self._file, self._file.with_name("store.db-wal")])
        return " ".join((*(os.environ.get(name, "") for name in _SETTINGS), self.store.version()))

    def scan(self) -> Scan | None:
        """A look at the files under `scan:`, if the project lists any."""
        if not (entries := self._entries()):
            return None
        from foreshock._project.scanning import Scan

        return Scan(self._root, entries, self._cache)

    def _entries(self) -> tuple[ScanEntry, ...]:
        """Through the cache, which spares a warm question the YAML parser."""
        if not (path := self._root / CONFIG_FILE).exists():
            return ()
        stamp = stamp_of([path])
        if cached := self._cache.get("scan entries", stamp):
            return msgspec.msgpack.decode(cached, type=tuple[ScanEntry, ...])
        entries = read_config(self._root).scan
        self._cache.put("scan entries", msgspec.msgpack.encode(entries), stamp)
        return entries

    def scanned(self, project: str, nodes: Iterable[Node]) -> Scanned | None:
        """`nodes` are the project's own, which give the dialect."""
        scan = self.scan()
        dialect = next((node.dialect for node in nodes if node.dialect and node.type == "model"), "")
        return scan.read(project, dialect, self._scopes) if scan else None

    def with_consumers(self, project: str, nodes: Iterable[Node]) -> tuple[Estate, list[str]]:
        """The project joined with production's consumers and the scanned ones, and notes on that."""
        estate = Estate(nodes, str(self._root))
        scanned = self.scanned(project, estate.nodes.values())
        config = read_config(self._root)
        if not (self.exists or scanned or config.aliases):
            return estate, []
        from foreshock._gate import Memory
        from foreshock._gate.outside import Outside
        from foreshock._readers.scanning.scanned import Scanned

        # Artifacts do not name their target. Its schema is what dbt puts before each custom one.
        schemas = ("".join(node.relation[-2:-1]) for node in estate.nodes.values() if node.type == "model")
        here = Environment(project, "", min(filter(None, schemas), key=len, default=""), "")
        if self.exists:
            memory = Memory.recall(self.store, here, config.production, (), scanned or Scanned())
        else:
            memory = Memory.without_store(here, config.production, scanned)
        memory.aliases = config.aliases
        outside = Outside(estate, memory)
        is_empty = not (memory.consumers or memory.production_consumers) and self._is_empty()
        return outside.estate, [*outside.notes, _EMPTY] if is_empty else outside.notes

    def _is_empty(self) -> bool:
        """As after a slip in its address, or the loss of its file's content."""
        return self._given is None and self.exists and not self.store.environments()
