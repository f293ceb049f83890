"""Another repository's consumers, under a name that stays the same from one checkout to the next."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from foreshock._gate.scanned import publish_scanned, published_by
from foreshock._project.git import repository_root
from foreshock._readers.scanning.scanned import Scanned
from foreshock._readers.scanning.walking import is_under
from foreshock._store import Environment, Store

_ORIGIN = r'(?m)^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*\S*[/:]([\w.-]+?)(?:\.git)?/?\s*$'


class Repository(NamedTuple):
    root: Path
    name: str


class Published(NamedTuple):
    producer: str
    environment: str
    consumers: int
    removed: list[str]
    kept: int
    """Published earlier, from other paths than these."""


def repository_of(paths: Sequence[str]) -> Repository:
    """The git repository that holds these absolute paths, else their common folder."""
    folder = Path(os.path.commonpath(paths))
    folder = next(each for each in (folder, *folder.parents) if each.is_dir())
    root = repository_root(folder) or folder
    with suppress(OSError):
        if origin := re.search(_ORIGIN, (root / ".git" / "config").read_text(errors="replace")):
            return Repository(root, origin[1])
    return Repository(root, root.name)


def publish(
    store: Store,
    environment: Environment,
    producer: str,
    scanned: Scanned,
    paths: Sequence[str] | None,
    aliases: Mapping[str, Sequence[str]],
) -> tuple[Scanned, Published]:
    """Replaces what the producer said of the files under `paths`, or with None, all that it said."""
    earlier = published_by(store, environment, producer)
    scanned = scanned.with_earlier(earlier)
    new = {node.id for node in scanned.nodes}
    absent = [node for node in earlier if node.id not in new]
    kept = [node for node in absent if paths and node.file and not any(is_under(node.file, path) for path in paths)]
    publish_scanned(store, environment, producer, [*scanned.nodes, *kept], aliases)
    removed = sorted({node.id for node in absent} - {node.id for node in kept})
    return scanned, Published(producer, environment.target, len(scanned.consumers), removed, len(kept))
