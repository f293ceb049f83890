"""The strings of pandas' `query` and `eval`."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    Call,
    Const,
    Expr,
    Outside,
    Table,
    Unclear,
    Value,
    first_text,
)

_QUOTED_OR_LOCAL = re.compile(r"""('[^']*'|"[^"]*")|`([^`]*)`|@(\w+)""")
_NOT_COLUMNS = ("index", "inf", "Inf", "columns")


def _formula(state: State, table: Table, text: Const) -> tuple[str | None, Expr]:
    """One line of `query` or `eval`: the column that it assigns, if any, and its value."""
    stand_ins: dict[str, Value] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        name = f"_{len(stand_ins)}_"
        stand_ins[name] = state.variables.get(match[3], Outside(match[3])) if match[3] else Outside("`" + match[2])
        return name

    def spelled(name: str) -> str | None:
        other = stand_ins.get(name, Outside("`" + name))
        return other.path[1:] if isinstance(other, Outside) and other.path.startswith("`") else None

    try:
        (line,) = ast.parse(_QUOTED_OR_LOCAL.sub(stand_in, text.value).strip().replace("\n", " ")).body
    except (SyntaxError, ValueError):
        raise Unclear from None
    if not isinstance(line, ast.Expr | ast.Assign):
        raise Unclear
    called = {node.func for node in ast.walk(line) if isinstance(node, ast.Call)}
    values: list[Value] = []
    for name in (node.id for node in ast.walk(line.value) if isinstance(node, ast.Name) and node not in called):
        column = spelled(name)
        values.append(
            state.column(table, Const(column, text.at), column in _NOT_COLUMNS) if column else stand_ins[name]
        )
    target = spelled(ast.unparse(line.targets[0])) if isinstance(line, ast.Assign) else None
    return target, replace(state.mixed(ast.dump(line.value), values, text.at), is_column=True)


def query(state: State, table: Table, call: Call) -> Table:
    return state.plan.where(table, _formula(state, table, first_text(call.get(0, "expr")))[1])


def evaluate(state: State, table: Table, call: Call) -> Table | Expr:
    text = first_text(call.get(0, "expr"))
    for line in re.finditer(r"\S.*", text.value):
        target, value = _formula(state, table, Const(line[0], text.at + line.start()))
        if target is None:
            return value
        table = state.plan.assign(table, target, value, call.at)
    return table
