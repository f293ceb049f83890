"""What a Jinja expression is worth, as far as can be told without dbt, and which settings would change that."""

from __future__ import annotations

import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from foreshock._readers.dbt import jinja

UNKNOWN: Any = object()
_CONSTANTS = {"true": True, "false": False, "none": None, "execute": True}
_NOT_PYTHON = re.compile(rf"{jinja.STRING.pattern}|~|\b(?:from|except|as|class|with)(?=\s*=[^=])|\breturn\b", re.DOTALL)
_DEPLOYMENT = re.compile(r"target(?<!\wtarget)\.(?!type\b|get\b)\w+|env_var(?=\s*\()")
_ASKS_VAR = re.compile(r"\bvar\s*\(")
# Whether a table exists is no matter of the target's name, though it is looked for in the target's database.
_LOOK_UPS = ("adapter", "api", "ref", "source", "load_relation")
_QUERIES = ("run_query", "load_result")
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda item, among: item in among, ast.NotIn: lambda item, among: item not in among,
}  # fmt: skip
_FILTERS: dict[str, Callable[[Any], Any]] = {
    "lower": lambda value: str(value).lower(), "upper": lambda value: str(value).upper(),
    "trim": lambda value: str(value).strip(), "string": str, "length": len, "as_bool": lambda value: value,
}  # fmt: skip


class Need(IntEnum):
    """What would have to differ for something to happen, the likeliest first."""

    NOTHING = 0
    DEPLOYMENT = 1
    """The target, the environment, the dbt command or the data, all of which do differ in production."""
    VAR = 2
    NEVER = 3


Causes = frozenset[tuple[Need, str]]
QUERIED: Causes = frozenset({(Need.DEPLOYMENT, "run_query()")})


class Worth(NamedTuple):
    value: Any = UNKNOWN
    causes: Causes = frozenset()
    """The settings that it depends on, as a user would write them."""
    for_true: Need = Need.NOTHING
    for_false: Need = Need.NOTHING

    @property
    def for_change(self) -> Need:
        return min(self.causes)[0] if self.causes else Need.NEVER


def known(value: Any, causes: Causes = frozenset()) -> Worth:
    worth = Worth(value, causes)
    if value is UNKNOWN:
        return worth
    return worth._replace(for_false=worth.for_change) if value else worth._replace(for_true=worth.for_change)


def causes_of(worths: Iterable[Worth]) -> Causes:
    return Causes().union(*(worth.causes for worth in worths))


def deployment_causes(code: str) -> Causes:
    names = _DEPLOYMENT.findall(code)
    return frozenset((Need.DEPLOYMENT, "env_var()" if name == "env_var" else name) for name in names)


def causes_in(code: str) -> Causes:
    """By its text alone."""
    return deployment_causes(code) | ({(Need.VAR, "var()")} if _ASKS_VAR.search(code) else set())


@lru_cache(4096)
def parse(expression: str) -> ast.expr | None:
    """Jinja's expressions are nearly Python's, whose parser is loaded already and many times faster."""
    text = _NOT_PYTHON.sub(lambda m: m[0] if m[0][0] in "'\"" else "+" if m[0] == "~" else f"{m[0]}_", expression)
    for attempt in (f"({text}\n)", f"({text} else None)"):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(attempt, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def dotted(node: ast.expr) -> str:
    """Such as `dbt_utils.star`. What is no plain name counts as empty."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


class Evaluator:
    """`var` gives a var's value or None, and `macro` what the result of calling that name depends on."""

    def __init__(
        self, adapter: str, var: Callable[[str], Any], macro: Callable[[str], Causes], variables: Mapping[str, Worth]
    ) -> None:
        self._adapter, self._var, self._macro, self._variables = adapter, var, macro, variables

    def of_text(self, expression: str) -> Worth:
        if node := parse(expression):
            return self.of(node)
        words = re.findall(r"\w+", jinja.STRING.sub("", expression))
        return Worth(causes=causes_in(expression) | causes_of(self._variables.get(word, Worth()) for word in words))

    def of(self, node: ast.expr) -> Worth:
        match node:
            case ast.Constant():
                return known(node.value)
            case ast.Name("target"):
                return self._target("name")
            case ast.Name(name) if name != "invocation_args_dict":
                return self._variables.get(name) or known(_CONSTANTS.get(name.lower(), UNKNOWN))
            case (
                ast.Attribute(ast.Name("target"), field)
                | ast.Subscript(ast.Name("target"), ast.Constant(str(field)))
                | ast.Call(ast.Attribute(ast.Name("target"), "get"), [ast.Constant(str(field)), *_])
            ):
                return self._target(field)
            case (
                ast.Attribute(ast.Name("this"), "schema" | "database")
                | ast.Attribute(ast.Name("flags" | "invocation_args_dict"))
                | ast.Name("invocation_args_dict")
            ):
                return Worth(causes=frozenset({(Need.DEPLOYMENT, dotted(node))}))
            case ast.UnaryOp(ast.Not(), operand):
                inner = self.of(operand)
                value = UNKNOWN if inner.value is UNKNOWN else not inner.value
                return Worth(value, inner.causes, inner.for_false, inner.for_true)
            case ast.BoolOp(kind, operands):
                return _joined([self.of(each) for each in operands], isinstance(kind, ast.And))
            case ast.Compare(left, [kind], [right]):
                return _applied(_OPERATORS[type(kind)], self.of(left), self.of(right))
            case ast.BinOp(left, ast.BitOr(), ast.Name(name)):
                return _applied(_FILTERS.get(name, lambda _: UNKNOWN), self.of(left))
            case ast.List(items) | ast.Tuple(items):
                return _applied(lambda *values: list(values), *map(self.of, items))
            case ast.Call():
                return self._call(node)
        return Worth(causes=self._causes_within(node))

    def _causes_within(self, node: ast.AST) -> Causes:
        children = (each.value if isinstance(each, ast.keyword) else each for each in ast.iter_child_nodes(node))
        return causes_of(self.of(each) for each in children if isinstance(each, ast.expr))

    def _target(self, field: str) -> Worth:
        if field in ("type", "profile_name"):
            return known(self._adapter if field == "type" and self._adapter else UNKNOWN)
        return Worth(causes=frozenset({(Need.DEPLOYMENT, f"target.{field}")}))

    def _call(self, call: ast.Call) -> Worth:
        name = dotted(call.func)
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        if name in ("var", "env_var") and arguments:
            key = self.of(arguments[0]).value
            written = f"{name}('{key}')" if isinstance(key, str) else f"{name}()"
            if name == "env_var":
                return Worth(causes=frozenset({(Need.DEPLOYMENT, written)}))
            return self._var_or_default(key, arguments[1:], frozenset({(Need.VAR, written)}))
        if name in _QUERIES:
            return Worth(causes=QUERIED)
        if name.partition(".")[0] in _LOOK_UPS:
            return Worth()
        return Worth(causes=self._causes_within(call) | self._macro(name))

    def _var_or_default(self, key: Any, default: list[ast.expr], causes: Causes) -> Worth:
        if not isinstance(key, str):
            return Worth(causes=causes)
        value = self._var(key)
        if isinstance(value, str) and "{" in value:  # dbt renders it
            return Worth(causes=causes | deployment_causes(value))
        if value is not None:
            return known(value, causes)
        fallback = self.of(default[0]) if default else Worth()
        return known(fallback.value, causes | fallback.causes)


def _applied(function: Callable[..., Any], *operands: Worth) -> Worth:
    values = [operand.value for operand in operands]
    try:
        return known(UNKNOWN if any(each is UNKNOWN for each in values) else function(*values), causes_of(operands))
    except TypeError:
        return Worth(causes=causes_of(operands))


def _joined(operands: list[Worth], needs_all: bool) -> Worth:
    trues, falses = [each.for_true for each in operands], [each.for_false for each in operands]
    for_true, for_false = (max(trues), min(falses)) if needs_all else (min(trues), max(falses))
    causes = Causes() if Need.NEVER in (for_true, for_false) else causes_of(operands)
    deciding = (each for each in operands if each.value is UNKNOWN or bool(each.value) != needs_all)
    return Worth(next(deciding, operands[-1]).value, causes, for_true, for_false)
