"""The column expressions of PySpark and Snowpark, where a string is sometimes a column's name and sometimes text."""

from __future__ import annotations

import re
from dataclasses import replace

from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    NOT_CONSTANT,
    Call,
    Const,
    Expr,
    Given,
    Items,
    Sql,
    Value,
    Whole,
    combined,
    is_text,
    spread,
)

_LIBRARY = re.compile(r"(?:pyspark\.sql|snowflake\.snowpark)\.(?:(?:functions|window|Window)\.)+(\w+)")
_NAMES_ONLY = """
    abs acos add_months any_value approx_count_distinct array array_agg array_distinct asc asin avg cbrt ceil coalesce
    collect_list collect_set concat corr cos count count_distinct count_if countDistinct dayofmonth dayofweek dayofyear
    desc exp explode explode_outer first first_value floor greatest hash hour initcap isnan isnull is_null last last_day
    last_value least length ln log10 lower max max_by md5 mean median min min_by minute mode month months_between
    nanvl orderBy order_by partitionBy partition_by quarter second sha1 sin size sqrt stddev stddev_pop stddev_samp
    struct sum sum_distinct sumDistinct tan upper var_pop var_samp variance weekofyear year datediff date_diff
    asc_nulls_first asc_nulls_last desc_nulls_first desc_nulls_last col column ltrim rtrim trim
"""
_NAME_FIRST = """
    array_contains array_join bround date_add date_format date_sub element_at format_number from_json from_unixtime
    from_utc_timestamp get_json_object instr lag lead listagg lpad nth_value percentile_approx regexp_extract
    regexp_replace repeat round rpad sha2 split substring substring_index to_char to_date to_json to_timestamp
    to_utc_timestamp to_varchar translate trunc unix_timestamp
"""
_TEXT_FIRST = "concat_ws date_part date_trunc dateadd format_string call_udf call_builtin call_function locate"
_PLACES = (
    dict.fromkeys(_NAMES_ONLY.split(), range(1000))
    | dict.fromkeys(_NAME_FIRST.split(), range(1))
    | dict.fromkeys(_TEXT_FIRST.split(), range(1, 1000))
    | dict.fromkeys(("lit", "when", "rowsBetween", "rangeBetween", "rows_between", "range_between"), range(0))
)
"""Which arguments are columns' names when they are strings."""
WINDOW = ("partitionBy", "partition_by", "orderBy", "order_by", "within_group", "over")
_ALIASES = ("alias", "as_", "name")


def library_name(path: str) -> str | None:
    match = _LIBRARY.fullmatch(path)
    return match[1] if match else None


def column(state: State, value: Value, at: int, unsure: bool = False) -> Expr:
    """A value that stands where a column or its name is wanted."""
    if isinstance(value, Const) and is_text(value):
        return Expr(1, (Whole("", at),), True, "*") if value.value == "*" else state.column(None, value, unsure)
    found = state.expr(value, at)
    if found.is_column or isinstance(value, Const):
        return found
    return combined("any column", [found, Expr(1, (Whole(NOT_CONSTANT, at),))], True)


def sql(state: State, text: Value | None, at: int) -> Expr:
    if isinstance(text, Const) and is_text(text):
        return Expr(0, (Sql(text.value, text.at, state.unsure),), True)
    return column(state, text or Const(None), at)


def function(state: State, path: str, call: Call) -> Value:
    name = call.name
    if name in ("expr", "sql_expr"):
        return sql(state, call.get(0, "str", "sql"), call.at)
    if name in ("col", "column") and len(call.args) == 1:
        return column(state, call.args[0], call.at)
    if name == "broadcast" and call.args:
        return call.args[0]
    if name in ("udf", "pandas_udf"):
        return udf(state, state.arguments(call))
    if name == "count" and [getattr(each, "value", None) for each in call.args] in (["*"], [1]):
        return combined("count", is_column=True)
    places = range(1, 3) if name == "datediff" and "snowpark" in path else _PLACES.get(name)
    made = _applied(state, call, places)
    only = call.args[0] if len(call.args) == 1 else None
    named = only.value if isinstance(only, Const) else only.name if isinstance(only, Expr) and only.column else ""
    label = f"{name}({named})" if named and name in ("sum", "min", "max", "avg", "count") else ""
    multiplies = made.multiplies or "explode" in name or name in ("inline", "flatten")
    return replace(made, name=label.upper() if "snowpark" in path else label, multiplies=multiplies)


def udf(state: State, body: Expr) -> Given:
    return Given(
        f"udf {body.form}", call=lambda call: combined("udf", [body, _applied(state, call, range(1000))], True)
    )


def _applied(state: State, call: Call, places: range | None) -> Expr:
    """Of a function that we do not know, any string may be a column's name."""
    values: list[Value] = []
    for place, value in enumerate(spread(call.args)):
        if places is None:
            values.append(column(state, value, call.at, True) if is_text(value) or not place else value)
        else:
            values.append(column(state, value, call.at) if place in places else value)
    kwargs = {name: column(state, each, call.at, True) if is_text(each) else each for name, each in call.kwargs.items()}
    return replace(state.arguments(Call(call.name, call.at, values, kwargs)), is_column=True)


def column_method(state: State, value: Expr, call: Call) -> Expr | None:
    if call.name in _ALIASES and len(call.args) == 1 and is_text(call.args[0]):
        return replace(value, name=call.constant(0, "name"))
    if call.name in WINDOW:
        return combined("window", [value, _applied(state, call, range(1000))], True)
    return None


def columns(state: State, values: list[Value], at: int) -> list[Expr]:
    return [column(state, value, at) for value in spread(values) if not (isinstance(value, Items) and not value.held)]
