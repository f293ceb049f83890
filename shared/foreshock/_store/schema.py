"""Which revision a database's tables are at, and bringing them up to date."""

from __future__ import annotations

import threading
from pathlib import Path

from sqlalchemy.engine import Connection

from foreshock._store import tables
from foreshock._store.records import REVISIONS
from foreshock._store.tables import VERSION_TABLE

NEWEST = REVISIONS[-1]
_UNVERSIONED = "unversioned"
_ALEMBIC = threading.Lock()  # Alembic keeps the running migration in a global.


def revision(connection: Connection) -> str | None:
    """None when the database has none of our tables."""
    if _has_table(connection, VERSION_TABLE):
        return str(connection.exec_driver_sql(f"select version_num from {VERSION_TABLE}").scalar())
    return _UNVERSIONED if _has_table(connection, tables.environments.name) else None


def is_known(revision: str) -> bool:
    return revision in (*REVISIONS, _UNVERSIONED)


def upgrade(connection: Connection, revision: str | None) -> None:
    """Within the caller's transaction, which must keep other upgrades out."""
    if revision is None:
        # A new store is made without Alembic, which is slow to import. A test holds both ways equal.
        tables.metadata.create_all(connection, checkfirst=False)
        connection.execute(tables.state.insert().values(id=1, token=""))
        _stamp(connection, NEWEST)
    elif revision != NEWEST:
        if revision == _UNVERSIONED:
            _stamp(connection, REVISIONS[0])
        migrate(connection)


def migrate(connection: Connection, to: str = NEWEST) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, to)


def _stamp(connection: Connection, revision: str) -> None:
    key = f"constraint {VERSION_TABLE}_pkc primary key (version_num)"
    connection.exec_driver_sql(f"create table {VERSION_TABLE} (version_num varchar(32) not null, {key})")
    connection.exec_driver_sql(f"insert into {VERSION_TABLE} values ('{revision}')")


def _has_table(connection: Connection, name: str) -> bool:
    if connection.dialect.name == "sqlite":
        query = f"select 1 from sqlite_master where name = '{name}'"
    else:
        query = f"select 1 from pg_catalog.pg_class where relname = '{name}' and pg_catalog.pg_table_is_visible(oid)"
    return bool(connection.exec_driver_sql(query).scalar())
