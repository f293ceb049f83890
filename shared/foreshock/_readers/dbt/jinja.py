"""What can be told of a template without running it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from foreshock._readers.enclosing import Enclosing

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def _expression(depth: int) -> str:
    """Strings, and dicts to this depth, may hold the `}}` that would otherwise end the tag."""
    nested = rf"|\{{{_expression(depth - 1)}\}}" if depth else ""
    return rf"""[^'"{{}}]*(?:(?:{_STRING}{nested})[^'"{{}}]*)*"""


_STATEMENT = rf"""[^'"%]*(?:(?:{_STRING}|%(?!\}}))[^'"%]*)*"""
TAG = Enclosing(rf"\{{(?:#.*?#\}}|\{{{_expression(5)}\}}\}}|%{_STATEMENT}%\}})", "{#", "{{", "{%")
STRING = re.compile(_STRING, re.DOTALL)
_WORD = re.compile(r"[^\W\d][\w$]*")
_NOT_A_LETTER = re.compile(r"\W")
_QUOTED_NAME = re.compile(r'"([^"\n]+)"|`([^`\n]+)`')
TABLE_CALL = re.compile(r"\b(?:ref|source)\s*\([^()]*\)")
_OPENERS = ("if", "for", "call", "filter", "macro", "raw", "with", "block")


class Piece(NamedTuple):
    kind: str
    """`text`, `value` for {{ }}, or the first word of a {% %} tag."""
    body: str

    @property
    def nesting(self) -> int:
        if self.kind in _OPENERS or (self.kind == "set" and "=" not in self.body):
            return 1
        return -1 if self.kind.startswith("end") else 0


class Call(NamedTuple):
    name: str
    args: list[Any]
    kwargs: dict[str | None, Any]


def tags(template: str) -> list[str]:
    return [tag[0] for tag in TAG.finditer(template) if tag[0][1] != "#"]


def pieces(template: str) -> list[Piece]:
    """Text and tags in order, without comments, and with white space trimmed where a tag asks for that."""
    found: list[Piece] = []
    end, trim = 0, False
    for match in TAG.finditer(template):
        tag, text = match[0], template[end : match.start()]
        text = text.lstrip() if trim else text
        found.append(Piece("text", text.rstrip() if tag[2] == "-" else text))
        end, trim = match.end(), tag[-3] == "-"
        if tag[1] != "#":
            found.append(piece_of(tag))
    return [*found, Piece("text", template[end:].lstrip() if trim else template[end:])]


def piece_of(tag: str) -> Piece:
    body = tag[2:-2].strip("-+").strip()
    return Piece("value" if tag[1] == "{" else _NOT_A_LETTER.split(body, maxsplit=1)[0], body)


def literal_call(expression: str) -> Call | None:
    """A call such as `ref("orders", v=2)`, when all of its arguments are constants."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            call = ast.parse(expression.strip(), mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            kwargs = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            return Call(call.func.id, [ast.literal_eval(arg) for arg in call.args], kwargs)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    return None


def render(template: str, value_of: Callable[[str], str | None]) -> str | None:
    """The template's output, if it has no logic and `value_of` knows each of its expressions."""
    output = []
    for kind, body in pieces(template):
        text = body if kind == "text" else value_of(body) if kind == "value" else None
        if text is None:
            return None
        output.append(text)
    return "".join(output)


def words(text: str) -> set[str]:
    """Everything in SQL text that could be a column's name, in lower case."""
    text = text.lower()
    return {*_WORD.findall(text), *(double or ticked for double, ticked in _QUOTED_NAME.findall(text))}


def written_words(template: list[Piece]) -> set[str]:
    """The words that these pieces can put into SQL: their text, and the strings in their tags."""
    return words("\n".join(_written(template)))


def _written(template: list[Piece]) -> Iterator[str]:
    for kind, body in template:
        if kind == "text":
            yield body
        elif not is_config(body):
            yield from (string[1:-1] for string in STRING.findall(TABLE_CALL.sub("", body)))


def is_config(expression: str) -> bool:
    return expression.startswith("config") and expression[6:].lstrip().startswith("(")
