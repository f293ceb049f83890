"""PIVOT and UNPIVOT."""

from __future__ import annotations

from sqlglot import exp

from foreshock._sql import ir
from foreshock._sql.lower.syntax import checksum, offset
from foreshock._sql.lower.terms import Terms


def pivot_statement(node: exp.Pivot, terms: Terms) -> ir.Pivot:
    """DuckDB's `PIVOT t ON ... USING ...` and `UNPIVOT t ON ... INTO ...`."""
    into = node.args.get("into")
    made = None
    if node.args.get("unpivot"):
        made = terms.names([into.this, *into.expressions]) if into else ("name", "value")
    return _pivot(node, [*node.expressions, *(node.args.get("using") or ())], made, terms)


def pivot_clause(node: exp.Pivot, terms: Terms) -> ir.Pivot:
    fields = node.args.get("fields") or []
    listed = [entry for field in fields for entry in field.expressions]
    if node.args.get("unpivot"):
        values = [name for value in node.expressions for name in value.find_all(exp.Identifier)]
        labels = [field.this for field in fields]
        made = terms.names([*values, *labels] if node.args.get("value_columns_first") else [*labels, *values])
        return _pivot(node, listed, made, terms)
    for entry in listed:
        if isinstance(entry, exp.Alias):
            _name_by_alias(entry, node.args.get("columns") or [])
        if isinstance(value := entry.unalias(), exp.Column):  # A bare word in the list is a value.
            value.replace(exp.Literal.string(value.name))
    named = node.args.get("columns") and all(
        _names_its_column(entry) for field in fields for entry in field.expressions
    )
    return _pivot(node, [*node.expressions, *fields], terms.names(node.args["columns"]) if named else None, terms)


def _name_by_alias(entry: exp.Alias, made: list[exp.Identifier]) -> None:
    """Older releases of sqlglot put all of `'q2' AS later` into a column's name."""
    whole = entry.sql()
    for name in made:
        if whole in name.name:
            name.set("this", name.name.replace(whole, entry.alias))
            name.set("quoted", entry.args["alias"].args.get("quoted"))


def _names_its_column(entry: exp.Expr) -> bool:
    """Each warehouse has its own way to make a name of a number, a date or a tuple."""
    return isinstance(entry, exp.Alias) or entry.is_string


def _pivot(node: exp.Pivot, consumed: list[exp.Expr], made: tuple[str, ...] | None, terms: Terms) -> ir.Pivot:
    group, alias, default = map(node.args.get, ("group", "alias", "default_on_null"))
    labels = [part.alias for part in consumed if isinstance(part, exp.Alias)]
    return ir.Pivot(
        checksum(node.args.get("include_nulls"), made, labels, default and default.sql()),
        offset(node),
        tuple(terms.term(part.unalias()) for part in consumed),
        made,
        bool(node.args.get("unpivot")),
        tuple(map(terms.term, group.expressions)) if group else None,
        terms.names(alias.columns) if alias else (),
    )
