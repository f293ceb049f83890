"""The mappings of a YAML or JSON contract, read so that a value of the wrong sort is an error with its line."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

_FLAGS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(("false", "no", "n", "off"), False)
_DEEPEST = 64


def nearest(word: str, known: Collection[str], cutoff: float = 0.8) -> str:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word.lower(), known, 1, cutoff)), "")


def suggestion(word: str, known: Collection[str]) -> str:
    near = nearest(word, known, 0.6)
    return f" Did you mean `{near}`?" if near else ""


@dataclass(slots=True)
class Entry:
    """A mapping. Where a method takes several keys, they are spellings of one, and the first that is set counts."""

    source: Source
    data: dict[str, Any]
    depth: int = 0

    @classmethod
    def top(cls, source: Source, what: str) -> Entry:
        if not isinstance(source.document, dict):
            raise ContractError(source.name, 1, f"{what} must be a mapping of keys to values")
        return cls(source, source.document)

    def line(self, key: str | None = None) -> int | None:
        return self.source.line_of(self.data, key if key in self.data else None)

    def error(self, cause: str, key: str | None = None) -> ContractError:
        return ContractError(self.source.name, self.line(key), cause)

    def key(self, *keys: str) -> str | None:
        return next((key for key in keys if self.data.get(key) is not None), None)

    def text(self, *keys: str) -> str:
        """As it is written, so that version 1.10 is not 1.1."""
        key = self.key(*keys)
        if key is None:
            return ""
        if isinstance(self.data[key], dict | list):
            raise self.error(f"`{key}` must be text, not a list or a mapping", key)
        return _written(self.data[key]).strip()

    def flag(self, *keys: str) -> bool | None:
        text = self.text(*keys).lower()
        if text and text not in _FLAGS:
            raise self.error(f"`{self.key(*keys)}` must be true or false, not `{text}`", self.key(*keys))
        return _FLAGS.get(text)

    def number(self, *keys: str) -> float | None:
        text = self.text(*keys)
        try:
            return (int(text) if text.lstrip("+-").isdecimal() else float(text)) if text else None
        except ValueError:
            raise self.error(f"`{self.key(*keys)}` must be a number, not `{text}`", self.key(*keys)) from None

    def count(self, *keys: str) -> int | None:
        text = self.text(*keys)
        if text and not (text.isdecimal() and len(text) < 20):
            raise self.error(f"`{self.key(*keys)}` must be a whole number, 0 or more, not `{text}`", self.key(*keys))
        return int(text) if text else None

    def day(self, *keys: str) -> date | None:
        text = self.text(*keys)
        try:
            return date.fromisoformat(text.replace("T", " ").split()[0]) if text else None
        except ValueError:
            key = self.key(*keys)
            raise self.error(f"`{key}` must be a date such as 2030-01-31, not `{text}`", key) from None

    def items(self, key: str) -> list[Any]:
        found = self.data.get(key)
        if found is not None and not isinstance(found, list):
            raise self.error(f"`{key}` must be a list", key)
        return found or []

    def texts(self, *keys: str) -> list[str] | None:
        """A list of plain values, without its nulls."""
        key = self.key(*keys)
        if key is None:
            return None
        found = self.items(key)
        if any(isinstance(item, dict | list) for item in found):
            raise self.error(f"`{key}` must be a list of plain values", key)
        return [_written(item) for item in found if item is not None]

    def child(self, *keys: str) -> Entry:
        """An empty one, if it is not there."""
        key = self.key(*keys)
        if key is not None and not isinstance(self.data[key], dict):
            raise self.error(f"`{key}` must be a mapping of keys to values", key)
        return self.below({} if key is None else self.data[key])

    def children(self, key: str) -> Iterator[Entry]:
        for place, item in enumerate(found := self.items(key)):
            if not isinstance(item, dict):
                raise self.source.fault(found, place, f"each entry of `{key}` must be a mapping of keys to values")
            yield self.below(item)

    def named(self, key: str) -> Iterator[tuple[str, Entry]]:
        """The entries of a list in which each has a `name` of its own."""
        seen = set()
        for entry in self.children(key):
            name = entry.text("name")
            if not name:
                raise entry.error(f"an entry of `{key}` has no `name`")
            if name in seen:
                raise entry.error(f"`{name}` is listed twice in `{key}`")
            seen.add(name)
            yield name, entry

    def refuse_blank(self, *keys: str) -> None:
        """A key with nothing after it is what a cut or a wrong indent leaves, and would read as all removed."""
        for key in keys:
            if key in self.data and self.data[key] is None:
                raise self.error(f"`{key}` has nothing under it. If that is meant, leave the key out", key)

    def below(self, data: dict[str, Any]) -> Entry:
        if self.depth >= _DEEPEST:
            raise self.error(f"this is nested more than {_DEEPEST} deep")
        return Entry(self.source, data, self.depth + 1)

    def refuse_slips(self, known: tuple[str, ...]) -> None:
        """A misspelt key would silently drop what it says. Keys that are like none of ours are the user's own."""
        for key in self.data:
            if key not in known and (meant := _meant(key, known)) and meant not in self.data:
                raise self.error(f"unknown key `{key}`. Did you mean `{meant}`?", key)


@lru_cache(maxsize=4096)
def _meant(key: str, known: tuple[str, ...]) -> str:
    spelled = {each.lower(): each for each in known}
    near = spelled.get(nearest(key, spelled), "")
    is_own = key.endswith("_by") or key.startswith("x-") or (len(key) > len(near) + 1 and near.lower() in key.lower())
    return "" if is_own else near


def _written(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
