"""The outside consumers that count in answers about a project's artifacts."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from foreshock.cache import STATE_FOLDER
from foreshock.config import read_config
from foreshock.estate import Estate, Node
from foreshock.project.layout import stamp_of
from foreshock.store import Environment, Store, is_store_named, open_store

_SETTINGS = ("FORESHOCK_STORE", "FORESHOCK_URL")


class ProjectStore:
    """The store that a project uses, opened only when it must be: that costs more than a warm question."""

    def __init__(self, root: Path, store: Store | None = None) -> None:
        self._root, self._given = root, store
        self._file = root / STATE_FOLDER / "store.db"

    @property
    def _is_own(self) -> bool:
        return self._given is None and not is_store_named()

    @property
    def exists(self) -> bool:
        return not self._is_own or self._file.exists()

    @cached_property
    def store(self) -> Store:
        return self._given or open_store(self._root)

    def stamp(self) -> str:
        if self._is_own:
            return stamp_of([self._file, self._file.with_name("store.db-wal")])
        return " ".join((*(os.environ.get(name, "") for name in _SETTINGS), self.store.version()))

    def with_consumers(self, project: str, nodes: Iterable[Node]) -> tuple[Estate, list[str]]:
        """The project joined with production's consumers, and notes on that."""
        estate = Estate(nodes, str(self._root))
        if not self.exists:
            return estate, []
        from foreshock.gate import Memory
        from foreshock.gate.outside import Outside

        # Artifacts do not name their target. Its schema is what dbt puts before each custom one.
        schemas = ("".join(node.relation[-2:-1]) for node in estate.nodes.values() if node.type == "model")
        here = Environment(project, "", min(filter(None, schemas), key=len, default=""), "")
        outside = Outside(estate, Memory.recall(self.store, here, read_config(self._root).production, ()))
        return outside.estate, outside.notes
