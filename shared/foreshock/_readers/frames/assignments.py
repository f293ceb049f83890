"""Statements that change a variable, or something within one."""

from __future__ import annotations

import ast
import re

from foreshock._readers.frames import constants, members, pandas_frames
from foreshock._readers.frames.expressions import ITERATES, Expressions
from foreshock._readers.frames.values import (
    Accessor,
    Call,
    Const,
    Entries,
    Expr,
    Frame,
    Items,
    Unclear,
    Value,
    combined,
    is_text,
)

_RECASED = re.compile(
    r"(\w+)\.columns = (?:\1\.columns\.str\.(lower|upper)\(\)|\[(\w+)\.(lower|upper)\(\) for \3 in \1\.columns\]"
    r"|(?:list\()?map\(str\.(lower|upper), \1\.columns\)\)?)"
)


class Assignments(Expressions):
    def __init__(self, code: str, dialect: str, start: int) -> None:
        super().__init__(code, dialect, start)
        self._effects: list[Expr] = []
        """What has gone into objects that we do not follow, and so may bear on anything."""

    def _effect(self, node: ast.Expr) -> None:
        """A call whose result is thrown away is there for what it changes."""
        result = self.value(node.value)
        if not (isinstance(result, Expr) and isinstance(node.value, ast.Call)):
            return
        for given in (*node.value.args, *(each.value for each in node.value.keywords)):
            value = self.variables.get(given.id) if isinstance(given, ast.Name) else None
            if isinstance(value, Frame) and value.held.kind == "pandas":
                self.blur(value, result, self.at(node))
            elif isinstance(value, Items | Entries) and isinstance(node.value.func, ast.Name):
                value.held = result
        if isinstance(node.value.func, ast.Attribute) and not isinstance(node.value.func.value, ast.Name):
            self._taint(node.value.func.value, result)

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        if isinstance(node, ast.AugAssign):
            self.bind(node.target, self.value(ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)))
            return
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        recased = _RECASED.fullmatch(ast.unparse(node)) if getattr(targets[0], "attr", "") == "columns" else None
        if recased and isinstance(frame := self.variables.get(recased[1]), Frame):
            frame.held = pandas_frames.recase(self, frame.held, recased[2] or recased[4] or recased[5], self.at(node))
        elif node.value:
            value = self.value(node.value)
            for target in targets:
                self.bind(target, value)

    def bind(self, target: ast.expr, value: Value) -> None:
        at = self.at(target)
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            held = constants.members(value)
            if held is None or len(held) != len(target.elts) or any(isinstance(e, ast.Starred) for e in target.elts):
                whole = self.expr(value, at, ITERATES)
                held = tuple(combined(str(place), [whole]) for place in range(len(target.elts)))
            for part, each in zip(target.elts, held, strict=True):
                self.bind(part.value if isinstance(part, ast.Starred) else part, each)
        elif isinstance(target, ast.Subscript | ast.Attribute):
            key = self.value(target.slice) if isinstance(target, ast.Subscript) else Const(target.attr, at)
            how = ""
            try:
                if self._store(target, key, value):
                    return
            except Unclear as unclear:
                how = str(unclear)
            self._taint(target.value, self.mixed("store", [key, value], at), how or "changes the frame in place")

    def _store(self, target: ast.Subscript | ast.Attribute, key: Value, value: Value) -> bool:
        owner, at = self.value(target.value), self.at(target)
        frame = owner.frame if isinstance(owner, Accessor) else owner
        if isinstance(frame, Frame) and getattr(target, "attr", "") == "columns":
            frame.held = pandas_frames.relabel(self, frame.held, value, at)
        elif isinstance(frame, Frame) and getattr(target, "attr", "") != "index":
            frame.held = pandas_frames.store(self, frame.held, key, value, at, frame is not owner)
        elif isinstance(owner, Entries) and isinstance(owner.held, dict) and isinstance(key, Const) and is_text(key):
            owner.held = owner.held | {key.value: (key, value)}
        else:
            return False
        return True

    def _taint(self, target: ast.expr, cause: Expr, how: str = "") -> None:
        """Something within the variable at the root of `target` has changed."""
        at = self.at(target)
        while isinstance(target, ast.Subscript | ast.Attribute | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        root = self.variables.get(target.id) if isinstance(target, ast.Name) else None
        if isinstance(root, Frame):
            if how:
                self.blur(root, self.mixed("", [cause, root], at, how), at)
        elif isinstance(root, Items | Entries):
            root.held = combined("changed", [self.expr(root, at), cause])
        elif isinstance(root, Expr) and isinstance(target, ast.Name):
            self.variables[target.id] = combined("changed", [root, cause], root.is_column)
        elif cause.parts:
            self._effects.append(cause)

    def _delete(self, target: ast.expr) -> None:
        if isinstance(target, ast.Subscript):
            owner, key, at = self.value(target.value), self.value(target.slice), self.at(target)
            if isinstance(owner, Frame):
                members.method(self, owner, Call("drop", at, [], {"columns": key, "inplace": Const(True)}))
            else:
                self._taint(target.value, self.expr(key, at))
