"""What a Jinja tag assigns, and what its expression can write into SQL."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.blocks import Leaf
from foreshock._readers.dbt.conditions import dotted
from foreshock._readers.dbt.fragments import OF_TIME, UNITS

_SET = re.compile(r"set\s+([\w\s,.]+?)\s*(?:=(.*)|\|.*)?", re.DOTALL)
_FOR = re.compile(r"for\s+(\S.*?)(?<!\s)\s+in\b(.*)", re.DOTALL)
_FILLS = re.compile(r"(?:do\s+|set\s+\w+\s*=\s*)?(\w+)\b[\w.]*\.(?:append|extend|update|insert)\s*(\(.*)", re.DOTALL)
_WRITE_NO_COLUMN = (
    "ref", "source", "config", "env_var", "log", "print", "exceptions", "adapter", "api", "modules", "run_query",
    "load_result",
)  # fmt: skip


class Expression(NamedTuple):
    text: str
    targets: tuple[str, ...] = ()
    """The variables that it goes into."""
    replaces: bool = False
    """It is all that they then hold."""


def expression_of(tag: Leaf) -> Expression:
    if found := _FILLS.fullmatch(tag.body):
        return Expression(found[2], (found[1],))
    if tag.kind == "value":
        return Expression(tag.body)
    if found := _SET.fullmatch(tag.body) or _FOR.fullmatch(tag.body):
        targets = tuple(re.findall(r"(?<![\w.])\w+", found[1]))
        return Expression((found[2] or "").strip(), targets, found[1].isidentifier())
    return Expression(tag.body[len(tag.kind) :].strip())


def ingredients(expression: ast.expr | str, var: Callable[[str], Any]) -> tuple[list[str], list[str]]:
    """The strings and the variables whose text may end up in an expression's result. Text is what did not parse."""
    if isinstance(expression, str):
        return [each[1:-1] for each in jinja.STRING.findall(jinja.TABLE_CALL.sub("", expression))], []
    found = list(_ingredients(expression, var))
    return [each for each in found if isinstance(each, str)], [each.id for each in found if isinstance(each, ast.Name)]


def _ingredients(node: ast.AST, var: Callable[[str], Any]) -> Iterator[str | ast.Name]:
    children: list[ast.AST] = []
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.Name():
            yield node
        case ast.IfExp():
            children = [node.body, node.orelse]
        case ast.Subscript(ast.Dict(_, values)):
            children = [*values]
        case ast.Subscript():
            children = [node.value]
        case ast.Call(ast.Name("var"), [ast.Constant(str(name)), *default]):
            value = var(name)
            yield from _strings(value)
            children = [*default, *node.keywords] if value is None else []
        case ast.Call() if dotted(node.func) == "adapter.quote":
            children = [*node.args]
        case ast.Call() if dotted(node.func).partition(".")[0] not in _WRITE_NO_COLUMN:
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            children = [node.func, *(each for each in arguments if not _is_unit(each, node))]
        case ast.Call() | ast.Compare():
            pass
        case _:
            children = list(ast.iter_child_nodes(node))
    for child in children:
        yield from _ingredients(child, var)


def _is_unit(argument: ast.expr, call: ast.Call) -> bool:
    """As `day` is in `dbt.dateadd('day', 1, 'paid_at')`."""
    word = str(argument.value).lower() if isinstance(argument, ast.Constant) else ""
    return bool(UNITS.fullmatch(word) and OF_TIME.search(dotted(call.func)))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def word_at(code: str, tag: Leaf, name: str) -> int:
    """Where the tag spells that name, or else where the tag starts."""
    found = re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", code[tag.start : tag.end], re.IGNORECASE)
    return tag.start + (found.start() if found else 0)
