"""A throwaway PostgreSQL server on loopback."""

import itertools
from contextlib import contextmanager

from stack.postgres import USER, install_folders, running_postgres
from stack.processes import HOST
from support.programs import require_module, require_program
from support.warehouses import PostgresDatabase


class Postgres:
    host = HOST
    user = USER

    def __init__(self, port):
        self.port = port
        self._numbers = itertools.count(1)

    def database(self, template="template1"):
        """A new database, to pass as a project's `warehouse`."""
        name = f"warehouse_{next(self._numbers)}"
        PostgresDatabase(self, "postgres").sql(None, f"create database {name} template {template}")
        return PostgresDatabase(self, name)

    @classmethod
    @contextmanager
    def running(cls):
        require_postgres()
        with running_postgres() as server:
            yield cls(server.port)


def require_postgres():
    require_module("psycopg2")
    require_program("initdb", also_in=install_folders())
