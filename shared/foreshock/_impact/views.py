"""What each warehouse does to a view when a table under it is rebuilt and the view is not."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum


class ViewRule(Enum):
    CASCADE = "cascade"
    """The view is dropped with the table."""
    FROZEN = "frozen"
    """Its column list is fixed, and it is invalid once its query gives another."""
    EXPANDED = "expanded"
    """Its stars were expanded when it was created: it ignores a new column, and is invalid without an old one."""
    LATE = "late"
    """Its SQL is bound on every read, so a change passes straight through it."""

    def invalidates(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether a view with the columns `old` stops working when its query would give `new`."""
        if self is ViewRule.FROZEN:
            return len(old) != len(new)
        return self is ViewRule.EXPANDED and not {name.lower() for name in old} <= {name.lower() for name in new}


_RULES = {
    "postgres": ViewRule.CASCADE,
    "redshift": ViewRule.CASCADE,
    "snowflake": ViewRule.FROZEN,
    "trino": ViewRule.FROZEN,
    "athena": ViewRule.FROZEN,
    "databricks": ViewRule.EXPANDED,
    "spark": ViewRule.EXPANDED,
    "bigquery": ViewRule.LATE,
    "duckdb": ViewRule.LATE,
}


def view_rule(dialect: str, *, bound: bool = True) -> ViewRule:
    """`bound` is false for a Redshift view with `bind: false`."""
    if dialect == "redshift" and not bound:
        return ViewRule.LATE
    return _RULES.get(dialect, ViewRule.LATE)
