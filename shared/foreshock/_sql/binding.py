"""What goes into the binder, a `Table` for each input, and what comes out, a `Binding`. Plain data."""

from __future__ import annotations

from typing import Literal

import msgspec

from foreshock._estate import Column

ROWS = ""
"""In place of a column: which rows the table has."""
EVERY = "*"
"""In place of a column: all of them, known or not."""

Origin = str
"""One column of one input."""


def origin(table: str, column: str) -> Origin:
    return f"{table}\t{column.lower()}"


def split_origin(text: Origin) -> tuple[str, str]:
    table, _, column = text.partition("\t")
    return table, column


class _Plain(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    pass


class Table(_Plain):
    """An input's columns, and how a change left them. A struct's field follows its column, as `column.field`.

    Names other than those in `columns` are in lower case.
    """

    id: str
    columns: tuple[Column, ...] = ()
    complete: bool = True
    dated: bool = False
    """The columns come from an old catalog, so a name that is not among them proves nothing."""
    absent: frozenset[str] = frozenset()
    """Names that an incomplete table is known not to have."""
    lost: dict[str, bool] = {}
    """Names that the change took away, and whether we know for a fact that it had them."""
    added: frozenset[str] = frozenset()
    retyped: frozenset[str] = frozenset()
    renamed_from: dict[str, str] = {}
    growth: int = 0
    """Columns added less columns dropped."""
    retyped_from: dict[str, str] = {}
    narrowed: frozenset[str] = frozenset()
    """Retyped columns whose values may not fit their new type."""


class Output(_Plain):
    name: str
    origins: frozenset[Origin]
    digest: int
    """Equal for two outputs that are worked out in the same way from the same columns."""
    type: str = ""
    is_field: bool = False
    retyped_from: str | None = None
    """Set when the retype of an input changes its type."""


class Result(_Plain):
    """What a query returns."""

    outputs: tuple[Output, ...]
    rows: frozenset[Origin]
    rows_digest: int
    complete: bool = True
    passes: tuple[str, ...] = ()
    """Incomplete tables whose unknown columns come through, under their own names."""
    feeds_unknown: frozenset[Origin] = frozenset()
    """What else goes into the columns that we cannot name."""
    absent: frozenset[str] = frozenset()
    lost: dict[str, bool] = {}
    growth: int = 0
    dated: bool = False
    unknown_digest: int = 0
    """Of the columns that we cannot name."""


FaultKind = Literal["missing", "case", "ambiguous", "duplicate", "width", "grouping", "type", "contract", "schema"]


class Fault(_Plain):
    """A reason for the warehouse to refuse a query."""

    kind: FaultKind
    name: str
    clause: str
    at: int
    tables: tuple[str, ...] = ()
    """The changed inputs to blame, where we can tell."""
    detail: str = ""
    unless: str = ""
    """What would make it no fault after all. When this is set, there is doubt rather than proof."""
    query: int = 0
    """Which of the node's queries. Negative for a stated use: -1 is the first."""
    searched: tuple[str, ...] = ()
    """For a missing name, the inputs whose columns it could have meant."""


class Reading(_Plain):
    """A place where SQL names an input's column."""

    origin: Origin
    clause: str
    at: int
    query: int = 0


class Written(_Plain):
    table: str
    """Empty for a query whose rows go to the job itself."""
    mode: Literal["create", "insert", "update", "delete"]
    result: Result
    """Under the target's column names."""


class Binding(_Plain):
    result: Result | None = None
    """Of the last query that writes nothing."""
    writes: tuple[Written, ...] = ()
    readings: tuple[Reading, ...] = ()
    """Each table that is read has one for its ROWS."""
    faults: tuple[Fault, ...] = ()
    unread: tuple[tuple[int, int, str], ...] = ()
    """SQL that could not be read: which query, where, and why."""
