"""Finds names in users' files. A report asks for hundreds, and compiling a pattern for each would cost more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

Span = tuple[int, int]

_STAR = re.compile(r"(?<![(/])\*(?!/)")
_CLAUSE = re.compile(r"\b(select|from|where|by|having|on|using)\b")
_ITEM_END = re.compile(r"""["`]?\s*(,|--|/\*|from\b|$)""")
_ENTRY = re.compile(r"""name:[ \t]*["']?([^\s"',}#]+)""")


def _continues_name(letter: str) -> bool:
    return letter.isalnum() or letter in ("_", "$")


class Text:
    def __init__(self, content: str) -> None:
        self.content = content
        lowered = content.lower()
        # A few letters grow in lower case, which would shift every offset after them.
        self._lowered = lowered if len(lowered) == len(content) else "".join(each.lower()[0] for each in content)

    def occurrences(self, name: str, start: int = 0) -> Iterator[Span]:
        """Of the whole name, in any letter case."""
        if name == "*":
            yield from (match.span() for match in _STAR.finditer(self.content, start))
            return
        text, name = self._lowered, name.lower()
        while name and (at := text.find(name, start)) >= 0:
            start = at + len(name)
            if not _continues_name(text[at - 1 : at]) and not _continues_name(text[start : start + 1]):
                yield at, start

    def find(self, name: str, start: int = 0) -> Span | None:
        return next(self.occurrences(name, start), None)

    def find_output(self, name: str) -> Span | None:
        """The last place where it ends an item of a SELECT. Earlier ones are in CTEs."""
        clauses = [(match.start(), match[1]) for match in _CLAUSE.finditer(self._lowered)]
        for span in reversed(list(self.occurrences(name))):
            clause = next((word for at, word in reversed(clauses) if at < span[0]), "")
            is_alias = self._lowered[: span[0]].rstrip('"` \t').endswith(" as")
            if (is_alias or clause == "select") and _ITEM_END.match(self._lowered, span[1]):
                return span
        return None

    def find_entry(self, name: str, start: int = 0) -> Span | None:
        """Where YAML says `name: NAME`."""
        return next((span for span in self._entries.get(name.lower(), ()) if span[0] >= start), None)

    @cached_property
    def _entries(self) -> dict[str, list[Span]]:
        entries: dict[str, list[Span]] = {}
        for match in _ENTRY.finditer(self._lowered):
            entries.setdefault(match[1], []).append(match.span(1))
        return entries
