"""The words that may name columns in pieces of SQL which are too small to parse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from foreshock._readers.dbt import jinja
from foreshock._readers.enclosing import Enclosing

# What stands in for each letter of an expression, a table's name, a statement, a string and a comment.
_VALUE, _TABLE, _STATEMENT, _STRING, _COMMENT = "\x01", "\x02", "\x03", "\x04", "\x05"
_STANDARD = Enclosing(r"""--[^\n]*|/\*.*?\*/|'(?:\\'(?=\w)|[^'])*'|"[^"\n]*"|`[^`\n]*`""", "/*")
_TOKEN = re.compile(rf'[\w${_VALUE}]+|"[^"\n]+"|`[^`\n]+`|{_TABLE}+|{_STRING}+|::|[^\s{_COMMENT}]')
_OPENS_NAME = re.compile(r'[^\W\d]|["`].')
_TABLE_ALIAS = re.compile(rf"(?:\bas|[{_TABLE})])\s+(?=(?:as\s+)?(\w+))|\b(?:from|join)\s+([\w.]+)(?=\s*(\w*))")
_STRINGS_IN_DOUBLE_QUOTES = ("bigquery", "spark", "databricks", "glue", "fabricspark", "mysql", "mariadb")
_LOOK_AROUND = 40
_RESERVED = frozenset(
    """all and any as asc between by case cross current current_date current_time current_timestamp current_user desc
    distinct else end except exclude exists false following from full group having ilike in inner intersect interval is
    join lateral left like limit natural not null nulls on or order outer over partition preceding qualify right row
    rows select tablesample then top true unbounded union using when where with within""".split()  # noqa: SIM905
)
_NO_COLUMN_AFTER = ("as", "::", "join", "over", "nulls", "tablesample", "using")
_FROM_WITHIN = ("extract", "trim", "substring")
UNITS = re.compile(r"(?:year|quarter|month|week|day|hour|minute|second|millisecond|epoch|dow)s?")
OF_TIME = re.compile(r"date|time|extract|last_day")


class Fragments:
    """A template or a plain string. Strings, comments, keywords, functions, tables and aliases name no column."""

    def __init__(self, template: str, adapter: str) -> None:
        self._template, self._adapter = template, adapter

    def is_inert(self, at: int) -> bool:
        """Whether that place is inside an SQL string or comment."""
        return self._masked[at : at + 1] in (_STRING, _COMMENT)

    def names(self, start: int, end: int) -> Iterator[tuple[str, int]]:
        """In lower case, each with its offset."""
        found = list(_TOKEN.finditer(self._masked, max(0, start - _LOOK_AROUND), end + _LOOK_AROUND))
        tokens = ["", "", "", "", *(match[0].lower() for match in found), "", ""]
        for index, match in enumerate(found):
            is_word = start <= match.start() < end and _OPENS_NAME.match(match[0])
            if is_word and self._names_column(tokens[index : index + 7]):
                quoted = match[0][0] in '"`'
                yield match[0].lower().strip('"`'), match.start() + quoted

    def _names_column(self, tokens: list[str]) -> bool:
        function, _, earlier, before, word, after, later = tokens
        if _VALUE in word or after == "(":
            return False
        if before == ".":
            return True
        if word in _RESERVED or before in _NO_COLUMN_AFTER or after[:1] == _STRING or (after, later) == ("as", "("):
            return False
        if before[:1] in (_STRING, _TABLE) or before.isdigit():  # an alias, or the unit of an interval
            return False
        if before == "from":
            return earlier == "distinct" or function in _FROM_WITHIN
        if after == ".":  # a struct, unless it is a table
            return word not in self._table_aliases
        if UNITS.fullmatch(word):
            is_last = self._adapter == "bigquery" and (before, after) == (",", ")")
            return not (is_last or (before == "(" and after != ")" and OF_TIME.search(earlier)))
        return True

    @cached_property
    def _table_aliases(self) -> set[str]:
        found = _TABLE_ALIAS.findall(self._masked.lower())
        return {part for names in found for name in names for part in name.split(".")}

    @cached_property
    def _masked(self) -> str:
        return _STANDARD.sub(self._blank_sql, jinja.TAG.sub(_blank_tag, self._template))

    def _blank_sql(self, match: re.Match[str]) -> str:
        text = match[0]
        if text[0] == "`" or (text[0] == '"' and self._adapter not in _STRINGS_IN_DOUBLE_QUOTES):
            return text
        return (_COMMENT if text[0] in "-/" else _STRING) * len(text)


def _blank_tag(match: re.Match[str]) -> str:
    """What comes before an `if` also comes before its first branch, so that tag is no more than a space."""
    tag = match[0]
    kind, body = jinja.piece_of(tag)
    if tag[1] == "#" or kind == "if" or jinja.is_config(body):
        return " " * len(tag)
    if kind != "value":
        return _STATEMENT.ljust(len(tag))
    return (_TABLE if body == "this" or jinja.TABLE_CALL.fullmatch(body) else _VALUE) * len(tag)
