"""What the place where a column stands asks of its type. `types.REFUSED` says which types will not do."""

from __future__ import annotations

from sqlglot import exp

COMPARISONS: dict[type, str] = {
    **dict.fromkeys((exp.EQ, exp.NEQ), "equal"),
    **dict.fromkeys((exp.GT, exp.GTE, exp.LT, exp.LTE), "order"),
}
_AGAINST_LITERALS: dict[type, str] = COMPARISONS | {exp.In: "equal", exp.Between: "order", exp.Coalesce: "mix"}
_OF_FIRST_ARGUMENT: dict[type, str] = {
    exp.Sum: "sum",
    exp.Avg: "average",
    **dict.fromkeys((exp.Round, exp.Abs, exp.Floor, exp.Ceil), "multiply"),
    **dict.fromkeys((exp.Lower, exp.Upper, exp.Trim, exp.Like, exp.ILike, exp.Substring, exp.SplitPart), "text"),
    **dict.fromkeys((exp.Where, exp.Not, exp.Having), "condition"),
    exp.TimestampTrunc: "time",
}
_OF_ANY_ARGUMENT: dict[type, str] = {
    **dict.fromkeys((exp.Mul, exp.Div, exp.Mod), "multiply"),
    **dict.fromkeys((exp.And, exp.Or), "condition"),
    exp.Extract: "time",
}
NEEDY = frozenset((*_AGAINST_LITERALS, *_OF_FIRST_ARGUMENT, *_OF_ANY_ARGUMENT, exp.Add, exp.Sub, exp.If))


def need_of(column: exp.Expr) -> str:
    parent = column.parent
    assert parent is not None
    cls = type(parent)
    if cls in _AGAINST_LITERALS:
        other = next(filter(None, map(_literal_family, parent.iter_expressions())), "")
        return f"{_AGAINST_LITERALS[cls]} {other}" if other else ""
    if cls is exp.Add or cls is exp.Sub:
        return "add" if "number" in map(_literal_family, parent.iter_expressions()) else ""
    if cls is exp.If:
        compared = isinstance(parent.parent, exp.Case) and parent.parent.this
        return "condition" if column.arg_key == "this" and not compared else ""
    return _OF_ANY_ARGUMENT.get(cls) or (_OF_FIRST_ARGUMENT[cls] if column.arg_key == "this" else "")


def _literal_family(node: exp.Expr) -> str:
    """Nothing for a string, which takes whatever type it is compared with."""
    cls = type(node)
    if cls is exp.Literal:
        return "" if node.args["is_string"] else "number"
    if cls is exp.Boolean:
        return "boolean"
    return "time" if cls is exp.CurrentDate or cls is exp.CurrentTimestamp else ""
