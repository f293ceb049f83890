"""Just enough about types to judge a retype. Reads type names as text, so that a warm question needs no parser."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple


class _Type(NamedTuple):
    base: str
    capacity: tuple[float, ...] = ()
    """Grows, part by part, with the values that fit. For a number: how far below zero, how far above, and scale."""


def _integer(bits: int, signed: bool = True) -> _Type:
    return _Type("integer", (2 ** (bits - 1), 2 ** (bits - 1) - 1, 0) if signed else (0, 2**bits - 1, 0))


def _decimal(precision: int, scale: int = 0) -> _Type:
    largest = 10 ** (min(precision, 1000) - min(scale, 1000)) - 1
    return _Type("decimal", (largest, largest, scale))


def _named(*entries: tuple[str, _Type]) -> dict[str, _Type]:
    return {name: known for names, known in entries for name in names.split()}


_REAL, _DOUBLE = _Type("float", (2**24, 2**24, 0)), _Type("float", (2**53, 2**53, 0))
_INSTANT = _Type("timestamptz", (6,))
_INTEGERS = "tinyint byteint smallint int integer bigint"

_NAMES = _named(
    ("tinyint int1 byte byteint", _integer(8)),
    ("smallint int2 int16 short smallserial", _integer(16)),
    ("int integer int4 int32 serial", _integer(32)),
    ("bigint int8 int64 long bigserial", _integer(64)),
    ("hugeint int128", _integer(128)),
    ("utinyint", _integer(8, signed=False)),
    ("usmallint", _integer(16, signed=False)),
    ("uinteger uint", _integer(32, signed=False)),
    ("ubigint", _integer(64, signed=False)),
    ("decimal numeric number dec", _Type("decimal", (inf, inf, inf))),
    ("bignumeric bigdecimal", _decimal(76, 38)),
    ("real float4", _REAL),
    ("float double float8 float64", _DOUBLE),
    ("text string varchar nvarchar", _Type("text", (inf,))),
    ("char character nchar bpchar", _Type("char", (inf,))),
    ("bool boolean", _Type("boolean")),
    ("date", _Type("date")),
    ("timestamp datetime timestamp_ntz timestampntz timestamp_us", _Type("timestamp", (6,))),
    ("timestamp_s", _Type("timestamp", (0,))),
    ("timestamp_ms", _Type("timestamp", (3,))),
    ("timestamp_ns", _Type("timestamp", (9,))),
    ("timestamptz timestamp_tz timestamp_ltz timestampltz", _INSTANT),
    ("interval", _Type("interval")),
    ("uuid", _Type("uuid")),
)
_UNPADDED = ("char character nchar bpchar", _Type("text", (inf,)))
_SPARK = _named(("decimal numeric dec", _decimal(10)), ("float", _REAL), ("timestamp", _INSTANT))
_TRINO = _named(("decimal", _decimal(38)), ("timestamp", _Type("timestamp", (3,))))
_DIALECT_NAMES = {
    "duckdb": _named(("decimal numeric dec", _decimal(18, 3)), ("float", _REAL), _UNPADDED),
    "snowflake": _named(
        (f"{_INTEGERS} decimal numeric number dec", _decimal(38)),
        ("real float4", _DOUBLE),
        ("char character nchar", _Type("text", (1,))),
        ("timestamp datetime timestamp_ntz timestampntz", _Type("timestamp", (9,))),
    ),
    "bigquery": _named((_INTEGERS, _integer(64)), ("decimal numeric", _decimal(38, 9)), ("timestamp", _INSTANT)),
    "redshift": _named(("decimal numeric", _decimal(18))),
    **dict.fromkeys(("spark", "databricks"), _SPARK),
    **dict.fromkeys(("trino", "athena"), _TRINO),
}
"""By sqlglot dialect: the names that mean something else there."""

_SPELLED_OUT = (
    (re.compile(r"^(character|char|nchar) varying"), "varchar"),
    (re.compile(r"^timestamp ?(\(\d+\))? with (local )?time zone"), r"timestamptz\1"),
    (re.compile(r"^(\w+)(\(\d+\))? unsigned"), r"u\1"),
)
_KINDS = {"integer": "i", "decimal": "d", "float": "f", "text": "s", "char": "s", "boolean": "b", "date": "D"}
_KINDS |= {"timestamp": "T", "timestamptz": "T", "interval": "V", "uuid": "u"}
_FAMILIES = dict.fromkeys("ildf", "number") | {"s": "text", "b": "boolean", "D": "time", "T": "time"}
_WIDER_BASES = {("integer", "decimal"), ("decimal", "integer"), ("integer", "float")}


@lru_cache(maxsize=1024)
def _read(text: str, parser: str = "") -> _Type:
    lowered = " ".join(text.lower().split())
    for pattern, name in _SPELLED_OUT:
        lowered = pattern.sub(name, lowered)
    word = re.split(r"\W", lowered)[0]
    known = _DIALECT_NAMES.get(parser, {}).get(word) or _NAMES.get(word)
    if known is None or "[" in lowered or lowered.endswith(" array"):
        return _Type(f"other {lowered}")
    sizes = [int(size) for size in re.findall(r"(?<=[(,]) ?(\d{1,12})", lowered)]
    if not sizes or known.base == "integer":
        return known
    if known.base == "decimal":
        return _decimal(*sizes[:2])
    if known.base == "float":
        return _REAL if sizes[0] <= 24 else _DOUBLE
    return known._replace(capacity=(sizes[0],))


def measure(type_name: str, parser: str = "") -> tuple[str, tuple[float, ...]]:
    """Its base, such as `integer` or `timestamptz`, and what fits in it. A base that is unknown starts with `other`."""
    return _read(type_name, parser)


def kind(type_name: str) -> str:
    """One of the letters that `signatures` is written in, or nothing for any other type."""
    known = _read(type_name)
    return "l" if known.base == "integer" and known.capacity[1] >= 2**31 else _KINDS.get(known.base, "")


def family(type_name: str) -> str:
    """number, text, boolean, time, or nothing for any other."""
    return _FAMILIES.get(kind(type_name), "")


def has_time_zone(type_name: str) -> bool:
    return _read(type_name).base == _INSTANT.base


def same_type(one: str, other: str, parser: str = "") -> bool:
    return _read(one, parser) == _read(other, parser)


def widens(old: str, new: str, parser: str = "") -> bool:
    """Whether every value of the old type stays what it is in the new one.

    >>> widens("int", "bigint"), widens("varchar(20)", "varchar(10)"), widens("int", "numeric(12, 2)")
    (True, False, True)
    """
    before, after = _read(old, parser), _read(new, parser)
    if before.base == "char":
        return before == after  # It is padded to its length.
    related = before.base == after.base or (before.base, after.base) in _WIDER_BASES
    return related and all(was <= now for was, now in zip(before.capacity, after.capacity, strict=False))


@lru_cache(maxsize=1024)
def notation(type_name: str, parser: str = "") -> str:
    """Equal for two types that round and print a value alike, as long as it fits both."""
    known = _read(type_name, parser)
    if known.base == "decimal":
        return f"decimal {known.capacity[2]}"
    return known.base if known.base in ("integer", "text") else f"{known.base} {known.capacity}"


def length(type_name: str) -> float:
    known = _read(type_name)
    return known.capacity[0] if known.base == "text" else inf


def common(type_names: Sequence[str], parser: str = "") -> str:
    """The type that values of all these take together, as under COALESCE. Nothing if one of them is unknown."""
    if not all(map(kind, type_names)):
        return type_names[0] if len(set(type_names)) == 1 else ""

    def rank(name: str) -> tuple[int, tuple[float, ...]]:
        return "bildfDTVus".index(kind(name)), _read(name, parser).capacity[::-1]

    return max(type_names, key=rank)


def roomy(type_name: str, parser: str = "") -> str:
    """The type of a sum or product of such values. Warehouses differ in the precision that they give a decimal."""
    known = _read(type_name, parser)
    return f"decimal(38, {known.capacity[2]})" if known.base == "decimal" and known.capacity[2] < inf else type_name


_STRUCT = re.compile(r"(?:array\s*[<(]\s*)*(?:struct|row)\s*[<(]", re.IGNORECASE)
_FIELD = re.compile(r'\s*(?:"([^"]+)"|`([^`]+)`|(\w+))[\s:]+(.+)', re.DOTALL)


def struct_fields(type_name: str) -> list[tuple[str, str]]:
    """The names and types of the fields of a struct, or of an array of structs.

    >>> struct_fields("array<struct<sku string, price numeric(9, 2)>>")
    [('sku', 'string'), ('price', 'numeric(9, 2)')]
    """
    opening = _STRUCT.match(type_name)
    fields = [_FIELD.match(text) for text in _split_until_closed(type_name[opening.end() :])] if opening else []
    return [(field[1] or field[2] or field[3], field[4].strip()) for field in fields if field] if all(fields) else []


def _split_until_closed(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in re.finditer(r'"[^"]*"|`[^`]*`|[<>(),]', text):
        depth += (mark[0] in "<(") - (mark[0] in ">)")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            yield text[start : mark.start()]
            start = mark.end()
        if depth < 0:
            return
