"""Connections and transactions. Every fault of the database leaves here as a StoreError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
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
from foreshock._store.watchdog import make_watchable, watched

_UPGRADE_LOCK = 0x666F7265  # Any number that other users of the database are unlikely to take.
_UPGRADE_SECONDS = 600
_IDLE_WRITER_SECONDS = 30
_ADVICE = (
    (("psycopg",), "Install its driver: pip install psycopg2-binary."),
    (("malformed", "not a database"), "Move it aside to start anew, or restore a backup."),
    (("unable to open",), "Check that its folder exists and can be written to."),
    (
        ("readonly database", "Permission denied", "Read-only file"),
        "Let this user write to it, or set FORESHOCK_STORE.",
    ),
    (("disk is full", "disk I/O", "No space left", "File too large"), "Check that its disk has room."),
    (("is locked", "lock timeout"), "Another process is holding it. Try again."),
    (("authentication failed", "no password supplied"), "Check the user and the password in its URL."),
    (("connection", "no answer", "host name"), "Check its URL, and that the database is running."),
)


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
            if self.address.is_sqlite and self._is_yet_to_be_made():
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

    def _is_yet_to_be_made(self) -> bool:
        """A named file whose folder is gone is out of reach, which must not read as having no consumers."""
        path = Path(str(self.address))
        try:
            path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return self._root is not None or path.parent.is_dir()
        return False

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
        if self.address.is_sqlite:
            # Take the write lock first: SQLite does not wait for one that is asked for after a read.
            start = "begin immediate" if writes else "begin"
        else:
            start = self._postgres_settings(writes, seconds)
        with (
            self._engine.connect() if self.address.is_sqlite else watched(self._engine, seconds + 1) as connection,
            connection.begin(),
        ):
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
        return next((f" {advice}" for signs, advice in _ADVICE if any(sign in cause for sign in signs)), "")

    @cached_property
    def _engine(self) -> Engine:
        options: dict[str, Any] = {"connect_timeout": max(2, round(self._wait_seconds))}
        if self.address.is_sqlite:
            options = {"timeout": self._wait_seconds, "isolation_level": None}
        engine = create_engine(self.address.url, connect_args=options, poolclass=NullPool, hide_parameters=True)
        if not self.address.is_sqlite:
            make_watchable(engine)
        return engine
