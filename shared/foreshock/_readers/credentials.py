"""Takes what is written as a credential out of SQL and code."""

from __future__ import annotations

import re

SECRET_WORD = r"(?:password|passwd|pwd|secret|token|credentials|(?:api|access|secret|private|master|symmetric)_?key)"
_QUOTED = re.compile(
    rf"""((?:{SECRET_WORD}(?:_id)?|identified\s+by)["']?\s*(?:=>?|:)?\s*)'(?:[^'\n]|'')+'(?!\w)""", re.IGNORECASE
)
_LITERAL = re.compile(r"'(?:[^']|'')*'")
_IN_PYTHON = re.compile(rf"""({SECRET_WORD}["']?\s*[=:]\s*)"[^"\n]+\"""", re.IGNORECASE)
IN_CONNECTION_STRING = re.compile(rf"({SECRET_WORD}=)[^\s;&']+", re.IGNORECASE)
_IN_URL = re.compile(r"(://[^\s/:@']*:)[^\s']{1,4096}(?=@)")


def without_credentials(sql: str) -> str:
    """Names stay, and so do line numbers.

    >>> without_credentials("copy t from 's3://b' credentials 'aws_secret_access_key=abc'")
    "copy t from 's3://b' credentials '***'"
    """
    sql = _LITERAL.sub(lambda literal: IN_CONNECTION_STRING.sub(r"\1***", literal[0]), sql)
    return _IN_URL.sub(r"\1***", _QUOTED.sub(_unless_in_literal, sql))


def code_without_credentials(code: str) -> str:
    return _IN_PYTHON.sub(r'\1"***"', without_credentials(code))


def _unless_in_literal(found: re.Match[str]) -> str:
    """In `kind = 'token' or kind = 'x'`, the quote after the word closes a string."""
    line = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.end(1)]
    return found[0] if line.count("'") % 2 else f"{found[1]}'***'"
