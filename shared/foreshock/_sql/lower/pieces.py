"""SQL text cut into the entries of its SELECT lists and its clauses, so that they can be quoted as written."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from sqlglot import Dialect, Token
from sqlglot.dialects import DIALECTS
from sqlglot.errors import SqlglotError

from foreshock._sql.dialects import rules_for

_LISTS = ("SELECT", "SET")
_STARTS = ("SELECT", "UPDATE", "DELETE", "MERGE")
_JOIN_WORDS = ("LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS", "NATURAL", "SEMI", "ANTI", "ASOF")
_CLAUSES = (
    "FROM", "JOIN", "WHERE", "GROUP_BY", "HAVING", "QUALIFY", "WINDOW", "ORDER_BY", "LIMIT", "UNION", "INTERSECT",
    "EXCEPT", "SEMICOLON", "SET", "ON", "USING", "LATERAL",
)  # fmt: skip
_OPEN, _CLOSE = ("L_PAREN", "L_BRACKET", "L_BRACE"), ("R_PAREN", "R_BRACKET", "R_BRACE")


class Piece(NamedTuple):
    start: int
    end: int
    text: str
    """On one line, without comments."""
    is_entry: bool
    """Of a SELECT list or SET, rather than a clause."""
    last_word: str
    """In lower case. An entry's alias, if it has one."""
    only_passes: bool
    """It is a bare name or star."""

    @property
    def names_tables(self) -> bool:
        """FROM or a join. It may hold a whole subquery, which would bury the part that matters."""
        return not self.is_entry and re.split(r"\W", self.text.upper())[0] in ("FROM", "JOIN", "LATERAL", *_JOIN_WORDS)


@dataclass
class _Level:
    """What stands within one pair of brackets."""

    clause: str = ""
    first: int = 0


def known_dialects() -> list[str]:
    return sorted(name.lower() for name in DIALECTS)


def pieces(sql: str, dialect: str) -> list[Piece]:
    """A piece comes before those that hold it."""
    try:
        tokens = (Dialect.get(rules_for(dialect).parser) or Dialect)().tokenize(sql.replace("\ufeff", " "))
    except SqlglotError:
        return []
    return _Cutter(sql, tokens).cut()


class _Cutter:
    def __init__(self, sql: str, tokens: list[Token]) -> None:
        self._sql, self._tokens = sql, tokens
        self._kinds = [token.token_type.name for token in tokens]
        self._levels = [_Level()]
        self._found: list[Piece] = []

    def cut(self) -> list[Piece]:
        for index, kind in enumerate(self._kinds):
            level = self._levels[-1]
            if kind in _OPEN:
                self._levels.append(_Level())
            elif kind in _CLOSE and len(self._levels) > 1:
                self._close_bracket(index)
            elif index and self._kinds[index - 1] in ("DOT", "ALIAS", "COLON") and kind != "SELECT":
                continue  # A keyword that serves as a name.
            elif kind == "COMMA" and level.clause in _LISTS:
                self._begin(level.clause, index, index + 1)
            elif kind in ("DISTINCT", "ALL") and level.clause == "SELECT" and level.first == index:
                level.clause = "DISTINCT_ON" if self._kinds[index + 1 : index + 2] == ["ON"] else "SELECT"
                level.first += level.clause == "SELECT"
            elif kind in _STARTS or (level.clause and self._starts_clause(index)):
                self._begin(kind, index, index + (kind in _LISTS))
        self._begin("", len(self._tokens), 0)
        return self._found

    def _close_bracket(self, index: int) -> None:
        self._begin("", index, 0)
        self._levels.pop()
        if self._levels[-1].clause == "DISTINCT_ON":
            self._begin("SELECT", index + 1, index + 1)

    def _starts_clause(self, index: int) -> bool:
        kind, before = self._kinds[index], self._kinds[index - 1]
        return kind in _CLAUSES and before != "DISTINCT" and (before, kind) != ("STAR", "EXCEPT")

    def _begin(self, clause: str, end: int, first: int) -> None:
        level = self._levels[-1]
        while clause == "JOIN" and end > level.first and self._kinds[end - 1] in _JOIN_WORDS:
            end = first = end - 1
        if level.clause and level.first < end:
            self._found.append(self._piece(level, end))
        level.clause, level.first = clause, first

    def _piece(self, level: _Level, end: int) -> Piece:
        tokens, kinds = self._tokens[level.first : end], self._kinds[level.first : end]
        words = [self._sql[tokens[0].start : tokens[0].end + 1]]
        for before, token in pairwise(tokens):
            tight = before.end + 1 >= token.start or before.token_type.name in _OPEN or token.token_type.name in _CLOSE
            words.append(" " * (not tight) + self._sql[max(token.start, before.end + 1) : token.end + 1])
        is_entry = level.clause in _LISTS
        is_name = len(kinds) % 2 == 1 and all(kind == "DOT" for kind in kinds[1::2])
        return Piece(
            tokens[0].start, tokens[-1].end, "".join(words), is_entry, tokens[-1].text.lower(), is_entry and is_name
        )
