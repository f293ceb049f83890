"""What is known while code is read, and the few moves that every kind of frame shares."""

from __future__ import annotations

import ast
import re
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from foreshock._readers.frames.plan import Plan
from foreshock._readers.frames.values import (
    Accessor,
    Box,
    Call,
    Col,
    Const,
    Entries,
    Expr,
    Frame,
    Function,
    Given,
    Grouped,
    Items,
    Kind,
    Outside,
    Part,
    Row,
    Sql,
    Table,
    Value,
    combined,
    of_column,
    texts,
)

_B = TypeVar("_B", Frame, Items, Entries)
UNFOLLOWED = "uses the frame in a way that Foreshock cannot follow"


class State(ABC):
    def __init__(self, dialect: str) -> None:
        self.plan = Plan(dialect)
        self.variables: ChainMap[str, Value] = ChainMap()
        self.views: dict[str, Table] = {}
        self.boxes: list[Box] = []
        """All that can change in place."""
        self.words: set[str] = set()
        """Every string and attribute in the code."""
        self.unsure = False
        """The code at hand may not run, or may catch its own failure."""
        self._within: list[object] = []

    @abstractmethod
    def invoke(self, function: Value, call: Call) -> Value: ...

    def may_not_run(self, condition: Expr) -> bool:
        """Whether the code under this condition may never need the columns that it names."""
        return not is_about_data(condition)

    def one_of(self, one: Value, other: Value) -> Value | None:
        """A value that stands for what two branches leave, where more can be kept than that it is unknown."""
        return None

    def keep(self, box: _B) -> _B:
        self.boxes.append(box)
        return box

    def frame(self, table: Table) -> Frame:
        return self.keep(Frame(table))

    def table(self, sql_name: str, kind: Kind, at: int) -> Frame:
        """A frame of a whole table."""
        return self.frame(self.plan.read(["select * from ", Sql(sql_name, at)], kind))

    def query(self, sql: Const, kind: Kind, tables: dict[str, Table]) -> Table:
        """SQL that may name frames as tables."""
        words = set(re.findall(r"\w+", sql.value.lower()))
        named = [f"{name} as (select * from {table.name})" for name, table in tables.items() if name.lower() in words]
        text = Sql(sql.value.rstrip().rstrip(";"), sql.at, self.unsure)
        parts: list[Part] = [f"with {', '.join(named)} " if named else "", "select * from (", text, "\n) q"]
        return self.plan.read(parts, kind)

    def column(self, table: Table | None, name: Const, unsure: bool = False) -> Expr:
        column = Col(table, name.value, name.at, unsure or self.unsure)
        self.plan.need(column)
        return of_column(column)

    def columns(self, table: Table, *names: Value | None) -> list[Expr]:
        return [self.column(table, name) for name in texts(*names)]

    def index(self, table: Table) -> list[Expr]:
        return [of_column(Col(table, name, 0)) for name in table.index]

    def without_index(self, table: Table) -> Table:
        return replace(self.plan.step(table, 0, "drop", *table.index), index=()) if table.index else table

    def expr(self, value: Value, at: int, how: str = UNFOLLOWED) -> Expr:
        """As a value that we cannot look into. Frames within it escape."""
        match value:
            case Expr():
                return value
            case Const() | Outside() | Given():
                return combined(ascii(value[0]))
            case Frame():
                return self.plan.whole(value.held, at, how)
            case Accessor():
                return self.plan.whole(value.frame.held, at, how)
            case Row():
                return self.plan.whole(value.table, at, how)
            case Grouped():
                picked = [*map(of_column, value.picked or ()), self.plan.rows(value.table)]
                seen = picked if value.picked is not None else [self.plan.whole(value.table, at, how)]
                return combined("groups", [*value.keys, *seen])
        identity = value.node if isinstance(value, Function) else value
        if identity in self._within:
            return combined("itself")
        self._within.append(identity)
        found = self._function(value, at) if isinstance(value, Function) else self._contents(value, at, how)
        self._within.pop()
        return found

    def mixed(self, what: str, values: Iterable[Value | None], at: int, how: str = UNFOLLOWED) -> Expr:
        found = [self.expr(value, at, how) for value in values if value is not None]
        return combined(what, found, any(each.is_column for each in found))

    def arguments(self, call: Call, *more: Value, how: str = "") -> Expr:
        what = " ".join((call.name, *sorted(call.kwargs)))
        values = [*more, *call.args, *(call.kwargs[name] for name in sorted(call.kwargs))]
        return self.mixed(what, values, call.at, how or f"passes the frame to `{call.name}`")

    def options(self, call: Call, skipped: int = 0, *names: str) -> Expr:
        """The arguments other than the first few, and than these."""
        kwargs = {name: value for name, value in call.kwargs.items() if name not in (*names, "inplace")}
        return self.arguments(Call(call.name, call.at, call.args[skipped:], kwargs))

    def as_table(self, value: Value | None, kind: Kind, at: int) -> Table:
        """Anything but a frame has columns that we cannot name."""
        if isinstance(value, Frame):
            return value.held
        if isinstance(value, Expr) and value.home and value.name:
            keys = [(key.name, key) for key in self.index(value.home)]
            return self.plan.select(value.home, [*keys, (value.name, value)])
        made = unbound_removed(self.expr(value or Const(None), at))
        return self.plan.step(self.plan.constant([("=", made)], kind), at, "unknown")

    def blur(self, frame: Frame, cause: Expr, at: int) -> None:
        """Code that we cannot follow may have changed the frame in place."""
        frame.held = self.plan.step_with(self.plan.where(frame.held, cause), cause, at, "blur")

    def shared_names(self, suffixes: Iterable[str]) -> list[str]:
        """Names that the code uses with one of a merge's suffixes, so that both sides must have them."""
        ends = [suffix for suffix in suffixes if suffix]
        return sorted({word.removesuffix(end) for word in self.words for end in ends if word.endswith(end)} - {""})

    @contextmanager
    def doubting(self, unsure: bool) -> Iterator[None]:
        before, self.unsure = self.unsure, self.unsure or unsure
        try:
            yield
        finally:
            self.unsure = before

    def _contents(self, box: Items | Entries, at: int, how: str) -> Expr:
        if isinstance(box.held, Expr):
            return box.held
        held = box.held if isinstance(box.held, tuple) else [each for pair in box.held.values() for each in pair]
        return self.mixed("items", held, at, how)

    def _function(self, function: Function, at: int) -> Expr:
        """What it takes from the code around it, whoever calls it."""
        taken = [*function.node.args.posonlyargs, *function.node.args.args]
        call = Call("function", at, [combined(str(place)) for place in range(len(taken))])
        return self.mixed(" ".join(_constants(function.node)), [self.invoke(function, call)], at)


def _constants(node: ast.AST) -> Iterator[str]:
    return (ascii(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant))


def unbound_removed(value: Expr) -> Expr:
    """Without the columns of a frame that we have lost sight of, so that no other frame is asked for them."""
    parts = tuple(part for part in value.parts if isinstance(part, Col) and part.table)
    return value if parts == value.parts else Expr(value.form or 1, parts)


def is_about_data(condition: Expr) -> bool:
    """Any other condition, on settings or on which columns there are, may keep code from ever running."""
    tables = [part.table for part in condition.parts if isinstance(part, Col) and part.table]
    return bool(tables) and not any(table.escaped for table in tables)
