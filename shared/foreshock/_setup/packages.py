"""Adds an entry to dbt's list of packages, and leaves every other byte of the file as it is."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from foreshock._config.document import Document, is_empty
from foreshock._readers.dbt import read_settings
from foreshock._setup.edits import Edit, content_of, scalar
from foreshock._setup.installation import PACKAGE_FOLDER
from foreshock.errors import ForeshockError

_FILES = ("packages.yml", "dependencies.yml")


class PackageList:
    def __init__(self, root: Path) -> None:
        self._root = root
        present = {name: content for name in _FILES if (content := content_of(root / name)) is not None}
        # dbt refuses a project that lists packages in both.
        listing = [name for name, content in present.items() if "packages" in _settings(content, name)]
        self.file = next(iter([*listing, *present, *_FILES]))
        self._content = present.get(self.file)
        self._settings = _settings(self._content or b"", self.file)
        self._entries = self._settings.get("packages") or []
        if not isinstance(self._entries, list):
            raise ForeshockError(f"In {self.file}, `packages` must be a list. Start each package with `- `.")

    def ours(self, git: str | None, is_installed: bool) -> dict[str, Any] | None:
        """Other packages have a folder called dbt_package too, so that alone does not tell."""
        entries = [each for each in self._entries if isinstance(each, dict)]
        alike = [each for each in entries if _last_part(each.get("subdirectory")) == PACKAGE_FOLDER]
        vouched = [each for each in alike if is_installed or (git and _last_part(each.get("git")) == _last_part(git))]
        return next(iter([*filter(self._is_ours, entries), *vouched]), None)

    def _is_ours(self, entry: dict[str, Any]) -> bool:
        if "local" in entry and (settings := read_settings(self._root / str(entry["local"]) / "dbt_project.yml")):
            return settings.get("name") == "foreshock"
        names = (_last_part(entry.get(key)) for key in ("local", "git", "private", "package", "name", "subdirectory"))
        return any("foreshock" in name for name in names) or _last_part(entry.get("local")) == PACKAGE_FOLDER

    def adding(self, entry: dict[str, str]) -> Edit:
        text = (self._content or b"").decode()
        after = _with_entry(text, Document(text.encode(), self.file).root, entry).encode()
        try:
            is_right = _settings(after, self.file) == self._settings | {"packages": [*self._entries, entry]}
        except ForeshockError:
            is_right = False
        if not is_right:
            raise ForeshockError(
                f"{self.file} is laid out in a way that cannot be edited safely. "
                f"Add {_in_braces(entry)} to its `packages` yourself, and run this again."
            )
        return Edit(self.file, "The dbt package, which checks each `dbt run`", self._content, after)


def _last_part(place: object) -> str:
    return str(place or "").rstrip("/").rpartition("/")[2].lower().removesuffix(".git")


def _settings(content: bytes, file: str) -> dict[str, Any]:
    try:
        content.decode()
    except UnicodeDecodeError:
        raise ForeshockError(f"{file} is not UTF-8 text, which dbt needs. Save it as UTF-8.") from None
    document = Document(content, file)
    if not (is_empty(document.root) or isinstance(document.root, MappingNode)):
        raise document.fault(1, "dbt expects `packages:` here. Put that line above the list.")
    return dict(document.plain(document.root) or {})


def _with_entry(text: str, top: Node, entry: dict[str, str]) -> str:
    pairs = top.value if isinstance(top, MappingNode) else []
    key, packages = next(((key, value) for key, value in pairs if key.value == "packages"), (None, None))
    margin = " " * pairs[0][0].start_mark.column if pairs else ""
    if key is None or packages is None:
        return _with_lines(text, len(text), [f"{margin}packages:", *_item(entry, f"{margin}  ")])
    if isinstance(packages, ScalarNode) or not packages.value:
        start, end = packages.start_mark.index, packages.end_mark.index
        bare = text[:start].rstrip(" ") + text[end:]
        return _with_lines(bare, _next_line(bare, key.end_mark.index), _item(entry, f"{margin}  "))
    if packages.flow_style:
        end = _end_of(packages.value[-1])
        return f"{text[:end]}, {_in_braces(entry)}{text[end:]}"
    dash = re.compile(r"^( *)-", re.MULTILINE).search(text, key.end_mark.index)
    indent, at = dash[1] if dash else "", _next_line(text, _end_of(packages) - 1)
    # Comments that are indented under the last package belong to it.
    while re.compile(rf"{indent} +#").match(text, at):
        at = _next_line(text, at)
    return _with_lines(text, at, _item(entry, indent))


def _end_of(node: Node) -> int:
    """A block's own end lies past the comments and blank lines that follow it."""
    if isinstance(node, (MappingNode, SequenceNode)) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _next_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _with_lines(text: str, at: int, lines: list[str]) -> str:
    ending = "\r\n" if "\r\n" in text else "\n"
    gap = ending if text[:at].lstrip("\ufeff") and text[at - 1] != "\n" else ""
    return text[:at] + gap + "".join(line + ending for line in lines) + text[at:]


def _item(entry: dict[str, str], indent: str) -> list[str]:
    first, *rest = (f"{key}: {scalar(value)}" for key, value in entry.items())
    return [f"{indent}- {first}", *(f"{indent}  {line}" for line in rest)]


def _in_braces(entry: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {scalar(value)}" for key, value in entry.items()) + "}"
