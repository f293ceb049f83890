"""Python statements, followed in order."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from zlib import crc32

from foreshock._estate import Query
from foreshock._readers.frames import constants, libraries, spark_columns
from foreshock._readers.frames.assignments import Assignments
from foreshock._readers.frames.branches import Merger, follow_both
from foreshock._readers.frames.expressions import ITERATES
from foreshock._readers.frames.values import (
    Call,
    Const,
    Entries,
    Expr,
    Frame,
    Function,
    Given,
    Outside,
    Unclear,
    Unreadable,
    Value,
    combined,
    unknown,
)

_DEEPEST_CALLS = 12
_EXITS = (ast.Return, ast.Break, ast.Continue)
_KEPT_BUILTINS = ("len", "list", "tuple", "dict", "zip", "range", "enumerate", "sorted", "str", "int", "float")
_GOES_ON, _LEAVES_LOOP, _NEXT_TURN, _RETURNED = map(Const, ("on", "break", "continue", "return"))
_Flow = Value | None
"""How a block ends: one of the four above, or None when it raises."""


class Program(Assignments):
    """One file's code. `start` is the offset at which it stands in the text that evidence points into."""

    def __init__(self, code: str, dialect: str, start: int = 0, tree: ast.Module | None = None) -> None:
        super().__init__(code, dialect, start)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._tree = tree or ast.parse(code)
        except (SyntaxError, ValueError) as error:
            raise Unreadable(f"does not parse ({error})") from None
        for node in ast.walk(self._tree):
            word = node.value if isinstance(node, ast.Constant) else getattr(node, "attr", None)
            self.words.update([word, *re.findall(r"\w+", word)] if isinstance(word, str) else ())
        self._returns: list[list[tuple[Value, Expr]]] = [[]]
        self._conditions: list[Expr] = []
        self._calls: list[ast.AST] = []
        self._returned_at = start

    def run(self) -> None:
        """Follows the top level of the file."""
        self._block(self._tree.body)

    def result(self, value: Value) -> Query:
        """The SQL of all that has been followed, whose result is this value."""
        at = self._returned_at
        table = self.without_index(self.as_table(value, "pandas", at))
        if self._effects:
            table = self.plan.where(table, combined("effects", self._effects))
        if self.plan.has_unknown_columns(table):
            how = "returns columns that Foreshock cannot name"
            table = self.plan.step(table, at, "unsettled", str(crc32(ast.dump(self._tree).encode())), how)
        return self.plan.query(table, at)

    def invoke(self, function: Value, call: Call) -> Value:
        if isinstance(function, Outside):
            return libraries.call_outside(self, function.path, call)
        if isinstance(function, Given) and function.call:
            try:
                return function.call(call)
            except Unclear as unclear:
                return libraries.call_unknown(self, function, call, str(unclear))
        if not isinstance(function, Function):
            return libraries.call_unknown(self, function, call)
        if function.node in self._calls or len(self._calls) > _DEEPEST_CALLS or call.name.endswith("(**)"):
            return libraries.call_unknown(self, self._named_within(function.node), call)
        return self._enter(function, call)

    def _enter(self, function: Function, call: Call) -> Value:
        node, outer = function.node, self.variables
        self.variables = function.variables.new_child()
        self._take(node.args, call)
        self._calls.append(node)
        self._returns.append([])
        conditions, self._conditions = self._conditions, []
        body = [ast.copy_location(ast.Return(node.body), node)] if isinstance(node, ast.Lambda) else node.body
        if self._block(body) is _GOES_ON:
            self._returns[-1].append((Const(None), unknown("")))
        returns = self._returns.pop()
        result = returns[-1][0] if returns else Const(None)
        for value, condition in reversed(returns[:-1]):
            result = Merger(self, condition, call.at).value(result, value)
        self._calls.pop()
        self.variables, self._conditions = outer, conditions
        return result

    def _take(self, taken: ast.arguments, call: Call) -> None:
        names = [each.arg for each in (*taken.posonlyargs, *taken.args)]
        keywords = [each.arg for each in taken.kwonlyargs]
        defaults = [
            *zip(names[::-1], taken.defaults[::-1], strict=False),
            *zip(keywords, taken.kw_defaults, strict=True),
        ]
        given: dict[str, Value] = dict.fromkeys((*names, *keywords), self.mixed("missing", _unknowns(call), call.at))
        given |= {name: self.value(default) for name, default in defaults if default}
        given |= {name: value for name, value in call.kwargs.items() if name in given}
        given |= zip(names, call.args, strict=False)
        if taken.vararg:
            given[taken.vararg.arg] = constants.listed(self, call.args[len(names) :])
        if taken.kwarg:
            rest = {n: (Const(n, call.at), each) for n, each in call.kwargs.items() if n not in (*names, *keywords)}
            given[taken.kwarg.arg] = self.keep(Entries(rest))
        self.variables.update(given)

    def either(self, condition: Expr, one: Callable[[], Value], other: Callable[[], Value], at: int) -> Value:
        return self._both(condition, one, other, at) or Const(None)

    def _both(self, condition: Expr, one: Callable[[], _Flow], other: Callable[[], _Flow], at: int) -> _Flow:
        self._conditions.append(condition)
        with self.doubting(self.may_not_run(condition)):
            result = follow_both(self, condition, (one, other), at)
        self._conditions.pop()
        return result

    def _block(self, body: Sequence[ast.stmt]) -> _Flow:
        for place, node in enumerate(body):
            if isinstance(node, ast.If) and any(isinstance(each, _EXITS) for each in _own_statements(node)):
                # The rest of the block runs only on the branches that do not leave it.
                return self._if(node, body[place + 1 :])
            if (flow := self._statement(node)) is not _GOES_ON:
                return flow
        return _GOES_ON

    def _if(self, node: ast.If, rest: Sequence[ast.stmt] = ()) -> _Flow:
        value = self.value(node.test)
        if (known := constants.truth(value)) is not None:
            return self._block([*(node.body if known else node.orelse), *rest])
        ways = [*node.body, *rest], [*node.orelse, *rest]
        condition = self.expr(value, self.at(node))
        flow = self._both(condition, lambda: self._block(ways[0]), lambda: self._block(ways[1]), self.at(node))
        return _GOES_ON if isinstance(flow, Expr) else flow

    def _statement(self, node: ast.stmt) -> _Flow:
        match node:
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                self._assignment(node)
            case ast.Expr():
                self._effect(node)
            case ast.Return():
                value = self.value(node.value) if node.value else Const(None)
                kept = self.frame(value.held) if self._conditions and isinstance(value, Frame) else value
                self._returns[-1].append((kept, combined("if", self._conditions)))
                self._returned_at = self.at(node)
                return _RETURNED
            case ast.Raise():
                return None
            case ast.Break() | ast.Continue():
                return _LEAVES_LOOP if isinstance(node, ast.Break) else _NEXT_TURN
            case ast.If():
                return self._if(node)
            case ast.For() | ast.While():
                return self._loop(node)
            case ast.Try():
                return self._try(node)
            case ast.With():
                for item in node.items:
                    entered = self.value(item.context_expr)
                    self.bind(item.optional_vars, entered) if item.optional_vars else None
                return self._block(node.body)
            case ast.Import() | ast.ImportFrom() | ast.FunctionDef() | ast.ClassDef():
                self._define(node)
            case ast.Delete():
                for target in node.targets:
                    self._delete(target)
            case ast.Assert():
                self.value(node.test)
            case ast.Pass():
                pass
            case _:
                raise Unreadable(f"uses `{type(node).__name__.lower()}`, which Foreshock cannot follow")
        return _GOES_ON

    def _define(self, node: ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef) -> None:
        if isinstance(node, ast.ClassDef):
            self.variables[node.name] = self._named_within(node)
        elif isinstance(node, ast.FunctionDef):
            value: Value = Function(node, self.variables)
            if any("udf" in ast.unparse(each).partition("(")[0] for each in node.decorator_list):
                value = spark_columns.udf(self, self.expr(value, self.at(node)))
            elif node.decorator_list:
                value = self._named_within(node)
            self.variables[node.name] = value
        else:
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in node.names:
                path = name.name if name.asname or module else name.name.partition(".")[0]
                self.variables[name.asname or path] = Outside(module + path)
                if path == "*" and spark_columns.library_name(f"{module}col"):
                    self._import_functions(module)

    def _import_functions(self, module: str) -> None:
        """After `from pyspark.sql.functions import *`, a function that nothing defines is one of those."""
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id not in _KEPT_BUILTINS:
                self.variables.setdefault(node.func.id, Outside(module + node.func.id))

    def _named_within(self, node: ast.FunctionDef | ast.ClassDef | ast.Lambda) -> Expr:
        """For code that is not followed: every frame that it can see escapes."""
        named = (self.variables.get(each.id) for each in ast.walk(node) if isinstance(each, ast.Name))
        return self.mixed(ast.dump(node), (each for each in named if not isinstance(each, Function)), self.at(node))

    def _loop(self, node: ast.For | ast.While) -> _Flow:
        at = self.at(node)
        source = self._iterated(node.iter) if isinstance(node, ast.For) else self.value(node.test)
        held = constants.members(source) if isinstance(node, ast.For) else None
        if isinstance(node, ast.For) and held is not None:
            for each in held:
                self.bind(node.target, each)
                if (flow := self._block(node.body)) not in (_GOES_ON, _NEXT_TURN):
                    return _GOES_ON if flow is _LEAVES_LOOP else flow
            return self._block(node.orelse)
        cause = self.expr(source, at, ITERATES)

        def turn() -> _Flow:
            self.bind(node.target, combined("each", [cause])) if isinstance(node, ast.For) else self.value(node.test)
            return self._block(node.body) and _GOES_ON

        # The second turn sees what the first has changed.
        for _ in range(2):
            self._both(cause, turn, lambda: _GOES_ON, at)
        return self._block(node.orelse)

    def _try(self, node: ast.Try) -> _Flow:
        caught = [each for each in node.handlers if not isinstance(each.body[-1], ast.Raise)]
        body = [*node.body, *node.orelse]
        if not caught or all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body):
            flow = self._block(body)
        else:
            rest = ast.copy_location(ast.Try(caught[0].body, caught[1:], [], []), node)
            flow = self._both(unknown("try"), lambda: self._block(body), lambda: self._try(rest), self.at(node))
        return self._block(node.finalbody) and (_GOES_ON if isinstance(flow, Expr) else flow)


def _own_statements(node: ast.If) -> list[ast.stmt]:
    """Those of its branches, and of the `if`s within them."""
    direct = [*node.body, *node.orelse]
    return direct + [inner for each in direct if isinstance(each, ast.If) for inner in _own_statements(each)]


def _unknowns(call: Call) -> list[Value]:
    """`f(*values)` may fill any parameter."""
    return [each for each in call.args if isinstance(each, Expr) and not each.is_column]
