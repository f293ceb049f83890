"""Marks of deprecation in dbt's `meta`, and dbt's own `deprecation_date`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from msgspec.structs import replace

from foreshock._estate.facts import Deprecation

_FLAGS = ("deprecated", "is_deprecated", "deprecation")
_REPLACEMENT = ("replacement", "replaced_by", "replace_with", "replacement_column", "superseded_by", "use_instead")
_START = ("deprecated_on", "deprecated_at", "deprecated_since", "deprecated_date")
_END = (
    "removal_date", "removal_on", "remove_on", "remove_after", "removal_target", "sunset_date", "deprecation_date",
)  # fmt: skip
_NOTICE = ("removal_notice_minimum_days", "notice_days")
_SHORT = {"since": "deprecated_on", "on": "deprecated_on", "true": "deprecated_on", "removal": "removal_date"}
"""Within a mapping. YAML reads the key `on` as true."""
_NO = ("false", "no", "off", "0", "none", "")
_DAY = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ]\d.*)?")
_MOST_DAYS = 36_500


def marks_of(resource: Any) -> tuple[Deprecation, ...]:
    """Of a table in a manifest, or in a running dbt."""
    found = [table_mark(getattr(resource, "deprecation_date", None), *_metas(resource))]
    found += (column_mark(column.name or key, *_metas(column)) for key, column in (resource.columns or {}).items())
    return tuple(filter(None, found))


def table_mark(deprecation_date: object, *metas: object) -> Deprecation | None:
    """dbt's date is the day from which a model may go, with no further notice."""
    own = column_mark("", *metas)
    if not deprecation_date:
        return own
    mark = column_mark("", *metas, {"deprecated": True}, {"deprecation_date": deprecation_date})
    if mark is None or mark.fault:
        return mark
    latest = max(filter(None, (mark.removal_on, as_day(deprecation_date))), default=None)
    return replace(mark, removal_on=latest, notice_days=own.notice_days if own else 0, key="deprecation_date")


def column_mark(name: str, *metas: object) -> Deprecation | None:
    """Later `metas` win. It never raises: what cannot be read is in the mark's `fault`."""
    if not any(metas):
        return None
    stated = _Stated([meta for meta in metas if isinstance(meta, Mapping)])
    if not stated.key:
        return None
    replacement = next((stated.values[key] for key in _REPLACEMENT if key in stated.values), "")
    replacement = "" if str(replacement).strip().lower() in (*_NO, "n/a", "null", "tbd") else replacement
    start, end, notice = stated.day(_START), stated.day(_END), stated.days(_NOTICE)
    return Deprecation(
        column=name.strip('"`'),
        replacement=", ".join(map(str, replacement)) if isinstance(replacement, list) else str(replacement).strip(),
        deprecated_on=start,
        removal_on=end,
        notice_days=notice,
        key=stated.key,
        fault=stated.fault,
    )


def as_day(value: object) -> date | None:
    """The day as it is written, whatever time and zone follow it."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if parts := _DAY.fullmatch(str(value).strip()):
        with suppress(ValueError):
            return date(*map(int, parts.groups()))
    return None


def _metas(holder: Any) -> tuple[object, object]:
    config = getattr(holder, "config", None)
    return getattr(holder, "meta", None), config.get("meta") if isinstance(config, dict) else getattr(
        config, "meta", None
    )


class _Stated:
    """The keys of some `meta`, in one spelling, with those of a nested mapping among them."""

    def __init__(self, metas: list[Mapping[Any, Any]]) -> None:
        self.values: dict[str, Any] = {}
        self._spelled: dict[str, str] = {}
        self.fault = ""
        for meta in metas:
            self._take(meta, {})
        flag = next((key for key in _FLAGS if key in self.values), None)
        for nested in [self.values[key] for key in _FLAGS if isinstance(self.values.get(key), Mapping)]:
            self._take(nested, _SHORT)
        said = self.values.get(flag or "")
        if flag and re.match(r"\d+[-/.]\d", str(said)):
            self._take({"deprecated_on": self.values.get("deprecated_on", said)}, {})
            self._spelled["deprecated_on"] = self._spelled[flag]
        # A removal date alone may be about the rows, as a retention period is.
        marker = flag or next((key for key in (*_START, "deprecation_date") if key in self.values), "")
        if not marker and not self.values.keys().isdisjoint(_REPLACEMENT):
            marker = next((key for key in _END if key in self.values), "")
        is_denied = flag and str(said).strip().lower() in _NO
        self.key = "" if is_denied else self._spelled.get(marker, "")

    def _take(self, meta: Mapping[Any, Any], short: Mapping[str, str]) -> None:
        for key, value in meta.items():
            plain = re.sub(r"[- ]|(?<=[a-z])(?=[A-Z])", "_", str(key).strip()).lower()
            if value is not None:
                self.values[short.get(plain, plain)] = value
                self._spelled[short.get(plain, plain)] = str(key)

    def day(self, keys: tuple[str, ...]) -> date | None:
        """The latest, where several are given."""
        given = {key: as_day(self.values[key]) for key in keys if self.values.get(key, "") != ""}
        for key in (key for key, day in given.items() if day is None):
            self._refuse(key, "a date such as 2030-01-31")
        return max(filter(None, given.values()), default=None)

    def days(self, keys: tuple[str, ...]) -> int | None:
        for key in (key for key in keys if key in self.values):
            if re.fullmatch(r"[0-9]{1,5}", text := str(self.values[key]).strip()) and int(text) <= _MOST_DAYS:
                return int(text)
            self._refuse(key, "a number of days")
        return None

    def _refuse(self, key: str, wanted: str) -> None:
        if not self.fault:
            self.key = self._spelled[key]
            self.fault = f"`{self.key}: {str(self.values[key])[:60]}` is not {wanted}"
