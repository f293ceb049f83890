"""A throwaway PostgreSQL server on loopback."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stack.processes import HOST, StackError, free_port

USER = "foreshock"
_OFF_PATH = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/local/pgsql/bin",
    "/usr/local/opt/postgresql*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


@dataclass(frozen=True)
class PostgresServer:
    port: int
    password: str

    def url(self, database: str, scheme: str = "postgresql") -> str:
        login = f"{USER}:{self.password}" if self.password else USER
        return f"{scheme}://{login}@{HOST}:{self.port}/{database}"

    def sql(self, database: str, statement: str) -> list[tuple[Any, ...]]:
        import psycopg2

        with closing(psycopg2.connect(self.url(database))) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def running_postgres(password: str = "") -> Iterator[PostgresServer]:
    """Without a password, it trusts whoever connects. Its data goes when it stops."""
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ.get("PATH", os.defpath), *install_folders()]))
    if not initdb:
        raise StackError("PostgreSQL's server programs are needed, and `initdb` was not found. Install `postgresql`.")
    binaries = Path(initdb).resolve().parent
    account = _account()
    # Not under a folder of the caller's, which the server's account may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="foreshock-postgres-") as folder:
        Path(folder, "password").write_text(password)
        if account:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, account["user"], account["group"])

        def call(program: str, *arguments: str, check: bool = True) -> None:
            command = [str(binaries / program), "-D", "data", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, **account)
            if check and done.returncode:
                log = Path(folder, "log")
                raise StackError(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")

        server = PostgresServer(free_port(), password)
        login = ("--auth=scram-sha-256", "--pwfile=password") if password else ("--auth=trust",)
        call("initdb", "--username", USER, *login, "--no-sync", "--encoding=UTF8", "--locale=C")
        settings = f"-h {HOST} -p {server.port} -c unix_socket_directories= -c fsync=off"
        try:
            call("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
            yield server
        finally:
            call("pg_ctl", "stop", "--mode=immediate", check=False)


def install_folders() -> list[str]:
    """Where PostgreSQL's programs are when they are not on PATH, newest version first."""
    folders = [folder for pattern in _OFF_PATH for folder in glob.glob(pattern)]
    return sorted(folders, key=lambda folder: [int(number) for number in re.findall(r"\d+", folder)], reverse=True)


def _account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if not hasattr(os, "geteuid") or os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
