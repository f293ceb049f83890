"""Finds views and explores by name, with their refinements and what they extend."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from foreshock._readers.dashboards import Place
from foreshock._readers.lookml.syntax import Entry

_CONSTANT = re.compile(r"@\{\s*(\w+)\s*\}")
_CONSTANT_DEPTH = 3


@dataclass(eq=False)
class Block:
    """An entry in its file. A later item overrides an earlier one, so merging two blocks is joining their items."""

    key: str
    value: str
    place: Place
    items: list[Block] = field(default_factory=list)

    def all(self, *keys: str) -> list[Block]:
        return [item for item in self.items if item.key in keys]

    def last(self, *keys: str) -> Block | None:
        found = None
        for item in self.all(*keys):
            inherits = found and "${EXTENDED}" in item.value
            found = replace(item, value=item.value.replace("${EXTENDED}", found.value)) if found and inherits else item
        return found

    def text(self, key: str) -> str:
        found = self.last(key)
        return found.value.strip() if found else ""

    def named(self, *keys: str) -> dict[str, Block]:
        found: dict[str, Block] = {}
        for item in self.all(*keys):
            earlier = found.get(item.value)
            found[item.value] = replace(item, items=[*earlier.items, *item.items]) if earlier else item
        return found

    def listed(self, *keys: str) -> list[str]:
        """The names in `[a, b]`, `[a: "x"]` or `{field: a}`."""
        names = []
        for item in self.all(*keys):
            plain = [item.value] if item.value else [each.key or each.value for each in item.items]
            names += [item.text("field")] if item.last("field") else plain
        return names


class Project:
    """All scanned files. Where a name is defined twice, a file means the one that it includes, or else the nearest."""

    def __init__(self, files: Mapping[str, Iterable[Entry]]) -> None:
        self.files = {name: Block("", "", Place(name), _blocks(entries, name)) for name, entries in files.items()}
        self._roots = {_root_marked_by(name) for name in files} - {None}
        self._defined: dict[tuple[str, str], list[Block]] = {}
        for file in self.files.values():
            for block in file.all("view", "explore", "constant"):
                self._defined.setdefault((block.key, block.value), []).append(block)
        self._included: dict[str, list[str]] = {}
        self._whole: dict[Block, Block] = {}
        self.missing: dict[Block, str] = {}
        """For a whole block, something that it extends and no file defines."""

    def root_of(self, file: str) -> str:
        return max((root for root in self._roots if root is not None and file.startswith(root)), key=len, default="")

    def every(self, key: str) -> list[Block]:
        """Those that can be queried."""
        found = [
            each for (kind, name), same in self._defined.items() if kind == key and name[:1] != "+" for each in same
        ]
        return [self._merged(each) for each in found if each.text("extension") != "required"]

    def find(self, key: str, name: str, file: str) -> Block | None:
        found = self._definition(key, name, file)
        return self._merged(found) if found else None

    def id_of(self, block: Block) -> str:
        is_unique = len(self._defined.get((block.key, block.value), ())) <= 1
        return block.value if is_unique else f"{block.place.file}:{block.value}"

    def with_constants(self, text: str, file: str) -> str:
        """An unknown one becomes Liquid, which is not known either."""

        def value(found: re.Match[str]) -> str:
            constant = self._definition("constant", found[1], file)
            overrides = (
                each
                for manifest in self._manifests()
                for dependency in manifest.all("local_dependency", "remote_dependency")
                for each in dependency.all("override_constant")
                if each.value == found[1]
            )
            constant = next(overrides, constant)
            return re.sub(r'\\(["\\])', r"\1", constant.text("value")) if constant else f"{{{{ {found[1]} }}}}"

        for _ in range(_CONSTANT_DEPTH):
            text = _CONSTANT.sub(value, text)
        return text

    def model_file(self, model: str, near: str) -> str:
        files = [name for name in self.files if posixpath.basename(name) == f"{model}.model.lkml"]
        return max(files, key=lambda each: _nearness(each, near), default=near)

    def _manifests(self) -> list[Block]:
        return [file for name, file in self.files.items() if name.endswith("manifest.lkml")]

    def _definition(self, key: str, name: str, file: str) -> Block | None:
        found = self._defined.get((key, name), [])
        if len(found) < 2:
            return next(iter(found), None)
        seen = self._includes(file)
        return max(found, key=lambda each: (each.place.file in seen, _nearness(each.place.file, file)))

    def _merged(self, base: Block) -> Block:
        if base not in self._whole:
            whole = self._whole[base] = replace(base, items=list(base.items))
            for refinement in self._refinements(base):
                whole.items += refinement.items
            inherited: list[Block] = []
            for name in whole.listed("extends"):
                parent = self.find(base.key, name, base.place.file)
                if parent is None or parent in self.missing:
                    self.missing[whole] = self.missing[parent] if parent else name
                inherited += parent.items if parent and parent is not whole else ()
            whole.items = list(dict.fromkeys([*inherited, *whole.items][::-1]))[::-1]
        return self._whole[base]

    def _refinements(self, base: Block) -> list[Block]:
        """In the order in which the models include them."""
        found = self._defined.get((base.key, f"+{base.value}"), [])
        found = [each for each in found if self._definition(base.key, base.value, each.place.file) is base]
        if len(found) < 2:
            return found
        order = [each for name in self.files if name.endswith(".model.lkml") for each in self._includes(name)]
        return sorted(found, key=lambda each: order.index(each.place.file) if each.place.file in order else -1)

    def _includes(self, file: str) -> list[str]:
        """What it includes at any depth, in order, and then itself."""
        if file not in self._included:
            self._included[file] = []
            found: list[str] = []
            for pattern in self.files[file].listed("include") if file in self.files else ():
                start = self.root_of(file) if pattern.startswith("/") else posixpath.dirname(file)
                wanted = posixpath.normpath(posixpath.join(start, pattern.lstrip("/"))).replace("**/", "*")
                for name in self.files:
                    if fnmatchcase(name, wanted) or fnmatchcase(name, f"{wanted}.lkml"):
                        found += self._includes(name)
            self._included[file] = list(dict.fromkeys((*found, file)))
        return self._included[file]


def _blocks(entries: Iterable[Entry], file: str) -> list[Block]:
    return [
        Block(each.key, each.value, Place(file, each.line, each.code), _blocks(each.items, file)) for each in entries
    ]


def _root_marked_by(file: str) -> str | None:
    folder, name = posixpath.split(file)
    if name != "manifest.lkml" and not name.endswith(".model.lkml"):
        return None
    folder = re.sub(r"(?i)(^|/)[\d_]*models?(/.*)?$", "", folder)
    return f"{folder}/" if folder else ""


def _nearness(one: str, other: str) -> int:
    return len(posixpath.commonprefix([one.split("/"), other.split("/")]))
