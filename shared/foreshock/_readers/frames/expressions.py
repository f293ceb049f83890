"""Python expressions to values."""

from __future__ import annotations

import ast
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from foreshock._readers.frames import constants, members
from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    Call,
    Const,
    Entries,
    Expr,
    Frame,
    Function,
    Given,
    Items,
    Outside,
    Unreadable,
    Value,
    combined,
)

_MOST_EXPRESSIONS = 100_000
_LOGS = re.compile(
    r"print|display|(?:\w+\.)*_*(?:log|logger|logging)\.(?:debug|info|warn|warning|error|exception|critical)",
    re.IGNORECASE,
)
_LOOKS = ("columns", "dtypes", "shape", "schema")
ITERATES = "iterates over the frame"
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Expressions(State):
    def __init__(self, code: str, dialect: str, start: int) -> None:
        super().__init__(dialect)
        self._lines = code.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=start))
        self._budget = _MOST_EXPRESSIONS
        self._logging = False

    @abstractmethod
    def bind(self, target: ast.expr, value: Value) -> None: ...

    @abstractmethod
    def either(self, condition: Expr, one: Callable[[], Value], other: Callable[[], Value], at: int) -> Value: ...

    def at(self, node: ast.expr | ast.stmt | ast.keyword) -> int:
        """Of an attribute, where its own name stands. Python counts columns in bytes."""
        line, column = node.lineno, node.col_offset
        if isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
            line, column = node.end_lineno, node.end_col_offset - len(node.attr.encode())
        return self.offset(line, column)

    def offset(self, line: int, column: int) -> int:
        text = self._lines[line - 1]
        return self._starts[line - 1] + (
            column if text.isascii() else len(text.encode()[:column].decode(errors="ignore"))
        )

    def value(self, node: ast.expr) -> Value:
        self._budget -= 1
        if self._budget < 0:
            raise Unreadable("is too long to follow")
        at = self.at(node)
        match node:
            case ast.Constant():
                return Const(node.value, at)
            case ast.Name():
                return self.variables.get(node.id, Outside(node.id))
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return Function(node, self.variables)
            case ast.List() | ast.Tuple() | ast.Set():
                return constants.listed(self, self._spread(node.elts))
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.IfExp():
                return self.choose(node.test, lambda: self.value(node.body), lambda: self.value(node.orelse))
            case ast.BoolOp():
                return self._connective(node, node.values)
            case ast.NamedExpr():
                self.bind(node.target, found := self.value(node.value))
                return found
        return self._operation(
            node, [self.value(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        )

    def choose(self, test: ast.expr, one: Callable[[], Value], other: Callable[[], Value]) -> Value:
        condition = self.value(test)
        if (known := constants.truth(condition)) is not None:
            return one() if known else other()
        return self.either(self.expr(condition, self.at(test)), one, other, self.at(test))

    def _operation(self, node: ast.expr, operands: list[Value]) -> Value:
        at, known = self.at(node), None
        match node:
            case ast.BinOp(op=ast.Add()):
                known = constants.added(self, *operands)
            case ast.Compare(ops=[op]):
                known = constants.compared(op, *operands)
            case ast.UnaryOp(op=ast.Not()) if (truth := constants.truth(operands[0])) is not None:
                known = Const(not truth)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                known = Const(-number, at)
            case ast.JoinedStr():
                known = constants.text(operands, at)
            case ast.FormattedValue(format_spec=None, conversion=-1) if isinstance(operands[0], Const):
                known = operands[0]
            case ast.Slice() if all(isinstance(each, Const) for each in operands):
                bounds = iter(each.value for each in operands if isinstance(each, Const))
                known = Const(slice(*(part and next(bounds) for part in (node.lower, node.upper, node.step))))
        if known is not None:
            return known
        if self._logging and isinstance(node, ast.FormattedValue):
            return Const("")
        operators = (type(each).__name__ for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr))
        made = self.mixed(" ".join((type(node).__name__, *operators)), operands, at)
        if isinstance(node, ast.JoinedStr | ast.FormattedValue):
            return replace(made, is_column=False)
        first = next((each for each in operands if isinstance(each, Expr) and each.home), None)
        return replace(made, home=first.home, name=first.name) if first else made

    def _connective(self, node: ast.BoolOp, rest: Sequence[ast.expr]) -> Value:
        first = self.value(rest[0])
        known = constants.truth(first)
        if len(rest) == 1 or known is isinstance(node.op, ast.Or):
            return first
        if known is not None:
            return self._connective(node, rest[1:])
        condition = self.expr(first, self.at(node))
        with self.doubting(self.may_not_run(condition)):
            return self.mixed(type(node.op).__name__, [condition, self._connective(node, rest[1:])], self.at(node))

    def _attribute(self, node: ast.Attribute) -> Value:
        return self._member(node, self.value(node.value))

    def _member(self, node: ast.Attribute, owner: Value) -> Value:
        if self._logging and isinstance(owner, Frame) and node.attr in _LOOKS:
            return combined(node.attr)
        return members.attribute(self, owner, node.attr, self.at(node))

    def _subscript(self, node: ast.Subscript) -> Value:
        match node:
            case ast.Subscript(value=ast.Attribute(attr="shape", value=inner), slice=ast.Constant(value=0)):
                owner = self.value(inner)
                return self.plan.rows(owner.held) if isinstance(owner, Frame) else self.mixed("rows", [owner], 0)
        return self._item(self.value(node.value), self.value(node.slice), self.at(node))

    def _item(self, owner: Value, key: Value, at: int) -> Value:
        return members.subscript(self, owner, key, at)

    def _iterated(self, node: ast.expr) -> Value:
        return self.value(node)

    def _spread(self, nodes: Sequence[ast.expr]) -> Iterator[Value]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                value = self.value(node.value)
                held = constants.members(value)
                yield from [replace(self.expr(value, self.at(node)), is_column=False)] if held is None else held
            else:
                yield self.value(node)

    def _dict(self, node: ast.Dict) -> Value:
        pairs: list[tuple[Value, Value]] = []
        for key, value in zip(node.keys, map(self.value, node.values), strict=True):
            known = value.held if key is None and isinstance(value, Entries) else None
            pairs += (
                known.values() if isinstance(known, dict) else [(self.value(key) if key else combined("**"), value)]
            )
        return self._entries(pairs, self.at(node))

    def _entries(self, pairs: list[tuple[Value, Value]], at: int) -> Entries:
        known = [(key, value) for key, value in pairs if isinstance(key, Const) and not isinstance(key.value, slice)]
        if len(known) < len(pairs):
            return self.keep(Entries(self.mixed("dict", (each for pair in pairs for each in pair), at)))
        return self.keep(Entries({key.value: (key, value) for key, value in known}))

    def _comprehension(self, node: _Comprehension) -> Value:
        made: list[tuple[Value, ...]] = []
        unknowns: list[Expr] = []
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)

        def walk(loops: Sequence[ast.comprehension]) -> None:
            if not loops:
                made.append(tuple(map(self.value, parts)))
                return
            source = self._iterated(loops[0].iter)
            if (held := constants.members(source)) is None:
                unknowns.append(self.expr(source, self.at(loops[0].iter), ITERATES))
                held = (combined("each", unknowns[-1:]),)
            for each in held:
                self.bind(loops[0].target, each)
                tests = [self.value(test) for test in loops[0].ifs]
                open_tests = [self.expr(test, self.at(node)) for test in tests if constants.truth(test) is None]
                unknowns.extend(open_tests)
                if False not in map(constants.truth, tests):
                    with self.doubting(bool(open_tests)):
                        walk(loops[1:])

        outer, self.variables = self.variables, self.variables.new_child()
        walk(node.generators)
        self.variables = outer
        if unknowns:
            whole = self.mixed("for", [*unknowns, *(each for entry in made for each in entry)], self.at(node))
            return self.keep(Items(replace(whole, is_column=False)))
        if isinstance(node, ast.DictComp):
            return self._entries([(entry[0], entry[1]) for entry in made], self.at(node))
        return constants.listed(self, (entry[0] for entry in made))

    def _call(self, node: ast.Call) -> Value:
        if is_logging(node):
            before, self._logging = self._logging, True
            self._arguments(node, "")
            self._logging = before
            return Const(None)
        if not isinstance(node.func, ast.Attribute):
            return self.invoke(self.value(node.func), self._arguments(node, getattr(node.func, "id", "a function")))
        owner = self.value(node.func.value)
        return self._method(node.func, owner, self._arguments(node, node.func.attr))

    def _method(self, node: ast.Attribute, owner: Value, call: Call) -> Value:
        if isinstance(owner, Outside | Given):
            return self.invoke(members.attribute(self, owner, call.name, call.at), call)
        result = members.method(self, owner, call)
        if isinstance(owner, Expr) and not owner.is_column and isinstance(node.value, ast.Name):
            # After `model.fit(x)`, whatever comes of `model` depends on `x`.
            self.variables[node.value.id] = combined("after", [owner, self.expr(result, call.at)])
        return result

    def _arguments(self, node: ast.Call, name: str) -> Call:
        call = Call(name, self.at(node.func), list(self._spread(node.args)))
        for keyword in node.keywords:
            value = self.value(keyword.value)
            if keyword.arg:
                call.kwargs[keyword.arg], call.places[keyword.arg] = value, self.at(keyword)
            elif isinstance(value, Entries) and isinstance(value.held, dict):
                for key, each in value.held.values():
                    call.kwargs[str(key.value)], call.places[str(key.value)] = each, key.at
            else:
                # No handler knows this name, so the frame escapes.
                call.name = f"{name}(**)"
                call.args.append(value)
        return call


def is_logging(node: ast.Call) -> bool:
    return bool(_LOGS.fullmatch(dotted(node.func)))


def dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"
