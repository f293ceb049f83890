"""What a Python name can stand for, as far as reading the code can tell."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Union
from zlib import crc32

Kind = Literal["pandas", "spark", "snowpark", "duckdb"]
NOT_CONSTANT = "names a column by a value that is not a constant"


class Unclear(Exception):
    """A step cannot be followed, so its frame escapes. The text, if any, completes "its Python code ..."."""


class Unreadable(Exception):
    """None of the code can be followed. The text completes "its Python code ..."."""


@dataclass(frozen=True, eq=False)
class Table:
    """A frame at one moment: a CTE."""

    name: str
    kind: Kind
    rows: str
    """The CTE that last decided its rows."""
    index: tuple[str, ...] = ()
    """Those of its columns that pandas holds in the index."""
    listed: tuple[str, ...] | None = None
    """Its columns besides the index, where the code lists them."""
    aliases: Mapping[str, Table] = field(default_factory=dict)
    past: frozenset[str] = frozenset()
    """The CTEs that it comes of."""
    right: frozenset[str] = frozenset()
    """Those that came only through the right side of its last join."""
    behind: tuple[Table, ...] = ()
    """Earlier states, latest first, in which Spark looks for what a filter or a sort names and this one lacks."""
    escaped: bool = False


class Col(NamedTuple):
    """A column. With no table, it is of whichever frame the expression is given to."""

    table: Table | None
    name: str
    at: int
    unsure: bool = False
    """The code may never read it, or it may not be a column's name at all."""


class Placed(str):
    """A string with pairs of an offset in it and the offset in the code at which that part was written."""

    places: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, text: str, places: Iterable[tuple[int, int]]) -> Placed:
        made = cls(text)
        made.places = tuple(places)
        return made


class Sql(NamedTuple):
    text: str
    at: int
    unsure: bool = False


class Whole(NamedTuple):
    """All columns of whichever frame the expression is given to. With `how`, that frame escapes."""

    how: str
    at: int


Part = Union[str, Col, Sql, Whole]  # noqa: UP007


@dataclass(frozen=True)
class Expr:
    """A value that we do not know, and what it is worked out from."""

    form: int = 0
    """A checksum of how. 0 for its one part as it is."""
    parts: tuple[Col | Sql | Whole, ...] = ()
    is_column: bool = False
    """It has a value for each row, so it is not a column's name."""
    name: str = ""
    home: Table | None = None
    """For a pandas Series with an index of columns, a table that has that index."""
    multiplies: bool = False
    """It turns a row into several."""

    @property
    def column(self) -> Col | None:
        return self.parts[0] if not self.form and self.parts and isinstance(self.parts[0], Col) else None


def of_column(column: Col) -> Expr:
    home = column.table if column.table and column.table.index else None
    return Expr(0, (column,), True, column.name, home)


def combined(how: str, values: Iterable[Expr] = (), is_column: bool = False) -> Expr:
    """Flat, so that its size follows the columns that it reads rather than the steps that made it."""
    parts: dict[object, tuple[int, Col | Sql | Whole]] = {}
    shape: list[object] = [how]
    multiplies = False
    for value in values:
        keys = ((p.table, p.name, p.unsure) if isinstance(p, Col) else p for p in value.parts)
        places = [parts.setdefault(key, (len(parts), part))[0] for key, part in zip(keys, value.parts, strict=True)]
        shape += [value.form, places]
        multiplies |= value.multiplies
    form = crc32(ascii(shape).encode()) or 1
    return Expr(form, tuple(part for _, part in parts.values()), is_column, multiplies=multiplies)


def unknown(what: str) -> Expr:
    """A value that no frame goes into."""
    return combined(what)


NO_ROWS = unknown("no rows")
"""An empty frame, as code returns when it has nothing to do."""


class Const(NamedTuple):
    value: Any
    at: int = 0


@dataclass(eq=False)
class Frame:
    held: Table


@dataclass(eq=False)
class Items:
    """A list, tuple or set. It holds an `Expr` once we have lost track of it."""

    held: tuple[Value, ...] | Expr


@dataclass(eq=False)
class Entries:
    """A dict, likewise."""

    held: dict[Any, tuple[Const, Value]] | Expr


class Outside(NamedTuple):
    """Something imported or built in."""

    path: str


class Function(NamedTuple):
    node: ast.FunctionDef | ast.Lambda
    variables: ChainMap[str, Value]


class Row(NamedTuple):
    table: Table


class Accessor(NamedTuple):
    """`df.loc` or `df.na`."""

    frame: Frame
    name: str


class Grouped(NamedTuple):
    table: Table
    keys: tuple[Expr, ...]
    how: str = ""
    as_index: bool = True
    picked: tuple[Col, ...] | None = None
    is_series: bool = False


class Given(NamedTuple):
    """An object whose behaviour we know, such as `dbt`."""

    name: str
    members: Mapping[str, Value] = {}
    call: Callable[[Call], Value] | None = None


Box = Union[Frame, Items, Entries]  # noqa: UP007
Value = Union[Const, Expr, Frame, Items, Entries, Outside, Function, Row, Accessor, Grouped, Given]  # noqa: UP007


@dataclass
class Call:
    name: str
    at: int
    args: list[Value] = field(default_factory=list)
    kwargs: dict[str, Value] = field(default_factory=dict)
    places: dict[str, int] = field(default_factory=dict)
    """Where each keyword stands."""

    def get(self, place: int | None, *names: str) -> Value | None:
        """An argument by position or keyword. None also when it is `None`."""
        named = next((self.kwargs[name] for name in names if name in self.kwargs), None)
        value = self.args[place] if place is not None and place < len(self.args) else named
        return None if isinstance(value, Const) and value.value is None else value

    def constant(self, place: int | None, name: str, default: Any = None) -> Any:
        value = self.get(place, name)
        if value is not None and not isinstance(value, Const):
            raise Unclear(f"gives `{self.name}` a `{name}` that is not a constant")
        return default if value is None else value.value

    @property
    def across(self) -> bool:
        return self.constant(None, "axis") in (1, "columns")


def is_text(value: Value | None) -> bool:
    return isinstance(value, Const) and isinstance(value.value, str)


def spread(values: Iterable[Value | None]) -> list[Value]:
    """With the items of each list in place of the list."""
    found: list[Value] = []
    for value in values:
        if isinstance(value, Items) and isinstance(value.held, tuple):
            found += value.held
        elif value is not None:
            found.append(value)
    return found


def texts(*values: Value | None) -> list[Const]:
    """Names, given one by one or in lists."""
    found = [value for value in spread(values) if isinstance(value, Const) and is_text(value)]
    if len(found) < len(spread(values)):
        raise Unclear(NOT_CONSTANT)
    return found


def first_text(*values: Value | None) -> Const:
    if not (found := texts(*values)):
        raise Unclear(NOT_CONSTANT)
    return found[0]


def entries(value: Value | None) -> list[tuple[Const, Value]]:
    if not (isinstance(value, Entries) and isinstance(value.held, dict)):
        raise Unclear(NOT_CONSTANT)
    texts(*(key for key, _ in value.held.values()))
    return list(value.held.values())
