"""Tests of a table's columns, such as "this one exists", whose template writes the answer into SQL of constants."""

from __future__ import annotations

import sqlite3
from contextlib import closing

_MOST_STEPS = 1_000_000


def returns_rows(sql: str) -> bool | None:
    """None unless the query reads no table and calls no function. Such a query means the same in any database."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_authorizer(_only_selects)
        database.set_progress_handler(lambda: 1, _MOST_STEPS)
        try:
            cursor = database.execute(sql)
            return cursor.fetchone() is not None if cursor.description else None
        except (sqlite3.Error, sqlite3.Warning, ValueError):
            return None


def _only_selects(action: int, *_names: str | None) -> int:
    # The database is empty, so all that can be read is the query's own CTEs.
    return sqlite3.SQLITE_OK if action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ) else sqlite3.SQLITE_DENY
