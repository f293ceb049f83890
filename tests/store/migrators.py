"""Upgrades a store, killed one statement later each time, until an upgrade ends. Prints how many were killed."""

import itertools
import os
import signal
import sys

import alembic.command  # noqa: F401  Loaded once, for all the forks.
from sqlalchemy import create_engine, event, inspect
from sqlalchemy.engine import Engine
from sqlalchemy.pool import NullPool

from foreshock._store.address import Address
from foreshock._store.sql_store import SqlStore


def contents(url):
    with create_engine(Address(url).url, poolclass=NullPool).connect() as connection:
        found = {
            name: connection.exec_driver_sql(f"select * from {name}") for name in inspect(connection).get_table_names()
        }
        return {name: (list(rows.keys()), rows.all()) for name, rows in found.items()}


def upgrade_and_die(url, after):
    statements = itertools.count()

    @event.listens_for(Engine, "after_cursor_execute")
    def count(*_):
        if next(statements) == after:
            os.kill(os.getpid(), signal.SIGKILL)

    SqlStore(url, wait_seconds=60).database.upgrade()
    os._exit(0)


if __name__ == "__main__":
    url = sys.argv[1]
    before = contents(url)
    for moment in itertools.count():
        _, status = os.waitpid(os.fork() or upgrade_and_die(url, moment), 0)
        if not os.WIFSIGNALED(status):
            break
        assert contents(url) == before, f"a kill after statement {moment} left a trace"
    print(moment)
