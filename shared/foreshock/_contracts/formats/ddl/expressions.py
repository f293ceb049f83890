"""What sqlglot reads for us: defaults, checks, queries, and clauses that are a dialect's own."""

from __future__ import annotations

from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from foreshock._sql.lower import unlogged

_DIALECTS = ("postgres", "mysql", "snowflake", "bigquery", "tsql", "databricks", "duckdb", "clickhouse", "oracle")


def parse(sql: str, dialect: str) -> exp.Expr | None:
    """In this dialect, or else in the first that reads it."""
    with unlogged():
        for each in dict.fromkeys(filter(None, (dialect, *_DIALECTS))):
            try:
                parsed = sqlglot.parse_one(sql, read=each)
            except (SqlglotError, ValueError):
                continue
            if not isinstance(parsed, exp.Command):
                return parsed
    return None


def _bare(node: exp.Expr) -> exp.Expr:
    """Without the casts and brackets that a dump adds."""
    while isinstance(node, exp.Paren | exp.Cast | exp.Introducer | exp.Any):
        node = node.expression if isinstance(node, exp.Introducer) else node.this
    return node


def _literal(node: exp.Expr) -> str | None:
    node = _bare(node)
    if isinstance(node, exp.Neg):
        return None if (text := _literal(node.this)) is None else f"-{text}"
    return node.name if isinstance(node, exp.Literal | exp.National) else None


def default_of(node: exp.Expr) -> str | None:
    """The same text for a default as it was written and as it is dumped. A sequence is not one."""
    node = _bare(node)
    if isinstance(node, exp.Null) or (isinstance(node, exp.Anonymous) and node.name.lower() == "nextval"):
        return None
    if (text := _literal(node)) is not None:
        return text
    text = node.transform(lambda part: part if _literal(part) is None else _bare(part)).sql().lower()
    return "current_timestamp()" if text == "now()" else text


def enums_of(check: exp.Expr) -> Iterator[tuple[str, list[str]]]:
    """Each column that a CHECK holds to a list of values."""
    check = _bare(check)
    if isinstance(check, exp.And):
        yield from enums_of(check.this)
        yield from enums_of(check.expression)
    elif (found := _choice(check)) and found[1]:
        yield found


def _choice(node: exp.Expr) -> tuple[str, list[str]] | None:
    node = _bare(node)
    if isinstance(node, exp.Or):
        left, right = _choice(node.this), _choice(node.expression)
        return (left[0], left[1] + right[1]) if left and right and left[0].lower() == right[0].lower() else None
    if not isinstance(node, exp.In | exp.EQ | exp.Is) or not isinstance(column := _bare(node.this), exp.Column):
        return None
    if isinstance(node, exp.Is):
        return (column.name, []) if isinstance(node.expression, exp.Null) and not node.args.get("negate") else None
    other = node if isinstance(node, exp.In) else _bare(node.expression)
    options = other.expressions if isinstance(other, exp.In | exp.Array) else [other]
    values = [_literal(option) for option in options if not isinstance(_bare(option), exp.Null)]
    return None if None in values else (column.name, [value for value in values if value is not None])
