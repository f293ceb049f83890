"""Which types each operator takes and gives, by dialect, as data.

A signature is `operands > result`, in the letters of `types.kind`: i integer, l large integer, d decimal, f float,
s text, b boolean, D date, T timestamp, V interval, u UUID. `n` is any number, `t` any time and `*` anything. An operand
with dots repeats. The result `=` is the operands' common type, `+` that with room to spare, and `?` is unknown.
"""

from __future__ import annotations

import re
from functools import lru_cache

from foreshock._sql import types
from foreshock._sql.dialects import Rules

_GROUPS = str.maketrans({"n": "ildf", "t": "DT", "*": "ildfsbDTVu"})
_ANY = "*".translate(_GROUPS)
_ALIKE = "n... > {0}, s... > {0}, b... > {0}, t... > {0}, V... > {0}, u... > {0}"

_STANDARD = {
    "add": "n n > +, D il > D, il D > D, t V > T, V t > T, V V > V",
    "subtract": "n n > +, D il > D, D D > i, t t > V, t V > T, V V > V",
    "multiply": "n n > +, n V > V, V n > V",
    "divide": "n n > +, V n > V",
    "modulo": "n n > +",
    "sign": "n > =, V > V",
    "round": "n > =, n il > ?",
    "floor": "n > =",
    "real": "n... > f",
    "sum": "il > l, df > +, V > V",
    "average": "ilf > f, d > +, V > V",
    "extreme": "* > =",
    "count": "* > l",
    "text": "s... > s",
    "slice": "s > s, s il... > s",
    "length": "s > i",
    "match": "s... > b",
    "concatenate": "*... > s",
    "print": "*... > s",
    "condition": "b... > b",
    "every": "b > b",
    "test": "* > b",
    "extract": "tV > l",
    "truncate": "t > =, V > V",
    "equal": _ALIKE.format("b"),
    "order": _ALIKE.format("b"),
    "mix": _ALIKE.format("="),
    "union": _ALIKE.format("="),
    "store": "n n > ?, s * > ?, b b > ?, t t > ?, V V > ?, u u > ?",
    "cast": "* * > ?",
}
"""`store` takes the table's type and the value's. `cast` takes the type to cast to and the value's."""

_DIALECTS = {
    "postgres": {
        "add": "n n > +, D i > D, i D > D, t V > T, V t > T, V V > V",
        "subtract": "n n > +, D i > D, D D > i, t t > V, t V > T, V V > V",
        "modulo": "ild ild > +",
        "round": "ilf > f, d > =, ild i > d",
        "floor": "ilf > f, d > =",
        "real": "ilf > f, f n > f, n f > f, il il > f, ild... > d",
        "sum": "i > l, l > d, df > +, V > V",
        "average": "ild > d, f > f, V > V",
        "extreme": "nstV > =",
        "slice": "s > s, s i... > s",
        "concatenate": "s * > s, * s > s",
        "extract": "tV > d",
        "truncate": "t > T, V > V",
        "cast": "s * > ?, * s > ?, n n > ?, i b > ?, b ib > ?, t t > ?, V V > ?, u u > ?",
    },
    "duckdb": {
        "add": "n n > +, D i > D, i D > D, t V > T, V t > T, V V > V",
        "subtract": "n n > +, D i > D, D D > l, t t > V, t V > T, V V > V",
        "divide": "n n > f, V n > V",
        "round": "n > =, n i > ?",
        "floor": "ilf > f, d > =",
        "sum": "ilb > l, df > +, V > V",
        "average": "n > f, t > T, V > V",
        "condition": "nsb... > b",
        "truncate": "t > T, V > V",
        "equal": "nsb... > b, st... > b, sV... > b, su... > b",
        "order": _ALIKE.format("b") + ", ilb... > b",
        "mix": _ALIKE.format("=") + ", ilb... > =",
        "union": "nb nb > =, t t > =, V V > =, u u > =, s * > s, * s > s",
        "store": "s * > ?, * s > ?, nb nb > ?, t t > ?, V V > ?, u u > ?",
        "cast": "s * > ?, * s > ?, nb nb > ?, t t > ?, V V > ?, u u > ?",
    },
    "bigquery": {
        "divide": "ilf ilf > f, n n > +, V n > V",
        "subtract": "n n > +, D il > D, t t > V, t V > ?, V V > V",
        "add": "n n > +, D il > D, il D > D, t V > ?, V t > ?, V V > V",
        "modulo": "ild ild > +",
        "round": "ilf > f, d > =, n il > ?",
        "floor": "ilf > f, d > =",
    },
    "trino": {
        "add": "n n > +, t V > ?, V t > ?, V V > V",
        "subtract": "n n > +, t t > V, t V > ?, V V > V",
        "concatenate": "s... > s",
    },
}
_DIALECTS["athena"] = _DIALECTS["trino"]

_KEEP_VALUES = frozenset(
    {"add", "subtract", "multiply", "modulo", "sign", "round", "floor", "real", "sum", "average", "extreme"}
    | {"count", "test", "equal", "order", "mix", "condition", "store"}
)
_RESULTS = {"i": "int", "l": "bigint", "f": "double", "s": "text", "b": "boolean", "D": "date", "T": "timestamp"}
_RESULTS |= {"V": "interval", "d": "decimal", "?": ""}

NULL = "null"
INTEGER_LITERAL = "1"
"""With NULL and any `'text`, the types of literals, which adapt to what they meet."""

_LITERAL_KINDS = (
    ("ildf", re.compile(r"\s*[-+]?\d+\s*")),
    ("df", re.compile(r"\s*[-+]?([\d.]+(e[-+]?\d+)?|nan|inf(inity)?)\s*", re.IGNORECASE)),
    ("b", re.compile(r"\s*([01tfyn]|true|false|yes|no|on|off)\s*", re.IGNORECASE)),
    ("DT", re.compile(r".*(\d{4}|\d[-/]\d).*|now|today|tomorrow|yesterday|epoch|-?infinity", re.IGNORECASE)),
    ("u", re.compile(r"[-{}0-9a-f]{32,}", re.IGNORECASE)),
    ("V", re.compile(r".*\d.*")),
)
_STRINGS_BECOME = {"bigquery": "DT", "trino": "", "athena": ""}


def string_literal(text: str, parser: str) -> str:
    """The type of a string literal: a quote, then the kinds that it can be read as."""
    kinds = "".join(kinds for kinds, pattern in _LITERAL_KINDS if pattern.fullmatch(text))
    kinds += "il" if parser == "duckdb" and "d" in kinds else ""
    return "'s" + "".join(sorted(set(kinds) & set(_STRINGS_BECOME.get(parser, _ANY))))


def settled(type_name: str) -> str:
    """The type that a literal takes when it meets nothing. Under UNION it may still meet a column."""
    if type_name == NULL or type_name.startswith("'"):
        return "text" if type_name == "'s" else ""
    return "int" if type_name == INTEGER_LITERAL else type_name


def refuses(rules: Rules, operator: str, *operands: str) -> bool:
    """Whether the warehouse has no way to apply the operator to these types. An unknown type fits anywhere."""
    return rules.casts != "loose" and operator in _STANDARD and not _results(rules.parser, operator, operands)


def result(rules: Rules, operator: str, *operands: str) -> str:
    """The type that the operator gives, or nothing if we cannot tell."""
    found = _results(rules.parser, operator, operands) if operator in _STANDARD else ()
    typed = [each for each in operands if each != NULL and not each.startswith("'")]
    if not typed and found[:1] == ("=",):
        return "text" if any(each != NULL for each in operands) else ""
    if not found or (len(set(found)) > 1 and not (typed and all(map(_kind, typed)))):
        return ""
    if found[0] not in "=+":
        return _RESULTS[found[0]]
    columns = [each for each in typed if each != INTEGER_LITERAL] or ["int"]
    common = types.common(columns, rules.parser)
    if INTEGER_LITERAL in typed and types.kind(common) == "b":
        return "int"
    return types.roomy(common, rules.parser) if found[0] == "+" else common


def keeps_values(operator: str) -> bool:
    """Whether 1 and 1.00 give equal results. They do not under integer division, or once printed."""
    return operator in _KEEP_VALUES


def _kind(type_name: str) -> str:
    if type_name.startswith("'"):
        return type_name[1:]
    return "i" if type_name == INTEGER_LITERAL else types.kind(type_name)


@lru_cache(maxsize=4096)
def _results(parser: str, operator: str, operands: tuple[str, ...]) -> tuple[str, ...]:
    """Of each signature that the operands may fit, in order."""
    kinds = [set(_kind(each) or _ANY) for each in operands]
    if operator == "equal" and any(each.startswith("'") for each in operands) and "s" not in map(types.kind, operands):
        operator = "order"  # Where a text column is cast row by row, a literal that will not cast fails every time.
    found = []
    for signature in _DIALECTS.get(parser, {}).get(operator, _STANDARD[operator]).split(", "):
        *wanted, _, gives = signature.translate(_GROUPS).split()
        if wanted[-1].endswith("..."):
            wanted += wanted[-1:] * (len(kinds) - len(wanted))
        if len(wanted) == len(kinds) and all(kind.intersection(want) for kind, want in zip(kinds, wanted, strict=True)):
            found.append(gives)
    return tuple(found)
