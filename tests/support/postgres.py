"""A throwaway PostgreSQL server on loopback."""

import glob
import itertools
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.programs import require_module, require_program
from support.warehouses import PostgresDatabase

_OFF_PATH = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/local/pgsql/bin",
    "/usr/local/opt/postgresql*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


class Postgres:
    host = "127.0.0.1"
    user = "foreshock"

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
        require_module("psycopg2")
        binaries = require_program("initdb", also_in=_install_folders()).resolve().parent
        account = _account()
        # Not under pytest's own folder, which only its owner may enter.
        with tempfile.TemporaryDirectory(prefix="foreshock-postgres-") as folder:
            if account:
                shutil.chown(folder, account["user"], account["group"])

            def call(program, *arguments):
                command = [binaries / program, "-D", "data", *arguments]
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, **account)
                log = Path(folder, "log")
                assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

            server = cls(_free_port())
            call("initdb", "--username", cls.user, "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
            settings = f"-h {cls.host} -p {server.port} -c unix_socket_directories= -c fsync=off"
            call("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
            try:
                yield server
            finally:
                call("pg_ctl", "stop", "--mode=immediate")


def _install_folders():
    """Newest version first."""
    folders = [folder for pattern in _OFF_PATH for folder in glob.glob(pattern)]
    return sorted(folders, key=lambda folder: [int(number) for number in re.findall(r"\d+", folder)], reverse=True)


def _account():
    """PostgreSQL refuses to run as root."""
    if not hasattr(os, "geteuid") or os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _free_port():
    with socket.socket() as probe:
        probe.bind((Postgres.host, 0))
        return probe.getsockname()[1]
