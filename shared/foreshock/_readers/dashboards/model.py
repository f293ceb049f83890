"""Datasets, fields and charts as plain data. Ids are the reader's own, and need be unique only within its tool."""

from __future__ import annotations

from collections.abc import Iterable

from foreshock._estate import Doubt, Mention
from foreshock._estate.facts import Fact


class Place(Fact, frozen=True):
    file: str = ""
    line: int = 1
    code: str = ""
    """The few lines that start there, in which evidence marks a column's name."""


class FieldRef(Fact, frozen=True, tag=True):
    """The value of another field. One that does not exist reads nothing."""

    field: str


class ColumnOf(Fact, frozen=True, tag=True):
    dataset: str
    name: str
    """As the warehouse stores it, without quotes."""


class Alias(Fact, frozen=True, tag=True):
    """What SQL calls a dataset before a dot, as LookML's `${TABLE}`."""

    dataset: str


class Rows(Fact, frozen=True, tag=True):
    """A dataset where SQL expects a table."""

    dataset: str


Part = str | FieldRef | ColumnOf | Alias | Rows
"""A piece of SQL. Text stands for itself, and may name the columns of its field's dataset."""


class Dataset(Fact, frozen=True, kw_only=True):
    """With neither `table` nor `sql` it is outside the warehouse, and its columns are ignored."""

    id: str
    name: str
    place: Place = Place()
    table: tuple[str, ...] = ()
    """Database, schema and table, as far as known, without quotes."""
    sql: tuple[Part, ...] = ()
    """One query."""
    is_lateral: bool = False
    """`sql` is no query but an item of FROM over other datasets, such as `unnest(...)`."""
    alias: str = ""
    """What its fields' text may call it. By default, its table's name."""
    conditions: tuple[str, ...] = ()
    """Ids of the fields that every reader of it needs, such as its filters."""
    has_unseen_charts: bool = False
    """Charts that we cannot see may use any of its fields, which therefore block."""
    dialect: str = ""
    search_path: tuple[str, ...] = ()
    owner: str | None = None
    doubt: Doubt | None = None
    mentions: tuple[Mention, ...] = ()


class Field(Fact, frozen=True, kw_only=True):
    """A dimension, measure or calculation, or a condition of a join or a filter."""

    id: str
    name: str
    sql: tuple[Part, ...]
    """One expression. If it does not parse, the names in it become mentions."""
    dataset: str = ""
    place: Place = Place()
    kind: str = "field"
    """What evidence calls it: "measure", "join"."""
    is_listed: bool = True
    """It gets a node of its own if no chart uses it. False for a chart's own expression, or a mere column."""
    doubt: Doubt | None = None
    mentions: tuple[Mention, ...] = ()


class Chart(Fact, frozen=True, kw_only=True):
    id: str
    name: str
    place: Place = Place()
    fields: tuple[str, ...] = ()
    """Ids of the fields that it shows, filters, sorts or joins by."""
    datasets: tuple[str, ...] = ()
    """Ids of datasets that it reads whatever its fields are."""
    shown_whole: tuple[str, ...] = ()
    """Those of `datasets` of which it shows every column."""
    dashboards: tuple[str, ...] = ()
    """The titles of those that it is on."""
    type: str = "chart"
    owner: str | None = None
    doubt: Doubt | None = None
    mentions: tuple[Mention, ...] = ()


def call(arguments: Iterable[Part | tuple[Part, ...]]) -> tuple[Part, ...]:
    """An expression of which we know only what it reads, for formulas that are not SQL."""
    parts: list[Part] = []
    for argument in dict.fromkeys(arguments):
        parts += (", ", *argument) if isinstance(argument, tuple) else (", ", argument)
    return ("uses(", *parts[1:], ")")
