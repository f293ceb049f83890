"""What the warehouse calls an expression that has no alias."""

from __future__ import annotations

import re

from sqlglot import ErrorLevel, exp

from foreshock._sql.dialects import Rules


def implicit_name(node: exp.Expr, rules: Rules) -> str:
    """`max(a)` is `max` in PostgreSQL and `max(a)` in DuckDB. `point.x` is `x` everywhere."""
    if rules.names_after_function:
        while isinstance(node, exp.Cast | exp.Paren | exp.Window | exp.Filter | exp.WithinGroup | exp.Bracket):
            node = node.this
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
            return next(iter(node.this.named_selects), "?column?").lower()
        if isinstance(node, exp.Func) and not isinstance(node, exp.Binary):
            return re.split(r"[ (]", _text(node, rules), maxsplit=1)[0].lower()
    if isinstance(node, exp.Column | exp.Dot) and node.name:
        name = node.expression if isinstance(node, exp.Dot) else node.this
        return rules.stored(name.name, bool(name.args.get("quoted")))
    return "?column?" if rules.names_after_function else rules.stored(_text(node, rules))


def _text(node: exp.Expr, rules: Rules) -> str:
    """It only names a column, so what the generator cannot write is no reason to give up the query."""
    try:
        return node.sql(rules.parser, comments=False, unsupported_level=ErrorLevel.IGNORE)
    except ValueError:
        return node.key
