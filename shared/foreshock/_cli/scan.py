"""`foreshock scan`."""

from __future__ import annotations

from typing import Any

import click

from foreshock._cli import options


@click.command(short_help="List the consumers in notebooks, dashboards, logs and code, or publish them.")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--publish", is_flag=True, help="Send them to the store, in place of what these paths sent before.")
@click.option("--name", metavar="NAME", help="With --publish, whose files these are. [default: the repository's name]")
@click.option(
    "--environment",
    default="production",
    envvar="FORESHOCK_ENVIRONMENT",
    show_envvar=True,
    metavar="NAME",
    help="With --publish, a dbt target's name.",
)
@click.option("--owner", metavar="TEAM", help="Of consumers whose files name none. [default: from CODEOWNERS]")
@click.option("--dialect", metavar="NAME", callback=options._dialect, help="Of their SQL. [default: the project's]")
@click.option("--schema", metavar="[DB.]SCHEMA", help="Of tables that are named without one.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these files out. Repeatable.")
@options.show_all
@options.as_json
@options.project_dir
def scan(
    paths: tuple[str, ...],
    publish: bool,
    name: str | None,
    environment: str,
    show_all: bool,
    as_json: bool,
    project_dir: str,
    **settings: Any,
) -> None:
    """Find outside consumers by their files' content, in each PATH or else under `scan:` in foreshock.yml.

    A PATH is a file, a folder or a glob, and needs no dbt project. Nothing in it is run.

    \b
    Examples:
      foreshock scan                                  # what counts in this project's answers
      foreshock scan ../looker notebooks/*.ipynb
      foreshock scan . --publish --owner Growth       # in another repository's CI
    """
    from foreshock._cli.output import answer, progress_bar
    from foreshock._cli.stores import store_root
    from foreshock._project.survey import Survey
    from foreshock._report.scan import scan_data, scan_text
    from foreshock._store import Environment, open_store
    from foreshock.errors import ForeshockError

    store = open_store(store_root(project_dir)) if publish else None
    survey = Survey(project_dir, paths, {key: value for key, value in settings.items() if value}, publish, name)
    with progress_bar() as progress:
        scanned = survey.read(progress)
    published = None
    if store:
        scanned, published = survey.publish(store, Environment.named(environment), scanned)
    sent = published and published._asdict()
    answer(as_json, scan_data(scanned, sent), "" if as_json else scan_text(scanned, sent, show_all))
    if scanned.missing:
        raise ForeshockError(f"Under `scan:`, {', '.join(scanned.missing)} cannot be found. Correct or remove it.")
