"""Where a dbt project keeps things, and whether any of them has changed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from foreshock._cache import Cache, digest
from foreshock.errors import ForeshockError

_PROJECT_FILE = "dbt_project.yml"
_YAML = (".yml", ".yaml")
_PARSED = {
    "model-paths": ("models", (".sql", ".py", *_YAML)),
    "seed-paths": ("seeds", (".csv", *_YAML)),
    "snapshot-paths": ("snapshots", (".sql", *_YAML)),
    "test-paths": ("tests", (".sql", *_YAML)),
    "macro-paths": ("macros", (".sql", *_YAML)),
}
_OTHER = {"packages-install-path": "dbt_packages", "log-path": "logs", "analysis-paths": "analyses"}
_ENV_VAR = r"""\{\{\s*env_var\(\s*['"]([^'"]+)['"]\s*(?:,\s*(?:default\s*=\s*)?['"]([^'"]*)['"]\s*)?\)\s*\}\}"""


class Layout(msgspec.Struct, frozen=True):
    target_path: str
    folders: list[tuple[str, tuple[str, ...]]]
    """Each folder that dbt parses, with the kinds of file that count there."""
    other_folders: tuple[str, ...] = ()
    """Where it keeps packages, logs and analyses."""
    name: str = ""

    def target(self, root: Path) -> Path:
        chosen = os.environ.get("DBT_ENGINE_TARGET_PATH") or os.environ.get("DBT_TARGET_PATH") or self.target_path
        if "{" in chosen:
            chosen = re.sub(_ENV_VAR, lambda match: os.environ.get(match[1], match[2] or ""), chosen)
        return root / chosen

    def source_files(self, root: Path) -> dict[str, str]:
        """The stamp of each file that dbt would parse, by its path in the project."""
        return dict(found for folder, kinds in self.folders for found in _walk(root, folder, kinds))


DEFAULT_LAYOUT = Layout("target", list(_PARSED.values()), tuple(_OTHER.values()))


def find_root(start: str | os.PathLike[str]) -> Path:
    """As dbt does, look in the folders above too. Artifacts alone, without their project, will also do."""
    start = Path(os.path.abspath(os.path.expanduser(start)))
    if not start.is_dir():
        raise ForeshockError(f"{start} is not a folder. Give the folder that holds {_PROJECT_FILE}.")
    if Layout("target", []).target(start).joinpath("manifest.json").exists():
        return start
    for folder in (start, *start.parents):
        if (folder / _PROJECT_FILE).is_file():
            return folder
    raise ForeshockError(
        f"{start} is not a dbt project: it has no {_PROJECT_FILE}, and no target/manifest.json. "
        f"Give --project-dir the project's folder{_project_below(start)}."
    )


def _project_below(start: Path) -> str:
    with suppress(OSError):
        for found in (path for depth in (1, 2) for path in sorted(start.glob("*/" * depth + _PROJECT_FILE))):
            return f", such as {os.path.relpath(found.parent)}"
    return ""


def read_layout(root: Path, cache: Cache) -> Layout:
    stamp = stamp_of([root / _PROJECT_FILE])
    key = f"layout {digest(str(root))}"
    if cached := cache.get(key, stamp):
        return msgspec.msgpack.decode(cached, type=Layout)
    from foreshock._readers.dbt import read_settings

    settings = read_settings(root / _PROJECT_FILE)
    folders = []
    for setting, (default, kinds) in _PARSED.items():
        for folder in _paths(settings.get(setting, default)):
            folders.append((folder, kinds))
            if setting == "test-paths":
                folders.append((f"{folder}/fixtures", (".csv",)))
    others = (folder for name, default in _OTHER.items() for folder in _paths(settings.get(name) or default))
    layout = Layout(str(settings.get("target-path") or "target"), folders, tuple(others), str(settings.get("name", "")))
    cache.put(key, msgspec.msgpack.encode(layout), stamp)
    return layout


def stamp_of(paths: Iterable[str | Path]) -> str:
    """Text that differs once any of these files is written, replaced, made or deleted."""
    return " ".join(map(_stamp, paths))


def _stamp(path: str | Path) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "-"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _paths(value: Any) -> list[str]:
    return [
        os.path.normpath(str(path)).replace(os.sep, "/") for path in (value if isinstance(value, list) else [value])
    ]


def _walk(root: Path, folder: str, kinds: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    try:
        entries = list(os.scandir(os.path.join(root, folder)))
    except (OSError, ValueError):
        return
    for entry in entries:
        path = entry.name if folder == "." else f"{folder}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(root, path, kinds)
        elif entry.name.endswith(kinds) and entry.name[0] not in ".#~":
            yield path, _stamp(entry.path)
