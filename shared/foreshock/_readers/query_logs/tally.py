"""One export, counted by query shape and user."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timezone
from functools import lru_cache
from typing import Any

import msgspec

from foreshock._estate import TableName, split_name, table_name
from foreshock._readers.query_logs.shapes import Shaper

MOST_SHAPES = 10_000
"""Of one file, counting each user's apart."""
MOST_CHARACTERS = 20_000_000
LONGEST_QUERY = 2 << 20
_REMEMBERED_IDS = 1_500_000
_BY_DBT = re.compile(
    r"""\\?"app\\?": ?\\?"dbt|dbt_invocation_id|"dbt_version"|__dbt_(?:tmp|backup)|\bdbt_internal_test"""
)
_NOTHING = (None, "", "NULL", "null", "\\N", "{}", "None")
_DAY = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)")


class Day(msgspec.Struct, array_like=True, gc=False):
    count: int
    first: str
    last: str
    """Times of day, as the export writes them."""


class Group(msgspec.Struct, array_like=True):
    key: str
    sql: str
    user: str
    path: TableName
    """The session's database and schema. Either may be empty."""
    line: int
    days: dict[str, Day]

    @property
    def count(self) -> int:
        return sum(day.count for day in self.days.values())


class Log(msgspec.Struct):
    dialect: str
    groups: list[Group]
    notes: list[str]


class Tally:
    def __init__(self, dialect: str, exported: date) -> None:
        self._dialect, self._exported = dialect, exported.isoformat()
        self._shaper = Shaper(dialect or "snowflake")  # Whose name `query_text` is.
        self._groups: dict[tuple[str, str, TableName], Group] = {}
        self._characters = 0
        self._ids: set[int] = set()
        self._trouble = Counter[str]()
        self._first_lines: dict[str, int] = {}
        self._crowded_out = 0

    def add(self, line: int, row: Sequence[Any] | None) -> None:
        if row is None:
            return self._note("cannot be read", line)
        text, user, time, query_id, calls, database, schema, status, error, tag, kind = row
        if not text or not isinstance(text, str) or kind == "SCRIPT" or _has_failed(status, error):
            return None  # BigQuery also lists each statement of a script by itself.
        if ("dbt" in text and _BY_DBT.search(text)) or (tag and _BY_DBT.search(str(tag))):
            return None
        if text == "<insufficient privilege>":
            return self._note("hide their query from the role that exported them", line)
        if "\0\0" in text:
            return self._note("cannot be read", line)
        if len(text) > LONGEST_QUERY:
            return self._note(f"hold a query of more than {LONGEST_QUERY >> 20} MB, and are left out", line)
        if not (shape := self._shaper.shape(text)) or (query_id and self._is_repeated(query_id)):
            return None
        key = shape.key, str(user or ""), _path(database, schema)
        if not (group := self._groups.get(key)):
            self._make_room()
            group = self._groups[key] = Group(shape.key, shape.sql, key[1], key[2], line, {})
            self._characters += len(shape.sql)
        return self._count(group, *self._moment(time, line), _whole(calls) if calls else 1)

    def log(self) -> Log:
        self._keep_within_limits()
        notes = [
            f"{n:,} of its rows {what} (first on line {self._first_lines[what]})" for what, n in self._trouble.items()
        ]
        if self._crowded_out:
            limit = f"{MOST_SHAPES:,} shapes or {MOST_CHARACTERS // 10**6} MB of SQL"
            notes.append(f"it holds more than {limit}, so {self._crowded_out:,} rare or old queries were left out")
        return Log(self._dialect, list(self._groups.values()), notes)

    @staticmethod
    def _count(group: Group, day: str, time: str, calls: int) -> None:
        if known := group.days.get(day):
            known.count += calls
            known.first, known.last = min(known.first, time), max(known.last, time)
        else:
            group.days[day] = Day(calls, time, time)

    def _moment(self, written: Any, line: int) -> tuple[str, str]:
        """Its day, and its time of day."""
        if not written:
            return self._exported, ""
        text = str(written).strip()
        if day := _day(text[:10]):
            return day, text[11:19]
        with suppress(ValueError, OverflowError, OSError):
            seconds = float(text)
            while 1e11 < seconds < 1e20:  # Milliseconds, or finer.
                seconds /= 1000
            if seconds > 1e9:
                return self._moment(datetime.fromtimestamp(seconds, timezone.utc), line)
        self._note("have a time that is neither ISO 8601 nor since 1970, and count on the file's date", line)
        return self._exported, ""

    def _is_repeated(self, query_id: object) -> bool:
        if len(self._ids) >= _REMEMBERED_IDS:
            self._ids.clear()
        before = len(self._ids)
        self._ids.add(hash(str(query_id)))
        return len(self._ids) == before and query_id not in _NOTHING

    def _make_room(self) -> None:
        if len(self._groups) >= 2 * MOST_SHAPES or self._characters >= 2 * MOST_CHARACTERS:
            self._keep_within_limits()

    def _keep_within_limits(self) -> None:
        """Those that ran more than once come first, and of them the latest."""
        ranked = sorted(self._groups.items(), key=lambda each: (each[1].count > 1, max(each[1].days), each[1].count))
        self._characters = 0
        for place, (key, group) in enumerate(reversed(ranked)):
            if place < MOST_SHAPES and self._characters + len(group.sql) <= MOST_CHARACTERS:
                self._characters += len(group.sql)
            else:
                self._crowded_out += self._groups.pop(key).count

    def _note(self, what: str, line: int) -> None:
        self._trouble[what] += 1
        self._first_lines.setdefault(what, line)


def _has_failed(status: Any, error: Any) -> bool:
    if isinstance(error, dict):
        error = any(error.values()) or None
    return error not in _NOTHING or str(status).strip()[:4].lower() in ("fail", "inci", "canc", "abor")


def _path(database: Any, schema: Any) -> TableName:
    if isinstance(schema, dict):
        database, schema = schema.get("project_id") or database, schema.get("dataset_id")
    return _named_path(str(database), str(schema))


@lru_cache(maxsize=4096)
def _named_path(database: str, schema: str) -> TableName:
    if schema.startswith("{"):  # BigQuery's record, as its console writes one in CSV.
        parts = dict(re.findall(r'"(project_id|dataset_id)"\s*:\s*"([^"]*)"', schema))
        database, schema = parts.get("project_id", database), parts.get("dataset_id", "")
    known = ["" if each in _NOTHING else each.strip() for each in (database, schema)]
    return (known[0].lower(), *(table_name(*split_name(known[1])) or ("",)))[-2:]


@lru_cache(maxsize=4096)
def _day(text: str) -> str:
    with suppress(ValueError):
        if found := _DAY.fullmatch(text):
            return date(*map(int, found.groups())).isoformat()
    return ""


def _whole(calls: object) -> int:
    return int(re.sub(r"\.0{1,2}$|[^0-9]", "", str(calls))[:18] or 1)
