"""What `foreshock scan` looks at: a project's `scan:`, or paths that need no project."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from foreshock._cache import Cache
from foreshock._config import CONFIG_FILE, read_config
from foreshock._config.scan import ScanEntry
from foreshock._project.layout import find_root, read_layout
from foreshock._project.questions import Progress
from foreshock._project.scanning import Scan
from foreshock._readers.scanning.scanned import Scanned, producer_of
from foreshock._sql import Scopes
from foreshock._store import Environment, Store
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._project.publishing import Published

_ADAPTER = re.compile(rb'"adapter_type":\s*"(\w+)"')


class Survey:
    """`settings` are fields of a `ScanEntry`, and win over those in foreshock.yml.

    Published files are named after their repository, so that two repositories' ids never meet.
    """

    def __init__(
        self, folder: str, paths: Sequence[str], settings: Mapping[str, Any], to_publish: bool, name: str | None
    ) -> None:
        self._project = _project_at(folder)
        self._root = self._project or Path(os.path.abspath(os.path.expanduser(folder)))
        self._config = read_config(self._root)
        self._label = ""
        if not (paths or self._config.scan):
            raise ForeshockError(f"Give a file or folder to scan, or list some under `scan:` in {CONFIG_FILE}.")
        entries = [ScanEntry(_existing(path)) for path in paths] or list(self._config.scan)
        if to_publish and (paths or not self._project):
            entries = self._from_their_repository(entries, name, by_settings=not paths)
        self._entries = [replace(entry, **settings) for entry in entries]
        self._cache = Cache(self._root)

    def _from_their_repository(self, entries: list[ScanEntry], name: str | None, by_settings: bool) -> list[ScanEntry]:
        from foreshock._project.publishing import repository_of

        paths = [os.path.realpath(self._root / os.path.expanduser(entry.path)) for entry in entries]
        self._root, own_name = repository_of([os.path.realpath(self._root)] if by_settings else paths)
        self._label = re.sub(r"[^\w.-]+", "-", name or own_name).strip(".") or "files"
        pairs = zip(entries, paths, strict=True)
        return [replace(entry, path=os.path.relpath(path, self._root)) for entry, path in pairs]

    def read(self, progress: Progress) -> Scanned:
        try:
            scan = Scan(self._root, self._entries, self._cache, self._label)
            return scan.read(self._name(), self._dialect(), Scopes(self._cache, parallel=True, progress=progress))
        finally:
            self._cache.save()

    def publish(self, store: Store, environment: Environment, scanned: Scanned) -> tuple[Scanned, Published]:
        from foreshock._project.publishing import publish

        if not self._label:
            return publish(store, environment, producer_of(self._name()), scanned, None, self._config.aliases)
        paths = [Path(os.path.normpath(f"{self._label}/{entry.path}")).as_posix() for entry in self._entries]
        return publish(store, environment, f"scan.{self._label}", scanned, paths, self._config.aliases)

    def _name(self) -> str:
        return read_layout(self._project, self._cache).name if self._project else ""

    def _dialect(self) -> str:
        """The adapter, which a manifest names at its very start."""
        if not self._project:
            return ""
        manifest = read_layout(self._project, self._cache).target(self._project) / "manifest.json"
        with suppress(OSError), manifest.open("rb") as file:
            if adapter := _ADAPTER.search(file.read(1 << 16)):
                return adapter[1].decode()
        return ""


def _project_at(folder: str) -> Path | None:
    try:
        return find_root(folder)
    except ForeshockError:
        if not os.path.isdir(os.path.expanduser(folder)):
            raise
        return None


def _existing(path: str) -> str:
    whole = os.path.abspath(os.path.expanduser(path))
    if not (os.path.lexists(whole) or next(glob.iglob(whole, recursive=True), None)):
        raise ForeshockError(f"{path} does not exist, so nothing was scanned. Correct the path.")
    return whole
