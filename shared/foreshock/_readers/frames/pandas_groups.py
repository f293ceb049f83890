"""pandas' `groupby`, and the Series that come of it, whose index holds the keys."""

from __future__ import annotations

from dataclasses import replace

from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    NOT_CONSTANT,
    Call,
    Col,
    Const,
    Entries,
    Expr,
    Grouped,
    Items,
    Table,
    Unclear,
    Value,
    combined,
    entries,
    is_text,
    of_column,
    spread,
    texts,
)

_SUMMARIES = frozenset(
    {"sum", "mean", "median", "min", "max", "count", "nunique", "first", "last", "std", "var", "prod", "any", "all"}
    | {"sem", "idxmax", "idxmin", "unique"}
)
_BY_ROW = frozenset(
    {"transform", "cumsum", "cummax", "cummin", "cumprod", "shift", "diff", "rank", "pct_change", "ffill", "bfill"}
)


def group(state: State, table: Table, call: Call) -> Grouped:
    keys = [state.column(table, k) if isinstance(k, Const) and is_text(k) else k for k in spread([call.get(0, "by")])]
    named = tuple(key for key in keys if isinstance(key, Expr) and key.is_column and key.name)
    if not named or len(named) < len(keys):
        raise Unclear(NOT_CONSTANT)
    how = str(state.options(call, 1, "by", "as_index").form)
    return Grouped(table, named, how, bool(call.constant(None, "as_index", True)))


def pick(state: State, groups: Grouped, key: Value) -> Grouped:
    """`groups["a"]` or `groups[["a", "b"]]`."""
    picked = tuple(column.column for column in state.columns(groups.table, key) if column.column)
    return groups._replace(picked=picked, is_series=not isinstance(key, Items))


def method(state: State, groups: Grouped, call: Call) -> Table | Expr:
    keys = {key.name for key in groups.keys}
    others = [Col(groups.table, name, call.at) for name in groups.table.listed or () if name not in keys]
    picked = [of_column(column) for column in groups.picked or (() if "numeric_only" in call.kwargs else others)]
    if call.name in ("cumcount", "ngroup") or (call.name in _BY_ROW and groups.is_series):
        return replace(state.arguments(call, *picked, *groups.keys), is_column=True)
    if call.name in ("head", "tail", "nth") and groups.picked is None:
        return state.plan.where(groups.table, state.arguments(call, *groups.keys))
    if call.name == "size":
        return _series(state, groups, "size", combined("size"))
    if call.name in ("agg", "aggregate") and (items := _aggregations(state, groups, call)):
        return _summary(state, groups, items)
    if picked and (call.name in _SUMMARIES or (call.name in ("agg", "aggregate") and len(spread(call.args)) == 1)):
        items = [(column.name, state.arguments(call, column)) for column in picked]
        return _series(state, groups, *items[0]) if groups.is_series else _summary(state, groups, items)
    raise Unclear


def _aggregations(state: State, groups: Grouped, call: Call) -> list[tuple[str, Expr]]:
    def of(column: Value, function: Value) -> Expr:
        read = state.columns(groups.table, column) if not isinstance(column, Expr) else [column]
        return state.mixed("agg", [*read, function], call.at)

    first = call.get(0, "func")
    if isinstance(first, Entries):
        # Several functions for a column give it two levels of names, which the code must yet flatten.
        return [
            (f"{name.value} {place}" if isinstance(functions, Items) else name.value, of(name, function))
            for name, functions in entries(first)
            for place, function in enumerate(spread([functions]))
        ]
    if groups.is_series and groups.picked:
        named = (
            {name.value: name for name in texts(first)} if isinstance(first, Items) else {} if first else call.kwargs
        )
        return [(name, of(of_column(groups.picked[0]), function)) for name, function in named.items()]
    pairs = {name: spread([pair]) for name, pair in call.kwargs.items()} if first is None else {}
    if any(len(pair) != 2 for pair in pairs.values()):
        raise Unclear
    return [(name, of(*pair)) for name, pair in pairs.items()]


def _summary(state: State, groups: Grouped, items: list[tuple[str, Expr]]) -> Table:
    keys = [(key.name, key) for key in groups.keys]
    index = tuple(name for name, _ in keys) if groups.as_index else ()
    taken = {name for name, _ in keys}
    items = [(f"{name} 0" if name in taken else name, value) for name, value in items]
    return state.plan.select(groups.table, [*keys, *items], groups.keys, groups.how, index=index)


def _series(state: State, groups: Grouped, name: str, value: Expr) -> Table | Expr:
    table = _summary(state, groups, [(name, value)])
    stored = (table.listed or (name,))[-1]
    return replace(of_column(Col(table, stored, 0)), name=name) if groups.as_index else table


def series_method(state: State, series: Expr, call: Call) -> Table | Expr | None:
    """Those that make a frame of a Series, or name it."""
    if call.name == "rename" and is_text(call.get(0)):
        return replace(series, name=call.constant(0, "name"))
    if call.name == "value_counts" and series.column and series.column.table and not (call.args or call.kwargs):
        return _series(state, Grouped(series.column.table, (series,)), "count", combined("size"))
    is_frame = call.name == "to_frame" or (call.name == "reset_index" and not call.constant(None, "drop"))
    if is_frame and series.home:
        name = call.constant(0 if call.name == "to_frame" else None, "name", series.name)
        table = state.as_table(replace(series, name=str(name)), "pandas", call.at)
        return table if call.name == "to_frame" else replace(table, index=(), listed=(*table.index, str(name)))
    return None
