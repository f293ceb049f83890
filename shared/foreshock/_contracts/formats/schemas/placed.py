"""Fields and records that look their line up when it is asked for, which in JSON takes a search."""

from __future__ import annotations

from typing import Any

from foreshock._contracts.inventory import Field, Record


class _Line:
    """Holds a line, or a function that finds it."""

    def __get__(self, holder: Any, kind: Any = None) -> Any:
        return holder._line() if callable(holder._line) else holder._line

    def __set__(self, holder: Any, line: Any) -> None:
        holder._line = line


class PlacedField(Field):
    __slots__ = ("_line",)
    line: Any = _Line()


class PlacedRecord(Record):
    __slots__ = ("_line",)
    line: Any = _Line()
