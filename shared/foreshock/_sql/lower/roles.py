"""What part each class of syntax node plays in an expression."""

from __future__ import annotations

import re

from sqlglot import exp

SAME_TYPE = (
    *(exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue, exp.Lag, exp.Lead),
    *(exp.Max, exp.Min, exp.ArgMax, exp.ArgMin, exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls),
    *(exp.Order, exp.Limit, exp.HavingMax),
)
CARRIERS = frozenset((*SAME_TYPE, exp.ArrayAgg, exp.ArrayConcatAgg, exp.ArrayFilter, exp.Bracket, exp.Explode))
SETS = (exp.Explode, exp.Unnest, exp.ExplodingGenerateSeries, exp.Inline)
SET_FUNCTIONS = re.compile(r"jsonb?_(array_elements|each|object_keys)|regexp_(split_to_table|matches)|generate_subs")
# `identifier('a')`. Older releases of sqlglot, which Airflow's constraints pin, read it as an unknown function.
NAMED_IN_STRING = (exp.DynamicIdentifier,) if hasattr(exp, "DynamicIdentifier") else ()
_OWN_TERM = (exp.Dot, exp.Bracket, exp.Query, exp.Exists, exp.Star, exp.Columns, exp.PositionalColumn)

PLAIN, COLUMN, PAREN, TERM, AGGREGATE, WINDOW, SET, BINDER, WORD, CHAIN, FRAME = range(11)
ROLES: dict[type, int] = {exp.Column: COLUMN, exp.Paren: PAREN, exp.Window: WINDOW}


def role_of(cls: type) -> int:
    for classes, role in (
        (_OWN_TERM, TERM),
        (exp.AggFunc, AGGREGATE),
        (SETS, SET),
        ((exp.Lambda, exp.Comprehension), BINDER),
        ((exp.And, exp.Or), CHAIN),
        (exp.WindowSpec, FRAME),
        ((exp.Identifier, exp.Var, exp.Anonymous, exp.Parameter, *NAMED_IN_STRING), WORD),
    ):
        if issubclass(cls, classes):
            return ROLES.setdefault(cls, role)
    return ROLES.setdefault(cls, PLAIN)


def operands(chain: exp.Expr) -> list[exp.Expr]:
    """Of a run of ANDs or of ORs, however it is bracketed."""
    found, stack, cls = [], [chain], type(chain)
    while stack:
        args = (node := stack.pop()).args
        if type(node) is cls:
            stack += (args["expression"], args["this"])
        elif type(node) is exp.Paren:
            stack.append(args["this"])
        else:
            found.append(node)
    return found


def is_windowed(node: exp.Expr) -> bool:
    while isinstance(node.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls | exp.WithinGroup):
        node = node.parent
    return isinstance(node.parent, exp.Window) and node.arg_key == "this"
