"""Tells SQL from prose, and makes a string of it fit for the binder."""

from __future__ import annotations

import re
from typing import NamedTuple

from foreshock._estate import TableName
from foreshock._readers.code import texts
from foreshock._readers.credentials import without_credentials
from foreshock._readers.frames.values import Placed
from foreshock._readers.jobs import tables_in_text
from foreshock._readers.lexing import blank, outside_quotes, statement_spans, without_comments
from foreshock._readers.placeholders import GAP, bindable

_TABLE = r"[\w.`\"\[\]{}$%" + GAP + "-]+"
_STATEMENT = re.compile(
    r"[\s(]*(?:select\s.*?\bfrom\s+\S|with\s+(?:recursive\s+)?\S+\s*(?:\([^()]*\)\s*)?as\s*(?:\w+\s+){0,2}\("
    rf"|insert\s+(?:into|overwrite)\s+(?:table\s+)?{_TABLE}\s*(?:\(|(?:select|values|with|partition|by)\b)"
    rf"|update\s+{_TABLE}\s+(?:(?:as\s+)?\w+\s+)?set\s+\S+\s*=|merge\s+into\s.*\busing\b"
    rf"|delete\s+from\s+{_TABLE}\s+(?:(?:as\s+)?\w+\s+)?(?:where|using)\b|copy\s*\(\s*select\b"
    r"|create\s+(?:\w+\s+){0,4}(?:table|view)\s.*?\bas[\s(]+(?:select|with)\b)",
    re.IGNORECASE | re.DOTALL,
)
_ANY_STATEMENT = re.compile(
    r"[\s(]*(?:select|with|from|insert|update|delete|merge|copy|use|alter\s+table|cache\s+table"
    r"|create\s+(?:\w+\s+){0,4}(?:table|view|index))\s",
    re.IGNORECASE,
)
_QUERY = re.compile(r"[\s(]*(?:select|from|with(?!.*\)\s*(?:insert|update|delete|merge)\s))\b", re.I | re.DOTALL)
_PROSE = re.compile(
    r"\bfrom\s+(?:the|an?|your|this|that|these|those|our|my|each|any|which|its|their|one|all|here|below|above)\s+"
    r"(?!(?:where|join|left|inner|group|order|limit|as|union)\b)[a-z]|\bfrom\s+(?:below|above|here)\W*$"
    r"|^\s*select\s+(?:the|an?|your|which|one|some|any)\s+(?!from\b|as\b)[a-z]|[a-z][.!?:]\s*$",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?!.*\b(?i:where|join|group by|order by)\b)\s*[A-Z][a-z]+ [^_*=(.,]*", re.DOTALL)
TEMPORARY = re.compile(
    r"\s*(?:create\s+(?:or\s+replace\s+)?(?:global\s+|local\s+)?temp(?:orary)?\s+(?:view|table)|cache\s+table)"
    r"\s+(\w+)\s+as\b(?=[\s(]*(?:select|with)\b)",
    re.IGNORECASE,
)
_IN_DOUBLE_QUOTES = re.compile(rf"""((?:[=<>]|\blike|\bbetween)\s*)"([^"\n]*{GAP}[^"\n]*)"(?!\.)""", re.IGNORECASE)
_BEFORE_TABLE = re.compile(r"\b(?:from|join|into|update|table|view|exists)\s+[\w.`\"-]*\Z", re.IGNORECASE)
_WANTS_MORE = re.compile(
    r"(?:[,(*.]|\b(?:select|distinct|where|and|or|not|on|by|having|when|then|else|as|set))\s*\Z", re.I
)
_FILLED = re.compile(r"\b\w*_\w*")
_LOOK_BACK = 120


class Statement(NamedTuple):
    sql: Placed
    unknown_columns: tuple[tuple[str, int], ...] = ()
    """For each gap that may hold a column: the pattern of the names that fit, and its place in the code."""
    unknown_table: int | None = None
    """The place of a gap in a table's own name."""

    @property
    def is_query(self) -> bool:
        return bool(_QUERY.match(without_comments(self.sql, "")))

    def tables(self) -> list[TableName]:
        named = tables_in_text(without_comments(self.sql, ""))[0]
        return [name for name in dict.fromkeys(named) if "___" not in name[-1]]


def is_sql(text: str, *, is_run: bool = False) -> bool:
    """`is_run`: it is given to something that takes SQL, so that its first word is proof enough."""
    if len(text) < 8:
        return False
    code = without_comments(text, "")
    if is_run:
        return any(_ANY_STATEMENT.match(part) for part in code.split(";"))
    bare = re.sub(r"'[^']*'", "''", code)
    is_prose = _PROSE.search(bare) or _SENTENCE.fullmatch(bare)
    return not is_prose and any(_STATEMENT.match(part) for part in bare.split(";", 20))


def statements(text: Placed, dialect: str) -> list[Statement]:
    """Those that may name a column."""
    safe = "\n".join(without_credentials(line).ljust(len(line)) for line in text.split("\n"))
    safe = _IN_DOUBLE_QUOTES.sub(r"\1'\2'", safe)
    sql = bindable(safe, dialect).sql
    found = []
    for low, high in statement_spans(sql, dialect):
        high = low + len(sql[low:high].rstrip("; \t\n"))
        if _ANY_STATEMENT.match(without_comments(sql[low:high], dialect)):
            found.append(_with_gaps(texts.cut(Placed.of(sql, text.places), low, high), safe[low:high], dialect))
    return found


def _with_gaps(sql: Placed, written: str, dialect: str) -> Statement:
    """`bindable` has put underscores for each gap that is no value."""
    columns, tables = list[tuple[str, int]](), list[int]()

    def judged(found: re.Match[str]) -> str:
        was = written[found.start() : found.end()]
        if not (found["code"] or found["name"]) or was == found[0]:
            return found[0]
        pattern = "".join(new if new == old else "*" for new, old in zip(found[0].lower(), was.lower(), strict=True))
        pattern = re.sub(r"\*[*_]*\*", "*", pattern.strip('"`'))
        before = sql[max(0, found.start() - _LOOK_BACK) : found.start()]
        at = texts.cut(sql, *found.span()).places[0][1]
        if "*" not in pattern or (re.search(r"\bas\s+\Z", before, re.IGNORECASE) and pattern != "*"):
            return found[0]
        if _BEFORE_TABLE.search(before):
            tables.append(at)
            return found[0]
        columns.append((pattern, at))
        # A gap after a whole clause holds more clauses, and the rest must parse without it.
        if pattern == "*" and not _WANTS_MORE.search(before):
            return blank(found[0])
        must_be_name = re.search(r"(?:\.|\b(?:as|set)\s+)\Z", before, re.IGNORECASE) or sql.startswith(
            ("(", "."), found.end()
        )
        return found[0] if must_be_name else "?".ljust(len(found[0]))

    filled = outside_quotes(_FILLED.pattern, dialect).sub(judged, sql) if sql != written else sql
    return Statement(Placed.of(filled, sql.places), tuple(columns), tables[0] if tables else None)
