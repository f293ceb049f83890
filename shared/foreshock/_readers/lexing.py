"""Patterns for the parts of SQL text that are not code, in each dialect. Far faster than a tokenizer."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from foreshock._sql.dialects import rules_for

_SPARK = ("spark", "databricks", "hive")
_DOUBLE_QUOTES_STRINGS = ("bigquery", "mysql", *_SPARK)
BACKSLASH_ESCAPES = ("snowflake", "redshift", "clickhouse", *_DOUBLE_QUOTES_STRINGS)
_NESTED_COMMENTS = ("postgres", "redshift", "duckdb", "tsql", *_SPARK)
_COMMENT_LEVELS = 5


class Lexis(NamedTuple):
    """Patterns for `re.DOTALL`. What is never closed runs to the end of the text."""

    comment: str
    string: str
    name: str
    """In quotes."""


@cache
def lexis(dialect: str) -> Lexis:
    parser = rules_for(dialect).parser
    escapes = parser in BACKSLASH_ESCAPES
    quotes = "'\"" if parser in _DOUBLE_QUOTES_STRINGS else "'"
    strings = [_between(quote, escapes) for quote in quotes]
    if parser == "bigquery":
        strings[:0] = [rf"{quote * 3}(?:\\.|.)*?(?:{quote * 3}|\Z)" for quote in quotes]
    elif parser in _SPARK:
        strings[:0] = [rf"(?<=\b[rR]){_between(quote, False)}" for quote in quotes]
    elif parser == "snowflake":
        strings.append(r"\$(?<![\w$]\$)\$.*?(?:\$\$|\Z)")
    elif not escapes:
        strings.insert(0, rf"(?<=\b[eE]){_between(quotes, True)}")
    if parser in ("postgres", "redshift", "duckdb", ""):
        strings.append(r"\$(?<![\w$]\$)(?P<tag>(?:[^\W\d]\w*)?)\$.*?(?:\$(?P=tag)\$|\Z)")
    marks = ["--", *{"bigquery": "#", "mysql": "#", "snowflake": ["/(?<!:/)/"]}.get(parser, ())]
    block = _block_comment(_COMMENT_LEVELS if parser in _NESTED_COMMENTS else 1)
    names = [_between(quote, False) for quote in '"`' if quote not in quotes]
    return Lexis("|".join([*(rf"{mark}[^\n\r]*" for mark in marks), block]), "|".join(strings), "|".join(names))


@cache
def outside_quotes(pattern: str, dialect: str) -> re.Pattern[str]:
    """Finds `pattern` as the group `code`, and else a `comment`, a `string` or a quoted `name`."""
    comment, string, name = lexis(dialect)
    return re.compile(
        f"(?P<comment>{comment})|(?P<string>{string})|(?P<name>{name})|(?P<code>{pattern})", re.DOTALL | re.MULTILINE
    )


def names_in(sql: str, dialect: str) -> tuple[str, ...]:
    """In lower case, each word and quoted name outside strings and comments."""
    found = outside_quotes(r"\b[^\W\d]\w*", dialect).finditer(sql)
    return tuple(dict.fromkeys(each[0].strip('"`').lower() for each in found if each["code"] or each["name"]))


def statement_spans(sql: str, dialect: str) -> list[tuple[int, int]]:
    """Each with its semicolon."""
    ends = [found.end() for found in outside_quotes(";", dialect).finditer(sql) if found["code"]]
    spans = zip((0, *ends), (*ends, len(sql)), strict=True)
    return [(end - len(sql[start:end].lstrip()), end) for start, end in spans if sql[start:end].strip()]


def without_comments(sql: str, dialect: str) -> str:
    """Offsets stay."""
    return outside_quotes("(?!)", dialect).sub(lambda found: blank(found[0]) if found["comment"] else found[0], sql)


def blank(text: str) -> str:
    """As long, and with as many lines."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _between(quote: str, escapes: bool) -> str:
    plain, escape = (rf"[^{quote}\\]*", rf"\\.?|{quote * 2}") if escapes else (f"[^{quote}]*", quote * 2)
    return rf"{quote}{plain}(?:(?:{escape}){plain})*(?:{quote}|\Z)"


def _block_comment(levels: int) -> str:
    inner = rf"{_block_comment(levels - 1)}|" if levels > 1 else ""
    return rf"/\*(?:[^*/]+|{inner}\*(?!/)|/)*(?:\*/|\Z)"
