"""The columns that a template finds in the warehouse: today, after a change, and when dbt compiled it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from foreshock._estate import Column
from foreshock._estate.templates import Warehouse
from foreshock._impact.rewriting import Question
from foreshock._impact.tables import by_name, top_level
from foreshock._readers.dbt.rendering.likeness import CAST_TYPE
from foreshock._sql import types
from foreshock._sql.binding import EVERY, ROWS, split_origin
from foreshock._sql.dialects import rules_for

_QUOTED = re.compile(r'"([^"\n]+)"|`([^`\n]+)`')
_CAST = re.compile(rf"""cast\(\s*["`]?([^"`()\n]+?)["`]?\s+as\s+({CAST_TYPE})\s*\)""", re.IGNORECASE)


class Past(NamedTuple):
    """How the warehouse may have been when dbt compiled the node."""

    then: Warehouse
    today: Warehouse
    """What follows from that."""
    shows_columns: bool = True


class SeenColumns:
    def __init__(self, question: Question) -> None:
        self._question, self._world, self._changed = question, question.before, question.changed

    def pasts(self) -> Iterator[Past]:
        """The likeliest first."""
        today, documented = cache(self._today), cache(self._with_documented)
        yield Past(today, today)
        yield Past(self._without_lost, today)
        yield Past(documented, documented)
        yield Past(lambda table: self._stored(table) or today(table), today)
        yield Past(self.after(today), today)
        missing: list[Callable[[str], bool]] = [
            lambda table: table == self._question.node.id,
            lambda table: self._is_built(table) and not self._stored(table),
            self._is_built,
            lambda table: True,
        ]
        for is_missing in missing:
            yield Past(_without(today, is_missing), today, shows_columns=False)

    def is_guessed(self, table: str) -> bool:
        return not (self._world.table(table).complete and self._changed.get(table, self._world.table(table)).complete)

    def is_shown(self, table: str) -> bool:
        """Whether the compiled SQL names any of its columns."""
        return table in self._named

    def after(self, today: Warehouse) -> Warehouse:
        def columns(table: str) -> tuple[Column, ...] | None:
            old, new = today(table), self._changed.get(table)
            if new is None:
                return old
            known, listed = by_name(old or ()), by_name(top_level(new.columns))
            fresh = {name: each for name, each in listed.items() if name in new.added or name in new.retyped}
            kept = {name: each for name, each in known.items() if name not in new.lost}
            if not new.complete:
                return tuple((kept | fresh).values())
            return tuple((listed | {n: each for n, each in kept.items() if n in listed or new.dated} | fresh).values())

        return cache(columns)

    def _stored(self, table: str) -> tuple[Column, ...] | None:
        node = self._world.estate.nodes.get(table)
        return node.columns if node else None

    def _is_built(self, table: str) -> bool:
        node = self._world.estate.nodes.get(table)
        return node is None or node.type != "source"

    def _today(self, table: str) -> tuple[Column, ...]:
        """A column that the change takes away was there, though we may have only the asker's word for it."""
        columns, new = self._without_lost(table), self._changed.get(table)
        if new is None or not self.is_guessed(table):
            return columns
        lost = (Column(self._spelled(name)) for name in new.lost if "." not in name)
        return tuple(each for each in _together(columns, lost) if each.name.lower() not in new.added)

    def _without_lost(self, table: str) -> tuple[Column, ...]:
        known = self._world.table(table)
        listed = top_level(known.columns)
        if self.is_guessed(table) and not known.complete:
            kinds = by_name(listed)
            return tuple(kinds.get(each.name.lower(), each) for each in self._named.get(table, ()))
        stored = by_name(self._stored(table) or ())
        return tuple(_as_stored(each, stored.get(each.name.lower())) for each in listed)

    def _with_documented(self, table: str) -> tuple[Column, ...]:
        known = self._world.table(table)
        named = self._named.get(table, ()) if known.dated else ()
        return _together(self._today(table), (*top_level(known.columns), *named))

    @cached_property
    def _named(self) -> dict[str, list[Column]]:
        """By table: the columns that the compiled SQL names, which the template saw or else the author knew of."""
        casts = {name.lower(): kind for name, kind in _CAST.findall(self._sql)}
        named: dict[str, dict[str, Column]] = {}
        for reading in sorted(self._question.compiled().readings, key=lambda each: (abs(each.query), each.at)):
            table, name = split_origin(reading.origin)
            if name not in (ROWS, EVERY) and "." not in name:
                named.setdefault(table, {}).setdefault(name, Column(self._spelled(name), casts.get(name, "")))
        return {table: list(columns.values()) for table, columns in named.items()}

    @cached_property
    def _sql(self) -> str:
        return "\n".join(query.sql for query in self._question.node.queries)

    @cached_property
    def _quoted(self) -> dict[str, str]:
        return {name.lower(): name for name in map("".join, _QUOTED.findall(self._sql))}

    def _spelled(self, name: str) -> str:
        return self._quoted.get(name) or rules_for(self._question.node.dialect).stored(name, False)


def _without(warehouse: Warehouse, is_missing: Callable[[str], bool]) -> Warehouse:
    return lambda table: None if is_missing(table) else warehouse(table)


def _together(first: Iterable[Column], more: Iterable[Column]) -> tuple[Column, ...]:
    columns = by_name(first)
    return (*columns.values(), *(each for name, each in by_name(more).items() if name not in columns))


def _as_stored(column: Column, stored: Column | None) -> Column:
    """Templates see the warehouse's own spelling of a type, not that of the SQL which made the column."""
    return stored if stored and types.family(stored.type) == types.family(column.type) else column
