"""What is left of SQL once lowered: names, where they stand, and how values and rows flow between them.

Names are keys (see `Rules.key`) unless a field says that they are stored names. `at` is an offset into the SQL.
A `form` is a checksum of everything else that was written there, so that a change of logic shows and a change
of layout does not.
"""

from __future__ import annotations

from typing import Literal, Union

import msgspec

from foreshock._estate import TableName


class _Plain(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    pass


class _Tagged(_Plain, tag_field="tag"):
    pass


class Ref(_Tagged, tag=0):
    """`a`, `t.a` or `t.a.field`: only the binder can tell which part is the column."""

    parts: tuple[str, ...]
    at: int
    within: Literal["", "aggregate", "window"] = ""


PART, LAST, APART = "part", "last", "apart"
"""Operators that give one of the term's parts, their own last operand, and nothing at all."""


class Step(_Plain):
    """One operator of an expression. It takes the results of the `count` steps before it, or names part `count`."""

    operator: str
    count: int
    type: str = ""


ANY_KEY = "*"
Key = tuple[str, bool]
"""A step of a JSON path, and whether its letter case is ignored."""


class Sense(_Plain):
    """What an expression does with the values of its parts.

    `path` takes `keys` out of its first part, and `computed` then takes a key that we cannot know. `same`, `lower` and
    `upper` give one of their parts. `shallow` looks at its part but not into it, and `opaque` may read any piece of
    it. `among` and `like` compare theirs with `literals`. `case` has conditions and results in turn, and then its ELSE.
    `field` is a path from each element of an array, which a table function makes a column of.
    """

    kind: Literal[
        "path", "field", "computed", "same", "lower", "upper", "shallow", "opaque", "among", "like", "and", "or", "not",
        "case",
    ]  # fmt: skip
    at: int = 0
    keys: tuple[Key, ...] = ()
    literals: tuple[tuple[str, int], ...] = ()
    """Each with its offset. For `like`, regular expressions."""
    name: str = ""
    """Of an opaque function."""
    is_flag: bool = False
    """A `case` with one condition, which gives null, zero or false to all the rest."""


class Call(_Tagged, tag=1):
    """Any expression whose value depends on all of its parts."""

    form: int
    parts: tuple[Term, ...] = ()
    type: str = ""
    shape: tuple[Step, ...] = ()
    """Only under `Rules.typed`."""
    sense: Sense | None = None
    """Only under `Rules.sensed`."""


class Carry(_Tagged, tag=2):
    """An expression that picks or gathers values of `value`, so that a struct's fields stay apart."""

    form: int
    value: Term
    parts: tuple[Term, ...] = ()
    same_type: bool = False
    shape: tuple[Step, ...] = ()
    """Its part 0 is `value`."""


class Record(_Tagged, tag=3):
    fields: tuple[Item, ...]


class Member(_Tagged, tag=4):
    value: Term
    field: Ref


class Nested(_Tagged, tag=5):
    query: Query
    rows_only: bool = False
    """As under EXISTS."""


class Position(_Tagged, tag=6):
    """`GROUP BY 2`, or `$2` and `#2`, which count the input's columns."""

    number: int
    at: int
    of_input: bool = False
    table: Ref | None = None
    """As in `t.$2`."""


class Star(_Tagged, tag=7):
    at: int
    of: Term | None = None
    exclude: tuple[Ref, ...] = ()
    replace: tuple[tuple[Ref, Term], ...] = ()
    rename: tuple[tuple[Ref, str], ...] = ()
    pattern: str | None = None
    """A regular expression that names must match."""
    exact: bool = True
    """False when we cannot tell which of the columns it picks."""


Term = Union[Ref, Call, Carry, Record, Member, Nested, Position, Star]  # noqa: UP007


class Item(_Plain):
    """One entry of a SELECT list."""

    term: Term
    name: str = ""
    """A stored name. Empty when it comes from the column, as for `t.a` and stars."""
    is_alias: bool = False
    kind: Literal["scalar", "aggregate", "window", "rows", "columns"] = "scalar"
    """`rows` returns a set of rows; `columns` also spreads into columns that we cannot name."""
    each: Star | None = None
    """`max(COLUMNS(*))`: one output for each column of the star."""


class TableRef(_Tagged, tag=10):
    name: TableName
    at: int


class CteRef(_Tagged, tag=11):
    number: int


class Derived(_Tagged, tag=12):
    query: Query
    lateral: bool = False


class Function(_Tagged, tag=13):
    """A table function, UNNEST or VALUES."""

    form: int
    arguments: tuple[Term, ...]
    columns: tuple[str, ...] | None
    """Stored names. None when unknown."""
    paired: bool = False
    """Each column holds the elements of the argument at its place."""
    spreads_fields: bool = False
    """If the elements of its one argument are structs, their fields are its first columns."""
    element: str | None = None
    """A stored name for each element as a whole, which comes before `columns`. Empty if it has no name."""
    inputs: tuple[Query, ...] = ()
    """Whole tables that it is given. We cannot tell which of their columns it needs."""


class Joined(_Tagged, tag=14):
    """Joins in parentheses."""

    sources: tuple[Source, ...]


class Pivot(_Plain):
    form: int
    at: int
    consumed: tuple[Term, ...]
    """What it turns into other columns or rows."""
    made: tuple[str, ...] | None
    """Stored names of the columns that it adds. None when the data decides."""
    unpivots: bool = False
    group: tuple[Term, ...] | None = None
    columns: tuple[str, ...] = ()
    """Stored names that replace those of the result's first columns."""


class Join(_Plain):
    form: int
    at: int
    on: tuple[Term, ...] = ()
    using: tuple[Ref, ...] = ()
    natural: bool = False
    side: str = ""
    filters_only: bool = False
    """SEMI and ANTI joins add no columns."""


class Source(_Plain):
    body: TableRef | CteRef | Derived | Function | Joined
    alias: str = ""
    join: Join | None = None
    columns: tuple[str, ...] = ()
    """Stored names that replace those of its first columns."""
    at: int = 0
    pivots: tuple[Pivot, ...] = ()
    pivot_alias: str = ""
    form: int = 0
    """Of what picks its rows, such as TABLESAMPLE or time travel."""


class Select(_Tagged, tag=20):
    items: tuple[Item, ...]
    sources: tuple[Source, ...] = ()
    conditions: tuple[tuple[str, Term], ...] = ()
    """Each clause, other than GROUP BY, with a term of it."""
    group: tuple[Term, ...] = ()
    group_all: bool = False
    distinct: bool = False
    form: int = 0
    as_struct: bool = False
    as_value: bool = False
    group_in_sets: bool = False
    """ROLLUP and the like, where the order of the keys matters."""


class Branch(_Plain):
    query: Query
    operator: str
    at: int
    distinct: bool = False
    by_name: Literal["", "full", "left", "inner", "strict"] = ""
    """Which columns come out when the sides pair up by name. `strict`: both sides must have the same ones."""
    on: tuple[Ref, ...] = ()
    """The only names to pair up."""


class SetOperation(_Tagged, tag=21):
    first: Query
    rest: tuple[Branch, ...]


class Cte(_Plain):
    number: int
    query: Query
    at: int
    columns: tuple[str, ...] = ()
    recursive: bool = False
    unread: bool = False


class With(_Tagged, tag=22):
    ctes: tuple[Cte, ...]
    body: Query


Query = Union[Select, SetOperation, With]  # noqa: UP007


class Write(_Plain):
    table: TableRef
    mode: Literal["create", "insert", "update", "delete"]
    columns: tuple[Ref, ...] = ()
    """The target's columns that the query's fill, in order."""
    by_name: bool = False
    temporary: bool = False


class Statement(_Plain):
    query: Query
    write: Write | None = None
    names_only: bool = False
    """As CREATE INDEX: the columns must exist, but their values go nowhere."""


class Script(_Plain):
    statements: tuple[Statement, ...] = ()
    tables: tuple[TableName, ...] = ()
    """The tables that must exist before it runs."""
    error: str = ""
    """Why some or all of it could not be read. Completes "its SQL ..."."""
    error_at: int = 0
