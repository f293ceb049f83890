"""A project's `scan:`, read once for each state of its files. While they stay as they are, no reader is imported."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path

import msgspec

from foreshock._cache import Cache, digest
from foreshock._config.scan import ScanEntry
from foreshock._project.layout import DEFAULT_LAYOUT, read_layout, stamp_of
from foreshock._readers.codeowners import codeowners_inputs
from foreshock._readers.scanning import Context
from foreshock._readers.scanning.scanned import Scanned
from foreshock._readers.scanning.walking import DbtFolders, list_files
from foreshock._sql import Scopes
from foreshock.errors import ForeshockError

_LIBRARIES = Path(msgspec.__file__).parent.parent


class Scan:
    """One look at the files. With a `label`, which starts each file's name, `root` is another repository."""

    def __init__(self, root: Path, entries: Sequence[ScanEntry], cache: Cache, label: str = "") -> None:
        self._root, self._entries, self._cache, self._label = root, entries, cache, label
        self.listing = list_files(root, entries, self._dbt_folders, label)

    @cached_property
    def stamp(self) -> str:
        """The date counts since old readers expire, and the libraries since a missing one may be installed."""
        listing = self.listing
        owners = {path for folder in listing.folders.values() for path in codeowners_inputs(Path(folder))}
        files = (f"{each.name} {each.stamp}" for each in listing.files)
        settings = repr((self._entries, listing.missing, listing.closed, date.today()))
        return digest(settings, stamp_of([_LIBRARIES, *sorted(owners)]), *files)

    def read(self, project: str, dialect: str, scopes: Scopes | None = None) -> Scanned:
        key = f"scan {digest(self._label, *(entry.path for entry in self._entries))}"
        stamp = digest(self.stamp, project, dialect)
        with suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(self._cache.get(key, stamp) or b"", type=Scanned)
        from foreshock._readers.scanning.scan import read_listing

        context = Context(dialect, scopes or Scopes(self._cache), project=project)
        scanned = read_listing(self.listing, context, self._cache)
        self._cache.put(key, msgspec.msgpack.encode(scanned), stamp)
        return scanned

    def _dbt_folders(self, folder: str) -> DbtFolders:
        try:
            layout = read_layout(Path(folder), self._cache)
        except ForeshockError:
            layout = DEFAULT_LAYOUT
        is_own = not self._label and folder == os.path.realpath(self._root)
        target = layout.target(Path(folder)) if is_own else Path(folder, layout.target_path)
        code = (*(name for name, _ in layout.folders), *layout.other_folders)
        return DbtFolders([os.path.join(folder, name) for name in code], str(target), is_own)
