"""Patterns for tags and comments, safe on text that opens thousands of them and closes none."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

_CLOSERS = {"{#": "#}", "{{": "}}", "{%": "%}", "/*": "*/"}
_FEW = 20


class Enclosing:
    """Finds what its pattern finds. Alone, that would search the rest of the text again for each unclosed opener."""

    def __init__(self, pattern: str, *openers: str) -> None:
        """The pattern matches no empty text, and of an unclosed opener at most the first character."""
        self._pattern, self._openers = re.compile(pattern, re.DOTALL), openers

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        last_closed = {opener: text.rfind(_CLOSERS[opener]) for opener in self._openers}
        if any(text.count(opener, at + 1) > _FEW for opener, at in last_closed.items()):
            return self._past_unclosed(text, last_closed)
        return self._pattern.finditer(text)

    def sub(self, replace: Callable[[re.Match[str]], str], text: str) -> str:
        pieces, end = list[str](), 0
        for found in self.finditer(text):
            pieces += text[end : found.start()], replace(found)
            end = found.end()
        return "".join(pieces) + text[end:]

    def _past_unclosed(self, text: str, last_closed: dict[str, int]) -> Iterator[re.Match[str]]:
        at = 0
        while at < len(text):
            is_unclosed = at > last_closed.get(text[at : at + 2], at)
            if found := self._pattern.match(text, at, at + 1 if is_unclosed else len(text)):
                yield found
                at = found.end()
            else:
                at += 1
