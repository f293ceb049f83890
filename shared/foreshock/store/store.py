"""Reading and writing the store. Each write is one transaction."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Table, select
from sqlalchemy.engine import URL, Connection

from foreshock.cache import STATE_FOLDER, state_folder
from foreshock.config import Production
from foreshock.estate import Node
from foreshock.models import AffectedNode
from foreshock.store import tables
from foreshock.store.database import Database
from foreshock.store.records import Build, Environment, OpenBreak

_Fact = TypeVar("_Fact")
_IDS_PER_STATEMENT = 900  # Older SQLite takes 999 parameters.
_WAIT_SECONDS = 5.0


class Store:
    """Any method may raise StoreError."""

    def __init__(self, url: str | URL, wait_seconds: float = _WAIT_SECONDS, *, root: Path | None = None) -> None:
        self._database = Database(url, wait_seconds)
        self._root = root

    @classmethod
    def of_project(cls, root: Path, wait_seconds: float = _WAIT_SECONDS) -> Store:
        """The store that FORESHOCK_STORE names, or else the project's own."""
        if url := os.environ.get("FORESHOCK_STORE", "").strip():
            return cls(url, wait_seconds)
        return cls(URL.create("sqlite", database=str(root / STATE_FOLDER / "store.db")), wait_seconds, root=root)

    def environments(self, project: str, production: Production | None = None) -> list[Environment]:
        """The project's environments, or only those that are production. The last written comes first."""
        table = tables.environments
        rows = self._database.rows(select(table).where(table.c.project == project).order_by(table.c.written_at.desc()))
        found = [Environment(row.project, row.database_name, row.schema_name, row.target) for row in rows]
        return [each for each in found if production is None or production.includes(each.target, each.schema)]

    def baseline(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, Build]:
        """What was last built, by node id."""
        queries = _selecting(tables.builds, environment, node_ids)
        rows = [row for query in queries for row in self._database.rows(query)]
        return {
            row.node_id: Build(self._decode(row.node, Node), row.run_id, _aware(row.built_at), row.inputs)
            for row in rows
        }

    def record(
        self, environment: Environment, nodes: Iterable[Node], run_id: str, inputs: Mapping[str, str] | None = None
    ) -> None:
        """Note that these nodes were built. One without queries keeps the SQL that was recorded before."""
        built = {node.id: node for node in nodes}
        inputs = dict(inputs or {})
        without_sql = [node.id for node in built.values() if not node.queries]
        with self._writing(environment) as connection:
            for query in _selecting(tables.builds, environment, without_sql):
                for row in connection.execute(query):
                    old, new = self._decode(row.node, Node), built[row.node_id]
                    if old.queries:
                        built[new.id] = msgspec.structs.replace(old, columns=new.columns, relation=new.relation)
                        inputs[new.id] = row.inputs
            rows = [
                {"node_id": node.id, "node": _encode(node), "inputs": inputs.get(node.id, "")}
                for node in built.values()
            ]
            _delete(connection, tables.builds, environment, built)
            _insert(connection, tables.builds, environment, rows, run_id=run_id, built_at=_now())

    def consumers(self, environment: Environment) -> list[Node]:
        """What other tools have published. Where two producers name one node, the later wins."""
        table = tables.consumers
        query = select(table).where(table.c.environment == environment.key).order_by(table.c.published_at)
        return list({row.node_id: self._decode(row.node, Node) for row in self._database.rows(query)}.values())

    def publish(self, environment: Environment, producer: str, nodes: Iterable[Node]) -> None:
        """Replace all that this producer has said. A node's `parents` are dbt unique ids or warehouse names."""
        table = tables.consumers
        rows = {node.id: {"node_id": node.id, "node": _encode(node)} for node in nodes}
        with self._writing(environment) as connection:
            own = (table.c.environment == environment.key) & (table.c.producer == producer)
            connection.execute(table.delete().where(own))
            _insert(connection, table, environment, rows.values(), producer=producer, published_at=_now())

    def open_breaks(self, environment: Environment) -> dict[str, OpenBreak]:
        rows = [row for query in _selecting(tables.breaks, environment, None) for row in self._database.rows(query)]
        return {
            row.node_id: OpenBreak(self._decode(row.finding, AffectedNode), row.run_id, _aware(row.since))
            for row in rows
        }

    def update_breaks(
        self, environment: Environment, opened: Iterable[AffectedNode], closed: Iterable[str], run_id: str
    ) -> None:
        """Open and close breaks. One that is open already keeps the run and the time that opened it."""
        rows: dict[str, dict[str, Any]] = {node.id: {"node_id": node.id, "finding": _encode(node)} for node in opened}
        with self._writing(environment) as connection:
            for query in _selecting(tables.breaks, environment, rows):
                for row in connection.execute(query):
                    rows[row.node_id].update(run_id=row.run_id, since=row.since)
            _delete(connection, tables.breaks, environment, {*rows, *closed})
            _insert(connection, tables.breaks, environment, rows.values(), run_id=run_id, since=_now())

    @contextmanager
    def _writing(self, environment: Environment) -> Iterator[Connection]:
        table, key = tables.environments, environment.key
        if self._root:
            with self._database.explaining_faults():
                state_folder(self._root)
        with self._database.transaction() as connection:
            # Updating the environment's row first makes its writers take turns.
            if not connection.execute(table.update().where(table.c.id == key).values(written_at=_now())).rowcount:
                names = {"database_name": environment.database, "schema_name": environment.schema}
                row = {"id": key, "project": environment.project, "target": environment.target, **names}
                connection.execute(table.insert().values(written_at=_now(), **row))
            yield connection

    def _decode(self, text: str, kind: type[_Fact]) -> _Fact:
        with self._database.explaining_faults():
            return msgspec.json.decode(text, type=kind)


def _selecting(table: Table, environment: Environment, node_ids: Collection[str] | None) -> list[Any]:
    query = select(table).where(table.c.environment == environment.key)
    return [query] if node_ids is None else [query.where(table.c.node_id.in_(ids)) for ids in _batches(node_ids)]


def _delete(connection: Connection, table: Table, environment: Environment, node_ids: Collection[str]) -> None:
    for ids in _batches(node_ids):
        connection.execute(table.delete().where((table.c.environment == environment.key) & table.c.node_id.in_(ids)))


def _insert(
    connection: Connection, table: Table, environment: Environment, rows: Iterable[dict[str, Any]], **defaults: Any
) -> None:
    key = environment.key
    if values := [{"environment": key, **defaults, **row} for row in rows]:
        connection.execute(table.insert(), values)


def _batches(node_ids: Collection[str]) -> list[list[str]]:
    ids = list(node_ids)
    return [ids[start : start + _IDS_PER_STATEMENT] for start in range(0, len(ids), _IDS_PER_STATEMENT)]


def _encode(fact: object) -> str:
    return msgspec.json.encode(fact).decode()


def _now() -> datetime:
    return datetime.now(timezone.utc).replace(tzinfo=None)


def _aware(moment: datetime) -> datetime:
    return moment.replace(tzinfo=timezone.utc)
