"""Attributes, subscripts and methods, of whatever kind of value."""

from __future__ import annotations

from dataclasses import replace

from foreshock._readers.frames import constants, pandas_frames, pandas_groups, spark_columns, spark_frames
from foreshock._readers.frames.state import State, unbound_removed
from foreshock._readers.frames.values import (
    NOT_CONSTANT,
    Accessor,
    Call,
    Const,
    Entries,
    Expr,
    Frame,
    Given,
    Grouped,
    Items,
    Kind,
    Outside,
    Row,
    Table,
    Unclear,
    Value,
    combined,
    is_text,
)

_CONVERSIONS: dict[str, Kind] = {
    "to_spark": "spark",
    **dict.fromkeys(("to_pandas", "toPandas", "pandas_api", "to_pandas_on_spark", "to_koalas"), "pandas"),
}
_DUCKDB_TO_PANDAS = ("df", "to_df", "fetchdf", "fetch_df")
_SHOWS = ("show", "printSchema", "print_schema", "info", "explain", "display")
_NOT_COLUMNS = {
    "pandas": "columns iloc iat at values T dtypes axes size ndim attrs style plot flags sparse",
    "spark": "columns dtypes schema rdd write stat sparkSession writeStream",
    "snowpark": "columns dtypes schema write stat session queries table_name",
    "duckdb": "columns dtypes types description alias type",
}
_ROW_ATTRIBUTES = ("name", "index", "values", "size", "shape", "dtype", "iloc", "loc", "at", "iat", "T", "empty")
_NO_LONGER_A_COLUMN = frozenset(
    {"tolist", "to_list", "unique", "item", "iloc", "iat", "at", "loc", "name", "index", "mode", "idxmax", "idxmin"}
    | {"min", "max", "sum", "mean", "first", "last", "to_dict", "drop_duplicates", "value_counts", "values", "to_numpy"}
)


def as_value(state: State, result: Table | Value) -> Value:
    return state.frame(result) if isinstance(result, Table) else result


def has_conversion(table: Table, name: str) -> bool | None:
    """What `hasattr` says of the methods by which code tells one library's frames from another's."""
    owners = {"to_pandas": ("snowpark",), "toPandas": ("spark", "snowpark"), "df": ("duckdb",), "fetchdf": ("duckdb",)}
    return table.kind in owners[name] if name in owners else None


def attribute(state: State, value: Value, name: str, at: int) -> Value:
    match value:
        case Outside():
            return Outside(f"{value.path}.{name}")
        case Given():
            return value.members.get(name, Outside(f"{value.name}.{name}"))
        case Frame():
            return _frame_attribute(state, value, name, at)
        case Row() if name not in _ROW_ATTRIBUTES:
            return state.column(value.table, Const(name, at))
        case Grouped() if value.table.kind == "pandas" and name not in ("groups", "indices", "ngroups"):
            return pandas_groups.pick(state, value, Const(name, at))
    return _follows(state.expr(value, at, f"uses `.{name}`"), name)


def _frame_attribute(state: State, frame: Frame, name: str, at: int) -> Value:
    table = frame.held
    if name == ("loc" if table.kind == "pandas" else "na"):
        return Accessor(frame, name)
    if table.kind == "pandas" and name in ("empty", "index"):
        return combined(name, [state.plan.rows(table), *state.index(table)])
    # A name with a space may stand for one of two levels.
    if name == "columns" and table.kind == "pandas" and table.listed and " " not in "".join(table.listed):
        return constants.listed(state, (Const(each, at) for each in table.listed))
    if name == "shape" or name in _NOT_COLUMNS[table.kind].split():
        return combined(name, [state.expr(frame, at, f"uses `.{name}`")])
    return state.column(table, Const(name, at))


def _follows(value: Expr, name: str, made: Expr | None = None) -> Expr:
    """The result of a column's attribute or method is mostly a column, of the same name."""
    made = made or combined(name, [value])
    if not value.is_column:
        return replace(unbound_removed(made), is_column=False)
    if name in _NO_LONGER_A_COLUMN:
        return replace(made, is_column=False)
    is_pandas = any(getattr(getattr(part, "table", None), "kind", "") == "pandas" for part in value.parts)
    keeps_name = is_pandas or (name in ("cast", "astype") and bool(value.column))
    return replace(made, is_column=True, name=value.name if keeps_name else "", home=value.home)


def subscript(state: State, value: Value, key: Value, at: int) -> Value:
    try:
        match value:
            case Frame():
                library = pandas_frames if value.held.kind == "pandas" else spark_frames
                return as_value(state, library.subscript(state, value.held, key, at))
            case Accessor():
                return as_value(state, pandas_frames.locate(state, value.frame.held, key, at))
            case Grouped():
                return pandas_groups.pick(state, value, key)
            case Row() if isinstance(key, Const) and is_text(key):
                return state.column(value.table, key)
            case Const() | Items() | Entries() if (known := constants.item(state, value, key)) is not None:
                return known
    except Unclear as unclear:
        return replace(state.mixed("[]", [value, key], at, str(unclear) or NOT_CONSTANT), is_column=False)
    made = state.mixed("[]", [value, key], at, NOT_CONSTANT)
    # A number takes one value of a Series, which may be a column's name.
    is_one = isinstance(key, Const) and isinstance(key.value, int) and all(getattr(p, "table", 0) for p in made.parts)
    return replace(made, is_column=made.is_column and not is_one and not isinstance(value, Items))


def method(state: State, value: Value, call: Call) -> Value:
    how = ""
    try:
        if (known := _known_method(state, value, call)) is not None:
            return as_value(state, known)
    except Unclear as unclear:
        how = str(unclear)
    made = state.arguments(call, value, how=how or f"calls `{call.name}`, which Foreshock cannot follow")
    in_place = "inplace" in call.kwargs or call.name in ("insert", "pop", "update")
    if isinstance(value, Frame) and value.held.kind == "pandas" and in_place:
        state.blur(value, made, call.at)
    elif isinstance(value, Items | Entries) and call.name not in ("get", "keys", "values", "items", "index", "count"):
        value.held = replace(made, is_column=False)
    elif isinstance(value, Expr) and "inplace" in call.kwargs and (column := value.column):
        for frame in (box for box in state.boxes if isinstance(box, Frame) and box.held is column.table):
            frame.held = state.plan.assign(frame.held, column.name, made, call.at)
    if isinstance(value, Expr):
        return _follows(value, call.name, made)
    return replace(unbound_removed(made), is_column=False)


def _known_method(state: State, value: Value, call: Call) -> Table | Value | None:
    match value:
        case Frame():
            return _frame_method(state, value, call)
        case Accessor(name="na") if call.name in ("fill", "drop"):
            return _frame_method(state, value.frame, replace(call, name=f"{call.name}na"))
        case Grouped():
            return (pandas_groups.method if value.table.kind == "pandas" else spark_frames.group_method)(
                state, value, call
            )
        case Expr() if value.is_column or call.name in spark_columns.WINDOW:
            return spark_columns.column_method(state, value, call) or pandas_groups.series_method(state, value, call)
        case Const() | Items() | Entries():
            return constants.method(state, value, call)
    return None


def _frame_method(state: State, frame: Frame, call: Call) -> Table | Value | None:
    table = frame.held
    if call.name in _CONVERSIONS or (table.kind == "duckdb" and call.name in _DUCKDB_TO_PANDAS):
        return replace(table, kind=_CONVERSIONS.get(call.name, "pandas"))
    if call.name in _SHOWS:
        return Const(None)
    if call.name == ("pipe" if table.kind == "pandas" else "transform") and call.args:
        return state.invoke(call.args[0], replace(call, args=[frame, *call.args[1:]]))
    if table.kind != "pandas":
        handler = spark_frames.METHODS.get(spark_frames.plain(call.name))
        return handler(state, table, call) if handler else None
    handler = pandas_frames.METHODS.get(call.name)
    result = handler(state, table, call) if handler else None
    if isinstance(result, Table) and (call.name in pandas_frames.IN_PLACE or call.constant(None, "inplace")):
        frame.held = result
        return Const(None)
    return result
