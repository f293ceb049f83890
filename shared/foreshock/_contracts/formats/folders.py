"""The files of a contract that is a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from foreshock._contracts.formats.source import Source

_NOT_OURS = frozenset({"node_modules", "site-packages", "third_party", "vendor", "dbt_packages", "target"})


def files_in(folder: Source, *suffixes: str) -> Iterator[Source]:
    """At any depth, by name. Hidden folders and others' code are left out."""
    for parent, folders, files in os.walk(folder.path):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_OURS)
        for name in sorted(files):
            if name.lower().endswith(suffixes) and not name.startswith("."):
                yield folder.beside(os.path.relpath(Path(parent, name), folder.path))


def holds(source: Source, *suffixes: str) -> bool:
    """Whether it is such a file, or a folder with one."""
    if source.path.is_dir():
        return next(files_in(source, *suffixes), None) is not None
    return source.path.suffix.lower() in suffixes
