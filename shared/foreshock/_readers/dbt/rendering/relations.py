"""Stand-ins for the relations and columns that dbt hands to templates."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from foreshock._readers.dbt.rendering.sandbox import StandIn

_PARTS = ("database", "schema", "identifier")
_BACKTICKS = ("bigquery", "spark", "databricks")
_STRINGS = ("text", "character varying", "character", "varchar", "string")
_FLOATS = ("real", "float", "float4", "float8", "float64", "double", "double precision")
_INTEGER = re.compile(r"u?(?:tiny|small|big|huge)?(?:int(?:eger|\d+)?|serial\d?)")
_SIZED = re.compile(r"([\w ]+?)\s*\((\d+)(?:,\s*(\d+))?\)")
_BIGQUERY_TYPES = {"TEXT": "STRING", "FLOAT": "FLOAT64", "INTEGER": "INT64"}


def quoted(adapter: str, name: Any) -> str:
    return f"`{name}`" if adapter in _BACKTICKS else '"' + str(name).replace('"', '""') + '"'


@dataclass(frozen=True, eq=False, repr=False)
class Relation(StandIn, Mapping[str, Any]):
    """A mapping, as dbt's is: that is how macros tell it from text."""

    adapter: str
    database: str | None
    schema: str | None
    identifier: str | None
    type: str | None = None
    node_id: str = ""
    written: str = ""
    """Its name as dbt rendered it, while no part has been changed."""
    hidden: Mapping[str, bool] = field(default_factory=dict)
    quoting: Mapping[str, bool] = field(default_factory=dict)

    name = table = property(lambda self: self.identifier)
    project = property(lambda self: self.database)
    dataset = property(lambda self: self.schema)
    is_cte = property(lambda self: self.type == "cte")
    is_view = property(lambda self: self.type == "view")
    is_table = property(lambda self: self.type == "table")

    def render(self) -> str:
        parts = ((part, getattr(self, part)) for part in _PARTS if not self.hidden.get(part))
        return self.written or ".".join(
            quoted(self.adapter, name) if self.quoting.get(part, self.adapter != "snowflake") else name
            for part, name in parts
            if name
        )

    def include(self, **parts: bool) -> Relation:
        return replace(self, written="", hidden={**self.hidden, **{part: not on for part, on in parts.items()}})

    def quote(self, **parts: bool) -> Relation:
        return replace(self, written="", quoting={**self.quoting, **parts})

    def replace_path(self, **path: Any) -> Relation:
        return replace(self, written="", node_id="", **path)

    def incorporate(self, path: Mapping[str, str] | None = None, type: str | None = None) -> Relation:
        return replace(self.replace_path(**path) if path else self, type=type or self.type)

    def without_identifier(self) -> Relation:
        return self.replace_path(identifier=None)

    def __getitem__(self, key: str) -> Any:
        return {"metadata": {"type": "Relation"}, **{part: getattr(self, part) for part in _PARTS}}[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_PARTS)

    def __len__(self) -> int:
        return len(_PARTS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Relation) and self.render() == other.render()

    def __hash__(self) -> int:
        return hash(self.render())

    def __repr__(self) -> str:
        return self.render()


class Column(StandIn):
    """`type_of` is called only when the template depends on the type."""

    def __init__(self, adapter: str, name: str, type_of: Callable[[], str]) -> None:
        self.name = self.column = name
        self.quoted = quoted(adapter, name)
        self._adapter, self._type_of = adapter, type_of

    def _parts(self) -> tuple[str, int | None, int | None]:
        """DuckDB's adapter leaves the size in the type's name."""
        name = self._type_of()
        sized = _SIZED.fullmatch(name) if self._adapter != "duckdb" else None
        return (sized[1], int(sized[2]), int(sized[3]) if sized[3] else None) if sized else (name, None, None)

    dtype = property(lambda self: self._parts()[0])
    char_size = property(lambda self: self._parts()[1] if self.is_string() else None)
    numeric_precision = property(lambda self: None if self.is_string() else self._parts()[1])
    numeric_scale = property(lambda self: self._parts()[2])

    @property
    def data_type(self) -> str:
        if self.is_string() and self._adapter not in ("postgres", *_BACKTICKS):
            return f"character varying({self.string_size()})"
        return self._type_of()

    def string_size(self) -> int:
        return self._parts()[1] or (16_777_216 if self._adapter == "snowflake" else 256)

    def is_string(self) -> bool:
        return self._parts()[0].lower() in _STRINGS

    def is_float(self) -> bool:
        return self._parts()[0].lower() in _FLOATS

    def is_integer(self) -> bool:
        return bool(_INTEGER.fullmatch(self._parts()[0].lower()))

    def is_numeric(self) -> bool:
        return self._parts()[0].lower() in ("numeric", "decimal", "number")

    def is_number(self) -> bool:
        return self.is_integer() or self.is_numeric() or self.is_float()

    def literal(self, value: Any) -> str:
        return f"cast({value} as {self.data_type})" if self._adapter in _BACKTICKS else f"{value}::{self.data_type}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and (self.name, self.dtype) == (other.name, other.dtype)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Column {self.name}>"


@dataclass
class Relations(StandIn):
    """`api.Relation`"""

    adapter: str

    def create(
        self, database: Any = None, schema: Any = None, identifier: Any = None, type: str | None = None
    ) -> Relation:
        return Relation(self.adapter, database, schema, identifier, type)

    @staticmethod
    def add_ephemeral_prefix(name: str) -> str:
        return f"__dbt__cte__{name}"


@dataclass
class Columns(StandIn):
    """`api.Column`"""

    adapter: str

    def __call__(self, column: str, dtype: str) -> Column:
        return Column(self.adapter, column, lambda: dtype)

    def create(self, name: str, label_or_dtype: str) -> Column:
        return self(name, self.translate_type(label_or_dtype))

    def translate_type(self, dtype: str) -> str:
        labels = (
            _BIGQUERY_TYPES if self.adapter == "bigquery" else {} if self.adapter in _BACKTICKS else {"STRING": "TEXT"}
        )
        return labels.get(dtype.upper(), dtype)

    def string_type(self, size: int) -> str:
        return "string" if self.adapter in _BACKTICKS else f"character varying({size})"

    @staticmethod
    def numeric_type(dtype: str, precision: Any, scale: Any) -> str:
        return dtype if precision is None or scale is None else f"{dtype}({precision},{scale})"
