"""What `foreshock diff` finds. `--json` prints it as it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from foreshock._estate import Column
from foreshock._sql import types

Aspect = Literal[
    "sql", "data", "columns", "documented_columns", "materialization", "on_schema_change", "parents", "config"
]


class Difference(msgspec.Struct, frozen=True):
    """With no `old` something was added, and with no `new` removed."""

    what: Aspect
    old: str | None = None
    new: str | None = None
    detail: str = ""


class Entry(msgspec.Struct, frozen=True):
    id: str
    name: str
    type: str
    materialization: str
    file: str
    changes: list[Difference] = []


class Differences(msgspec.Struct, frozen=True):
    added: list[Entry]
    removed: list[Entry]
    changed: list[Entry]
    notes: list[str]


def of_columns(what: Aspect, old: Sequence[Column], new: Sequence[Column], parser: str) -> Iterator[Difference]:
    before, after = ({column.name.lower(): column for column in side} for side in (old, new))
    yield from (Difference(what, old=column.name) for key, column in before.items() if key not in after)
    for key, column in after.items():
        was = before.get(key)
        if was is None:
            yield Difference(what, new=column.name)
        elif was.type and column.type and not types.same_type(was.type, column.type, parser):
            yield Difference(what, was.type, column.type, column.name)
