"""Connections and transactions. Every fault of the database leaves here as a StoreError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import create_engine
from sqlalchemy.engine import URL, Connection, Engine
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.pool import NullPool

from foreshock._cache import state_folder
from foreshock._store import schema
from foreshock._store.address import Address
from foreshock._store.records import StoreError, StoreSetupError
from foreshock._store.watchdog import watched

_UPGRADE_LOCK = 0x666F7265  # Any number that other users of the database are unlikely to take.
_UPGRADE_SECONDS = 600
_IDLE_WRITER_SECONDS = 30


class Database:
    """Each call has its own connection, so nothing is left over from a fault, or shared by threads and forks."""

    def __init__(self, url: str | URL, wait_seconds: float, root: Path | None = None) -> None:
        self.address = Address(url)
        self._wait_seconds = wait_seconds
        self._root = root

    @contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """One consistent view. None for a SQLite store that nobody has written to, since reading creates nothing."""
        with self._explaining_faults():
            if self.address.is_sqlite and not Path(str(self.address)).exists():
                yield None
                return
            with self._transaction(writes=False) as connection:
                revision = self._usable_revision(connection)
                if revision in (schema.NEWEST, None):
                    yield connection if revision else None
                    return
        with self.writing() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._explaining_faults(), self._transaction(writes=True) as connection:
            schema.upgrade(connection, self._usable_revision(connection))
            yield connection

    def upgrade(self) -> str | None:
        """Bring the tables up to date. Gives the revision that they had, or None if there were none."""
        with self._explaining_faults(), self._transaction(writes=True, seconds=_UPGRADE_SECONDS) as connection:
            if not self.address.is_sqlite:
                connection.exec_driver_sql(f"select pg_advisory_xact_lock({_UPGRADE_LOCK})")
            revision = self._known_revision(connection)
            schema.upgrade(connection, revision)
            return revision

    def _usable_revision(self, connection: Connection) -> str | None:
        revision = self._known_revision(connection)
        if revision != schema.NEWEST and not self.address.is_sqlite:
            problem = "has the tables of an older Foreshock" if revision else "has no tables yet"
            raise StoreSetupError(f"The store {self.address} {problem}. Run `foreshock db upgrade` on it.")
        return revision

    def _known_revision(self, connection: Connection) -> str | None:
        revision = schema.revision(connection)
        if revision and not schema.is_known(revision):
            raise StoreSetupError(
                f"The store {self.address} was written by a newer Foreshock (revision {revision}; this one knows "
                f"{schema.NEWEST}), and is left as it is. Upgrade Foreshock here."
            )
        return revision

    @contextmanager
    def _transaction(self, *, writes: bool, seconds: float = 0) -> Iterator[Connection]:
        seconds = seconds or self._wait_seconds
        if writes and self._root:
            state_folder(self._root)
        with self._engine.connect() as connection, ExitStack() as stack:
            if self.address.is_sqlite:
                # Take the write lock first: SQLite does not wait for one that is asked for after a read.
                start = "begin immediate" if writes else "begin"
            else:
                stack.enter_context(watched(connection, seconds + 1))
                start = self._postgres_settings(writes, seconds)
            with connection.begin():
                connection.exec_driver_sql(start)
                yield connection

    def _postgres_settings(self, writes: bool, seconds: float) -> str:
        """For this transaction alone, so that they hold behind a connection pooler too."""
        limits = {
            "lock_timeout": self._wait_seconds,
            "statement_timeout": seconds + 0.5,
            "idle_in_transaction_session_timeout": max(seconds, _IDLE_WRITER_SECONDS),
        }
        level = "read committed" if writes else "repeatable read"
        settings = (f"set local {name} = {max(1, round(limit * 1000))}" for name, limit in limits.items())
        return "; ".join((f"set transaction isolation level {level}", *settings))

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, msgspec.MsgspecError, ImportError, OSError, ValueError) as error:
            said = self.address.without_passwords(str(getattr(error, "orig", None) or error))
            cause = said.strip().partition("\n")[0].rstrip(".")
            # The original is left out of tracebacks, since a driver may quote what it was given.
            raise StoreError(f"The store {self.address} cannot be used: {cause}.{self._advice(cause)}") from None

    def _advice(self, cause: str) -> str:
        if "psycopg" in cause:
            return " Install its driver: pip install psycopg2-binary."
        if self.address.is_sqlite and any(sign in cause for sign in ("malformed", "not a database")):
            return " Move it aside to start a new one."
        return " Check that its folder exists and can be written to." if "unable to open" in cause else ""

    @cached_property
    def _engine(self) -> Engine:
        options: dict[str, Any] = {"connect_timeout": max(2, round(self._wait_seconds))}
        if self.address.is_sqlite:
            options = {"timeout": self._wait_seconds, "isolation_level": None}
        return create_engine(self.address.url, connect_args=options, poolclass=NullPool, hide_parameters=True)
