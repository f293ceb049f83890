"""Just enough about types to judge a retype. Reads type names as text, so that a warm question needs no parser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from math import inf
from typing import NamedTuple


class _Type(NamedTuple):
    family: str
    """number, text, boolean, time, or "" for any other."""
    base: str
    capacity: tuple[float, ...] = ()
    """Grows, part by part, with the values that fit."""


_BASES = {
    name: _Type(family, base, capacity)
    for family, base, capacity, names in (
        ("number", "integer", (3, 0), "tinyint int1"),
        ("number", "integer", (5, 0), "smallint int2 short"),
        ("number", "integer", (10, 0), "int integer int4 serial"),
        ("number", "integer", (19, 0), "bigint int8 int64 long bigserial"),
        ("number", "integer", (39, 0), "hugeint int128"),
        ("number", "decimal", (), "decimal numeric number dec bignumeric bigdecimal"),
        ("number", "float", (1,), "real float4"),
        ("number", "float", (2,), "float double float8 float64"),
        ("text", "text", (), "text string varchar char character nvarchar nchar bpchar"),
        ("boolean", "boolean", (), "bool boolean"),
        ("time", "date", (), "date"),
        ("time", "timestamp", (), "timestamp datetime timestamp_ntz timestampntz"),
        ("time", "timestamptz", (), "timestamptz timestamp_tz timestamp_ltz timestampltz"),
    )
    for name in names.split()
}

_OTHER_THAN = {
    family: frozenset({"number", "text", "boolean", "time"} - {family})
    for family in ("number", "text", "boolean", "time")
}
_TEXT = frozenset({"text"})

REFUSED: dict[str, dict[str, frozenset[str]]] = {
    "strict": {
        "sum": _OTHER_THAN["number"],
        "average": _OTHER_THAN["number"],
        "multiply": _OTHER_THAN["number"],
        "add": frozenset({"text", "boolean"}),
        "text": _OTHER_THAN["text"],
        "condition": _OTHER_THAN["boolean"],
        "time": _OTHER_THAN["time"],
        **{f"{how} {family}": others for how in ("equal", "order", "mix") for family, others in _OTHER_THAN.items()},
        **{f"union {family}": others for family, others in _OTHER_THAN.items()},
        **{f"store {family}": others for family, others in _OTHER_THAN.items() if family != "text"},
    },
    "duckdb": {
        "sum": frozenset({"text", "time"}),
        "average": frozenset({"text", "boolean"}),
        "multiply": _OTHER_THAN["number"],
        "add": frozenset({"text", "boolean"}),
        "text": _OTHER_THAN["text"],
        "time": _OTHER_THAN["time"],
        **dict.fromkeys(("order number", "mix number"), frozenset({"text", "time"})),
        **dict.fromkeys(("order time", "mix time"), _OTHER_THAN["time"]),
        **dict.fromkeys(("order text", "mix text"), _OTHER_THAN["text"]),
        **dict.fromkeys(("order boolean", "mix boolean"), frozenset({"text", "time"})),
        **dict.fromkeys(("store number", "store boolean"), frozenset({"time"})),
        "store time": frozenset({"number", "boolean"}),
    },
    "loose": {},
}
"""By `Rules.casts`, then by what an expression needs: the families for which there is no implicit cast."""


@lru_cache(maxsize=1024)
def _read(text: str) -> _Type:
    lowered = " ".join(text.lower().split())
    word = re.match(r"\w*", lowered)
    known = _BASES.get("timestamptz" if re.match(r"timestamp.* with time zone", lowered) else word[0] if word else "")
    if known is None or "[" in lowered:
        return _Type("", lowered)
    sizes = [int(size) for size in re.findall(r"(?<=[(,]) ?(\d+)", lowered)]
    if known.base == "text":
        return known._replace(capacity=(sizes[0] if sizes else inf,))
    if known.base == "decimal":
        precision, scale = [*sizes, 0][:2] if sizes else (inf, inf)
        return known._replace(capacity=(precision - scale if sizes else inf, scale))
    return known


def family(type_name: str) -> str:
    return _read(type_name).family


def same_type(one: str, other: str) -> bool:
    return _read(one) == _read(other)


def widens(old: str, new: str) -> bool:
    """Whether every value of the old type stays what it is in the new one.

    >>> widens("int", "bigint"), widens("varchar(20)", "varchar(10)"), widens("int", "numeric(12, 2)")
    (True, False, True)
    """
    before, after = _read(old), _read(new)
    related = before.base == after.base or (before.base, after.base) == ("integer", "decimal")
    return related and all(was <= now for was, now in zip(before.capacity, after.capacity, strict=True))


def refuses(casts: str, need: str, type_name: str) -> bool:
    return family(type_name) in REFUSED[casts].get(need, ())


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
