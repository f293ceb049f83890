"""The text of a `.lkml` file as nested entries, with their lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from foreshock._estate.facts import Fact
from foreshock._readers.scanning.files import library
from foreshock.errors import ForeshockError

MOST_NESTING = 30
_PROSE = re.compile(r"description|.*label.*|value_format.*|form_param|user_attribute_param|icon_url|suggestions|tags")
_TEMPLATES = ("html", "url", "form_url")
_SHOWN_VALUE = re.compile(r"(\w+(?:\.\w+)?)\._(?:value|rendered_value|linked_value|filterable_value|link)\b")


class Entry(Fact, frozen=True, array_like=True):
    """`key: value`, `key: value { items }` or `key: [items]`."""

    key: str
    value: str
    line: int
    code: str = ""
    """Its lines, up to the end of `value`."""
    items: tuple[Entry, ...] = ()


def parse(text: str) -> tuple[Entry, ...]:
    """From lkml's tokens. Its parser refuses a repeated key, which Looker accepts."""
    return _Parser(text).entries("StreamEnd", 0)


def _tokens(text: str) -> Iterator[tuple[str, str, int]]:
    base: Any = library("lkml.lexer", "lookml").Lexer

    class Lexer(base):  # type: ignore[misc]
        index: int
        line_number: int

        def scan_expression_block(self) -> Any:
            end = self.text.find(";;", self.index)
            if end < 0:
                raise ForeshockError(f"line {self.line_number}: no `;;` ends this SQL")
            token = library("lkml.tokens", "lookml").ExpressionBlockToken(self.text[self.index : end], self.line_number)
            self.index, self.line_number = end, self.line_number + token.value.count("\n")
            return token

        def peek_multiple(self, length: int) -> str:
            found: str = self.text[self.index : self.index + length]
            if found[0] == ";" and found[:2] != ";;":  # lkml would never get past it.
                raise ForeshockError(f"line {self.line_number}: a stray `;`")
            return found

    try:
        tokens = Lexer(text.replace("\0", "?").replace("\xa0", " ")).scan()
    except IndexError:
        raise ForeshockError("a quoted string is never closed") from None
    for token in tokens:
        kind = type(token).__name__.removesuffix("Token")
        if kind not in ("StreamStart", "Comment", "Linebreak", "InlineWhitespace", "ExpressionBlockEnd", "Comma"):
            yield kind, getattr(token, "value", token.id), token.line_number


class _Parser:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._tokens = list(_tokens(text))[::-1]

    def entries(self, end: str, depth: int) -> tuple[Entry, ...]:
        if depth > MOST_NESTING:
            raise ForeshockError(f"it is nested more than {MOST_NESTING} deep")
        found = []
        while self._take(end) is None:
            kind, word, line = self._tokens.pop()
            if kind in ("Literal", "QuotedLiteral") and self._take("Value") is not None:
                found.append(self._entry(word, line, depth))
            elif kind in ("Literal", "QuotedLiteral") and end == "ListEnd":
                found.append(Entry("", word, line))
            else:
                problem = "a bracket is never closed" if kind == "StreamEnd" else f"`{word[:40]}` is not expected here"
                raise ForeshockError(f"line {line}: {problem}")
        return tuple(each for each in found if not _PROSE.fullmatch(each.key) or end == "ListEnd")

    def _entry(self, key: str, line: int, depth: int) -> Entry:
        value = self._take("Literal", "QuotedLiteral", "ExpressionBlock")
        code = "\n".join(self._lines[line - 1 : line + (value or "").count("\n")])
        if key in _TEMPLATES:
            # A link can hold a token. Only the fields that it adds to the query are kept.
            return Entry("shows", "", line, "", tuple(Entry("", n, line) for n in _SHOWN_VALUE.findall(value or "")))
        if self._take("BlockStart") is not None:
            items = self.entries("BlockEnd", depth + 1)
            if key in ("link", "action"):
                return Entry(
                    "shows", "", line, "", tuple(n for each in items if each.key == "shows" for n in each.items)
                )
            return Entry(key, value or "", line, code, items)
        if value is None and self._take("ListStart") is not None:
            return Entry(key, "", line, code, self.entries("ListEnd", depth + 1))
        if value is None:
            raise ForeshockError(f"line {line}: `{key}` has no value")
        return Entry(key, value, line, code if key.startswith("sql") or key.endswith("key") else "")

    def _take(self, *kinds: str) -> str | None:
        return self._tokens.pop()[1] if self._tokens[-1][0] in kinds else None
