"""A query without its literals and comments. Queries that differ only in those have one shape."""

from __future__ import annotations

import re
from typing import NamedTuple

from foreshock._cache import digest
from foreshock._readers.lexing import lexis

_STRING, _NUMBER = "'?'", "0"
_REMEMBERED_CHARACTERS = 20_000_000
_DIGITS = 12

_VALUE = r"(?:(?:date|timestamp) ?)?(?:(?:- ?)?0|'\?'|\?|null|true|false)(?: ?:: ?\w+)?"
_VALUES = rf" ?{_VALUE}(?: ?, ?{_VALUE})* ?"
_LIST = re.compile(rf"((?:\bin ?\(|\barray ?\[|\bunnest ?\( ?\[) ?{_VALUE})(?: ?, ?{_VALUE})+(?= ?[)\]])")
_ROWS = re.compile(rf"((?:\bvalues|\bin ?\() ?\({_VALUES}\))(?: ?, ?\({_VALUES}\))+")
_WRAPPER = re.compile(
    r"declare \S+ [a-z ]*cursor [a-z ]*?for |prepare \S+? ?(?:\([^)]*\) ?)?as "
    r"|create (?:[a-z]+ ){0,4}(?:table|view) .*?\bas ?(?=[( ]*(?:select|with)\b)"
)
_READS = re.compile(
    r"(?:insert|update|merge|copy|table) |[( ]*(?:select|with|delete|unload|export|begin|use|set)\b.*\bfrom\b"
)
_NAME_IN_STRING = re.compile(r"""'((?:[^\W\d][\w$]*|"[^"']+")(?:\.(?:[\w$]+|"[^"']+")){0,2})'""")
_PREFIXES = frozenset(("e", "n", "x", "b", "r", "rb", "br"))
_LISTS_OF_KEYS = frozenset(("rollup", "cube", "sets", "by", ",", "("))
_AFTER_KEYS = frozenset(
    ("select", "from", "having", "qualify", "window", "limit", "offset", "fetch", "rows", "range", "union", ";")
)
_AFTER_POSITION = _AFTER_KEYS | {
    "",
    ",",
    ")",
    "asc",
    "desc",
    "nulls",
    "order",
    "except",
    "intersect",
    "minus",
    "for",
    "with",
}


class Shape(NamedTuple):
    key: str
    """The same whatever the spacing and letter case."""
    sql: str


class Shaper:
    def __init__(self, dialect: str) -> None:
        comment, string, name = lexis(dialect)
        project = r"[a-zA-Z]\w*(?:-\w+)+(?=\.[a-zA-Z_`])|" if dialect == "bigquery" else ""
        parameter = r"(?P<parameter>\$\d+)|" if dialect != "snowflake" else ""
        self._token = re.compile(
            rf"(?P<space>\s+|{comment})|(?P<string>{string})|(?P<name>{name})|{parameter}"
            rf"(?P<number>\d[\w.]*(?:(?<=[eE])[+-]\d+)?)|(?P<word>{project}[\w$]+)|.",
            re.DOTALL,
        )
        never_a_position = (
            r"(?<![\w$])(?:(?<=[iI][nN] \()[\d, ]+(?=\))|(?:(?<=[=<>])|(?<=[=<>] )|(?=\d{4}|\d+\.\d))[\d.]+(?![\w.]))"
        )
        self._outline = re.compile(
            rf"""([^'"`$/#\d-]*)(?:{comment}|{string}|{never_a_position}|({name}|\d+|.|\Z))""", re.DOTALL
        )
        self._known: dict[tuple[object, ...], Shape | None] = {}
        self._size = 0

    def shape(self, text: str) -> Shape | None:
        """None for a statement that reads no columns.

        Most rows repeat an earlier one but for its values, which one pass of a pattern shows. Only the rest are cut
        into tokens.
        """
        if "identifier" in text.lower():
            return self._shaped(text)
        outline = tuple(self._outline.findall(text))
        if outline not in self._known:
            self._size += len(text) + 100 * len(outline)
            if self._size > _REMEMBERED_CHARACTERS:
                self._known, self._size = {}, 0
            self._known[outline] = self._shaped(text)
        return self._known[outline]

    def _shaped(self, text: str) -> Shape | None:
        spaces, words = self._tokens(text)
        _keep_only_positions(words)
        sql = "".join(space + word for space, word in zip(spaces, words, strict=True)).strip(" ;")
        sql = _ROWS.sub(r"\1", _LIST.sub(r"\1", sql))
        if wrapper := _WRAPPER.match(sql):
            sql = sql[wrapper.end() :]
        if not _READS.match(sql):
            return None
        return Shape(digest(re.sub(r" (?=\W)|(?<=\W) ", "", sql.replace("-0", "0")))[:_DIGITS], sql)

    def _tokens(self, text: str) -> tuple[list[str], list[str]]:
        """Each token, and the space before it. Numbers are still as written."""
        spaces: list[str] = []
        words: list[str] = []
        space = ""
        for found in self._token.finditer(text):
            kind, word = found.lastgroup, found[0]
            if kind == "space":
                space = " "
                continue
            if kind == "string":
                if not space and words and words[-1] in _PREFIXES:
                    space, _ = spaces.pop(), words.pop()
                if words[-2:] == ["identifier", "("] and (named := _NAME_IN_STRING.fullmatch(word)):
                    words[-2], word = "", named[1]
                else:
                    word = _STRING
            elif kind == "word":
                word = word.lower()
            elif kind == "parameter":
                word = _STRING
            elif kind == "name" and (len(word) < 2 or word[-1] != word[0]):
                word = word[0]  # Never closed, so it may hold anything.
            elif word == ")" and words[-3:-1] == ["", "("]:
                words[-2] = word = ""
            spaces.append(space)
            words.append(word)
            space = ""
        return spaces, words


def _keep_only_positions(words: list[str]) -> None:
    """The 1 of `group by 1` is a column. Every other number becomes 0."""
    in_keys = [False]
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        if word == "(":
            is_distinct_on = words[max(0, place - 2) : place] == ["distinct", "on"]
            in_keys.append(is_distinct_on or (in_keys[-1] and before in _LISTS_OF_KEYS))
        elif word == "[":
            in_keys.append(False)
        elif word in (")", "]"):
            in_keys[1:] = in_keys[1:-1]
        elif word == "by":
            in_keys[-1] = before in ("group", "order")
        elif word in _AFTER_KEYS:
            in_keys[-1] = False
        elif word[:1].isdigit():
            is_alone = before in ("by", ",", "(") and "".join(words[place + 1 : place + 2]) in _AFTER_POSITION
            if not (in_keys[-1] and is_alone and word.isdigit() and len(word) <= 3):
                words[place] = _NUMBER
