"""The store in SQLite or PostgreSQL. Each call is one transaction; `Store` says what each does."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.engine import URL

from foreshock._cache import STATE_FOLDER
from foreshock._config import Production
from foreshock._estate import Node
from foreshock._store import breaks, builds, consumers, notices, retention, tables
from foreshock._store.database import Database
from foreshock._store.interface import Store
from foreshock._store.records import Build, Environment, Notices, OpenBreak, SchemaVersion, StoreError, TaskRun
from foreshock._store.rows import Rows, environment_of, is_production
from foreshock.models import AffectedNode

if TYPE_CHECKING:
    from foreshock._readers.openlineage.history import History

_ANYWHERE = Environment.named()


class SqlStore(Store):
    def __init__(self, url: str | URL, wait_seconds: float = 5, *, root: Path | None = None) -> None:
        self.database = Database(url, wait_seconds, root)

    @classmethod
    def under(cls, root: Path, wait_seconds: float = 5) -> SqlStore:
        """A folder's own store."""
        return cls(URL.create("sqlite", database=str(root / STATE_FOLDER / "store.db")), wait_seconds, root=root)

    def version(self) -> str:
        with self._reading() as rows:
            # Facts from runs age by the day, without any write.
            return "".join(f"{row.token}-{rows.now:%Y%m%d}" for row in rows.execute(select(tables.state.c.token)))

    def environments(self, project: str | None = None, production: Production | None = None) -> list[Environment]:
        def is_wanted(row: Any) -> bool:
            if production is None:
                return True
            if environment_of(row).is_named:
                return False
            return production.includes(row.target, row.schema_name) if project else is_production(row, production)

        table = tables.environments
        query = select(table) if project is None else select(table).where(table.c.project == project)
        with self._reading() as rows:
            found = rows.execute(query.order_by(table.c.written_at.desc()))
        return [environment_of(row) for row in found if is_wanted(row)]

    def baseline(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, Build]:
        with self._reading(environment) as rows:
            return builds.baseline(rows, node_ids)

    def record(
        self,
        environment: Environment,
        nodes: Iterable[Node],
        run_id: str,
        inputs: Mapping[str, str] | None = None,
        is_production: bool | None = None,
    ) -> None:
        nodes = list(nodes)
        with self._writing(environment, is_production) as rows:
            builds.record(rows, nodes, run_id, inputs or {})

    def history(self, environment: Environment, node_id: str) -> list[SchemaVersion]:
        with self._reading(environment) as rows:
            return builds.history(rows, node_id)

    def publish(self, environment: Environment, producer: str, nodes: Iterable[Node], version: str = "") -> None:
        nodes = list(nodes)
        with self._writing(environment) as rows:
            consumers.publish(rows, producer, nodes, version)

    def producers(self, environment: Environment) -> dict[str, str]:
        with self._reading(environment) as rows:
            return consumers.producers(rows)

    def consumers(self, environment: Environment) -> list[Node]:
        with self._reading(environment) as rows:
            return list(consumers.consumers(rows).values())

    def report_run(self, environment: Environment, run: TaskRun) -> None:
        with self._writing(environment) as rows:
            consumers.report_run(rows, run)

    def latest_runs(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, TaskRun]:
        with self._reading(environment) as rows:
            return consumers.latest_runs(rows, node_ids)

    def successful_runs(self, environment: Environment, node_ids: Collection[str]) -> dict[str, TaskRun]:
        with self._reading(environment) as rows:
            return consumers.successful_runs(rows, node_ids)

    def report_events(self, environment: Environment, history: History) -> None:
        """Add what OpenLineage events told, in any order and however often. Only a server takes them."""
        from foreshock._store import events

        scopes = events.prepared(history)
        with self._writing(environment) as rows:
            events.report(rows, history, scopes)

    def forget(self, node_id: str) -> list[str]:
        if not self.version():
            return []
        with self._writing(None) as rows:
            return consumers.forget(rows, node_id)

    def open_breaks(self, environment: Environment) -> dict[str, OpenBreak]:
        with self._reading(environment) as rows:
            found, edits = breaks.read(rows)
            if not edits:
                return found
            built = [build.node for build in builds.baseline(rows).values()]
        from foreshock._store.mending import still_broken

        findings = {key: still_broken(found[key].node, *edit, built) for key, edit in edits.items()}
        # The answer stands even for a reader who may not write.
        with suppress(StoreError), self._writing(environment) as rows:
            breaks.settle(rows, edits, findings)
        return {key: replace(old, node=node) for key, old in found.items() if (node := findings.get(key, old.node))}

    def update_breaks(
        self, environment: Environment, opened: Iterable[AffectedNode], closed: Iterable[str], run_id: str
    ) -> None:
        opened, closed = list(opened), list(closed)
        with self._writing(environment) as rows:
            breaks.update(rows, opened, closed, run_id)

    def notices(self) -> Notices:
        with self._reading() as rows:
            return notices.read(rows)

    def swap_notices(self, version: str, changed: Mapping[str, str | None]) -> bool:
        with self._writing(None) as rows:
            return notices.swap(rows, version, changed)

    @contextmanager
    def _reading(self, environment: Environment = _ANYWHERE) -> Iterator[Rows]:
        with self.database.reading() as connection:
            yield Rows(connection, environment)

    @contextmanager
    def _writing(self, environment: Environment | None, is_production: bool | None = None) -> Iterator[Rows]:
        with self.database.writing() as connection:
            # Writers take turns at this row, so no two of them can deadlock or undo each other.
            state = connection.execute(select(tables.state).with_for_update()).one()
            rows = Rows(connection, environment or _ANYWHERE)
            if environment:
                _touch(rows, is_production)
            yield rows
            if not state.pruned_at or state.pruned_at.date() < rows.now.date():
                retention.prune(rows)
                rows.execute(tables.state.update().values(pruned_at=rows.now))
            if rows.is_changed:
                rows.execute(tables.state.update().values(token=uuid4().hex))


def _touch(rows: Rows, is_production: bool | None) -> None:
    table, environment = tables.environments, rows.environment
    known = rows.execute(select(table.c.is_production).where(table.c.id == environment.key))
    if not known:
        names = {"database_name": environment.database, "schema_name": environment.schema, "target": environment.target}
        values = {"id": environment.key, "project": environment.project, **names}
        rows.execute(table.insert().values(written_at=rows.now, is_production=is_production, **values))
        return
    if is_production is None:
        is_production = known[0].is_production
    rows.is_changed |= is_production != known[0].is_production
    rows.execute(
        table.update().where(table.c.id == environment.key).values(written_at=rows.now, is_production=is_production)
    )
