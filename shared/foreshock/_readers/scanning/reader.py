"""What a reader of one kind of file provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib import import_module
from typing import Any, Generic, TypeVar

from foreshock._config.scan import ScanEntry
from foreshock._estate import Node
from foreshock._readers.scanning.files import File
from foreshock._sql import Scopes

READERS: tuple[str, ...] = (
    "declared",
    "dbt_project",
    "lookml",
    "tableau",
    "superset",
    "metabase",
    "spark",
    "code",
    "query_logs",
    "openlineage",
    "sql_files",
)
"""Modules under `foreshock._readers`, each with a `READER`. The first that recognises a file reads it."""

Facts = TypeVar("Facts")


@dataclass(frozen=True)
class Found(Generic[Facts]):
    """What one file says."""

    file: str
    """As evidence names it."""
    facts: Facts
    entry: ScanEntry


@dataclass
class Context:
    dialect: str = ""
    """The project's, for SQL that states none."""
    scopes: Scopes = field(default_factory=Scopes)
    today: date = field(default_factory=date.today)
    notes: list[str] = field(default_factory=list)
    """A reader adds what the user should know, naming the file."""
    project: str = ""
    """The name of the dbt project that scans, if one does."""


class Reader(ABC, Generic[Facts]):
    """Two steps, so that an unchanged file is never read again, though one consumer may span many files."""

    facts: type[Facts]
    """Plain data that msgspec can keep in the cache. It holds no secret."""

    @abstractmethod
    def recognises(self, file: File) -> bool:
        """Quick, from `file.head` where it can be, and without any library that an extra brings."""

    @abstractmethod
    def read(self, file: File) -> Facts:
        """Raises ForeshockError with the cause. The scan adds the file's name."""

    def damage(self, file: File, facts: Facts) -> str:
        """Asked when a file's facts have changed: why it is damaged, if `read` took it for one with nothing to say."""
        return ""

    @abstractmethod
    def nodes(self, found: Sequence[Found[Facts]], context: Context) -> Iterable[Node]:
        """Jobs with ids that start with their tool, and tables by warehouse name, as `_estate.joining` takes them.

        The scan then fills in what a node leaves empty from its entry, and adds the tables of its SQL.
        """


def reader_named(name: str) -> Reader[Any]:
    reader: Reader[Any] = import_module(f"foreshock._readers.{name}").READER
    return reader
