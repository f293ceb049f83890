"""What one Tableau file says. Names are without brackets, and places without their file."""

from __future__ import annotations

from foreshock._estate.facts import Fact
from foreshock._readers.dashboards import Dataset, Place

Reference = tuple[str, str]
"""A data source, or "" for the one at hand, and one of its fields."""


class Definition(Fact, frozen=True, kw_only=True):
    """A column, calculation, set, filter or join."""

    name: str
    caption: str = ""
    kind: str = "field"
    place: Place = Place()
    columns: tuple[tuple[str, str], ...] = ()
    """Each a relation, and a column of it or "" for only its rows."""
    references: tuple[Reference, ...] = ()
    words: tuple[str, ...] = ()
    """Those of a formula that may be fields without brackets."""
    raw_names: tuple[str, ...] = ()
    """The words in SQL that it passes to the warehouse."""
    is_declared: bool = True
    """False for a column that Tableau only found in the table."""
    is_hidden: bool = False


class Join(Fact, frozen=True):
    definition: str
    ends: tuple[str, ...]
    """The logical table that it is within, or the two that it relates."""


class Source(Fact, frozen=True, kw_only=True):
    name: str
    caption: str
    known_as: tuple[str, ...] = ()
    """Its names on the server."""
    is_proxy: bool = False
    """It stands for a published data source."""
    relations: tuple[Dataset, ...] = ()
    logical_tables: dict[str, str]
    """By relation."""
    definitions: tuple[Definition, ...] = ()
    joins: tuple[Join, ...] = ()
    filters: tuple[str, ...] = ()
    initial_sql: tuple[Dataset, ...] = ()
    unread: tuple[str, ...] = ()
    """Relations of kinds that name no table."""


class Sheet(Fact, frozen=True):
    name: str
    line: int
    sources: tuple[str, ...]
    references: tuple[Reference, ...]
    dashboards: tuple[str, ...]


class Book(Fact, frozen=True):
    sources: tuple[Source, ...]
    sheets: tuple[Sheet, ...] = ()
    is_workbook: bool = True
