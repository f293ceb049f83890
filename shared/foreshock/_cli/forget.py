"""`foreshock forget`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from foreshock._cli import options
from foreshock.errors import UnknownNameError

if TYPE_CHECKING:
    from foreshock._store import Store


@click.command(short_help="Remove a consumer that no longer exists from the store.")
@click.argument("node_id", metavar="ID")
@options.as_json
@options.project_dir
def forget(node_id: str, as_json: bool, project_dir: str) -> None:
    """Remove the consumer ID, with its runs and open breaks, from every environment of the store.

    It counts again if it is published again. For a dbt node, only its open breaks are removed.

    \b
    Examples:
      foreshock forget airflow.finance.export    # one task
      foreshock forget airflow.finance           # every task of the DAG
    """
    from foreshock._cli.output import answer
    from foreshock._cli.stores import store_root
    from foreshock._report import printable
    from foreshock._store import open_store

    store = open_store(store_root(project_dir))
    if not (removed := store.forget(node_id)):
        raise UnknownNameError(
            f"The store has no consumer or open break with the id {node_id!r}.{_hint(store, node_id)}"
        )
    answer(as_json, {"forgotten": removed}, "\n".join(f"Forgot {printable(each)}." for each in removed))


def _hint(store: Store, wanted: str) -> str:
    from difflib import get_close_matches

    known: set[str] = set()
    for each in (each for each in store.environments() if not each.holds_outlines):
        known.update(store.producers(each), store.open_breaks(each), (node.id for node in store.consumers(each)))
    near = sorted(each for each in known if each.lower().endswith(f".{wanted.lower()}"))[:5]
    near = near or get_close_matches(wanted, known)
    return f" Nearest: {', '.join(near)}." if near else ""
