"""Steps that are common in scripts, and need no more than the right columns to be read."""

from __future__ import annotations

import ast

from foreshock._readers.code.sources import Sources
from foreshock._readers.code.texts import is_string
from foreshock._readers.frames.branches import Merger
from foreshock._readers.frames.constants import members
from foreshock._readers.frames.values import (
    Accessor,
    Call,
    Const,
    Entries,
    Expr,
    Frame,
    Grouped,
    Items,
    Outside,
    Row,
    Table,
    Value,
    combined,
    spread,
    unknown,
)

SUMMARIES = frozenset(
    {"describe", "summary", "corr", "cov", "nunique", "memory_usage", "sum", "mean", "median", "min", "max", "std"}
    | {"var", "count", "quantile", "mode", "skew", "any", "all", "value_counts", "transpose"}
)
_WINDOWS = ("resample", "rolling", "expanding", "ewm", "withWatermark")
_HOLDS_ROWS = ("rows", "data", "result", "results", "records", "df", "dataframe", "frame")


class Exploring(Sources):
    def one_of(self, one: Value, other: Value) -> Value | None:
        for kept, rest in ((one, other), (other, one)):
            if isinstance(kept, Frame) and isinstance(rest, Const) and rest.value is None:
                return kept
        if isinstance(one, Row) and isinstance(other, Row):
            return Row(Merger(self, unknown("row"), 0).contents(Frame(one.table), Frame(other.table)))
        return super().one_of(one, other)

    def invoke(self, function: Value, call: Call) -> Value:
        path, name = function.path if isinstance(function, Outside) else "", call.get(0, "key", "shorthand", "field")
        is_channel = path.startswith("altair.") and call.name[:1].isupper()
        if name and is_string(name) and (is_channel or path == "pandas.Grouper"):
            return name
        return super().invoke(function, call)

    def _iterated(self, node: ast.expr) -> Value:
        value = super()._iterated(node)
        if not (isinstance(value, Grouped) and value.picked is None):
            return value
        return Items((Items((combined("key", value.keys), self._in_groups(value, "group"))),))

    def _member(self, node: ast.Attribute, owner: Value) -> Value:
        if isinstance(owner, Frame) and node.attr in _HOLDS_ROWS and owner.held.name in self.from_helpers:
            return self.expr(owner, self.at(node), f"uses `.{node.attr}`")
        if isinstance(owner, Frame) and node.attr == "at" and owner.held.kind == "pandas":
            return Accessor(owner, "loc")
        return super()._member(node, owner)

    def _item(self, owner: Value, key: Value, at: int) -> Value:
        is_label = (isinstance(key, Expr) and not key.is_column) or (
            isinstance(key, Const) and not isinstance(key.value, slice)
        )
        if isinstance(owner, Accessor) and owner.name == "loc" and is_label:
            return self.frame(self.plan.where(owner.frame.held, self.expr(key, at)))
        if isinstance(owner, Row) and isinstance(key, Const) and not is_string(key):
            return self.expr(owner, at, "takes a row's values by their position")
        return super()._item(owner, key, at)

    def _store(self, target: ast.Subscript | ast.Attribute, key: Value, value: Value) -> bool:
        if getattr(target, "attr", "") == "index" and isinstance(frame := self.value(target.value), Frame):
            frame.held = self.plan.where(frame.held, self.expr(value, self.at(target)))
            return True
        return super()._store(target, key, value)

    def _method(self, node: ast.Attribute, owner: Value, call: Call) -> Value:
        name = call.get(0)
        table = owner.held if isinstance(owner, Frame) else owner.table if isinstance(owner, Row | Grouped) else None
        if table and call.name == "get" and isinstance(name, Const) and is_string(name):
            return self.column(table, name, True)
        if table and call.name in _WINDOWS:
            keys = self._named(table, name if call.name == "withWatermark" else call.get(None, "on"))
            keys += owner.keys if isinstance(owner, Grouped) else ()
            return self._in_groups(Grouped(table, (*keys, *self.index(table))), call.name)
        is_pandas = isinstance(owner, Frame) and owner.held.kind == "pandas"
        if is_pandas and call.name == "agg" and isinstance(name, Entries):
            return self._item(owner, Items(members(name) or (name,)), call.at)
        if isinstance(owner, Grouped) and owner.picked is None:
            if owner.table.kind == "spark" and call.name == "pivot" and is_string(name):
                return owner._replace(keys=(*owner.keys, *self._named(owner.table, name)))
            if owner.table.kind == "pandas" and call.name in SUMMARIES | {"first", "last"} and not owner.table.listed:
                return self._in_groups(owner, call.name)
        return super()._method(node, owner, call)

    def _named(self, table: Table, names: Value | None) -> list[Expr]:
        return [self.column(table, each) for each in spread([names]) if isinstance(each, Const) and is_string(each)]

    def _in_groups(self, groups: Grouped, how: str) -> Frame:
        """With all its columns, and rows that depend on the keys."""
        return self.frame(self.plan.where(groups.table, combined(how, groups.keys)))
