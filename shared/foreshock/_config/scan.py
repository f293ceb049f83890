"""The `scan:` section: files and folders of outside consumers."""

from __future__ import annotations

from typing import ClassVar

import msgspec


class ScanEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A file or folder, with what its files do not say themselves."""

    shorthand: ClassVar[str] = "path"

    path: str
    """Relative to the dbt project."""
    owner: str | None = None
    """The team that owns the consumers found here."""
    dialect: str | None = None
    """The dialect of their SQL."""
    schema: str | None = None
    """`schema` or `database.schema`, for table names that leave it out."""
    exclude: tuple[str, ...] = ()
    """Patterns of files and folders to leave out."""
    blocks: bool | None = None
    """Whether a break here fails a gate, or only warns. By default each kind of consumer decides."""
    expire_days: int | None = None
    """A logged query that has not run for this long no longer counts."""
