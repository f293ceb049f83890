"""Finds the file that an `import` means, with no `-I` given."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from foreshock._contracts.formats.embedded import Embedded
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

_BUF_FILES = ("buf.work.yaml", "buf.yaml")


class Imports:
    def __init__(self, contract: Source, files: list[Source]) -> None:
        self._contract = contract
        self._files = files
        self._folder = Path(os.path.abspath(contract.path if contract.path.is_dir() else contract.path.parent))

    def find(self, importer: Source, name: str) -> Source | None:
        if isinstance(importer, Embedded) and name in importer.references:
            return importer.references[name]
        own = Path(os.path.abspath(importer.path))
        for root in (*self._stated_roots, *_up_to_repository(own.parent)):
            path = root / name
            if path != own and os.path.isfile(path):
                return self._open(path)
        fitting = [file for file in self._files if file.path.as_posix().endswith(f"/{name}") and file is not importer]
        return fitting[0] if len(fitting) == 1 else None

    @cached_property
    def _stated_roots(self) -> list[Path]:
        roots = [Path(os.path.abspath(path)) for path in self._contract.import_paths]
        for folder in _up_to_repository(self._folder):
            for name in _BUF_FILES:
                if (folder / name).is_file():
                    roots += [folder / root for root in _buf_roots(self._open(folder / name))]
        return roots

    def _open(self, path: Path) -> Source:
        return self._contract.beside(os.path.relpath(path, self._folder))


def _up_to_repository(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        yield folder
        if (folder / ".git").exists():
            return


def _buf_roots(config: Source) -> list[str]:
    """Each version of Buf's files has its own key for them."""
    try:
        document = config.document
    except ContractError:  # Buf's to report. An import that is needed and not found is reported anyway.
        return []
    if not isinstance(document, dict):
        return []
    build = document.get("build")
    listed = document.get("modules") or document.get("directories") or (isinstance(build, dict) and build.get("roots"))
    if not isinstance(listed, list):
        return ["."]
    return [str(entry.get("path", ".") if isinstance(entry, dict) else entry) for entry in listed]
