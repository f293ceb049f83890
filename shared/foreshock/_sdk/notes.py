"""What a job has said so far."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple


class Said(NamedTuple):
    text: str
    """A table, or SQL."""
    columns: tuple[str, ...]
    place: tuple[str, int]
    """The file and line of the call."""
    is_path: bool = False


class Notes:
    def __init__(self) -> None:
        self.name = ""
        self.place = ("", 1)
        self.options: dict[str, str] = {}
        self.reads: dict[Said, None] = {}
        self.writes: dict[Said, None] = {}
        self.sql: dict[Said, None] = {}
        self.faults: dict[str, bool] = {}
        """For each call that was wrong, whether a read may have been lost with it."""

    def emptied(self) -> Notes:
        """For the same job's next run."""
        notes = Notes()
        notes.name, notes.place, notes.options = self.name, self.place, self.options
        return notes


def warn(what: str, cause: object) -> None:
    with suppress(Exception):
        import logging

        why = str(cause).rstrip(".") or type(cause).__name__
        logging.getLogger("foreshock").warning("Foreshock: %s: %s. The job itself is not affected.", what, why)
