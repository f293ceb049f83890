"""SQL with parameters and template tags, made fit for the parser with every offset kept."""

from __future__ import annotations

import re
from typing import NamedTuple

from foreshock._estate import Doubt
from foreshock._readers.enclosing import Enclosing
from foreshock._readers.lexing import blank, outside_quotes
from foreshock._sql.dialects import rules_for

GAP = "\x01"
"""Stands for one character of text that only a run knows, such as an f-string's `{x}`."""

_TAG = Enclosing(r"\{\{-?\s*[A-Za-z_#].*?\}\}|\$\{[^{}\n]*\}|\{%[-+]?\s*[a-z].*?%\}|\{#.*?#\}", "{{", "{%", "{#")
_DBT_TABLE = re.compile(r"""\{\{-?\s*(?:ref|source)\s*\((?:\s*["'][^"']*["']\s*,)?\s*["'](\w+)["']\s*\)\s*-?\}\}""")
_BRINGS_SQL = re.compile(r"\{%[-+]?\s*(?:include|extends|call)\b")
_PART = rf"""(?:[\w{GAP}-]+|"[^"\n]*"|`[^`\n]*`)"""
_QUALIFIER = re.compile(
    rf"""(?<![\w{GAP}.`"-])(?:{_PART}\.)*(?P<quote>["`]?)[\w-]*{GAP}[\w{GAP}-]*(?P=quote)\.(?=[\w{GAP}"`])"""
)
_TICKED_QUALIFIER = re.compile(rf"`([^`\s]*{GAP}[^`.\s]*\.)(?=[^`\s]+`)")
_PARAMETER = r"""%(?:\(\w+\))?[sdf]\b|\$\d+\b|(?<![\w:)\]\["'`]):(?:[^\W\d]\w*|\d+|'\w+'|"\w+")"""
_PLACEHOLDER = rf"%%|{_PARAMETER}|{GAP}+"
_BEFORE_VALUE = re.compile(
    r"(?:[=<>+/-]|\|\||\bin\s*\((?:[^()]*,)?|\bbetween\s+\S+\s+and"
    r"|\b(?:in|limit|offset|top|between|i?like|interval|date|timestamp))\s*\Z",
    re.IGNORECASE,
)
_BEFORE_TABLE = re.compile(r"(?:(?<!distinct )\bfrom|\b(?:join|into|update|table))\s+\Z", re.IGNORECASE)
_WITHIN_CALL = re.compile(r"\b(?:extract|substring|trim|overlay)\s*\([^()]*\Z", re.IGNORECASE)
_LOOK_BACK = 200
_LONGEST_SHOWN = 40
_REMEDY = "write that part out, or list the columns that it reads in a consumer file"


class Bindable(NamedTuple):
    sql: str
    """As long as the text that it was made from."""
    doubt: Doubt | None = None
    """Set when a placeholder stands for more than a value or a schema."""


def bindable(text: str, dialect: str = "") -> Bindable:
    """A value becomes `?`, an unknown schema is left out, and any other gap becomes a name of underscores.

    >>> bindable("select a from {{ env }}.t where b = %(b)s").sql
    'select a from           t where b = ?    '
    """
    sql = _TAG.sub(_for_tag, text)
    if GAP in sql:
        sql = _TICKED_QUALIFIER.sub(lambda found: blank(found[1]) + "`", sql)
        sql = _QUALIFIER.sub(lambda found: blank(found[0]), sql)
    unknown = [found[0] for found in _BRINGS_SQL.finditer(text)]

    def fill(found: re.Match[str]) -> str:
        written = found[0]
        if not found["code"]:
            if found["name"] and GAP in written:
                unknown.append(text[found.start() : found.end()])
            return written.replace(GAP, "_" if found["name"] else "0")
        if written == "%%":
            return "% "
        if written[0] == "$" and rules_for(dialect).dollar_positions:
            return written
        if _is_value(found):
            return "?".ljust(len(written))
        unknown.append(text[found.start() : found.end()])
        return "_" * len(written)

    sql = outside_quotes(_PLACEHOLDER, dialect).sub(fill, sql)
    return Bindable(sql, _doubt(unknown[0]) if unknown else None)


def is_unknown_table(name: str) -> bool:
    """Whether `bindable` made the last part of this name out of a gap alone."""
    return bool(re.search(r"""(?:^|\.)"?_{2,}"?$""", name))


def places(sql: str, source: str, start: int = 0) -> tuple[tuple[int, int], ...]:
    """For `Query.places`, where `sql` stands for as much of `source` from `start`, with some parts overwritten."""
    found, at, was_same = [], 0, False
    for line in sql.split("\n"):
        is_same = source.startswith(line, start + at)
        if line.strip() and not (is_same and was_same):
            found.append((at, start + at))
        at, was_same = at + len(line) + 1, is_same and (was_same or bool(line.strip()))
    return tuple(found) if found and found[0][0] == 0 else ((0, start), *found)


def _for_tag(tag: re.Match[str]) -> str:
    if table := _DBT_TABLE.fullmatch(tag[0]):
        return blank(tag[0][: table.start(1)]) + table[1] + blank(tag[0][table.end(1) :])
    return blank(tag[0]) if tag[0].startswith(("{%", "{#")) else GAP * len(tag[0])


def _is_value(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - _LOOK_BACK) : found.start()]
    neighbours = before[-1:] + found.string[found.end() : found.end() + 1]
    if re.search(r"[\w.]", neighbours) or found[0].startswith(':"'):
        return False
    if found[0][0] == GAP:
        return bool(_BEFORE_VALUE.search(before))
    return not _BEFORE_TABLE.search(before) or bool(_WITHIN_CALL.search(before))


def _doubt(written: str) -> Doubt:
    shown = " ".join(written.replace(GAP, "").replace("`", "").split())[:_LONGEST_SHOWN]
    return Doubt("part of its SQL is filled in when it runs" + (f" (`{shown}`)" if shown else ""), _REMEDY)
