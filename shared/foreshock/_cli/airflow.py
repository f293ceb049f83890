"""`foreshock airflow`: commands that run where Airflow is installed."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from foreshock._cli import options
from foreshock._cli.output import print_error, print_lines
from foreshock._words import counted
from foreshock.errors import ForeshockError


@click.group()
def airflow() -> None:
    """Publish what Airflow's DAGs read and write.

    \b
    Example:
      foreshock airflow sync
    """


@airflow.command()
@click.option(
    "--dags-folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Publish the DAGs in this folder, and remove none. [default: all of Airflow's DAGs]",
)
@options.project_dir
@options.as_json
def sync(dags_folder: Path | None, project_dir: str, as_json: bool) -> None:
    """Load the DAG files and publish their tasks, with all of their SQL.

    The store is the one in the [foreshock] section of Airflow's configuration. Exits 2 if a file fails to import, after
    publishing the rest.

    \b
    Examples:
      foreshock airflow sync
      foreshock airflow sync --dags-folder dags/finance
    """
    if not find_spec("airflow"):
        raise ForeshockError("Airflow is not installed here. Run this command in Airflow's virtualenv.")
    with _output_to_stderr():
        # By name: the engine does not depend on its hosts.
        settings = import_module("foreshock_airflow._settings").Settings.load()
        outcome = import_module("foreshock_airflow._sync").sync(settings, dags_folder)
    if as_json:
        click.echo(json.dumps(asdict(outcome), indent=2))
    else:
        count = len(outcome.published)
        rest = f"{outcome.unchanged} unchanged, {len(outcome.removed)} removed"
        click.echo(f"Published {counted(count, 'DAG')} to {settings.environment_name}; {rest}.")
        if not (settings.store or settings.url):
            store = shlex.quote(settings.variables()["FORESHOCK_STORE"])
            print_lines([f"For them to count where Airflow does not start dbt: export FORESHOCK_STORE={store}"])
    for file, why in outcome.failed.items():
        print_error(f"{file} could not be read, and keeps its earlier facts: {why}\nMend the file, and sync again.")
    if outcome.failed:
        sys.exit(2)


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Airflow logs to stdout, and DAG files may print. Its routine messages are left out, unless asked for."""
    os.environ.setdefault("AIRFLOW__LOGGING__LOGGING_LEVEL", "CRITICAL")
    with redirect_stdout(sys.stderr):
        yield
