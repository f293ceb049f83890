"""Spark's notation for plans: `upper(name#7) AS label#12`, where the number identifies a column within a query."""

from __future__ import annotations

import re

EXPRESSION_ID = re.compile(r"#(\d+)")
_ATTRIBUTE = re.compile(r"(.*)#(\d+)L?", re.DOTALL)
_MORE = re.compile(r"\.\.\. (\d+) more fields?")
_MARK = re.compile(r"[(\[,\])]")
_TYPE_MARK = re.compile(r"[(<,>)]")
_ITEM_END = re.compile(r" AS [^#]*#\d+L?(, )")
_PLAIN_ITEM = re.compile(r"([\w ]+#\d+L?), ")


def is_cut(text: str) -> bool:
    return bool(_MORE.search(text))


def length(shown: list[str]) -> int:
    """Of a list, counting the items that were cut."""
    return sum(int(more[1]) if (more := _MORE.fullmatch(item)) else 1 for item in shown)


def items(text: str, marks: re.Pattern[str] = _MARK) -> list[str]:
    """The parts between commas outside any bracket.

    >>> items("a#1, concat(b#2, c#3) AS d#4"), items("split(b#2, [, -1) AS c#3, a#1")
    (['a#1', 'concat(b#2, c#3) AS d#4'], ['split(b#2, [, -1) AS c#3', 'a#1'])
    """
    found, depth, start = [], 0, 0
    for mark in marks.finditer(text):
        if mark[0] != ",":
            depth += 1 if mark[0] in "([<" else -1
            if depth < 0:
                break
        elif not depth:
            found.append(text[start : mark.start()])
            start = mark.end()
    found = _items_by_alias(text) if depth else [*found, text[start:]]
    return [item.strip() for item in found if item.strip()]


def _items_by_alias(text: str) -> list[str]:
    """Spark prints a string without quotes, so a bracket in one upsets the count."""
    found, at = [], 0
    while end := _PLAIN_ITEM.match(text, at) or _ITEM_END.search(text, at):
        found.append(text[at : end.end() - 2])
        at = end.end()
    return [*found, text[at:]]


def listed(text: str) -> list[str]:
    """The items of `[a, b]`. A list that does not end counts as one that Spark cut."""
    if not text.startswith("["):
        return []
    return items(text[1:-1]) if text.endswith("]") else [*items(text[1:]), "... 1 more field"]


def attribute(item: str) -> tuple[str, str] | None:
    """The name and the id of `name#7`, or of `expression AS name#7`.

    >>> attribute("cast(a#1 as int) AS CAST(a AS INT)#5L"), attribute("... 3 more fields")
    (('CAST(a AS INT)', '5'), None)
    """
    if not (match := _ATTRIBUTE.fullmatch(item)):
        return None
    text = match[1]
    for alias in re.finditer(" AS ", text):
        name = text[alias.end() :]
        if name.count("(") == name.count(")") and "#" not in name:
            return name, match[2]
    return text.rpartition(" AS ")[2], match[2]


def struct_fields(text: str) -> list[str] | None:
    """The names in `struct<id:int,price:decimal(9,2)>`. None if it is cut."""
    if not text.startswith("struct<") or not text.endswith(">"):
        return None
    fields = items(text[len("struct<") : -1], _TYPE_MARK)
    return None if any(map(_MORE.match, fields)) else [field.partition(":")[0].strip("`") for field in fields]
