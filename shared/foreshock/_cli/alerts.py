"""`foreshock alerts`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import click

from foreshock._cli import options
from foreshock.errors import ForeshockError, UnknownNameError

if TYPE_CHECKING:
    from foreshock._config import Config


@click.command(short_help="Send the alerts that are pending, and list those that are open.")
@click.option("--dry-run", is_flag=True, help="Print what is pending, and send nothing.")
@click.option(
    "--withdraw", multiple=True, metavar="ID", help="End a break's alerts, or all of a consumer's. Repeatable."
)
@options.as_json
@options.project_dir
def alerts(dry_run: bool, withdraw: tuple[str, ...], as_json: bool, project_dir: str) -> None:
    """Try again the Slack messages and Jira tickets that could not be delivered, and list every open alert.

    \b
    Examples:
      foreshock alerts
      foreshock alerts --dry-run
      foreshock alerts --withdraw airflow.finance.export    # its pull request was closed
    """
    from foreshock._alerts import ledger as ledgers
    from foreshock._alerts.credentials import Credentials
    from foreshock._alerts.delivery import Courier
    from foreshock._alerts.review import listed, review, summary
    from foreshock._alerts.telling import drafts
    from foreshock._cli.output import answer
    from foreshock._cli.stores import store_root
    from foreshock._report import printable
    from foreshock._store import open_store

    store, config = open_store(store_root(project_dir)), _config(project_dir)
    ledger = ledgers.read(store)
    known = {name for each in ledger.values() for name in (each.about.id, each.about.consumer_id)}
    if unknown := [each for each in withdraw if each not in known]:
        raise UnknownNameError(f"No open alert has the id or consumer {unknown[0]!r}. `foreshock alerts` lists them.")
    bring_up_to_date = partial(review, store, config, withdraw)
    if dry_run:
        bring_up_to_date(ledger)
        lines = drafts(ledger)
    else:
        ledgers.edit(store, bring_up_to_date)
        lines = Courier(store, config, Credentials(), seconds=120).send(at_once=True)
        ledger = ledgers.read(store)
    rows = listed(ledger)
    text = [*lines, *([""] if lines else []), *summary(rows)]
    answer(as_json, {"alerts": rows, "log": lines}, "\n".join(map(printable, text)))


def _config(project_dir: str) -> Config:
    """A shared store can be served from outside any project."""
    from pathlib import Path

    from foreshock._config import read_config
    from foreshock._project.layout import find_root

    try:
        root = find_root(project_dir)
    except ForeshockError:
        root = Path(project_dir).expanduser()
    return read_config(root)
