"""Which files the `scan:` entries mean. It opens none of them, so that every question can afford to ask."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from foreshock._config.scan import ScanEntry

_NEVER = frozenset(("node_modules", "__pycache__", "site-packages", "dbt_packages", "__MACOSX"))
_MARKS_OF_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_DBT_PROJECT = "dbt_project.yml"
_MANIFEST = "manifest.json"
_WILDCARD = re.compile(r"[*?\[]")


class DbtFolders(NamedTuple):
    """Of one dbt project, as absolute paths."""

    code: list[str]
    """What dbt itself reads or writes. Its models count through a manifest, never as loose SQL."""
    target: str
    is_own: bool


class Listed(NamedTuple):
    name: str
    path: str
    stamp: str
    entry: ScanEntry


@dataclass
class Listing:
    files: list[Listed] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Entries that lead nowhere, named as files are."""
    closed: dict[str, tuple[str, ScanEntry]] = field(default_factory=dict)
    """Folders that cannot be listed, with the cause."""
    folders: dict[ScanEntry, str] = field(default_factory=dict)
    """Where each entry starts."""
    names: dict[ScanEntry, str] = field(default_factory=dict)
    """Each entry's path, named as files are."""


def list_files(
    root: Path,
    entries: Iterable[ScanEntry],
    dbt_folders: Callable[[str], DbtFolders] | None = None,
    label: str = "",
) -> Listing:
    """A file under two entries belongs to the narrower. Names are relative to `root`, after any `label/`."""
    walk = _Walk(os.path.abspath(root), dbt_folders, label)
    starts = [(*walk.split(entry.path), entry) for entry in entries]
    for start, pattern, entry in sorted(starts, key=lambda each: (-len(each[0]), not each[1])):
        walk.add(entry, start, pattern)
    walk.listing.files.sort(key=lambda each: each.name)
    return walk.listing


def is_under(name: str, path: str) -> bool:
    """Whether `path`, a file, folder or glob, takes in the file of this name."""
    if set(path.split("/")) <= {".", ".."}:
        return not name.startswith(f"{path}/../".removeprefix("./"))
    if f"{name}/".startswith(f"{path}/"):
        return True
    return bool(_WILDCARD.search(path) and re.fullmatch(f"{_glob(path)}(?:/.*)?", name))


class _Walk:
    def __init__(self, root: str, dbt_folders: Callable[[str], DbtFolders] | None, label: str) -> None:
        self.listing = Listing()
        self._root, self._dbt_folders, self._label = root, dbt_folders, label
        self._taken: set[str] = set()
        self._projects: set[str] = set()
        self._dbt_code: set[str] = set()
        self._dbt_targets: set[str] = set()
        self._note_project(os.path.realpath(root))

    def split(self, written: str) -> tuple[str, str]:
        """The file or folder to start from, and the glob that follows it."""
        whole = os.path.normpath(os.path.join(self._root, os.path.expanduser(written.replace("\\", "/"))))
        start = whole
        while _WILDCARD.search(start) and not os.path.lexists(start):
            start = os.path.dirname(start)
        return start, whole[len(start) :].replace(os.sep, "/").strip("/")

    def add(self, entry: ScanEntry, start: str, pattern: str) -> None:
        real = os.path.realpath(start)
        self._entry, self._start, self._matched = entry, real, False
        self._wanted = re.compile(f"{_glob(pattern)}(?:/.*)?" if pattern else ".*", re.DOTALL)
        self._deepest = pattern.count("/") if pattern and "**" not in pattern else None
        self._excluded = re.compile("|".join(map(_exclusion, entry.exclude))) if entry.exclude else None
        self._seen: set[str] = set()
        is_folder = os.path.isdir(start)
        self.listing.folders[entry] = start if is_folder else os.path.dirname(start)
        for folder in map(str, Path(real).parents):
            self._note_project(folder)
        if self._dbt_code.isdisjoint(map(str, (real, *Path(real).parents))):
            if is_folder:
                self._folder(start, real, "")
            elif os.path.lexists(start) and not pattern:
                self._file(start, real, self._name(start))
        name = self.listing.names[entry] = self._name(os.path.join(start, pattern))
        if not os.path.lexists(start) or (pattern and not self._matched):
            self.listing.missing.append(name)

    def _folder(self, path: str, real: str, inside: str) -> None:
        """`inside` is its path from the entry's start, with a last slash."""
        if real in self._seen:
            return
        self._seen.add(real)
        name = self._name(path)
        try:
            with os.scandir(path) as found:
                children = {each.name: each for each in found}
        except OSError as error:
            self.listing.closed[name] = error.strerror or str(error), self._entry
            return
        if inside and any(mark in children for mark in _MARKS_OF_ENVIRONMENT):
            return
        if _DBT_PROJECT in children:
            self._note_project(real)
        prefix = "" if name == "." else f"{name}/"
        # Links last, so that a file is known by its real name where it has one here.
        for child in sorted(children.values(), key=lambda each: (each.is_symlink(), each.name)):
            if real not in self._dbt_targets or child.name == _MANIFEST:
                self._child(child, real, inside + child.name, prefix + _printable(child.name))

    def _child(self, child: os.DirEntry[str], parent: str, inside: str, name: str) -> None:
        if child.name.startswith((".", "~$")) or child.name.endswith("~") or child.name in _NEVER:
            return
        real = os.path.realpath(child.path) if child.is_symlink() else parent + os.sep + child.name
        is_wanted = self._wanted.fullmatch(inside)
        self._matched = self._matched or bool(is_wanted)
        if real in self._dbt_code or (self._excluded and any(map(self._excluded.fullmatch, (inside, name)))):
            return
        if not (os.path.isdir(child.path) if child.is_symlink() else child.is_dir()):
            if is_wanted:
                self._file(child.path, real, name)
        elif is_wanted or self._deepest is None or inside.count("/") < self._deepest:
            leads_back_up = f"{self._start}{os.sep}".startswith(os.path.join(real, ""))
            if not leads_back_up:
                self._folder(child.path, real, f"{inside}/")

    def _file(self, path: str, real: str, name: str) -> None:
        if real in self._taken:
            return
        self._taken.add(real)
        try:
            status = os.stat(path)
        except OSError:
            self.listing.files.append(Listed(name, path, "-", self._entry))
            return
        if stat.S_ISREG(status.st_mode):
            stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            self.listing.files.append(Listed(name, path, stamp, self._entry))

    def _note_project(self, folder: str) -> None:
        if not self._dbt_folders or folder in self._projects or not os.path.isfile(os.path.join(folder, _DBT_PROJECT)):
            return
        self._projects.add(folder)
        code, target, is_own = self._dbt_folders(folder)
        written = [os.path.join(target, each) for each in ("compiled", "run", *([_MANIFEST] if is_own else []))]
        self._dbt_code.update(set(map(os.path.realpath, (*code, *written))) - {folder})
        self._dbt_targets.update({os.path.realpath(target)} - {folder})

    def _name(self, path: str) -> str:
        try:
            name = os.path.relpath(path, self._root)
        except ValueError:  # On another drive.
            name = path
        name = os.path.normpath(os.path.join(self._label, name))
        return _printable(name.replace(os.sep, "/"))


def _printable(name: str) -> str:
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def _exclusion(pattern: str) -> str:
    """As in .gitignore: without a slash, it holds at any depth."""
    pattern = pattern.replace("\\", "/").rstrip("/")
    start = "" if "/" in pattern else "(?:.*/)?"
    return f"(?:{start}{_glob(pattern.removeprefix('./').lstrip('/'))})"


@lru_cache
def _glob(pattern: str) -> str:
    def translate(found: re.Match[str]) -> str:
        token = found[0]
        if token.startswith("[") and len(token) > 2:
            members = re.sub(r"(\w)-(\w)|.", _member, token[1:-1].removeprefix("!"))
            return f"[^/{members}]" if token[1] == "!" else f"[{members}]"
        return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(token) or re.escape(token)

    return re.sub(r"\*\*/?|\[[^\]/]+\]|.", translate, pattern)


def _member(found: re.Match[str]) -> str:
    return found[0] if found[1] and found[1] <= found[2] else re.escape(found[0])
