"""pandas' ways to make one frame of several, or of plain values."""

from __future__ import annotations

from dataclasses import replace

from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    Call,
    Entries,
    Expr,
    Frame,
    Items,
    Table,
    Unclear,
    Value,
    combined,
    entries,
    spread,
    texts,
)


def merge(state: State, left: Table, call: Call) -> Table:
    right = state.as_table(call.get(0, "right"), "pandas", call.at)
    how, on = call.constant(1, "how", "inner"), call.get(2, "on")
    ours, theirs = (
        state.index(side)
        if call.constant(None, f"{name}_index")
        else state.columns(side, on or call.get(None, f"{name}_on"))
        for name, side in (("left", left), ("right", right))
    )
    keys = [one.name for one, other in zip(ours, theirs, strict=False) if one.name == other.name]
    by_index = [name for name in ("left_index", "right_index") if call.constant(None, name)]
    if not (ours or theirs or by_index or how == "cross"):
        ours = [
            state.plan.whole(side, call.at, "merges on whichever columns both frames have") for side in (left, right)
        ]
        how = "natural " + how
    suffixes = [getattr(each, "value", None) or "" for each in spread([call.get(None, "suffixes")])] or ["_x", "_y"]
    if len(suffixes) != 2 or not all(isinstance(each, str) for each in suffixes):
        raise Unclear
    options = state.options(call, len(call.args), "right", "how", "on", "left_on", "right_on", "suffixes", "indicator")
    joined = _joined(state, (left, right), combined("on", [*ours, *theirs, options]), how, suffixes, keys, call.at)
    joined = replace(joined, index=left.index if len(by_index) == 2 else ())
    if indicator := call.constant(None, "indicator"):
        return state.plan.assign(joined, "_merge" if indicator is True else str(indicator), combined("side"), call.at)
    return joined


def join(state: State, left: Table, call: Call) -> Table:
    right = state.as_table(call.get(0, "other"), "pandas", call.at)
    keys = [*(state.columns(left, call.get(1, "on")) or state.index(left)), *state.index(right)]
    suffixes = [str(call.constant(None, name, "")) for name in ("lsuffix", "rsuffix")]
    sides = left, state.without_index(right)
    return _joined(state, sides, combined("on", keys), call.constant(2, "how", "left"), suffixes, [], call.at)


def _joined(
    state: State, sides: tuple[Table, Table], on: Expr, how: str, suffixes: list[str], keys: list[str], at: int
) -> Table:
    left, right = (
        state.plan.step(side, at, "drop", *unused)
        if (unused := [n for n in side.index if n not in keys]) and place
        else side
        for place, side in enumerate(sides)
    )
    names = [*suffixes, *keys, "", *state.shared_names(suffixes)]
    return state.plan.join(left, right, on, str(how).replace("outer", "full"), names, at)


def merge_function(state: State, call: Call) -> Table:
    rest = {name: value for name, value in call.kwargs.items() if name != "left"}
    left = state.as_table(call.get(0, "left"), "pandas", call.at)
    return merge(state, left, Call(call.name, call.at, call.args[1:], rest))


def concat(state: State, call: Call) -> Table:
    parts = call.get(0, "objs")
    if not (isinstance(parts, Items) and isinstance(parts.held, tuple) and parts.held):
        raise Unclear
    if call.get(None, "keys") or call.constant(None, "join") == "inner":
        raise Unclear
    tables = [_beside(state, part, call.at) for part in parts.held]
    if not call.across:
        return state.plan.union(tables, "union all by name")
    whole = tables[0]
    for table in tables[1:]:
        whole = state.plan.join(whole, table, combined("index"), "full", ["", "", *whole.index, ""], call.at)
    return whole


def _beside(state: State, value: Value, at: int) -> Table:
    if isinstance(value, Expr) and value.is_column and value.name and not value.home:
        return state.plan.constant([(value.name, value)], "pandas")
    return state.as_table(value, "pandas", at)


def construct(state: State, call: Call) -> Table:
    """`pd.DataFrame(...)`."""
    data, columns = call.get(0, "data"), call.get(2, "columns")
    if isinstance(data, Frame) and data.held.kind == "pandas" and columns is None:
        return data.held
    if isinstance(data, Entries) and columns is None:
        items = [(name.value, state.expr(value, call.at)) for name, value in entries(data)]
        return state.plan.constant(items, "pandas")
    if data is None and columns is None:
        return state.plan.step(state.plan.constant([], "pandas"), call.at, "only", "")
    if columns is None:
        raise Unclear
    made = state.arguments(call)
    return state.plan.constant([(name.value, combined(name.value, [made])) for name in texts(columns)], "pandas")


FUNCTIONS = {"merge": merge_function, "concat": concat, "DataFrame": construct}
