"""Expressions to terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any
from zlib import crc32

from sqlglot import exp

from foreshock._sql import ir, types
from foreshock._sql.dialects import Rules
from foreshock._sql.lower import roles
from foreshock._sql.lower.implicit_names import implicit_name
from foreshock._sql.lower.roles import CHAIN, COLUMN, PAREN, PLAIN, ROLES
from foreshock._sql.lower.shapes import shape, type_name
from foreshock._sql.lower.syntax import UnsupportedError, checksum, describe, lambda_input, offset

_CASTS_CUT_TEXT = ("postgres", "redshift", "trino", "athena")


class Terms:
    """Lowers the expressions of one SELECT."""

    _roles = ROLES

    def __init__(self, rules: Rules, query: Callable[[exp.Expr], ir.Query], windows: Iterable[exp.Expr] = ()) -> None:
        self._rules = rules
        self._query = query
        self._windows = {window.name.lower(): window for window in windows}
        self._variables: frozenset[str] = frozenset()
        self._within: Any = ""
        self._kind: Any = "scalar"
        self._each: list[ir.Star] | None = None
        self._placed: dict[int, ir.Term] = {}

    def stored(self, identifier: exp.Expr) -> str:
        return self._rules.stored(identifier.name, bool(identifier.args.get("quoted")))

    def key(self, identifier: exp.Expr) -> str:
        return self._rules.key(self.stored(identifier))

    def names(self, nodes: Iterable[exp.Expr]) -> tuple[str, ...]:
        return tuple(self.stored(node.find(exp.Identifier) or node) for node in nodes)

    def ref(self, node: exp.Expr) -> ir.Ref:
        """A column, or an identifier that names one."""
        parts: list[Any] = node.parts if isinstance(node, exp.Column) else [node]
        return ir.Ref(tuple(map(self.key, parts)), offset(parts[0]), self._within)

    def items(self, node: exp.Expr) -> list[ir.Item]:
        """An entry of a SELECT list.

        `a + 1 as b` gives one item named b; Spark's `explode(m) as (k, v)` gives two.
        """
        if type(node) is exp.Column and (term := self._column(node)):
            return [ir.Item(term)]
        aliases = [node.args["alias"]] if isinstance(node, exp.Alias) else []
        aliases = node.expressions if isinstance(node, exp.Aliases) else aliases
        value = node.this if aliases else node
        self._kind, self._each = "scalar", []
        term = self.term(value)
        each, self._each = self._each[0] if self._each else None, None
        if aliases:
            return [ir.Item(term, self.stored(alias), True, self._kind, each) for alias in aliases]
        if each or isinstance(term, ir.Ref | ir.Star):
            return [ir.Item(term, "", False, self._kind, each)]
        spreads = self._kind == "rows" and self._rules.generators_spread
        return [ir.Item(term, implicit_name(value, self._rules), False, "columns" if spreads else self._kind)]

    def term(self, node: exp.Expr) -> ir.Term:
        while type(node) is exp.Paren:
            node = node.this
        cls = type(node)
        if cls is exp.Column:
            return self._column(node) or ir.Call(checksum(node.name))
        if cls is exp.Cast or cls is exp.TryCast:
            return self._cast(node)
        if cls is exp.Struct:
            return self._record(node.expressions, [])
        if cls in roles.CARRIERS and isinstance(node.this, exp.Expr):
            return self._carry(node)
        return self._own_term(node) or self.call([node])

    def call(self, nodes: list[exp.Expr], form: list[str] | None = None) -> ir.Call:
        """One term for all that these expressions read."""
        form = form or []
        parts: list[ir.Term] = []
        self._walk(list(nodes), form, parts)
        call = ir.Call(crc32("\0".join(form).encode(errors="replace")), tuple(parts))
        if self._rules.typed:
            call.shape = shape(nodes, parts, self._placed, self._rules.parser)
        return call

    def _walk(self, stack: list[exp.Expr], form: list[str], parts: list[ir.Term]) -> None:
        # The hot loop of a cold analysis. It keeps its own stack, since generated SQL chains thousands of ORs.
        known = self._roles
        while stack:
            node = stack.pop()
            role = known.get(type(node))
            if role is None:
                role = roles.role_of(type(node))
            if role == COLUMN:
                term = self._column(node)
                form.append("?" if term else node.name)
                if term:
                    parts.append(term)
            elif role == PAREN:
                stack.append(node.this)
            elif role == CHAIN:
                links = roles.operands(node)
                form.append(f"{node.key} {len(links)}")
                stack += links
            elif role == PLAIN or not self._special(role, node, form, parts):
                describe(node, form, stack)

    def _special(self, role: int, node: exp.Expr, form: list[str], parts: list[ir.Term]) -> bool:
        """Whether it took care of the node and all below it."""
        term = None
        if role == roles.TERM:
            term = self._carry(node) if type(node) is exp.Bracket else self._own_term(node)
        elif role == roles.FRAME:
            words, bounds = list[str](), list[exp.Expr]()
            describe(node, words, bounds)
            form += map(str.lower, words)  # The parser keeps these keywords as they were typed.
            self._walk(bounds, form, parts)
            return True
        elif role == roles.WORD:
            return self._word(node, form, parts)
        elif role in (roles.AGGREGATE, roles.WINDOW, roles.SET, roles.BINDER):
            outer = self._enter(node)
            below = self._named_windows(node)
            describe(node, form, below)
            self._walk(below, form, parts)
            parts += self._json_operand(node)
            self._within, self._variables = outer
            return True
        if term:
            form.append("?")
            parts.append(term)
            self._placed[id(node)] = term
        return term is not None

    def _enter(self, node: exp.Expr) -> tuple[str, frozenset[str]]:
        """Notes what kind of expression we are now inside, and returns the state to go back to."""
        outer = self._within, self._variables
        if isinstance(node, exp.AggFunc) and not roles.is_windowed(node):
            self._kind = self._within = "aggregate"
        elif isinstance(node, exp.Window):
            self._kind, self._within = "window" if self._kind == "scalar" else self._kind, "window"
        elif isinstance(node, roles.SETS) and not isinstance(node.parent, exp.In):
            self._kind = "rows"
        elif isinstance(node, exp.Comprehension):
            self._variables |= {part.name.lower() for part in (node.expression, node.args.get("position")) if part}
        elif isinstance(node, exp.Lambda):
            self._variables |= {parameter.name.lower() for parameter in node.expressions}
        return outer

    def _json_operand(self, node: exp.Expr) -> list[ir.Ref]:
        """Among a function's arguments, `payload -> 'key'` parses as a lambda."""
        if type(node) is not exp.Lambda or len(node.expressions) != 1 or not self._rules.json_arrows:
            return []
        body = node.this
        while isinstance(body.this, exp.Expr) and not isinstance(body, exp.Func | exp.Column):
            body = body.this
        unused = not any(name.name == node.expressions[0].name for name in node.this.find_all(exp.Identifier))
        return [self.ref(node.expressions[0])] if unused and body.find(exp.Literal) else []

    def _named_windows(self, node: exp.Expr) -> list[exp.Expr]:
        found: list[exp.Expr] = []
        window: exp.Expr | None = node if type(node) is exp.Window else None
        while window and (window := self._windows.get(window.text("alias").lower())) and window not in found:
            found.append(window)
        return [part for window in found for part in window.iter_expressions() if type(part) is not exp.Identifier]

    def _word(self, node: exp.Expr, form: list[str], parts: list[ir.Term]) -> bool:
        name = node.name.lower()
        form.append(name)
        in_string = isinstance(node, roles.NAMED_IN_STRING)
        if in_string and node.expressions:  # It names a function.
            self._walk(list(node.expressions), form, parts)
        elif in_string or (name == "identifier" and type(node) is exp.Anonymous):
            text = node.this if in_string else next(iter(node.expressions), node)
            if not text.is_string:
                raise UnsupportedError("a column whose name is worked out as it runs", offset(node))
            try:
                column = exp.to_column(text.name, dialect=self._rules.parser)
            except TypeError:  # From compiled sqlglot, for text that parses as something else.
                raise UnsupportedError("IDENTIFIER of what is no column's name", offset(node)) from None
            parts.append(self.term(column))
        elif type(node) is exp.Anonymous:
            if roles.SET_FUNCTIONS.match(name):
                self._kind = "rows"
            form.append(str(len(node.expressions)))
            self._walk(list(node.expressions), form, parts)
        elif type(node) is exp.Parameter and name.isdigit() and self._rules.dollar_positions:
            parts.append(ir.Position(int(name), offset(node), True))
        return True

    def _column(self, node: exp.Expr) -> ir.Term | None:
        args = node.args
        name = args["this"]
        if type(name) is not exp.Identifier:
            qualifier = [args[part] for part in ("catalog", "db", "table") if args.get(part)]
            of = ir.Ref(tuple(map(self.key, qualifier)), offset(qualifier[0])) if qualifier else None
            if of and type(name) is exp.Parameter and name.name.isdigit():
                return ir.Position(int(name.name), of.at, True, of)
            return self._star(name, of) if type(name) is exp.Star else self.call([name])
        if args.get("db"):
            ref = self.ref(node)
        elif table := args.get("table"):
            ref = ir.Ref((self.key(table), self.key(name)), table.meta.get("start", 0), self._within)
        else:
            ref = ir.Ref((self.key(name),), name.meta.get("start", 0), self._within)
        return None if self._variables and ref.parts[0].lower() in self._variables else ref

    def _own_term(self, node: exp.Expr) -> ir.Term | None:
        if isinstance(node, exp.Query):
            return ir.Nested(self._query(node))
        if isinstance(node, exp.Exists) and isinstance(node.this, exp.Query):
            return ir.Nested(self._query(node.this), True)
        if isinstance(node, exp.Array) and len(node.expressions) == 1 and isinstance(node.expressions[0], exp.Query):
            return ir.Carry(checksum("array"), self.term(node.expressions[0]))
        if isinstance(node, exp.Dot):
            return self._dot(node)
        if isinstance(node, exp.Star):
            return ir.Call(0) if type(node.parent) is exp.Count else self._star(node, None)
        if isinstance(node, exp.Columns):
            return self._columns(node)
        if isinstance(node, exp.Like | exp.ILike) and type(node.this) is exp.Star:
            star = self._star(node.this, None)
            star.pattern, star.exact = (
                like_pattern(node.expression.name, type(node) is exp.ILike),
                not node.args.get("negate"),
            )
            return star
        if isinstance(node, exp.PositionalColumn):
            return ir.Position(int(node.name), offset(node), True)
        return None

    def _dot(self, node: exp.Dot) -> ir.Term | None:
        left, right = node.this, node.expression
        if isinstance(left, exp.Identifier):
            if isinstance(right, exp.Identifier) and (array := lambda_input(left)):
                return ir.Member(self.term(array), self.ref(right))
            # DuckDB's `name.lower()`. Elsewhere this is `schema.function()`.
            chained = self._rules.chained_calls and left.name.lower() not in self._variables
            call = self.call([right], [left.name.lower()])
            return ir.Call(call.form, (*call.parts, self.ref(left))) if chained else call
        if isinstance(right, exp.Star):
            return self._star(right, self.term(left))
        return ir.Member(self.term(left), self.ref(right)) if isinstance(right, exp.Identifier) else None

    def _carry(self, node: exp.Expr) -> ir.Term:
        if type(node) is exp.Bracket and len(node.expressions) == 1 and node.expressions[0].is_string:
            key = node.expressions[0]
            return ir.Member(self.term(node.this), ir.Ref((key.name,), offset(key)))
        outer = self._enter(node)
        value = self.term(node.this)
        form, others = list[str](), self._named_windows(node)
        describe(node, form, others)
        rest = self.call([other for other in others if other is not node.this], form)
        self._within, self._variables = outer
        carry = ir.Carry(rest.form, value, rest.parts, isinstance(node, roles.SAME_TYPE))
        if self._rules.typed:
            self._placed[id(node.this)] = value
            carry.shape = shape([node], (value, *rest.parts), self._placed, self._rules.parser)
        return carry

    def _cast(self, node: exp.Expr) -> ir.Term:
        to = node.args["to"]
        if type(node.this) is exp.Struct and len(to.expressions) == len(node.this.expressions):
            return self._record(node.this.expressions, [field.this for field in to.expressions])
        parser = self._rules.parser
        name = type_name(to, parser)
        # More room alone changes no value, so `int` and `bigint` have one form.
        form = [node.key, types.notation(name, parser), str(parser in _CASTS_CUT_TEXT and types.length(name))]
        call = self.call([node.this, *filter(None, map(node.args.get, ("format", "default")))], form)
        call.type = name
        if self._rules.typed:
            call.shape = shape([node], call.parts, self._placed, parser)
        return call

    def _record(self, values: list[exp.Expr], names: list[Any]) -> ir.Record:
        fields = []
        for place, value in enumerate(values):
            name = names[place] if names else None
            if isinstance(value, exp.PropertyEQ):
                name, value = value.this, value.expression
            elif isinstance(value, exp.Alias):
                name, value = value.args["alias"], value.this
            term = self.term(value)
            unnamed = "" if isinstance(term, ir.Ref | ir.Star) else f"_field_{place + 1}"
            fields.append(ir.Item(term, self.stored(name) if isinstance(name, exp.Expr) else unnamed))
        return ir.Record(tuple(fields))

    def _star(self, node: exp.Expr, of: ir.Term | None) -> ir.Star:
        args = node.args
        if not all("alias" in new.args for key in ("replace", "rename") for new in args.get(key) or ()):
            raise UnsupportedError("REPLACE or RENAME without AS", offset(node))
        return ir.Star(
            node.meta.get("start", 0),
            of,
            tuple(self.ref(column) for column in args.get("except_") or ()),
            tuple((self.ref(new.args["alias"]), self.term(new.this)) for new in args.get("replace") or ()),
            tuple((self.ref(new.this), self.stored(new.args["alias"])) for new in args.get("rename") or ()),
            like_pattern(args["ilike"].name, True) if args.get("ilike") else None,
        )

    def _columns(self, node: exp.Columns) -> ir.Term:
        picker = node.this
        star = self.term(picker) if picker.is_star or isinstance(picker, exp.Like | exp.ILike) else None
        if not isinstance(star, ir.Star):
            star = ir.Star(offset(picker), pattern=picker.name if picker.is_string else None, exact=picker.is_string)
        if isinstance(picker, exp.Array) and all(name.is_string for name in picker.expressions):
            names = [ir.Item(ir.Ref((name.name.lower(),), offset(name))) for name in picker.expressions]
            star = ir.Star(star.at, ir.Record(tuple(names)))
        if self._each is None or node.args.get("unpack") or isinstance(node.parent, exp.Select):
            return star
        self._each.append(star)
        return ir.Call(0)


def like_pattern(pattern: str, any_case: bool) -> str:
    body = "".join({"%": ".*", "_": "."}.get(letter) or re.escape(letter) for letter in pattern)
    return f"{'(?i)' if any_case else ''}^{body}$"
