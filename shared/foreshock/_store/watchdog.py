"""Ends the wait for a PostgreSQL server that has stopped answering, which its own timeouts cannot do."""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import monotonic
from typing import Any

from sqlalchemy import event
from sqlalchemy.engine import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

_connecting: ContextVar[_Watchdog] = ContextVar("watchdog")


def make_watchable(engine: Engine) -> None:
    """The watch must begin at the login: SQLAlchemy asks questions of its own before it hands a connection over."""

    @event.listens_for(engine, "do_connect")
    def connect(dialect: Any, _: object, arguments: Any, options: Any) -> Any:
        connection = dialect.connect(*arguments, **options)
        if watchdog := _connecting.get(None):
            watchdog.start(connection.fileno())
        return connection


@contextmanager
def watched(engine: Engine, seconds: float) -> Iterator[Connection]:
    """A connection that is cut when one statement, or the commit, takes longer than this."""
    watchdog = _Watchdog(seconds)
    token = _connecting.set(watchdog)
    try:
        with engine.connect() as connection:
            for name in ("before_cursor_execute", "after_cursor_execute", "commit"):
                event.listen(connection, name, watchdog.extend)
            yield connection
    except SQLAlchemyError as error:
        if watchdog.has_cut:
            raise TimeoutError(f"it gave no answer within {seconds:g} s") from error
        raise
    finally:
        _connecting.reset(token)
        watchdog.stop()


class _Watchdog:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, 0.0
        self._done = threading.Event()
        self._thread: threading.Thread | None = None
        self.has_cut = False

    def start(self, descriptor: int) -> None:
        self.extend()
        line = socket.socket(fileno=getattr(socket, "dup", os.dup)(descriptor))
        thread = threading.Thread(target=self._watch, args=(line,), name="foreshock-store-watchdog", daemon=True)
        thread.start()
        self._thread = thread

    def extend(self, *_: object) -> None:
        self._deadline = monotonic() + self._seconds

    def stop(self) -> None:
        self._done.set()
        if self._thread:
            self._thread.join()

    def _watch(self, line: socket.socket) -> None:
        with line:
            while not self._done.wait(max(0, self._deadline - monotonic())):
                if monotonic() >= self._deadline:
                    self.has_cut = True
                    with suppress(OSError):
                        line.shutdown(socket.SHUT_RDWR)
                    return
