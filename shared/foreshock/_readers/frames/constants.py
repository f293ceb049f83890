"""The plain Python by which code works out its columns' names: strings, lists and dicts of constants."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable
from typing import Any

from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import Call, Const, Entries, Expr, Items, Value, is_text

_LONGEST = 100_000
_MOST_ITEMS = 2000
_STRING_METHODS = frozenset(
    {"lower", "upper", "strip", "lstrip", "rstrip", "replace", "split", "join", "format", "startswith", "endswith"}
    | {"title", "removeprefix", "removesuffix"}
)
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
    ast.LtE: operator.le,
    ast.GtE: operator.ge,
    ast.In: lambda one, other: one in other,
    ast.NotIn: lambda one, other: one not in other,
}
_UNKNOWN = object()


def members(value: Value) -> tuple[Value, ...] | None:
    """What a loop over it gives, if that is known."""
    if isinstance(value, Entries) and isinstance(value.held, dict):
        return tuple(key for key, _ in value.held.values())
    return value.held if isinstance(value, Items) and isinstance(value.held, tuple) else None


def listed(state: State, values: Iterable[Value]) -> Items:
    held = tuple(values)
    return state.keep(Items(held if len(held) <= _MOST_ITEMS else state.mixed("items", held, 0)))


def _plain(value: Value) -> Any:
    if isinstance(value, Const):
        return value.value
    held = members(value)
    known = [each.value for each in held or () if isinstance(each, Const)]
    return known if held is not None and len(known) == len(held) else _UNKNOWN


def truth(value: Value) -> bool | None:
    held = members(value)
    return bool(value.value) if isinstance(value, Const) else None if held is None else bool(held)


def compared(op: ast.cmpop, left: Value, right: Value) -> Const | None:
    one, other = _plain(left), _plain(right)
    if other is None and one is _UNKNOWN and isinstance(op, ast.Is | ast.IsNot) and not isinstance(left, Expr):
        return Const(isinstance(op, ast.IsNot))
    try:
        return None if _UNKNOWN in (one, other) else Const(_COMPARISONS[type(op)](one, other))
    except TypeError:
        return None


def added(state: State, left: Value, right: Value) -> Value | None:
    if isinstance(left, Const) and isinstance(right, Const) and type(left.value) is type(right.value):
        is_short = type(left.value) is int or (is_text(left) and len(left.value) + len(right.value) < _LONGEST)
        return Const(left.value + right.value, left.at) if is_short else None
    one, other = members(left), members(right)
    return None if one is None or other is None else listed(state, one + other)


def text(pieces: list[Value], at: int) -> Const | None:
    """An f-string. Evidence points at its start, or at the name that is all there is to it."""
    known = [piece for piece in pieces if isinstance(piece, Const)]
    if len(known) < len(pieces) or len(whole := "".join(str(piece.value) for piece in known)) > _LONGEST:
        return None
    return Const(whole, known[0].at if len(known) == 1 else at)


def item(state: State, value: Const | Items | Entries, key: Value) -> Value | None:
    held = value.value if isinstance(value, Const) else value.held
    if not isinstance(key, Const) or isinstance(held, Expr):
        return None
    try:
        found: Any = held[key.value]
    except (TypeError, LookupError, ValueError):
        return None
    if isinstance(value, Const):
        return Const(found, value.at)
    chosen: Value = found[1] if isinstance(value, Entries) else found
    return listed(state, found) if isinstance(key.value, slice) else chosen


def method(state: State, value: Const | Items | Entries, call: Call) -> Value | None:
    if isinstance(value, Const):
        return _string_method(state, value, call) if is_text(value) and call.name in _STRING_METHODS else None
    if isinstance(value.held, Expr):
        return None
    if isinstance(value, Entries):
        return _dict_method(state, value.held, call)
    more = (call.args if call.name == "append" else members(call.args[0])) if call.args else None
    if call.name in ("append", "extend") and more is not None:
        value.held = listed(state, (*value.held, *more)).held
        return Const(None)
    return listed(state, value.held) if call.name in ("copy", "tolist", "to_list") else None


def _dict_method(state: State, held: dict[Any, tuple[Const, Value]], call: Call) -> Value | None:
    pairs, key = list(held.values()), call.get(0)
    if call.name in ("keys", "values"):
        return listed(state, (pair[call.name == "values"] for pair in pairs))
    if call.name == "get" and isinstance(key, Const) and is_text(key):
        return held[key.value][1] if key.value in held else call.get(1) or Const(None)
    return listed(state, map(Items, pairs)) if call.name == "items" else None


def _string_method(state: State, value: Const, call: Call) -> Value | None:
    args, kwargs = [_plain(each) for each in call.args], {name: _plain(each) for name, each in call.kwargs.items()}
    given = [*args, *kwargs.values()]
    # A format can ask for any width or attribute, and a replacement can multiply the text.
    fields = "".join(part.partition("}")[0] for part in value.value.split("{")[1:]) if call.name == "format" else ""
    if _UNKNOWN in given or set(fields) & set(":.[") or len(value.value) * len(str(given)) > _LONGEST * 100:
        return None
    try:
        result = getattr(value.value, call.name)(*args, **kwargs)
    except (TypeError, ValueError, LookupError):
        return None
    if isinstance(result, list):
        return listed(state, (Const(each, value.at) for each in result))
    return Const(result, value.at) if len(str(result)) < _LONGEST else None


def builtin(state: State, call: Call) -> Value | None:
    if call.name == "dict" and not call.args:
        return state.keep(Entries({name: (Const(name, call.places[name]), each) for name, each in call.kwargs.items()}))
    numbers = [_plain(each) for each in call.args]
    if call.kwargs:
        return None
    if call.name == "range" and 0 < len(numbers) < 3 and all(type(n) is int and abs(n) < 200 for n in numbers):
        return listed(state, (Const(number, call.at) for number in range(*numbers)))
    if call.name == "str" and len(call.args) == 1:
        return text(call.args, call.at)
    lists = [held for held in map(members, call.args) if held is not None]
    if len(lists) < len(call.args):
        return None
    if call.name == "zip":
        return listed(state, map(Items, zip(*lists, strict=False)))
    first = lists[0] if lists else ()
    if call.name == "enumerate":
        return listed(state, (Items((Const(place), each)) for place, each in enumerate(first)))
    if call.name == "sorted" and all(map(is_text, first)):
        return listed(state, sorted(first, key=_plain))
    return Const(len(first)) if call.name == "len" else listed(state, first) if call.name in ("list", "tuple") else None
