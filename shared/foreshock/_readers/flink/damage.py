"""Slips in a Flink script after which a table, a column or a later statement would be passed over in silence."""

from __future__ import annotations

import re

from foreshock._readers.flink.text import DIALECT
from foreshock._readers.lexing import outside_quotes

_CONNECTOR = re.compile(r"""\bconnector(?:\.type)?['"`]|['"`]connector\b""", re.IGNORECASE)
_AFTER_COLUMNS = re.compile(
    r"\s*(?:\Z|[_?]|(?:with|comment|like|partitioned|distributed|clustered|freshness|refresh_mode|row|stored"
    r"|location|tblproperties)\b)",
    re.IGNORECASE,
)
_BESIDE_WORDS = re.compile(r"'[^']*'|\bconstraint\s+\S+")
_AFTER_A_TYPE = re.compile(
    r"not|null|primary|key|unique|enforced|precision|varying|with(?:out)?|local|time|zone|to|year|month|day|hour"
    r"|minute|second|array|multiset|comment|metadata|from|virtual|_+"
)


def is_unbalanced(statement: str) -> bool:
    """Whether a bracket or a quote lacks its other half."""
    depth = 0
    for found in outside_quotes("[()]", DIALECT).finditer(statement):
        depth += {"(": 1, ")": -1}.get(found["code"], 0)
        quoted = found["string"] or found["name"]
        if depth < 0 or (quoted and quoted.count(quoted[0]) % 2):
            return True
    return depth != 0


def names_a_connector(text: str) -> bool:
    return bool(_CONNECTOR.search(text))


def may_follow_columns(rest: str) -> bool:
    return bool(_AFTER_COLUMNS.match(rest))


def runs_on(column_type: str) -> bool:
    """As when the comma before the next column is missing. It is given in lower case."""
    depth, words = 0, list[str]()
    for token in re.findall(r"\w+|[<()>]", _BESIDE_WORDS.sub(" ", column_type)):
        depth += (token in "<(") - (token in ")>")
        words += [token] if not depth and token not in ")>" else []
    return not all(map(_AFTER_A_TYPE.fullmatch, words[1:]))
