"""The notices of `foreshock._alerts`, which the store keeps as text and does not read."""

from __future__ import annotations

from collections.abc import Mapping

from sqlalchemy import select

from foreshock._cache import digest
from foreshock._store import tables
from foreshock._store.records import Notices
from foreshock._store.rows import Rows, batches


def read(rows: Rows) -> Notices:
    found = dict(sorted((row.id, row.notice) for row in rows.execute(select(tables.notices))))
    return Notices(digest(*found, *found.values()), found)


def swap(rows: Rows, version: str, changed: Mapping[str, str | None]) -> bool:
    table = tables.notices
    if read(rows).version != version:
        return False
    for ids in batches(changed):
        rows.execute(table.delete().where(table.c.id.in_(ids)))
    for batch in batches({"id": key, "notice": text} for key, text in changed.items() if text is not None):
        rows.execute(table.insert(), batch)
    return True
