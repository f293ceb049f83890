"""What pandas' frames do. Each handler raises `Unclear` for a form that it does not know."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import replace

from foreshock._readers.frames import pandas_formulas, pandas_groups, pandas_joins
from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    NOT_CONSTANT,
    Call,
    Const,
    Entries,
    Expr,
    Function,
    Items,
    Outside,
    Row,
    Table,
    Unclear,
    Value,
    combined,
    entries,
    first_text,
    is_text,
    spread,
    texts,
)

Handler = Callable[[State, Table, Call], Table | Value]
EVERY_ROW = Const(slice(None))


def subscript(state: State, table: Table, key: Value, at: int) -> Table | Expr:
    """`df[key]`."""
    if isinstance(key, Const) and is_text(key):
        return state.column(table, key)
    if isinstance(key, Items):
        return state.plan.select(table, [(c.name, c) for c in (*state.index(table), *state.columns(table, key))])
    return rows(state, table, key, at)


def rows(state: State, table: Table, key: Value, at: int) -> Table:
    if isinstance(key, Const) and isinstance(key.value, slice):
        return table if key.value == EVERY_ROW.value else state.plan.where(table, state.expr(key, at))
    mask = _called(state, table, key, at)
    if not (isinstance(mask, Expr) and mask.is_column):
        raise Unclear(NOT_CONSTANT)
    return state.plan.where(table, mask)


def locate(state: State, table: Table, key: Value, at: int) -> Table | Expr:
    """`df.loc[key]`."""
    picked, columns = _axes(key)
    if picked != EVERY_ROW:
        chosen = state.expr(_called(state, table, picked, at), at)
        if columns is None and not chosen.is_column:
            raise Unclear("takes rows with `loc` by their labels")
        table = state.plan.where(table, chosen)
    if columns is None or columns == EVERY_ROW:
        return table
    texts(columns)
    return subscript(state, table, columns, at)


def store(state: State, table: Table, key: Value, value: Value, at: int, located: bool) -> Table:
    """`df[key] = value`, or `df.loc[key] = value`."""
    picked, columns = _axes(key) if located else (EVERY_ROW, key)
    if columns is None:
        raise Unclear("assigns to whole rows")
    new = state.expr(value, at)
    for name in texts(columns):
        if picked != EVERY_ROW:
            # pandas makes the column if it is not there.
            old = state.plan.whole(state.plan.step(table, at, "only", name.value), at)
            table = state.plan.assign(table, name.value, state.mixed("loc", [old, picked, new], at), at)
        else:
            table = state.plan.assign(table, name.value, new, at)
    return table


def relabel(state: State, table: Table, value: Value, at: int) -> Table:
    """`df.columns = value`."""
    if not (names := [name.value for name in texts(value)]):
        raise Unclear
    if table.listed and len(table.listed) == len(names):
        pairs = zip(table.listed, names, strict=True)
        return _renamed(state, table, {state.plan.stored(table, a): state.plan.stored(table, b) for a, b in pairs}, at)
    anything = state.plan.whole(table, at, "names the columns by their position")
    return state.plan.select(state.without_index(table), [(name, combined(name, [anything])) for name in names])


def _axes(key: Value) -> tuple[Value, Value | None]:
    both = spread([key])
    is_pair = isinstance(key, Items) and len(both) == 2 and not all(isinstance(each, Const) for each in both)
    return (both[0], both[1]) if is_pair or (len(both) == 2 and is_text(both[1])) else (key, None)


def _called(state: State, table: Table, value: Value, at: int) -> Value:
    return state.invoke(value, Call("function", at, [state.frame(table)])) if isinstance(value, Function) else value


def _assign(state: State, table: Table, call: Call) -> Table:
    if call.args:
        raise Unclear
    for name, value in call.kwargs.items():
        table = state.plan.assign(table, name, state.expr(_called(state, table, value, call.at), call.at), call.at)
    return table


def _insert(state: State, table: Table, call: Call) -> Table:
    value = state.mixed("insert", [call.get(2, "value")], call.at)
    return store(state, table, call.get(1, "column") or Const(None), value, call.at, False)


def _rename(state: State, table: Table, call: Call) -> Table:
    mapper = call.get(0, "mapper") if call.across else call.get(None, "columns")
    if mapper is None:
        return table
    if isinstance(mapper, Function | Outside):
        text = ast.unparse(mapper.node) if isinstance(mapper, Function) else mapper.path
        if case := re.fullmatch(r"(?:str|lambda (\w+): \1)\.(lower|upper)(?:\(\))?", text):
            return recase(state, table, case[2], call.at)
    pairs = entries(mapper)
    if call.constant(None, "errors") == "raise":
        state.columns(table, *(old for old, _ in pairs))
    return _renamed(state, table, {old.value: first_text(new).value for old, new in pairs}, call.at)


def recase(state: State, table: Table, case: str, at: int) -> Table:
    fold = str.upper if case == "upper" else str.lower
    return replace(state.plan.step(table, at, "recase", case), index=tuple(map(fold, table.index)))


def _renamed(state: State, table: Table, names: dict[str, str], at: int) -> Table:
    renamed = state.plan.step(table, at, "rename", *(each for pair in names.items() for each in pair))
    return replace(renamed, listed=table.listed and tuple(names.get(name, name) for name in table.listed))


def _drop(state: State, table: Table, call: Call) -> Table:
    labels = call.get(0, "labels")
    columns, index = call.get(None, "columns"), call.get(None, "index")
    columns, index = (labels, index) if call.across or len(call.args) > 1 else (columns, labels or index)
    if index is not None:
        table = state.plan.where(table, state.expr(index, call.at))
    if call.constant(None, "errors") != "ignore":
        state.columns(table, columns)
    names = [name.value for name in texts(columns)]
    listed = table.listed and tuple(name for name in table.listed if name not in names)
    return replace(state.plan.step(table, call.at, "drop", *names), listed=listed)


def _by(place: int | None, keyword: str) -> Handler:
    """For steps that pick or sort rows by some columns, or else by all."""

    def handler(state: State, table: Table, call: Call) -> Table:
        if call.across:
            raise Unclear
        return state.plan.where(table, _keyed(state, table, call, place, keyword))

    return handler


def _keyed(state: State, table: Table, call: Call, place: int | None, keyword: str) -> Expr:
    keys = state.columns(table, call.get(place, keyword)) or [state.plan.whole(table, call.at)]
    return combined("by", [*keys, state.options(call, 0, keyword)], True)


def _some_rows(state: State, table: Table, call: Call) -> Table:
    if call.across:
        raise Unclear
    weights = call.get(None, "weights")
    read = [*state.index(table), *(state.columns(table, weights) if is_text(weights) else ())]
    return state.plan.where(table, state.arguments(call, *read))


def _each_column(strict: bool) -> Handler:
    """For steps that take one setting for all columns, or a dict by column. `strict` ones need those to exist."""

    def handler(state: State, table: Table, call: Call) -> Table:
        by_column = call.get(0, "value", "dtype", "decimals")
        if call.across:
            raise Unclear
        if not isinstance(by_column, Entries) or call.name == "replace":
            return replace(state.plan.step_with(table, state.options(call), call.at, "touch"), listed=table.listed)
        for name, setting in entries(by_column):
            value = state.mixed(call.name, [setting, state.column(table, name) if strict else None], call.at)
            if strict:
                table = state.plan.assign(table, name.value, value, call.at)
            else:
                table = replace(state.plan.step_with(table, value, call.at, "touch", name.value), listed=table.listed)
        return table

    return handler


def _reset_index(state: State, table: Table, call: Call) -> Table:
    if call.get(0, "level") or call.get(None, "names"):
        raise Unclear
    if call.constant(None, "drop"):
        return state.without_index(table)
    if table.index:
        return replace(table, index=(), listed=table.listed and (*table.index, *table.listed))
    numbered = state.plan.assign(table, "index", combined("index"), call.at)
    return state.plan.step(numbered, call.at, "keys_first", "index")


def _set_index(state: State, table: Table, call: Call) -> Table:
    if not call.constant(None, "drop", True) or call.constant(None, "append"):
        raise Unclear
    keys = state.columns(table, call.get(0, "keys"))
    names = tuple(key.name for key in keys)
    # Later steps line rows up by the index.
    keyed = state.plan.where(state.without_index(table), combined("index", keys))
    return replace(state.plan.step(keyed, call.at, "keys_first", *names), index=names)


def _apply(state: State, table: Table, call: Call) -> Expr:
    function = call.get(0, "func")
    if not (isinstance(function, Function) and call.across) or call.kwargs.keys() & {"raw", "result_type"}:
        raise Unclear
    kwargs = {name: value for name, value in call.kwargs.items() if name not in ("func", "axis", "args")}
    inner = Call("apply", call.at, [Row(table), *spread([call.get(None, "args")])], kwargs)
    return replace(state.mixed("apply", [state.invoke(function, inner)], call.at), is_column=True)


def _explode(state: State, table: Table, call: Call) -> Table:
    return state.plan.where(table, combined("explode", state.columns(table, call.get(0, "column"))))


def _melt(state: State, table: Table, call: Call) -> Table:
    keys, values = (state.columns(table, call.get(*each)) for each in enumerate(("id_vars", "value_vars")))
    made = combined("melt", values or [state.plan.whole(table, call.at)])
    names = call.constant(2, "var_name", "variable"), call.constant(3, "value_name", "value")
    items = [*((key.name, key) for key in keys), (str(names[0]), combined("names")), (str(names[1]), made)]
    melted = combined(" ".join(value.name for value in values)) if values else made
    return state.plan.where(state.plan.select(table, items, index=()), melted)


def _pivot(state: State, table: Table, call: Call) -> Expr:
    if call.args or "values" not in call.kwargs:
        raise Unclear
    read = state.columns(table, *(call.get(None, name) for name in ("index", "columns", "values")))
    return combined("pivot", [*read, state.plan.rows(table), state.options(call)])


def _across_or_down(state: State, table: Table, call: Call) -> Expr:
    """`df[["a", "b"]].sum(axis=1)` is a column. Any other such summary is a frame of sorts."""
    if not call.across:
        raise Unclear
    return combined("across", [state.plan.whole(table, call.at), state.options(call)], True)


IN_PLACE = ("insert",)
METHODS: dict[str, Handler] = {
    **dict.fromkeys(("copy", "convert_dtypes", "infer_objects"), lambda state, table, call: table),
    **dict.fromkeys(("head", "tail", "sample", "sort_index"), _some_rows),
    **dict.fromkeys(("fillna", "round", "replace", "ffill", "bfill", "abs", "isna", "notna"), _each_column(False)),
    **dict.fromkeys(("isnull", "notnull"), _each_column(False)),
    **dict.fromkeys(("nlargest", "nsmallest"), _by(1, "columns")),
    **dict.fromkeys(("sum", "mean", "min", "max", "any", "all", "median", "std", "prod", "count"), _across_or_down),
    **dict.fromkeys(("pivot", "pivot_table"), _pivot),
    "apply": _apply,
    "assign": _assign,
    "astype": _each_column(True),
    "drop": _drop,
    "drop_duplicates": _by(0, "subset"),
    "dropna": _by(None, "subset"),
    "duplicated": lambda state, table, call: _keyed(state, table, call, 0, "subset"),
    "eval": pandas_formulas.evaluate,
    "explode": _explode,
    "groupby": pandas_groups.group,
    "insert": _insert,
    "join": pandas_joins.join,
    "melt": _melt,
    "merge": pandas_joins.merge,
    "query": pandas_formulas.query,
    "rename": _rename,
    "reset_index": _reset_index,
    "set_index": _set_index,
    "sort_values": _by(0, "by"),
}
