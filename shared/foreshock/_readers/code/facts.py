"""What is kept of a file of code. The dialect is not known yet, so `QUOTE` stands for its quotes."""

from __future__ import annotations

import msgspec

from foreshock._estate import Cell, Mention, Query

QUOTE = "\x02"


class Chain(msgspec.Struct, frozen=True):
    """Frames that come of one another."""

    query: Query
    reads: tuple[Query, ...] = ()
    """The SQL strings within it, which stand alone if one of them keeps the whole from parsing."""


class Mapped(msgspec.Struct, frozen=True):
    """A class or a `Table` that may map a table. Its bases may be in other files."""

    name: str
    at: int
    bases: tuple[str, ...] = ()
    table: str = ""
    """Empty if it states none."""
    schema: str = ""
    columns: dict[str, tuple[str, int]] = {}
    """By attribute, the column's name and its place."""
    fields: dict[str, tuple[str, int]] = {}
    """Plain annotations, which are columns only in SQLModel."""
    is_abstract: bool = False
    is_named_by_class: bool = False
    takes_fields: bool = False
    doubt: str = ""
    """Why it may map more columns. Completes a sentence about the model."""


class Code(msgspec.Struct):
    source: str = ""
    """Only the lines that evidence can point to. The others are empty."""
    cells: tuple[Cell, ...] = ()
    is_notebook: bool = False
    dialect: str = ""
    """As the libraries that it calls suggest."""
    statements: list[Query] = []
    """Plain SQL, in order."""
    chains: list[Chain] = []
    mentions: list[Mention] = []
    unplaced: list[Mention] = []
    """One for each read of an unknown table, with one place, and the names in its SQL."""
    mapped: list[Mapped] = []
