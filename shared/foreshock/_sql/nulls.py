"""Whether a query fills a column with nothing but NULL."""

from __future__ import annotations

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from foreshock._sql.dialects import rules_for


def gives_null(sql: str, dialect: str, column: str, null_input: bool = False) -> bool:
    """`null_input`: the input's column of that name is null itself. In doubt, the answer is no.

    >>> gives_null("select cast(null as text) as status from orders", "duckdb", "status")
    True
    """
    try:
        tree = sqlglot.parse_one(sql, read=rules_for(dialect).parser or None)
    except (SqlglotError, ValueError, RecursionError):
        return False
    definitions: dict[str, list[exp.Expression]] = {}
    for select in tree.find_all(exp.Select):
        for place, item in enumerate(select.expressions):
            values = [each.expressions[place].unalias() for each in _branches(select) if each.expressions[place:]]
            if isinstance(item, exp.Alias) or len(values) > 1:
                definitions.setdefault(item.alias_or_name.lower(), []).extend(values)
    for star in tree.find_all(exp.Star):
        for item in star.args.get("replace") or ():
            definitions.setdefault(item.alias.lower(), []).append(item.unalias())

    def is_null_name(name: str, seen: frozenset[str]) -> bool:
        if name in seen or name not in definitions:
            return null_input and name == column.lower()
        return all(is_null(value, seen | {name}) for value in definitions[name])

    def is_null(value: exp.Expression, seen: frozenset[str]) -> bool:
        while isinstance(value, exp.Cast | exp.Paren):
            value = value.this
        return is_null_name(value.name.lower(), seen) if isinstance(value, exp.Column) else isinstance(value, exp.Null)

    return is_null_name(column.lower(), frozenset())


def _branches(select: exp.Select) -> list[exp.Select]:
    """Itself, and those that a UNION puts beside it."""
    top: exp.Expression = select
    while isinstance(top.parent, exp.SetOperation | exp.Subquery) and top.arg_key in ("this", "expression"):
        top = top.parent
    return [each for each in top.walk(prune=lambda each: isinstance(each, exp.Select)) if isinstance(each, exp.Select)]
