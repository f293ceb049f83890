"""The shape that a SQL type's name stands for. `_sql/types.py` knows what fits in each plain one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from math import inf

from foreshock._contracts.formats.entries import nearest
from foreshock._contracts.inventory import Field, Kind, Shape
from foreshock._sql.types import measure, struct_fields

_SYNONYMS = {
    name: same
    for same, names in {
        "text": "str varchar2 nvarchar2 ntext clob nclob longtext mediumtext citext",
        "decimal": "fixed",
        "real": "float32 binary_float",
        "double": "binary_double",
        "timestamp": "datetime2 datetime64 smalldatetime",
        "timestamptz": "datetimeoffset",
        "interval": "duration",
        "uuid": "uniqueidentifier",
        "smallint": "serial2",
        "int": "serial4",
        "bigint": "serial8",
        "utinyint": "uint8",
        "usmallint": "uint16",
        "uint": "uint32",
        "ubigint": "uint64",
    }.items()
    for name in names.split()
}
_UNMEASURED: dict[Kind, str] = {
    "bytes": "bytes bytea binary varbinary blob tinyblob mediumblob longblob raw image",
    "any": "any",
    "object": "object struct record row dict json jsonb variant super",
    "array": "array list",
    "map": "map hstore",
    "time": "time timetz",
}
_KINDS = {name: kind for kind, names in _UNMEASURED.items() for name in names.split()}
_PLAIN: dict[str, Kind] = {"boolean": "boolean", "date": "date", "interval": "duration"}
COMMON_NAMES = (
    "string", "text", "varchar", "integer", "int", "bigint", "smallint", "number", "decimal", "numeric", "float",
    "double", "boolean", "date", "time", "timestamp", "timestamptz", "datetime", "uuid", "bytes", "json", "object",
    "array", "map",
)  # fmt: skip

_PLAIN_TYPE = re.compile(
    r"(?P<word>\w+)(?: varying| precision)? ?(?:\((?P<size>\d{1,12}|max|\*)(?: char| byte)?(?:, ?-?\d{1,4})?\))?"
    r"(?: (?:un)?signed| zerofill| binary| ascii| unicode| sub_type \w+"
    r"| with(?:out)? (?:local )?time zone| (?:year|month|day|hour|minute|second|to)\b.*)*"
)
_ARRAY = re.compile(r"(.+?) ?(?:\[(\d{0,9})\]| array(?: ?\[\d*\])?)", re.IGNORECASE)
_WRAPPED = re.compile(r"(array|list|nullable|lowcardinality) ?[<(\[](.+)[>)\]]", re.IGNORECASE)
_MAP = re.compile(r"map ?[<(]((?:[^,()]|\([^()]*\))+),(.+)[>)]", re.IGNORECASE)
_HOLDER = re.compile(r"(struct|row|object|union|enum|set) ?([<(].*[>)])", re.IGNORECASE)
_QUOTED = r"'[^']*(?:''[^']*)*'" + r'|"[^"]*"'
_MEMBER_NOTE = re.compile(rf""" comment (?:{_QUOTED})| options ?\((?:{_QUOTED}|[^()'"])*\)""", re.IGNORECASE)
_NOT_NULL = re.compile(r" not null$", re.IGNORECASE)
_NAMED = re.compile(r"""((?:[\w$.]|"[^"]+"|`[^`]+`|\[[^]]+\])+) ?(\(.*\))?""")


class UnreadableTypeError(ValueError):
    def __init__(self, text: str) -> None:
        super().__init__(f"`{text[:80]}` is not a type.")


def is_unknown(shape: Shape) -> bool:
    """Whether it is, or holds, a type that is known only by its name, as an extension's is."""
    inner = [part for part in (shape.item, shape.key, *(each.shape for each in shape.fields.values())) if part]
    return "logical type" in shape.meaning or any(map(is_unknown, inner))


def misspelt(text: str) -> str:
    """The common type that an unknown one is a letter or so away from."""
    word = re.split(r"[(\[ ]", text)[0]
    near = nearest(word, COMMON_NAMES, 0.83) if word.isalpha() else ""
    return near if near != word.lower() and abs(len(near) - len(word)) <= 1 else ""


def shape_of_type(text: str, dialect: str = "", defined: Callable[[str], Shape | None] | None = None) -> Shape:
    """A new shape. `defined` looks up the user's own types.

    >>> shape_of_type("int4").maximum, shape_of_type("character varying(20)[]").item.length
    (2147483647, 20)
    """
    spelled = " ".join(text.split())
    try:
        return _Types(dialect, defined or (lambda _: None)).read(spelled)
    except RecursionError:
        raise UnreadableTypeError(spelled) from None


class _Types:
    def __init__(self, dialect: str, defined: Callable[[str], Shape | None]) -> None:
        self.dialect = dialect
        self.defined = defined

    def read(self, text: str) -> Shape:
        text = text.strip()
        if own := self.defined(text):
            return replace(own, spelled=text)
        shape = self._list(text) or self._plain(text) or self._nested(text) or self._named(text)
        shape.spelled = text
        return shape

    def _list(self, text: str) -> Shape | None:
        if found := _ARRAY.fullmatch(text):
            return Shape("array", item=self.read(found[1]), length=int(found[2]) if found[2] else None)
        if found := _WRAPPED.fullmatch(text):
            inner = self.read(_NOT_NULL.sub("", found[2]))
            return Shape("array", item=inner) if found[1].lower() in ("array", "list") else inner
        return None

    def _plain(self, text: str) -> Shape | None:
        lowered = re.sub(r"^pg_catalog\.|^national |^\[(\w+)\]", r"\1", text.lower())
        lowered = re.sub(r" (?=[(),])|(?<=\() ", "", lowered)
        found = _PLAIN_TYPE.fullmatch(lowered)
        if not found:
            return None
        word, size = found["word"], int(found["size"]) if (found["size"] or "").isdecimal() else None
        if word in ("time", "timetz"):
            zoned = word == "timetz" or " with " in lowered
            return Shape("time", precision=self._digits(size), meaning={"time zone": "UTC" if zoned else "local"})
        if word in _KINDS:
            return Shape(_KINDS[word], length=size)
        if word == "mediumint":
            least = 0 if "unsigned" in lowered else -(2**23)
            return Shape("integer", minimum=least, maximum=least + 2**24 - 1)
        if word == "tinytext":
            return Shape("string", length=255)
        if self.dialect == "mysql" and word in ("datetime", "timestamp"):
            zone = "UTC" if word == "timestamp" else "local"
            return Shape("timestamp", precision=self._digits(size), meaning={"time zone": zone})
        name = _SYNONYMS.get(word, word) + lowered[len(word) :].replace("(*", "(38")
        if "int" not in word:
            name = name.replace(" unsigned", "")
        return _measured(*measure(name, self.dialect))

    def _digits(self, stated: int | None) -> int:
        """Of a second."""
        return stated if stated is not None else 0 if self.dialect == "mysql" else 6

    def _nested(self, text: str) -> Shape | None:
        """Each member is read as it is written, since a dialect's parser drops the sizes that it ignores."""
        if found := _MAP.fullmatch(text):
            return Shape("map", key=self.read(found[1]), item=self.read(found[2]))
        found = _HOLDER.fullmatch(text)
        if not found:
            return None
        word = found[1].lower()
        if word in ("enum", "set"):
            enum = Shape("string", values=dict.fromkeys(_labels(text)))
            return enum if word == "enum" else Shape("array", item=enum)
        members = struct_fields("struct" + _MEMBER_NOTE.sub("", found[2]))
        if not members:
            raise UnreadableTypeError(text)
        if word == "union":
            return Shape("union", options=[self.read(member) for _, member in members])
        fields = {}
        for name, member in members:
            bare = _NOT_NULL.sub("", member)
            fields[name.lower()] = Field(
                name.lower(), replace(self.read(bare), nullable=bare == member), bare != member
            )
        return Shape("object", fields=fields)

    def _named(self, text: str) -> Shape:
        found = _NAMED.fullmatch(re.sub(r"(?i)^bit varying", "varbit", text))
        if not found:
            raise UnreadableTypeError(text)
        name = re.sub(r'["`\[\] ]', "", found[1].rpartition(".")[2] + (found[2] or "")).lower()
        return self._plain(name) or Shape("string", meaning={"logical type": name})


def _labels(enum: str) -> list[str]:
    from sqlglot import errors, exp, parse_one

    try:
        return [label.name for label in parse_one(enum, read="mysql", into=exp.DataType).expressions]
    except errors.SqlglotError:
        raise UnreadableTypeError(enum) from None


def _measured(base: str, capacity: tuple[float, ...]) -> Shape | None:
    size = None if not capacity or capacity[0] == inf else int(capacity[0])
    if base == "integer":
        return Shape("integer", minimum=-capacity[0], maximum=capacity[1])
    if base == "decimal":
        if size is None:
            return Shape("decimal")
        return Shape("decimal", precision=len(str(size).strip("0")) + int(capacity[2]), scale=int(capacity[2]))
    if base == "float":
        return Shape("float", precision=32 if capacity[0] <= 2**24 else 64)
    if base in ("text", "char"):
        return Shape("string", length=size, limits={"padding": "to its length"} if base == "char" else {})
    if base in ("timestamp", "timestamptz"):
        return Shape("timestamp", precision=size, meaning={"time zone": "local" if base == "timestamp" else "UTC"})
    if base == "uuid":
        return Shape("string", meaning={"format": "uuid"})
    return Shape(_PLAIN[base]) if base in _PLAIN else None
