"""One environment's rows, within one transaction."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timezone
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Table, select
from sqlalchemy.engine import Connection

from foreshock._config import Production
from foreshock._store.records import Environment, now

_Item = TypeVar("_Item")
_PER_STATEMENT = 900  # Older SQLite takes 999 parameters.


class Rows:
    """With no connection, it is an empty store that can only be read."""

    def __init__(self, connection: Connection | None, environment: Environment) -> None:
        self._connection = connection
        self.environment = environment
        self.now = naive(now())
        self.is_changed = False
        """Set by a writer that has altered an answer."""

    def execute(self, statement: Any, values: Any = None) -> list[Any]:
        if self._connection is None:
            return []
        result = self._connection.execute(statement, values) if values else self._connection.execute(statement)
        return list(result) if result.returns_rows else []

    def of(self, environment: Environment) -> Rows:
        return Rows(self._connection, environment)

    def select(self, table: Table, node_ids: Collection[str] | None = None, **equal: Any) -> list[Any]:
        return [row for each in self._where(table, node_ids, equal) for row in self.execute(select(table).where(each))]

    def delete(self, table: Table, node_ids: Collection[str] | None = None, **equal: Any) -> None:
        for each in self._where(table, node_ids, equal):
            self.execute(table.delete().where(each))

    def update(self, table: Table, values: dict[str, Any], node_ids: Collection[str], **equal: Any) -> None:
        for each in self._where(table, node_ids, equal):
            self.execute(table.update().where(each).values(**values))

    def insert(self, table: Table, rows: Iterable[dict[str, Any]], **defaults: Any) -> None:
        key = self.environment.key
        for batch in batches({"environment": key, **defaults, **row} for row in rows):
            self.execute(table.insert(), batch)

    def _where(self, table: Table, node_ids: Collection[str] | None, equal: dict[str, Any]) -> list[Any]:
        condition = table.c.environment == self.environment.key
        for name, value in equal.items():
            condition &= table.c[name] == value
        return [condition] if node_ids is None else [condition & table.c.node_id.in_(ids) for ids in batches(node_ids)]


def environment_of(row: Any) -> Environment:
    return Environment(row.project, row.database_name, row.schema_name, row.target)


def is_production(row: Any, rule: Production) -> bool:
    """What an environment's own runs said of it, else the rule."""
    return rule.includes(row.target, row.schema_name) if row.is_production is None else bool(row.is_production)


def batches(items: Iterable[_Item]) -> list[Sequence[_Item]]:
    listed = list(items)
    return [listed[start : start + _PER_STATEMENT] for start in range(0, len(listed), _PER_STATEMENT)]


def encode(fact: object) -> str:
    return msgspec.json.encode(fact).decode()


def decode(text: str, kind: type[_Item]) -> _Item:
    return msgspec.json.decode(text, type=kind)


def aware(moment: datetime) -> datetime:
    """A time without a zone is UTC."""
    return moment.astimezone(timezone.utc) if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def naive(moment: datetime) -> datetime:
    return aware(moment).replace(tzinfo=None)
