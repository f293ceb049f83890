"""Python's ways to put a string together, followed even where a part is unknown."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from itertools import count

from foreshock._readers.code import texts
from foreshock._readers.code.texts import Template, forms, is_string
from foreshock._readers.frames import constants
from foreshock._readers.frames.statements import Program
from foreshock._readers.frames.values import (
    Call,
    Const,
    Entries,
    Expr,
    Function,
    Given,
    Outside,
    Placed,
    Value,
    unknown,
)
from foreshock._readers.placeholders import GAP

WRAPPERS = frozenset(("text", "dedent", "cleandoc", "SQL", "Identifier", "Template", "from_string", "TextClause"))
"""Functions that give back the string, as far as its SQL goes."""
KEEPING = frozenset(("strip", "lstrip", "rstrip", "bindparams", "params", "execution_options", "as_string", "columns"))
FIELD = re.compile(r"\{\{|\}\}|\{(?P<name>\w*)(?P<more>[^{}]*)\}")
_PERCENT = re.compile(r"%%|%(?:\((?P<name>\w+)\))?(?P<more>[-+#0-9.]*)[sdifr]")
_DOLLAR = re.compile(r"\$\$|\$\{?(?P<name>\w+)(?P<more>)\}?")
_JINJA = re.compile(r"\{\{\s*(?P<name>\w+)(?P<more>)\s*\}\}")
_FIELDS = {"format": FIELD, "substitute": _DOLLAR, "safe_substitute": _DOLLAR, "render": _JINJA}
BUILDING = frozenset((*_FIELDS, *KEEPING, "replace", "join"))
_SETTINGS = ("os.getenv", "os.environ.get")
_CHARACTERS_A_STEP = 200


class Strings(Program):
    def __init__(self, code: str, tree: ast.Module) -> None:
        super().__init__(code, "", 0, tree)
        self._code = code
        self._literals: dict[ast.Constant, Placed] = {}

    def value(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value.split(None, 1)) > 1:
            if node not in self._literals:
                self._literals[node] = texts.written(node.value, self._code, *self._bounds(node))
            return Const(self._literals[node], self.at(node))
        return self._formatted(node) if isinstance(node, ast.JoinedStr) else super().value(node)

    def one_of(self, one: Value, other: Value) -> Value | None:
        if not (is_string(one) and is_string(other)):
            return None
        both = texts.few(texts.fullest((*forms(one, 0), *forms(other, 0))))
        return Template(unknown("either").form, forms=tuple(both))

    def filled(self, text: Value, pattern: re.Pattern[str], given: Callable[[str], Value | None], at: int) -> Value:
        """With a value, or a gap, in place of each field."""
        made: list[Placed] = []
        used: list[Value] = [text]
        for form in forms(text, at):
            choices: list[Sequence[Placed]] = []
            numbers, end = count(), 0
            for field in pattern.finditer(form):
                choices.append([texts.cut(form, end, field.start())])
                end, own = field.end(), texts.cut(form, *field.span())
                if field["more"] is None:
                    choices.append([texts.cut(own, 0, 1)])
                    continue
                value = given(field["name"] or str(next(numbers)))
                used += [value] if isinstance(value, Expr) else []
                choices.append(forms(None if field["more"] else value, own.places[0][1]))
            made += texts.every_join([*choices, [texts.cut(form, end, len(form))]])
        return self._string(made, used, at)

    def _bounds(self, node: ast.expr) -> tuple[int, int]:
        return self.at(node), self.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _formatted(self, node: ast.JoinedStr) -> Value:
        """Before Python 3.12, the parts of an f-string do not know their places."""
        at, end = self._bounds(node)
        choices: list[Sequence[Placed]] = []
        used: list[Value] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                used.append(value := self._shown(self.value(part.value)))
                at = max(at, self._code.find("{", at, end))
                known = forms(None if part.format_spec else value, at)
                quote = [forms(Const("'", at), at)] if part.conversion == ord("r") and is_string(value) else []
                choices += [*quote, known, *quote]
                at = max(at, self._code.find("}", at, end))
            elif isinstance(part, ast.Constant):
                choices.append([piece := texts.written(str(part.value), self._code, at, end)])
                at = piece.places[-1][1]
        return self._string(texts.every_join(choices), used, self.at(node))

    def _shown(self, value: Value) -> Value:
        """A value that is put into a string."""
        return value

    def _string(self, made: Sequence[Placed], used: Sequence[Value], at: int) -> Value:
        self._budget -= sum(len(each) // _CHARACTERS_A_STEP + len(each.places) // 10 for each in made)
        if len(made) == 1 and GAP not in made[0]:
            return Const(made[0], made[0].places[0][1] or at)
        cause = self.mixed("text", (each for each in used if isinstance(each, Expr)), at)
        return Template(cause.form, cause.parts, forms=tuple(texts.few(made)))

    def _operation(self, node: ast.expr, operands: list[Value]) -> Value:
        at = self.at(node)
        if isinstance(node, ast.BinOp) and not any(isinstance(each, Expr) and each.is_column for each in operands):
            if isinstance(node.op, ast.Add) and any(map(is_string, operands)):
                return self._string(texts.every_join([forms(each, at) for each in operands]), operands, at)
            if isinstance(node.op, ast.Mod) and is_string(operands[0]):
                given = _by_name(operands[1]) or dict(_numbered(constants.members(operands[1]) or operands[1:]))
                return self.filled(operands[0], _PERCENT, given.get, at)
        return super()._operation(node, operands)

    def _method(self, node: ast.Attribute, owner: Value, call: Call) -> Value:
        if is_string(owner) and (made := self._string_method(owner, call)) is not None:
            return made
        if call.name in WRAPPERS and is_string(call.get(0)) and not isinstance(owner, Given):
            return call.args[0]
        return super()._method(node, owner, call)

    def invoke(self, function: Value, call: Call) -> Value:
        if call.name in WRAPPERS and is_string(call.get(0)) and not isinstance(function, Function | Given):
            return call.args[0]
        if isinstance(function, Outside) and function.path in _SETTINGS and is_string(call.get(1, "default")):
            return texts.by_default(call.get(1, "default"), call.at)
        return super().invoke(function, call)

    def _string_method(self, text: Value, call: Call) -> Value | None:
        name, at = call.name.removesuffix("(**)"), call.at
        if name in _FIELDS:
            given = dict(_numbered(call.args)) | _by_name(call.get(0)) | call.kwargs
            return self.filled(text, _FIELDS[name], {key: self._shown(each) for key, each in given.items()}.get, at)
        if name == "join" and (held := constants.members(call.get(0) or Const(None))):
            choices = [choice for each in held for choice in (forms(text, at), forms(each, at))]
            return self._string(texts.every_join(choices[1:]), held, at)
        if not any(" " in form.strip() or "\n" in form for form in forms(text, at)):
            return None
        if name == "replace" and isinstance(old := call.get(0), Const) and isinstance(old.value, str):
            pattern = re.compile(f"{re.escape(old.value)}(?P<name>)(?P<more>)")
            return self.filled(text, pattern, lambda _: call.get(1), at) if old.value.strip() else text
        return text if name in KEEPING else None


def _numbered(values: Sequence[Value]) -> list[tuple[str, Value]]:
    return [(str(place), value) for place, value in enumerate(values)]


def _by_name(value: Value | None) -> dict[str, Value]:
    held = value.held if isinstance(value, Entries) else None
    return {str(key): each for key, (_, each) in held.items()} if isinstance(held, dict) else {}
