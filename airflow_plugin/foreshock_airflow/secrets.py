"""Keeps passwords out of what is stored or logged."""

from __future__ import annotations

import re

from foreshock_airflow.compat import from_airflow

_SECRET_WORD = r"(?:password|passwd|pwd|secret|token|credentials|(?:api|access|secret|private|master|symmetric)_?key)"
_QUOTED = re.compile(
    rf"""((?:{_SECRET_WORD}(?:_id)?|identified\s+by)["']?\s*(?:=>?|:)?\s*)'(?:[^'\n]|'')+'(?!\w)""", re.IGNORECASE
)
_LITERAL = re.compile(r"'(?:[^']|'')*'")
_LITERAL_OR_COMMENT = re.compile(rf'--[^\n]*|/\*.*?\*/|"[^"\n]*"|{_LITERAL.pattern}', re.DOTALL)
# Dates, intervals and short words, which parsers and the reader of the evidence need.
_HARMLESS = re.compile(r"'(?:\d{4}-\d\d-\d\d[\d:.+ T]*|\d{1,4} [a-zA-Z]+|[a-zA-Z_]{0,11}|.{0,4})'")
_TABLE = re.compile(r"(\b(?:from|join|into|update|table)\s+[\w.]+)", re.IGNORECASE)
_IN_PYTHON = re.compile(rf"""({_SECRET_WORD}["']?\s*[=:]\s*)"[^"\n]+\"""", re.IGNORECASE)
_IN_CONNECTION_STRING = re.compile(rf"({_SECRET_WORD}=)[^\s;&']+", re.IGNORECASE)
_IN_URL = re.compile(r"(://[^\s/:@']*:)[^\s']+(?=@)")


def scrubbed(text: str) -> str:
    """The text without the secrets that Airflow knows of, and without what is written as a credential."""
    return without_credentials(str(from_airflow("redact")(text)))


def without_credentials(sql: str) -> str:
    """Names stay, and so do line numbers.

    >>> without_credentials("copy t from 's3://b' credentials 'aws_secret_access_key=abc'")
    "copy t from 's3://b' credentials '***'"
    """
    sql = _LITERAL.sub(lambda literal: _IN_CONNECTION_STRING.sub(r"\1***", literal[0]), sql)
    return _IN_URL.sub(r"\1***", _QUOTED.sub(_unless_in_literal, sql))


def code_without_credentials(code: str) -> str:
    return _IN_PYTHON.sub(r'\1"***"', without_credentials(code))


def _unless_in_literal(found: re.Match[str]) -> str:
    """In `kind = 'token' or kind = 'x'`, the quote after the word closes a string."""
    line = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.end(1)]
    return found[0] if line.count("'") % 2 else f"{found[1]}'***'"


def is_secret_name(name: str) -> bool:
    return bool(re.search(_SECRET_WORD, name, re.IGNORECASE) or from_airflow("should_hide_value_for_key")(name))


def described(error: BaseException) -> str:
    """One line for a log."""
    text = _IN_CONNECTION_STRING.sub(r"\1***", scrubbed(str(error))).strip().partition("\n")[0]
    return text if type(error).__module__.startswith("foreshock") else f"{type(error).__name__}: {text}"


def scrubbed_sql(sql: str) -> str:
    """For SQL that a run has rendered or built. Its strings may hold any value, so most are emptied."""
    sql = _LITERAL_OR_COMMENT.sub(lambda found: _emptied(found[0]), sql)
    # Tables stay, though a careless password is often the name of a schema.
    pieces = _TABLE.split(sql) if scrubbed(sql) != sql else [sql]
    return "".join(each if place % 2 else scrubbed(each) for place, each in enumerate(pieces))


def _emptied(text: str) -> str:
    is_harmless = not text.startswith("'") or _HARMLESS.fullmatch(text)
    return text if is_harmless else "'***" + "\n" * text.count("\n") + "'"
