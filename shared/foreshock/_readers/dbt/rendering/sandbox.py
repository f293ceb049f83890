"""Jinja as dbt sets it up, with a limit on the work that one rendering may do."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from jinja2 import Template, Undefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

_MOST_STEPS = 1_000_000
_LONGEST = 20_000_000
_OPENS_TEST = re.compile(r"(\{%[-+]?\s*)(?:data_)?test\s+(?=\w+\s*\()")
_CLOSES_TEST = re.compile(r"(\{%[-+]?\s*end)(?:data_)?test\b")
_MACRO = "the_macro"


class UnknowableError(Exception):
    """Only dbt could go on. The message completes "it": "runs a query"."""


class RefusedError(Exception):
    """The template raised an error of its own."""


class Returned(Exception):
    """How `return` leaves a macro."""


class StandIn:
    """Stands for one of dbt's objects. What it lacks is unknown to us, rather than undefined."""


def unknowable(why: str) -> Callable[..., NoReturn]:
    def refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
        raise UnknowableError(why)

    return refuse


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+"})

    def __init__(self) -> None:
        super().__init__(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], optimized=False)
        self.filters.update(dict.fromkeys(("as_text", "as_bool", "as_native", "as_number"), lambda value: value))
        self.filters.update(is_list=lambda value: isinstance(value, list), counted=self._counted, bounded=_bounded)
        self.concat = _joined  # type: ignore[assignment, method-assign, unused-ignore]
        self._compiled: dict[tuple[str, str], Template] = {}
        self._steps = 0

    def start(self) -> None:
        self._steps = 0

    def text(self, source: str, names: Mapping[str, Any]) -> str:
        if "{" not in source:
            return source
        template = self._template(source, "text")
        return _joined(template.root_render_func(template.new_context(names, shared=True)))  # type: ignore[arg-type]

    def value(self, source: str, names: Mapping[str, Any]) -> Any:
        """As `text`, but a lone `{{ }}` gives its value."""
        lone = re.fullmatch(r"\{\{-?((?:(?!\{\{).)*?)-?\}\}", source, re.DOTALL)
        return self._export(f"{{% set value = {lone[1]} %}}", "value", names) if lone else self.text(source, names)

    def macro(self, source: str, names: Mapping[str, Any]) -> Any:
        return self._export(source, _MACRO, names)

    def _export(self, source: str, name: str, names: Mapping[str, Any]) -> Any:
        return getattr(self._template(source, name).make_module(names, shared=True), name)  # type: ignore[arg-type]

    def _template(self, source: str, kind: str) -> Template:
        if (source, kind) not in self._compiled:
            is_macro = kind == _MACRO
            tree = self.parse(
                _CLOSES_TEST.sub(r"\1macro", _OPENS_TEST.sub(r"\1macro ", source)) if is_macro else source
            )
            if is_macro and (macro := tree.find(nodes.Macro)):
                macro.name = _MACRO  # Within a macro, its own name means whatever the project makes of it.
            self._compiled[source, kind] = self.from_string(_Metered().visit(tree).set_environment(self))
        return self._compiled[source, kind]

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise UnknowableError(f"takes more than {_MOST_STEPS:,} steps")

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._step()
            yield item

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._step()
        _bounded(getattr(function, "__self__", None))
        return _bounded(super().call(context, function, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and isinstance(right, int) and abs(right) > 1000:
            _too_large()
        for items, times in ((left, right), (right, left)) if operator == "*" else ():
            if isinstance(items, str | list | tuple) and isinstance(times, int) and len(items) * times > _LONGEST:
                _too_large()
        return _bounded(super().call_binop(context, operator, left, right))

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and attribute in obj and not hasattr(dict, attribute):
            return obj[attribute]  # Macros that scan `graph` spend their time here.
        found = super().getattr(obj, attribute)
        if isinstance(found, Undefined) and isinstance(obj, StandIn):
            raise UnknowableError(f"uses `{type(obj).__name__.lower()}.{attribute}`")
        return found


class _Metered(NodeTransformer):
    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _filtered(node.iter, "counted")
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return _filtered(self.generic_visit(node), "bounded")


def _filtered(node: nodes.Node, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _too_large() -> NoReturn:
    raise UnknowableError("builds a value that is too large")


def _bounded(value: Any) -> Any:
    size = (
        len(value) if isinstance(value, str | list | tuple) else value.bit_length() * 1000 if type(value) is int else 0
    )
    return value if size <= _LONGEST else _too_large()


def _joined(parts: Iterable[str]) -> str:
    listed = list(parts)
    return "".join(listed) if sum(map(len, listed)) <= _LONGEST else _too_large()
