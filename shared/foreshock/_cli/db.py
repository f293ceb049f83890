"""`foreshock db`."""

from __future__ import annotations

import click

from foreshock._cli import options
from foreshock.errors import ForeshockError


@click.group(short_help="Look after the store's database.")
def db() -> None:
    """Look after the store's database.

    \b
    Example:
      foreshock db upgrade
    """


@db.command(short_help="Create the store's tables, or bring them up to date.")
@options.as_json
@options.project_dir
def upgrade(as_json: bool, project_dir: str) -> None:
    """Create the tables of the store at FORESHOCK_STORE, or bring them up to date. It is safe to repeat.

    PostgreSQL needs this once, and again after an upgrade of Foreshock. SQLite does it by itself.

    \b
    Example:
      FORESHOCK_STORE=postgresql://foreshock@db.example.com/foreshock foreshock db upgrade
    """
    from foreshock._cli.output import answer
    from foreshock._cli.stores import store_root
    from foreshock._report import printable
    from foreshock._store.opening import setting
    from foreshock._store.schema import NEWEST
    from foreshock._store.sql_store import SqlStore

    if url := setting("FORESHOCK_STORE"):
        database = SqlStore(url).database
    elif root := store_root(project_dir):
        database = SqlStore.under(root).database
    else:
        raise ForeshockError("A store cannot be upgraded through FORESHOCK_URL. Set FORESHOCK_STORE to its database.")
    before = database.upgrade()
    done = "is up to date" if before == NEWEST else "was upgraded" if before else "was created"
    text = printable(f"The store {database.address} {done} (revision {NEWEST}).")
    answer(as_json, {"store": str(database.address), "from": before, "to": NEWEST}, text)
