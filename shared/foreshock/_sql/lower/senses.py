"""Lowering that also keeps what expressions do with a value: JSON paths, comparisons with literals, and CASE."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from sqlglot import exp

from foreshock._sql import ir
from foreshock._sql.lower import roles
from foreshock._sql.lower.functions import Functions
from foreshock._sql.lower.json_paths import arguments, as_arrow, extraction, function_name, several_paths, written_path
from foreshock._sql.lower.sources import Sources
from foreshock._sql.lower.syntax import checksum, offset
from foreshock._sql.lower.terms import Terms, like_pattern

_ELEMENTS = re.compile(r"jsonb?arrayelements(text)?|jsonextractarrayelementtext")
_KEEPS = re.compile(
    r"(try)?(cast|parsejson)|jsonb?|jsonparse|jsonformat|tojsonb?(string)?|fromjson(strict)?|jsontransform(strict)?"
    r"|tovariant|toarray|toobject|as(varchar|array|object)|tovarchar|tochar|(lax)?string|[lr]?trim|btrim|collate"
    r"|jsonb?stripnulls|stripnullvalue|jsonunquote|jsoncast"
)
_SHALLOW = re.compile(
    r"count|jsonb?(arraylength|typeof|type|valid)|typeof|arraysize|arraylength|cardinality"
    r"|isvalidjson(array)?|checkjson|canjsonparse|is(array|object|nullvalue)"
)
_SHAPE_OF_JSON = re.compile(r"\^(\\+s|[\\*?()|])*[\[{](\\+s|\W)*")
"""A regular expression that asks only whether a text is in brackets."""
_OPAQUE = re.compile(r"json|variant|object|arraycontain")
_OF_EACH = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")
_PLACES = ("seq", "index", "ordinality", "pos", "type")
_SENSED = -1


def _sensed(kind: Any, parts: Iterable[ir.Term], at: int = 0, **facts: Any) -> ir.Call:
    sense = ir.Sense(kind, at, **facts)
    form = checksum(kind, sense.keys, [text for text, _ in sense.literals])
    return ir.Call(form, tuple(parts), sense=sense)


class _Roles(dict[type, int]):
    """Gives every operator a chance to become a term of its own."""

    def get(self, cls: type, default: Any = None) -> Any:
        return roles.ROLES[cls] if cls in (exp.Column, exp.Paren) else _SENSED


class SensedTerms(Terms):
    _roles = _Roles()
    _opaque: exp.Expr | None = None

    def term(self, node: exp.Expr) -> ir.Term:
        node = node.unnest() if type(node) is exp.Paren and not isinstance(node.unnest(), exp.Query) else node
        return self._with_sense(node) or super().term(node)

    def _special(self, role: int, node: exp.Expr, form: list[str], parts: list[ir.Term]) -> bool:
        if node is not self._opaque and (term := self._with_sense(node)):
            form.append("?")
            parts.append(term)
            return True
        return super()._special(roles.ROLES.get(type(node)) or roles.role_of(type(node)), node, form, parts)

    def _with_sense(self, node: exp.Expr) -> ir.Term | None:
        if type(node) is exp.Lambda:
            arrow = as_arrow(node) if self._rules.json_arrows else None
            return self.term(arrow) if arrow else None
        if type(node) is exp.SafeFunc:
            return self.term(node.this)
        if type(node) is exp.Dot and node.this.name.lower() == "safe" and isinstance(node.expression, exp.Func):
            return self.term(node.expression)
        if paths := several_paths(node, self._rules):
            document = self.term(arguments(node)[0])
            each_path = [_sensed("path", [document], offset(node), keys=keys) for keys in paths]
            return ir.Call(checksum(node.key), tuple(each_path))
        if found := extraction(node, self._rules):
            self._kind = "rows" if function_name(node) == "jsonbpathquery" else self._kind
            parts = map(self.term, (found.document, *(found.computed or ())))
            return _sensed("path" if found.computed is None else "computed", parts, offset(node), keys=found.keys)
        return self._logic(node) or self._comparison(node) or self._choice(node) or self._function(node)

    def _logic(self, node: exp.Expr) -> ir.Term | None:
        if isinstance(node, exp.And | exp.Or):
            return _sensed(node.key, map(self.term, roles.operands(node)))
        if isinstance(node, exp.Where | exp.Not):
            return _sensed("not" if type(node) is exp.Not else "and", [self.term(node.this)])
        if type(node) is exp.Is and type(node.expression) is exp.Null:
            return _sensed("shallow", [self.term(node.this)])
        return None

    def _comparison(self, node: exp.Expr) -> ir.Term | None:
        if isinstance(node, exp.In) and node.expressions:
            test = self._among(node.this, node.expressions)
        elif isinstance(node, exp.EQ | exp.NEQ | exp.NullSafeEQ | exp.NullSafeNEQ):
            test = self._among(node.this, _listed(node.expression)) or self._among(node.expression, [node.this])
        elif isinstance(node, exp.Like | exp.ILike) and type(node.this) is not exp.Star:
            test = self._among(node.this, _listed(node.expression))
            if test and test.sense:
                patterns = ((like_pattern(text, type(node) is exp.ILike), at) for text, at in test.sense.literals)
                test = _sensed("like", test.parts, test.sense.at, literals=tuple(patterns))
        else:
            return None
        is_negated = isinstance(node, exp.NEQ | exp.NullSafeNEQ) or node.args.get("negate")
        return _sensed("not", [test]) if test and is_negated else test

    def _among(self, tested: exp.Expr, others: list[exp.Expr]) -> ir.Call | None:
        found = [_literal(other) for other in others if type(other) is not exp.Null]
        if not found or None in found:
            return None
        return _sensed("among", [self.term(tested)], offset(tested), literals=tuple(found))

    def _choice(self, node: exp.Expr) -> ir.Term | None:
        """A CASE in the ELSE of another goes on with it."""
        if _branches(node) is None:
            return None
        parts: list[ir.Term] = []
        rest: exp.Expr | None = node
        while rest and (found := _branches(rest)):
            subject, pairs, rest = found
            for when, then in pairs:
                test = (self._among(subject, [when]) or self.call([subject, when])) if subject else self.term(when)
                parts += [test, self.term(then)]
        if rest and type(rest) is not exp.Null:
            parts.append(self.term(rest))
        at = min(filter(None, map(offset, node.iter_expressions())), default=0)
        return _sensed("case", parts, at, is_flag=len(parts) < 4 and _is_nothing(rest))

    def _function(self, node: exp.Expr) -> ir.Term | None:
        if not isinstance(node, exp.Func | exp.Binary) or not (given := arguments(node)):
            return None
        name = function_name(node)
        if type(node) is exp.Coalesce:
            return _sensed("same", map(self.term, given))
        if name in ("lower", "upper"):
            return _sensed(name, [self.term(given[0])])
        if _ELEMENTS.fullmatch(name):
            self._kind = "rows" if roles.SET_FUNCTIONS.match(node.name.lower()) else self._kind
            return _sensed("same", [self.term(given[0])])
        if _KEEPS.fullmatch(name) and type(given[0]) is not exp.Struct and not (type(node) is exp.Trim and given[1:]):
            return _sensed("same", [self.term(given[0])])
        if name in ("jsonkeys", "objectkeys") and len(given) == 1:
            members = _sensed("path", [self.term(given[0])], offset(node), keys=((ir.ANY_KEY, False),))
            return _sensed("shallow", [members])
        is_guard = type(node) is exp.RegexpLike and given[1].is_string and _SHAPE_OF_JSON.fullmatch(given[1].name)
        if is_guard or (_SHALLOW.fullmatch(name) and len(given) == 1):
            outer = self._enter(node)
            inner = self.term(given[0])
            self._within, self._variables = outer
            return _sensed("shallow", [inner])
        if type(node) is exp.Anonymous or _OPAQUE.search(name):
            self._opaque = node
            call = self.call([node])
            written = node.name if type(node) is exp.Anonymous else ""
            call.sense = ir.Sense("opaque", offset(node), name=written)
            return call
        return None


def _branches(node: exp.Expr) -> tuple[exp.Expr | None, list[tuple[exp.Expr, exp.Expr]], exp.Expr | None] | None:
    """What a simple CASE tests, each WHEN with its THEN, and the ELSE."""
    node = node.unnest() if type(node) is exp.Paren else node
    args = node.args
    if type(node) is exp.Case:
        return args.get("this"), [(each.this, each.args["true"]) for each in args["ifs"]], args.get("default")
    if type(node) is exp.If:
        return None, [(node.this, args["true"])], args.get("false")
    if type(node) is exp.Nullif:
        return node.this, [(node.expression, exp.Null())], node.this
    if type(node) is exp.DecodeCase:
        subject, *rest = node.expressions
        return subject, list(zip(rest[::2], rest[1::2], strict=False)), rest[-1] if len(rest) % 2 else None
    return None


def _is_nothing(node: exp.Expr | None) -> bool:
    if isinstance(node, exp.Cast | exp.Paren):
        return _is_nothing(node.this)
    if isinstance(node, exp.Literal):
        return node.is_number and not node.name.strip("0.")
    return node is None or node in (exp.Null(), exp.false())


def _listed(node: exp.Expr) -> list[exp.Expr]:
    """The members of `any(array['a', 'b'])`, or else the expression itself."""
    if isinstance(node, exp.Any | exp.All) or (type(node) is exp.Anonymous and node.name.lower() == "all"):
        inner = arguments(node)[0].unnest()
        return list(inner.expressions) if isinstance(inner, exp.Array | exp.Tuple) else [node]
    return [node]


def _literal(node: exp.Expr) -> tuple[str, int] | None:
    if isinstance(node, exp.Cast | exp.Paren):
        return _literal(node.this)
    if isinstance(node, exp.Lower | exp.Upper | exp.Neg) and (inner := _literal(node.this)):
        text = {"lower": inner[0].lower(), "upper": inner[0].upper(), "neg": f"-{inner[0]}"}[node.key]
        return text, inner[1]
    return (node.name, offset(node)) if isinstance(node, exp.Literal) else None


class SensedSources(Sources):
    def _functions(self) -> Functions:
        return _SensedFunctions(self._rules, self._terms, self._query)


class _SensedFunctions(Functions):
    def lower(self, node: exp.Expr, alias: str, columns: tuple[str, ...]) -> ir.Function:
        """Tells which piece of a document each column of `flatten` and the like holds."""
        plain = super().lower(node, alias, columns)
        function = node.this
        if not isinstance(function, exp.Func) or plain.paired or plain.element is not None:
            return plain
        name, given = function_name(function), arguments(function)
        names = plain.columns or (("value",) if _ELEMENTS.fullmatch(name) else _OF_EACH if name == "jsoneach" else ())
        if not (names and given):
            return plain
        if name == "explode" or _ELEMENTS.fullmatch(name) or re.fullmatch("jsonb?each(text)?", name):
            element = self._element(name, given)
            pieces = [_sensed("shallow", [element]) if each.lower() in _PLACES else element for each in names]
        elif re.fullmatch("jsonb?torecord(set)?", name):
            document = self._terms.term(given[0])
            pieces = [_sensed("field", [document], offset(function), keys=((each, False),)) for each in names]
        elif name == "jsontuple" and len(given) == len(names) + 1 and all(key.is_string for key in given[1:]):
            document = self._terms.term(given[0])
            pieces = [_sensed("field", [document], offset(key), keys=((key.name, False),)) for key in given[1:]]
        elif name == "jsonbpathquery":
            pieces = [_sensed("same", [self._terms.term(function)])] * len(names)
        else:
            return plain
        return ir.Function(plain.form, tuple(pieces), names, paired=True)

    def _element(self, name: str, given: list[exp.Expr]) -> ir.Call:
        options = dict(zip(("input", "path", "outer", "recursive", "mode"), given, strict=False))
        options = {key: value for key, value in options.items() if type(value) is not exp.Kwarg}
        options |= {each.this.name.lower(): each.expression for each in given if type(each) is exp.Kwarg}
        document, path = options.get("input", given[0]), options.get("path")
        keys, is_whole = written_path(path.name) if path and path.is_string else ([], path is None)
        of_objects = "each" in name and self._rules.parser == "postgres"
        if of_objects or ("mode" in options and options["mode"].name.lower() == "object"):
            keys.append((ir.ANY_KEY, False))
        is_whole = is_whole and options.get("recursive", exp.false()) == exp.false()
        kind = "path" if is_whole else "computed"
        return _sensed(kind, [self._terms.term(document)], offset(document), keys=tuple(keys))
