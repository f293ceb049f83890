"""Connections and transactions. Every fault of the database leaves here as a StoreError."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import create_engine
from sqlalchemy.engine import URL, Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.pool import NullPool

from foreshock.store.records import StoreError
from foreshock.store.tables import metadata


class Database:
    def __init__(self, url: str | URL, wait_seconds: float) -> None:
        try:
            self._url = make_url(url)
        except (ArgumentError, ValueError):
            # The text may hold a password, so it is not repeated.
            raise StoreError("FORESHOCK_STORE is not a SQLAlchemy URL, such as sqlite:////data/foreshock.db.") from None
        self._wait_seconds = wait_seconds
        self._is_sqlite = self._url.get_backend_name() == "sqlite"
        self._has_tables = False

    def rows(self, query: Any) -> list[Any]:
        """The query's rows. Reading creates nothing, and a store that nobody has written to is empty."""
        if self._is_sqlite and not Path(self._url.database or "").is_file():
            return []
        with self.explaining_faults(), self._engine.connect() as connection:
            if not self._has_tables:
                # Tables are created in one transaction, so one stands for all.
                self._has_tables = connection.dialect.has_table(connection, next(iter(metadata.tables)))
            return list(connection.execute(query)) if self._has_tables else []

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.explaining_faults(), self._engine.begin() as connection:
            if self._is_sqlite:
                # Take the write lock first: SQLite does not wait for one that is asked for after a read.
                connection.exec_driver_sql("begin immediate")
            if not self._has_tables:
                metadata.create_all(connection)
            yield connection
        self._has_tables = True

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, msgspec.DecodeError, ImportError, OSError, ValueError) as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            damaged = self._is_sqlite and any(sign in cause for sign in ("malformed", "not a database"))
            advice = " Move it aside to start a new one." if damaged else ""
            raise StoreError(f"The store {self._name} cannot be used: {cause}.{advice}") from error

    @property
    def _name(self) -> str:
        if self._is_sqlite:
            return self._url.database or "in memory"
        return self._url.set(query={}).render_as_string(hide_password=True)

    @cached_property
    def _engine(self) -> Engine:
        options: dict[str, Any] = {}
        if self._is_sqlite:
            options = {"timeout": self._wait_seconds, "isolation_level": None}
        elif self._url.get_driver_name().startswith("psycopg"):
            options = {"connect_timeout": max(2, round(self._wait_seconds))}
        return create_engine(self._url, connect_args=options, poolclass=NullPool)
