"""JSON read at the speed of its parser. Lines are worked out only for the parts that someone asks about."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from typing import Any

from foreshock._contracts.inventory import ContractError
from foreshock._readers.marked_yaml import MOST_NESTING, spelled_float

_NO_BRACKET = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\[\]{}]+')
_BETWEEN = re.compile(r"[\s,:]*")
_STEPS = {"{": 1, "[": 1, "}": -1, "]": -1}
_skip = json.JSONDecoder().raw_decode


class JsonText:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._entries: dict[int, dict[str | int, tuple[int, int]]] = {}
        self._has_repeats = False
        # The parser recurses in C.
        if max(accumulate(map(_STEPS.__getitem__, _NO_BRACKET.sub("", text))), default=0) > MOST_NESTING:
            raise ContractError(file, None, f"it is nested more than {MOST_NESTING} levels deep")
        try:
            self.document = json.loads(text, object_pairs_hook=self._mapping, parse_float=spelled_float)
        except json.JSONDecodeError:
            raise
        except ValueError:
            raise ContractError(file, None, "it holds a number with too many digits") from None
        if self._has_repeats:
            self._find_repeat(self._after(0))

    def line_of(self, holder: Any, key: str | int | None) -> int | None:
        if id(holder) not in self._parents:
            return None
        start = self._start(id(holder))
        return self._line(start if key is None else self._entries_at(start).get(key, (start,))[0])

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            self._has_repeats = True
        return mapping

    def _find_repeat(self, start: int) -> None:
        for _, inner in self._entries_at(start).values():
            if self._text[inner] in "{[":
                self._find_repeat(inner)

    def _start(self, identity: int) -> int:
        parent = self._parents[identity]
        return self._entries_at(self._start(parent[0]))[parent[1]][1] if parent else self._after(0)

    def _entries_at(self, start: int) -> dict[str | int, tuple[int, int]]:
        """For the mapping or list that starts here: where each entry starts, and where its value does."""
        if start in self._entries:
            return self._entries[start]
        text, at = self._text, self._after(start + 1)
        entries = self._entries[start] = {}
        while text[at] not in "}]":
            key, end = _skip(text, at) if text[start] == "{" else (len(entries), at)
            if key in entries:
                cause = f"the key `{key}` is already on line {self._line(entries[key][0])}"
                raise ContractError(self._file, self._line(at), cause)
            entries[key] = at, self._after(end)
            at = self._after(_skip(text, entries[key][1])[1])
        return entries

    def _after(self, at: int) -> int:
        return between.end() if (between := _BETWEEN.match(self._text, at)) else at

    def _line(self, at: int) -> int:
        return bisect_left(self._line_ends, at) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self._text)]

    @cached_property
    def _parents(self) -> dict[int, tuple[int, str | int] | None]:
        parents: dict[int, tuple[int, str | int] | None] = {id(self.document): None}
        holders = [self.document]
        for holder in holders:
            for key, value in holder.items() if type(holder) is dict else enumerate(holder):
                if type(value) is dict or type(value) is list:
                    parents[id(value)] = id(holder), key
                    holders.append(value)
        return parents
