"""Calls to what is imported or built in."""

from __future__ import annotations

import sys
from dataclasses import replace

from foreshock._readers.frames import constants, members, pandas_joins, sessions, spark_columns
from foreshock._readers.frames.state import State, unbound_removed
from foreshock._readers.frames.values import (
    Call,
    Const,
    Expr,
    Frame,
    Given,
    Outside,
    Unclear,
    Value,
    combined,
    is_text,
    spread,
    unknown,
)

_PANDAS = ("pandas", "pyspark.pandas", "bigframes.pandas", "modin.pandas")
_GIVES_NAMES = ("list", "tuple", "set", "sorted", "next", "iter", "str", "min", "max")


def call_outside(state: State, path: str, call: Call) -> Value:
    module, _, name = path.rpartition(".")
    call = replace(call, name=name)
    if spark_columns.library_name(path):
        return spark_columns.function(state, path, call)
    how = ""
    try:
        if (known := _known(state, module, call)) is not None:
            return known
    except Unclear as unclear:
        how = str(unclear)
    return call_unknown(state, Outside(path), call, how)


def call_unknown(state: State, function: Value, call: Call, how: str = "") -> Expr:
    made = state.arguments(call, function, how=how)
    given = [*call.args, *call.kwargs.values()]
    if any(isinstance(each, Frame) for each in given) or call.name in _GIVES_NAMES:
        return replace(unbound_removed(made), is_column=False)
    if isinstance(function, Expr) or (isinstance(function, Outside) and not _is_well_known(function.path)):
        # It may make a Spark column of a name.
        names = [state.column(None, each, True) for each in spread(given) if isinstance(each, Const) and is_text(each)]
        made = combined("named", [made, *names], made.is_column)
    # `pd.to_datetime(df["day"])` is still called `day`.
    first = given[0] if given and isinstance(given[0], Expr) and call.name.startswith("to_") else None
    return replace(made, name=first.name, home=first.home) if first else made


def _is_well_known(path: str) -> bool:
    return "." not in path or path.partition(".")[0] in (*sys.stdlib_module_names, "numpy", "pandas", "pyspark")


def _known(state: State, module: str, call: Call) -> Value | None:
    first = call.get(0)
    if module in _PANDAS and call.name in pandas_joins.FUNCTIONS:
        return state.frame(pandas_joins.FUNCTIONS[call.name](state, call))
    if module in _PANDAS and call.name == "NamedAgg":
        return constants.listed(state, filter(None, (call.get(0, "column"), call.get(1, "aggfunc"))))
    if module == "duckdb" and isinstance(known := sessions.session(state, "duckdb").members.get(call.name), Given):
        return state.invoke(known, call)
    if module == "functools" and call.name == "reduce" and first and len(call.args) > 1:
        return _reduce(state, first, call)
    if module:
        return None
    if isinstance(first, Frame) and call.name == "len":
        return state.plan.rows(first.held)
    if isinstance(first, Frame) and call.name == "isinstance":
        return unknown("isinstance")
    if isinstance(first, Frame) and call.name == "hasattr" and is_text(call.get(1)):
        has = members.has_conversion(first.held, call.constant(1, "name"))
        return None if has is None else Const(has)
    return constants.builtin(state, call)


def _reduce(state: State, function: Value, call: Call) -> Value | None:
    values = [*call.args[2:], *held] if (held := constants.members(call.args[1])) is not None else []
    result = values[0] if values else None
    for value in values[1:]:
        result = state.invoke(function, Call("reduce", call.at, [result or value, value]))
    return result
