"""Keeps passwords out of what is stored or logged."""

from __future__ import annotations

import re

from foreshock._readers.credentials import IN_CONNECTION_STRING, SECRET_WORD, without_credentials
from foreshock_airflow._compat import from_airflow

_LITERAL_OR_COMMENT = re.compile(r"""--[^\n]*|/\*.*?\*/|"[^"\n]*"|'(?:[^']|'')*'""", re.DOTALL)
# Dates, intervals and short words, which parsers and the reader of the evidence need.
_HARMLESS = re.compile(r"'(?:\d{4}-\d\d-\d\d[\d:.+ T]*|\d{1,4} [a-zA-Z]+|[a-zA-Z_]{0,11}|.{0,4})'")
_TABLE = re.compile(r"(\b(?:from|join|into|update|table)\s+[\w.]+)", re.IGNORECASE)


def scrubbed(text: str) -> str:
    """The text without the secrets that Airflow knows of, and without what is written as a credential."""
    return without_credentials(str(from_airflow("redact")(text)))


def is_secret_name(name: str) -> bool:
    return bool(re.search(SECRET_WORD, name, re.IGNORECASE) or from_airflow("should_hide_value_for_key")(name))


def described(error: BaseException) -> str:
    """One line for a log."""
    text = IN_CONNECTION_STRING.sub(r"\1***", scrubbed(str(error))).strip().partition("\n")[0]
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
