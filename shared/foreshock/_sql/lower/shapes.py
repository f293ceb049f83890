"""An expression's operators in the order that they apply, for working out types. `signatures` says what each takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp

from foreshock._sql import ir, signatures
from foreshock._sql.lower.syntax import offset

_BOTH = "this expression"
_OPERATORS: dict[str, tuple[str, list[str]]] = {
    key: (operator, arguments.split())
    for operator, arguments, keys in (
        ("add", _BOTH, "add"),
        ("subtract", _BOTH, "sub"),
        ("multiply", _BOTH, "mul"),
        ("divide", _BOTH, "div"),
        ("modulo", _BOTH, "mod"),
        ("sign", "this", "neg abs"),
        ("round", "this decimals", "round"),
        ("floor", "this", "floor ceil"),
        ("real", _BOTH, "ln exp sqrt pow"),
        ("sum", "this", "sum"),
        ("average", "this", "avg"),
        ("extreme", "this", "max min"),
        ("count", "this", "count rank denserank rownumber"),
        ("text", "this expression replacement", "lower upper trim replace md5 initcap"),
        ("text", "this", "splitpart regexpreplace"),
        ("slice", "this start length expression", "substring left right"),
        ("length", "this", "length"),
        ("match", _BOTH, "like ilike regexplike"),
        ("concatenate", _BOTH, "dpipe"),
        ("print", "expressions", "concat concatws"),
        ("condition", _BOTH, "and or"),
        ("condition", "this", "not where having qualify"),
        ("every", "this", "logicalor logicaland"),
        ("test", "this", "is exists"),
        ("extract", "expression", "extract"),
        ("truncate", "this", "timestamptrunc"),
        ("equal", _BOTH, "eq neq nullsafeeq nullsafeneq"),
        ("equal", "this expressions", "in"),
        ("order", _BOTH, "gt gte lt lte"),
        ("order", "this low high", "between"),
        ("mix", "this expressions", "coalesce greatest least"),
        ("mix", "this default", "lag lead"),
        (ir.LAST, "this", "paren window filter ignorenulls respectnulls order ordered any all"),
        (ir.LAST, "this", "anyvalue first last firstvalue lastvalue nthvalue argmax argmin limit havingmax"),
        (ir.LAST, "expressions", "distinct"),
    )
    for key in keys.split()
}
"""By sqlglot's key for a node: its operator, and which of its arguments are the operands."""

_CONSTANTS = {"null": signatures.NULL, "boolean": "boolean", "currentdate": "date", "currenttimestamp": "timestamptz"}


class _Applied(NamedTuple):
    operator: str
    operands: Sequence[exp.Expr | _Applied | ir.Step]
    type: str = ""


def shape(
    nodes: Sequence[exp.Expr], parts: Sequence[ir.Term], placed: dict[int, ir.Term], parser: str
) -> tuple[ir.Step, ...]:
    """`placed` has the term that each node other than a column became, by the node's id.

    `sum(a + 1)` gives: part 0, an integer literal, add, sum.
    """
    places = {id(part): place for place, part in enumerate(parts)}
    columns = {part.at: place for place, part in enumerate(parts) if type(part) is ir.Ref}

    def place_of(node: exp.Expr) -> int | None:
        if id(node) in placed:
            return places.get(id(placed[id(node)]))
        return columns.get(offset(node.parts[0])) if isinstance(node, exp.Column) and node.parts else None

    return _in_order(nodes[0] if len(nodes) == 1 else _Applied(ir.APART, nodes), place_of, parser)


def type_name(to: exp.Expr, parser: str) -> str:
    """Generating SQL is slow, and most types are one word with at most two sizes."""
    sizes = [each.name for each in to.expressions if type(each) is exp.DataTypeParam and not each.expression]
    if len(sizes) < len(to.expressions) or not isinstance(to.this, exp.DataType.Type) or to.args.get("kind"):
        return to.sql(parser).lower()
    name: str = to.this.value.lower()
    if sizes:
        return f"{name}({', '.join(sizes).lower()})"
    return "real" if name == "float" else name


def _in_order(
    root: exp.Expr | _Applied, place_of: Callable[[exp.Expr], int | None], parser: str
) -> tuple[ir.Step, ...]:
    # No recursion, since generated SQL chains thousands of operators.
    steps: list[ir.Step] = []
    stack: list[exp.Expr | _Applied | ir.Step] = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, ir.Step):
            steps.append(node)
        elif isinstance(node, _Applied):
            steps.append(ir.Step(node.operator, len(node.operands), node.type))
            stack += node.operands
        elif (place := place_of(node)) is not None:
            steps.append(ir.Step(ir.PART, place))
        else:
            stack.append(_special(node, parser) or _by_table(node))
    return tuple(reversed(steps))


def _by_table(node: exp.Expr) -> _Applied:
    children = [] if isinstance(node, exp.Column | exp.Query) else list(node.iter_expressions())
    operator, arguments = _OPERATORS.get(node.key, ("", []))
    operands = [child for argument in arguments for child in children if child.arg_key == argument]
    if not operator or (operator == ir.LAST and len(operands) != 1):
        return _Applied("", children)
    others = [child for child in children if child.arg_key not in arguments]
    applied = _Applied(operator, operands or [_Applied("", ())])
    return _Applied(ir.LAST, [*others, applied]) if others else applied


def _special(node: exp.Expr, parser: str) -> _Applied | None:
    args = node.args
    if node.key in _CONSTANTS:
        return _Applied("", (), _CONSTANTS[node.key])
    if isinstance(node, exp.Literal):
        number = signatures.INTEGER_LITERAL if node.is_int else "decimal"
        return _Applied("", (), signatures.string_literal(node.name, parser) if node.is_string else number)
    if isinstance(node, exp.Interval):
        return _Applied("", list(node.iter_expressions()), "interval")
    if isinstance(node, exp.Cast):
        operator = "" if isinstance(node, exp.TryCast) else "cast"
        return _Applied(operator, [node.this], type_name(args["to"], parser))
    if isinstance(node, exp.Case):
        tests = [_Applied("equal", [node.this, when.this]) if node.this else when.this for when in args["ifs"]]
        return _choice(tests, [*(when.args["true"] for when in args["ifs"]), args.get("default")])
    if isinstance(node, exp.If):
        return _choice([node.this], [args["true"], args.get("false")])
    if isinstance(node, exp.Nullif):
        return _Applied(ir.LAST, [_Applied("equal", [node.this, node.expression]), _Applied("mix", [node.this])])
    if isinstance(node, exp.In) and args.get("query"):
        return _Applied("order", [node.this, args["query"]])  # DuckDB casts less here than under `=`.
    if isinstance(node, exp.Lag | exp.Lead) and args.get("default") and parser == "duckdb":
        return _Applied(ir.LAST, [_Applied("store", [node.this, args["default"]]), node.this])
    if isinstance(node, exp.Substring) and parser == "postgres":  # It takes a pattern as well as a place.
        return _Applied(ir.LAST, [*_besides_this(node), _Applied("text", [node.this])])
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return _Applied("condition", [node.this])
    if isinstance(node, exp.GroupConcat) and parser in ("postgres", "bigquery"):
        return _Applied("text", [node.this])
    return None


def _besides_this(node: exp.Expr) -> list[exp.Expr]:
    return [child for child in node.iter_expressions() if child is not node.this]


def _choice(tests: Sequence[exp.Expr | _Applied], values: Sequence[exp.Expr | None]) -> _Applied:
    return _Applied(ir.LAST, [_Applied("condition", tests), _Applied("mix", [each for each in values if each])])
