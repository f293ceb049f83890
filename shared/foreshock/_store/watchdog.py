"""Ends the wait for a PostgreSQL server that has stopped answering, which its own timeouts cannot do."""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from sqlalchemy import event
from sqlalchemy.engine import Connection


@contextmanager
def watched(connection: Connection, seconds: float) -> Iterator[None]:
    """Cut the connection when one statement, or the commit, takes longer than this."""
    done, deadline = threading.Event(), monotonic() + seconds

    def extend(*_: object) -> None:
        nonlocal deadline
        deadline = monotonic() + seconds

    def watch() -> None:
        while not done.wait(max(0, deadline - monotonic())):
            if monotonic() >= deadline:
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)
                return

    for name in ("before_cursor_execute", "after_cursor_execute", "commit"):
        event.listen(connection, name, extend)
    duplicate = getattr(socket, "dup", os.dup)
    with socket.socket(fileno=duplicate(connection.connection.fileno())) as line:
        thread = threading.Thread(target=watch, name="foreshock-store-watchdog", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
