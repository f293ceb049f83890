"""How a script differs from a model: classes, functions that nothing calls, and code under any condition."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace

from foreshock._readers.code.strings import Strings
from foreshock._readers.code.texts import by_default, is_string
from foreshock._readers.frames.expressions import dotted
from foreshock._readers.frames.statements import _GOES_ON, _Flow
from foreshock._readers.frames.values import Call, Col, Const, Expr, Frame, Function, Given, Value, unknown

_CAUGHT_ON_PURPOSE = ("KeyError", "AttributeError", "LookupError", "AnalysisException")
_BOXES_A_STEP = 25
_LEAVES = "hands the frame to code in another file"


class Flow(Strings):
    def __init__(self, code: str, tree: ast.Module) -> None:
        super().__init__(code, tree)
        self.variables["__name__"] = Const("__main__")
        self._uncalled: dict[ast.AST, Callable[[], Value]] = {}
        attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
        self._loaded = {node.attr for node in attributes if isinstance(node.ctx, ast.Load)}
        self._entered: set[ast.AST] = set()
        self._outer_names: list[set[str]] = [set()]

    def run(self) -> None:
        """The top level, then each function that it did not reach: first those that no other names."""
        for statement in self._tree.body:
            self._block([statement])
        named = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(self._tree)}
        while waiting := [node for node in self._uncalled if node not in self._entered]:
            for node in sorted(waiting, key=lambda node: getattr(node, "name", "") in named):
                if node not in self._entered:
                    result = self._uncalled[node]()
                    self._entered.add(node)
                    self.expr(result, self._returned_at, _LEAVES)

    def may_not_run(self, condition: Expr) -> bool:
        """Only a test of which columns there are guards against a missing one."""
        return any(isinstance(part, Col) and part.table and part.table.escaped for part in condition.parts)

    def blur(self, frame: Frame, cause: Expr, at: int) -> None:
        """The frame has escaped already, and what the code names afterwards is still needed."""

    def _both(self, condition: Expr, one: Callable[[], _Flow], other: Callable[[], _Flow], at: int) -> _Flow:
        self._budget -= (len(self.boxes) + len(self.variables.maps[0])) // _BOXES_A_STEP
        return super()._both(condition, one, other, at)

    def _try(self, node: ast.Try) -> _Flow:
        """A handler mostly reports the failure, so the code goes on from the body."""
        caught = " ".join(ast.unparse(each.type) for each in node.handlers if each.type)
        with self.doubting(any(name in caught for name in _CAUGHT_ON_PURPOSE)):
            flow = self._block([*node.body, *node.orelse])
        for handler in node.handlers:

            def failing(body: list[ast.stmt] = handler.body) -> None:
                self._block(body)

            self._both(unknown("try"), failing, lambda: _GOES_ON, self.at(node))
        return self._block(node.finalbody) and flow

    def _statement(self, node: ast.stmt) -> _Flow:
        if isinstance(node, ast.Global | ast.Nonlocal):
            self._outer_names[-1].update(node.names)
            return _GOES_ON
        return super()._statement(node)

    def bind(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name) and target.id in self._outer_names[-1]:
            outer = next((each for each in self.variables.maps[1:] if target.id in each), self.variables.maps[-1])
            outer[target.id] = value
        else:
            super().bind(target, value)

    def _store(self, target: ast.Subscript | ast.Attribute, key: Value, value: Value) -> bool:
        owner = self.variables.get(dotted(target.value))
        if isinstance(target, ast.Attribute) and isinstance(owner, Given) and isinstance(owner.members, ChainMap):
            owner.members[target.attr] = value
            if target.attr not in self._loaded:
                self.expr(value if isinstance(value, Frame) else Const(None), self.at(target), _LEAVES)
            return True
        return super()._store(target, key, value)

    def _enter(self, function: Function, call: Call) -> Value:
        self._entered.add(function.node)
        self._outer_names.append(set())
        result = super()._enter(function, call)
        self._outer_names.pop()
        return result

    def _define(self, node: ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef) -> None:
        if isinstance(node, ast.ClassDef):
            self.variables[node.name] = self._class(node)
        elif isinstance(node, ast.FunctionDef) and not any("udf" in each for each in _decorators(node)):
            self.variables[node.name] = function = Function(node, self.variables)
            self._uncalled[node] = lambda: self._enter(function, self._any_call(node))
        else:
            super()._define(node)

    def _any_call(self, node: ast.FunctionDef, *first: Value) -> Call:
        """A default that is a string is kept, since it often names the table."""
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        defaults = dict(zip(names[::-1], map(self.value, node.args.defaults[::-1]), strict=False))
        wanted = [*names[len(first) :], *(each.arg for each in node.args.kwonlyargs)]
        given: dict[str, Value] = {name: unknown(name) for name in wanted}
        given |= {name: by_default(defaults[name], self.at(node)) for name in wanted if is_string(defaults.get(name))}
        return Call(node.name, self.at(node), list(first), given)

    def _class(self, node: ast.ClassDef) -> Given:
        outer, self.variables = self.variables, self.variables.new_child()
        self._block([each for each in node.body if not isinstance(each, ast.FunctionDef)])
        own, self.variables = dict(self.variables.maps[0]), outer
        methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
        bases = (self.variables.get(dotted(base)) for base in node.bases)
        inherited = [base.members for base in bases if isinstance(base, Given)]
        shared = ChainMap[str, Value](
            own | {each.name: Function(each, outer) for each in methods}, *map(dict, inherited)
        )
        latest: list[Given] = []

        def construct(call: Call | None) -> Given:
            latest[:] = [made := Given(node.name, shared.new_child())]
            if isinstance(start := shared.get("__init__"), Function) and isinstance(start.node, ast.FunctionDef):
                self.invoke(start, replace(call, args=[made, *call.args]) if call else self._any_call(start.node, made))
            return made

        def uncalled(method: ast.FunctionDef) -> Callable[[], Value]:
            def follow() -> Value:
                first = [] if "staticmethod" in _decorators(method) else [latest[0] if latest else construct(None)]
                is_done = method in self._entered
                return Const(None) if is_done else self._enter(Function(method, outer), self._any_call(method, *first))

            return follow

        self._uncalled |= {method: uncalled(method) for method in methods}
        return Given(node.name, shared, construct)

    def _member(self, node: ast.Attribute, owner: Value) -> Value:
        found = super()._member(node, owner)
        if isinstance(found, Function) and any(each.endswith("property") for each in _decorators(found.node)):
            return self.invoke(found, Call(node.attr, self.at(node), [owner]))
        return found

    def _method(self, node: ast.Attribute, owner: Value, call: Call) -> Value:
        found = owner.members.get(call.name) if isinstance(owner, Given) else None
        if not (isinstance(owner, Given) and isinstance(found, Function)):
            return super()._method(node, owner, call)
        marks = _decorators(found.node)
        is_bound = "classmethod" in marks or not ("staticmethod" in marks or owner.call)
        return self.invoke(found, replace(call, args=[owner, *call.args]) if is_bound else call)


def _decorators(node: ast.FunctionDef | ast.Lambda) -> list[str]:
    return [dotted(getattr(each, "func", each)) for each in getattr(node, "decorator_list", ())]
