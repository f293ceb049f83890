"""Code that may or may not run: both ways are followed, and what they leave is merged."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from foreshock._readers.frames import constants
from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import NO_ROWS, Box, Const, Entries, Expr, Frame, Items, Table, Value, combined

_BRANCHES = "has a variable that holds the frame on one branch only"


class Moment:
    """The variables of the function at hand, and what every frame, list and dict holds."""

    def __init__(self, state: State) -> None:
        self.variables = dict(state.variables.maps[0])
        self.held: dict[Box, Any] = {box: box.held for box in state.boxes}

    def restore(self, state: State) -> None:
        state.variables.maps[0].clear()
        state.variables.update(self.variables)
        for box, held in self.held.items():
            box.held = held


def follow_both(
    state: State, condition: Expr, ways: tuple[Callable[[], Value | None], Callable[[], Value | None]], at: int
) -> Value | None:
    """A way that gives None has raised, so what it changed does not count."""
    start = Moment(state)
    one = ways[0]()
    first = Moment(state)
    start.restore(state)
    other = ways[1]()
    if one is None:
        return other
    if other is None:
        first.restore(state)
        return one
    merger = Merger(state, condition, at, first.held)
    names = {name: merger.value(value, state.variables.get(name, value)) for name, value in first.variables.items()}
    result = merger.value(one, other)
    for box in start.held:
        if first.held[box] is not box.held:
            box.held = merger.contents(box, box)
    state.variables.update(names)
    return result


class Merger:
    """`held` is what boxes held at the end of the first way, where that is no longer so."""

    def __init__(self, state: State, condition: Expr, at: int, held: dict[Box, Any] | None = None) -> None:
        self._state, self._condition, self._at, self._held = state, condition, at, held or {}

    def value(self, one: Value, other: Value) -> Value:
        if one is other or (isinstance(one, Const) and isinstance(other, Const) and one.value == other.value):
            return one
        if one is NO_ROWS or other is NO_ROWS:
            return other if one is NO_ROWS else one
        if (known := self._state.one_of(one, other)) is not None:
            return known
        if isinstance(one, Frame) and isinstance(other, Frame):
            return self._state.frame(self.contents(one, other))
        pair = self._as_it_was(one), other
        firsts, seconds = (constants.members(each) if isinstance(each, Items) else None for each in pair)
        if firsts and seconds and len(firsts) == len(seconds):
            return constants.listed(self._state, map(self.value, firsts, seconds))
        both = [
            self._state.expr(self._as_it_was(one), self._at, _BRANCHES),
            self._state.expr(other, self._at, _BRANCHES),
        ]
        is_column = all(each.is_column or isinstance(was, Const) for each, was in zip(both, (one, other), strict=True))
        return combined("if", [self._condition, *both], is_column and any(each.is_column for each in both))

    def contents(self, one: Box, other: Box) -> Any:
        first = self._as_it_was(one)
        if isinstance(first, Frame) and isinstance(other, Frame):
            return self._tables(first.held, other.held)
        return replace(self._state.mixed("if", [self._condition, first, other], self._at, _BRANCHES), is_column=False)

    def _as_it_was(self, value: Value) -> Value:
        if isinstance(value, Frame | Items | Entries) and value in self._held:
            return type(value)(self._held[value])
        return value

    def _tables(self, one: Table, other: Table) -> Table:
        plan = self._state.plan
        if one.name == other.name:
            return other if one.kind != "pandas" else one
        condition = plan.constant([("=", self._condition)], one.kind)
        merged = plan.step(one, self._at, "branches", others=[other, condition])
        return merged if one.rows == other.rows else plan.where(merged, self._condition)
