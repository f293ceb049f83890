"""Exports of Snowflake's and BigQuery's query history, and of `pg_stat_statements`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from foreshock._estate import Node, Query, TableName, split_name, table_name
from foreshock._readers.query_logs.exports import layout_of, rows
from foreshock._readers.query_logs.tally import Day, Group, Log, Tally
from foreshock._readers.scanning import Context, File, Found, Reader
from foreshock._sql import ir
from foreshock._words import plural
from foreshock.errors import ForeshockError

EXPIRE_DAYS = 30
_SYSTEM_SCHEMAS = frozenset(("information_schema", "pg_catalog", "account_usage"))


class _Seen(NamedTuple):
    group: Group
    found: Found[Log]
    days: dict[str, Day]
    """Those that have not expired."""


class QueryLogs(Reader[Log]):
    facts = Log

    def recognises(self, file: File) -> bool:
        return layout_of(file) is not None

    def read(self, file: File) -> Log:
        if not (layout := layout_of(file)):
            raise ForeshockError("it is no query log")
        tally = Tally(layout.dialect, date.fromtimestamp(file.path.stat().st_mtime))
        total = damaged = 0
        for line, row in rows(file, layout):
            tally.add(line, row)
            total, damaged = total + 1, damaged + (row is None)
        if total and damaged == total:
            raise ForeshockError("none of its rows is whole")
        return tally.log()

    def nodes(self, found: Sequence[Found[Log]], context: Context) -> Iterator[Node]:
        readers: dict[str, list[_Seen]] = {}
        for each in found:
            context.notes += (f"{each.file}: {note}." for note in each.facts.notes)
            age = EXPIRE_DAYS if each.entry.expire_days is None else each.entry.expire_days
            since = date.fromordinal(max(1, context.today.toordinal() - max(0, age))).isoformat()
            recent = [
                _Seen(group, each, days)
                for group in each.facts.groups
                if (days := {day: use for day, use in group.days.items() if day >= since})
            ]
            if not recent:
                why = f"ran in the last {age} days (`expire_days`)" if each.facts.groups else "counts as a reader"
                context.notes.append(f"{each.file}: none of its queries {why}.")
            context.scopes.load((seen.group.sql, _dialect(each, context)) for seen in recent)
            for seen in recent:
                script = context.scopes.get(seen.group.sql, _dialect(each, context))
                if script.error or _reads_user_tables(script):
                    path = _search_path(seen, script)
                    key = ".".join(filter(None, ("query_log", seen.group.user, *path, seen.group.key)))
                    readers.setdefault(key, []).append(seen)
        return (_node(key, sightings, context) for key, sightings in readers.items())


def _node(key: str, sightings: list[_Seen], context: Context) -> Node:
    latest = max(sightings, key=lambda seen: max(seen.days))
    group, found, last = latest.group, latest.found, max(latest.days)
    count, dialect = _count(sightings), _dialect(found, context)
    return Node(
        id=key,
        name=f"{group.user or 'an unnamed user'} ({count:,} {plural(count, 'run')}, last {last})",
        tool="query_log",
        type="query",
        file=found.file,
        first_line=group.line,
        owner=found.entry.owner or group.user or None,
        attributes={"user": group.user, "count": str(count), "last_use": last},
        is_advisory=True,
        dialect=dialect,
        queries=(Query(group.sql),),
        source_code=group.sql,
        search_path=_search_path(latest, context.scopes.get(group.sql, dialect)),
    )


def _count(sightings: list[_Seen]) -> int:
    """Where exports overlap, the fullest counts. `pg_stat_statements` keeps running totals, so its always do."""
    by_day: dict[str, dict[str, Day]] = {}
    for seen in sightings:
        for day, use in seen.days.items():
            by_file = by_day.setdefault(day if use.last else "", {})
            own = by_file.get(seen.found.file, Day(0, use.first, use.last))
            by_file[seen.found.file] = Day(own.count + use.count, min(own.first, use.first), max(own.last, use.last))
    return sum(_apart(by_file.values()) for by_file in by_day.values())


def _apart(uses: Iterable[Day]) -> int:
    counts: list[int] = []
    until = ""
    for use in sorted(uses, key=lambda use: use.first):
        counts.append(max(counts.pop(), use.count) if counts and use.first <= until else use.count)
        until = max(until, use.last)
    return sum(counts)


def _dialect(found: Found[Log], context: Context) -> str:
    return found.entry.dialect or found.facts.dialect or context.dialect


def _reads_user_tables(script: ir.Script) -> bool:
    return any(_SYSTEM_SCHEMAS.isdisjoint(name) and not name[-1].startswith("pg_") for name in script.tables)


def _search_path(seen: _Seen, script: ir.Script) -> TableName:
    """Without a schema, a name of one part stays as it is, and matches a table in any schema."""
    database, schema = seen.group.path
    stated = table_name(*split_name(seen.found.entry.schema or ""))
    if script.tables and all(len(name) > 2 for name in script.tables):
        return ()
    if database and script.tables and all(len(name) > 1 for name in script.tables):
        return (database, "public")
    schema = schema or "".join(stated[-1:])
    return table_name(database or "".join(stated[-2:-1]), schema) if schema else ()


READER = QueryLogs()
