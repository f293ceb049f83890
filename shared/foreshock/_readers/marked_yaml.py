"""YAML whose mappings know on which lines their entries stand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from foreshock.errors import ForeshockError

MOST_CHARACTERS = 64 << 20
MOST_NESTING = 200
_MOST_REPEATS = 1_000_000
"""Values that aliases may stand for."""


class YamlError(ForeshockError):
    def __init__(self, cause: str, line: int | None, is_syntax: bool = False) -> None:
        where = f" on line {line}" if line else ""
        super().__init__(f"it is not valid YAML{where}: {cause}" if is_syntax else cause)
        self.is_syntax = is_syntax
        self.cause, self.line = f"it is not valid YAML: {cause}" if is_syntax else cause, line


class Marked(dict[str, Any]):
    __slots__ = ("line", "lines")

    def __init__(self, line: int = 1) -> None:
        self.line = line
        self.lines: dict[str, tuple[int, int]] = {}
        """For each key, the first and last line of its entry, from 1."""


class MarkedList(list[Any]):
    __slots__ = ("line", "lines")

    def __init__(self, line: int = 1) -> None:
        self.line = line
        self.lines: list[int] = []


class _SpelledFloat(float):
    """Version 1.10 is not version 1.1."""

    spelled: str

    def __str__(self) -> str:
        return self.spelled


def load_marked(text: str, strict: bool = False) -> Any:
    """The first document. Plain scalars are text, except nulls, booleans and whole numbers.

    `strict` reads all of JSON's numbers too, and refuses a repeated key, an unknown alias and a second document.
    """
    import yaml

    if len(text) > MOST_CHARACTERS:
        raise YamlError(f"it holds more than {MOST_CHARACTERS >> 20} MB of YAML", None)
    try:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
        return _built(iter(loader.get_event, None), strict)
    except yaml.YAMLError as error:
        from foreshock._config.document import advice_on

        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        advice = advice_on(text, mark.line, mark.column) if mark else ""
        cause = " ".join(f"{problem}{'.' if advice else ''}{advice.removesuffix('.')}".split())
        raise YamlError(cause, mark.line + 1 if mark else None, is_syntax=True) from None


def check_limits(text: str) -> None:
    """Before PyYAML gets the text: nesting crashes its C loader, and aliases of aliases exhaust memory."""
    try:
        load_marked(text)
    except YamlError as error:
        if not error.is_syntax:  # That is for the caller's loader to judge.
            raise


def spelled_float(text: str) -> float:
    """A number whose `str` is the text that it was read from."""
    if repr(number := float(text)) != text:
        number = _SpelledFloat(text)
        number.spelled = text
    return number


def excerpt(lines: list[str], entry: Any, key: str) -> tuple[int, str]:
    """The line on which a key stands, and the text of its entry."""
    if not isinstance(entry, Marked) or key not in entry.lines:
        return 1, ""
    first, last = entry.lines[key]
    return first, "\n".join(lines[first - 1 : last])


def mappings(value: Any) -> Iterator[dict[str, Any]]:
    """All that are in a value, outer ones first."""
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from mappings(each)


_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(
    r"[-+]?(?:(0|[1-9][0-9]{0,400})|(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]{1,3})?)"
)


def _built(events: Iterator[Any], strict: bool) -> Any:
    """From events, since composing recurses in C, where deep nesting ends the process. One loop, for speed."""
    top = MarkedList()
    holder: Any = top
    key: str | None = None
    outer: list[tuple[Any, str | None, int, str | None, int]] = []  # holder, key, its line, anchor, count at start
    anchors: dict[str | None, tuple[Any, int]] = {}
    count = repeats = first = last = 0
    for event in events:
        kind = type(event).__name__
        count += 1
        if kind == "ScalarEvent":
            if key is None and type(holder) is Marked and not event.anchor:
                key, first = event.value, event.start_mark.line + 1
                continue
            end = event.end_mark
            value, line, last = _scalar(event, strict), event.start_mark.line + 1, end.line + bool(end.column)
            anchors[event.anchor] = value, 0
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            outer.append((holder, key, first, event.anchor, count))
            holder, key = (Marked if kind[0] == "M" else MarkedList)(event.start_mark.line + 1), None
            if len(outer) >= MOST_NESTING:
                raise YamlError(f"it is nested more than {MOST_NESTING} levels deep", holder.line)
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            value, line = holder, holder.line
            holder, key, first, anchor, start = outer.pop()
            anchors[anchor] = value, count - start
        elif kind == "AliasEvent":
            line = event.start_mark.line + 1
            if strict and event.anchor not in anchors:
                raise YamlError(f"the alias `*{event.anchor}` has no complete anchor before it", line)
            value, size = anchors.get(event.anchor, (None, 0))
            count, repeats = count + size, repeats + size
            if repeats > _MOST_REPEATS:
                raise YamlError(f"its aliases stand for more than {_MOST_REPEATS:,} values", line)
        else:
            continue
        if type(holder) is MarkedList:
            holder.append(value)
            holder.lines.append(line)
        elif key is None:
            if strict and isinstance(value, dict | list):
                raise YamlError("a key must be text, not a list or a mapping. Put `{{ }}` in quotes", line)
            key, first = str(value), line
        else:
            if key == "<<":
                _merge(holder, value, first, strict)
            elif strict and key in holder.lines:
                raise YamlError(f"the key `{key}` is already on line {holder.lines[key][0]}", first)
            else:
                holder[key], holder.lines[key] = value, (first, last if last > first else first)
            key = None
    return _only_document(top, strict)


def _only_document(documents: MarkedList, strict: bool) -> Any:
    if not strict:
        return documents[0] if documents else None
    filled = [(each, line) for each, line in zip(documents, documents.lines, strict=True) if each is not None]
    if len(filled) > 1:
        raise YamlError("a second YAML document starts here. Give each a file of its own", filled[1][1])
    return filled[0][0] if filled else None


def _merge(holder: Marked, value: Any, line: int, strict: bool) -> None:
    for merged in value if isinstance(value, list) else [value]:
        if isinstance(merged, dict):
            holder.update({**merged, **holder})
        elif strict:
            raise YamlError("`<<` takes a mapping, or a list of mappings", line)


def _scalar(event: Any, strict: bool) -> Any:
    text = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if strict and (number := _NUMBER.fullmatch(text)):
        return int(text) if number[1] else spelled_float(text)
    is_number = text.isdecimal() and len(text) < 19 and (text[0] != "0" or text == "0")
    return int(text) if is_number else _WORDS.get(text.lower(), text)
