"""SQL strings by themselves: those that are merely assigned, and all of them where frames cannot be followed."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from foreshock._readers.code import sql_text
from foreshock._readers.code.sources import RUNNERS, imported, is_operator
from foreshock._readers.code.strings import BUILDING, WRAPPERS, Strings
from foreshock._readers.code.texts import forms, is_string
from foreshock._readers.frames.expressions import dotted, is_logging
from foreshock._readers.frames.values import Placed, Unreadable, Value, unknown

_FOR_PEOPLE = ("help", "description", "doc", "doc_md", "label", "title", "placeholder")
_STEPS_A_STRING = 5000


class Loose(Strings):
    """Goes through the code once, in the order in which it is written, and works out nothing but strings."""

    def __init__(self, code: str, tree: ast.Module) -> None:
        super().__init__(code, tree)
        self._is_airflow = "airflow" in imported(tree)
        self._found: list[Placed] = []
        self._of_tasks: set[int] = set()
        self._spare = self._budget * 5

    def sql(self) -> Iterator[Placed]:
        """Without those that only start a longer one."""
        self._visit(self._tree, False)
        seen = self._of_tasks
        for text in sorted(self._found, key=len, reverse=True):
            places = {source for _, source in text.places}
            if not places <= seen:
                seen |= places
                yield text

    def _visit(self, node: ast.AST, is_run: bool, is_task: bool = False) -> None:
        if _is_for_people(node):
            return
        if isinstance(node, ast.expr) and (
            _builds_string(node) or (isinstance(node, ast.Name) and (is_run or is_task))
        ):
            self._note(self._worked_out(node), is_run, is_task)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            self._assign(node, node.value)
        elif isinstance(node, ast.Call):
            callee = dotted(node.func)
            is_task |= self._is_airflow and is_operator(callee)
            for place, child in enumerate(ast.iter_child_nodes(node)):
                self._visit(child, place == 1 and callee.rpartition(".")[2] in RUNNERS, is_task)
        else:
            outer = self.variables
            self.variables = outer.new_child() if isinstance(node, ast.FunctionDef | ast.ClassDef) else outer
            if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)):
                self.variables[node.arg if isinstance(node, ast.arg) else node.id] = unknown("")
            for child in ast.iter_child_nodes(node):
                self._visit(child, False, is_task)
            self.variables = outer

    def _assign(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, source: ast.expr) -> None:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(node, ast.AugAssign):
            source = ast.copy_location(ast.BinOp(target, node.op, source), node)
        is_list = isinstance(source, ast.List | ast.Tuple) and all(isinstance(e, ast.Constant) for e in source.elts)
        value = self._worked_out(source) if is_list or _builds_string(source) else unknown("")
        if is_string(value):
            self._note(value, False, False)
        else:
            self._visit(node.value or source, False)
        if isinstance(target, ast.Name):
            self.variables[target.id] = value

    def _worked_out(self, node: ast.expr) -> Value:
        if self._spare < 0:
            raise Unreadable("is too long to follow")
        outer, self._budget = self.variables, _STEPS_A_STRING
        try:
            return self.value(node)
        except Unreadable:
            return unknown("")
        finally:
            self.variables, self._spare = outer, self._spare - (_STEPS_A_STRING - self._budget)

    def _note(self, value: Value, is_run: bool, is_task: bool) -> None:
        for form in forms(value, 0) if is_string(value) else ():
            if is_task:
                self._of_tasks.update(source for _, source in form.places)
            elif sql_text.is_sql(form, is_run=is_run):
                self._found.append(form)


def _is_for_people(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant | ast.JoinedStr)
    if isinstance(node, ast.Call) and is_logging(node):
        return not any(isinstance(each, ast.Call) for given in node.args for each in ast.walk(given))
    return isinstance(node, ast.Raise) or (isinstance(node, ast.keyword) and node.arg in _FOR_PEOPLE)


def _builds_string(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(op=ast.Add() | ast.Mod()):
            return all(isinstance(each, ast.Name) for each in (node.left, node.right)) or any(
                map(_builds_string, (node.right, node.left))
            )
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in BUILDING:
            return isinstance(owner, ast.Name) or _builds_string(owner)
        case ast.Call(args=[first, *_]):
            return dotted(node.func).rpartition(".")[2] in WRAPPERS and _builds_string(first)
    return False
