"""A contract's file or folder, as each format is handed it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from foreshock._contracts.formats.json_text import JsonText
from foreshock._contracts.inventory import ContractError, Inventory
from foreshock._readers.marked_yaml import Marked, MarkedList, YamlError, load_marked

MOST_MEGABYTES = 64


@dataclass
class Source:
    path: Path
    name: str
    """For messages: as the user named it, or `main:api/openapi.yml`."""
    dialect: str = ""
    import_paths: tuple[Path, ...] = ()
    """Further folders in which to look for imports."""
    _opened: dict[str, Source] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def text(self) -> str:
        """Without a BOM, and with plain line ends. A folder has none."""
        if self.path.is_dir():
            return ""
        try:
            with self.path.open("rb") as file:
                content = file.read((MOST_MEGABYTES << 20) + 1)
        except OSError as error:
            raise ContractError(
                self.name, None, f"it cannot be read: {error.strerror}. Check its permissions"
            ) from None
        if len(content) > MOST_MEGABYTES << 20:
            raise ContractError(self.name, None, f"it is larger than the limit of {MOST_MEGABYTES} MB. Split it")
        try:
            text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise ContractError(self.name, line, "it is not UTF-8 text. Save it as UTF-8") from None
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def document(self) -> Any:
        """Its YAML or JSON as plain data, in which every key is text. `str` of a number is as it was written."""
        if isinstance(parsed := self._parsed, ContractError):
            raise parsed
        return parsed.document if isinstance(parsed, JsonText) else parsed

    def line_of(self, holder: Any, key: str | int | None = None) -> int | None:
        """Where a mapping or list of `document` starts, or one of its entries."""
        if isinstance(holder, Marked):
            return holder.lines[key][0] if isinstance(key, str) and key in holder.lines else holder.line
        if isinstance(holder, MarkedList):
            return holder.lines[key] if isinstance(key, int) and key < len(holder.lines) else holder.line
        return self._parsed.line_of(holder, key) if isinstance(self._parsed, JsonText) else None

    def fault(self, holder: Any, key: str | int | None, cause: str) -> ContractError:
        return ContractError(self.name, self.line_of(holder, key), cause)

    def beside(self, path: str) -> Source:
        """Another file, named relative to this one, or within this folder. Each is read once."""
        self._opened.setdefault(os.path.realpath(self.path), self)
        is_folder = self.path.is_dir()
        other = Path(os.path.normpath((self.path if is_folder else self.path.parent) / path))
        if (key := os.path.realpath(other)) not in self._opened:
            ref, colon, own = self.name.rpartition(":")
            name = os.path.normpath(os.path.join(own if is_folder else os.path.dirname(own), path))
            self._opened[key] = replace(self, path=other, name=ref + colon + name)
        return self._opened[key]

    @cached_property
    def _parsed(self) -> Any:
        """A fault is kept too, since each format asks."""
        try:
            return self._parse()
        except YamlError as error:
            return ContractError(self.name, error.line, error.cause)
        except ContractError as error:
            return error

    def _parse(self) -> Any:
        start = self.text.lstrip()[:1]
        if start in ("{", "[") or (start in ("/", "`") and self.path.suffix.lower() == ".json"):
            try:
                return JsonText(self.text, self.name)
            except json.JSONDecodeError as error:
                if self.path.suffix.lower() not in (".yml", ".yaml"):
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise ContractError(self.name, error.lineno, f"it is not valid JSON: {cause}") from None
        return load_marked(self.text, strict=True)


class Format(NamedTuple):
    """Each module that `FORMATS` names has one, as `FORMAT`."""

    name: str
    """For `--as`."""
    recognises: Callable[[Source], bool]
    """True for a damaged file of this format too, so that its fault is reported. A source may be a folder."""
    read: Callable[[Source], Inventory]
