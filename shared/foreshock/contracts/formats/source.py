"""A contract's file or folder, as each format is handed it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from foreshock.contracts.inventory import Inventory


@dataclass
class Source:
    path: Path
    name: str
    """For messages: as the user named it, or `main:api/openapi.yml`."""
    dialect: str = ""
    import_paths: tuple[Path, ...] = ()
    """Further folders in which to look for imports."""

    @cached_property
    def text(self) -> str:
        """Without a BOM, and with plain line ends."""
        raise NotImplementedError

    @cached_property
    def document(self) -> Any:
        """Its YAML or JSON as plain data, in which every key is text."""
        raise NotImplementedError

    def line_of(self, holder: Any, key: str | int | None = None) -> int | None:
        """Where a mapping or list of `document` starts, or one of its entries."""
        raise NotImplementedError

    def beside(self, path: str) -> Source:
        """Another file, named relative to this one, or within this folder. Each is read once."""
        raise NotImplementedError


class Format(NamedTuple):
    """Each module that `FORMATS` names has one, as `FORMAT`."""

    name: str
    """For `--as`."""
    recognises: Callable[[Source], bool]
    """True for a damaged file of this format too, so that its fault is reported. A source may be a folder."""
    read: Callable[[Source], Inventory]
