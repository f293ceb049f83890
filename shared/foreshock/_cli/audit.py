"""`foreshock audit`."""

from __future__ import annotations

import sys
from typing import Any

import click

from foreshock._cli import options, output
from foreshock._cli.compiling import compile_options, compiling
from foreshock._cli.ending import even_if_unread, needing_the_store


@click.command(short_help="List who must migrate before a column or table can go.")
@click.argument("table")
@options.one_column(help="The column. [default: the whole table]")
@click.option(
    "--format",
    "form",
    type=click.Choice(("text", "json", "markdown"), case_sensitive=False),
    default="text",
    help="How to print the answer.",
)
@options.today
@options.as_json
@compile_options
@options.project_dir
def audit(table: str, column: str | None, form: str, as_json: bool, project_dir: str, **for_dbt: Any) -> None:
    """Print the migration checklist by owner, with each reader's file and line. It exits 1 while that has entries.

    The column need not be marked as deprecated. If the artifacts are stale, dbt compiles into a private folder first.

    \b
    Examples:
      foreshock audit orders --column status
      foreshock audit legacy_orders --format markdown
    """
    from msgspec.structs import asdict

    from foreshock._cli.output import answer
    from foreshock._project import Project
    from foreshock._project.auditing import audit_project
    from foreshock._report.audit import render_audit, render_audit_markdown
    from foreshock._report.style import Paint

    with needing_the_store(), output.progress_bar() as progress:
        project = Project(project_dir, parallel=True, progress=progress)
        found = audit_project(project, compiling(**for_dbt), table, column)
    paint = Paint(output.is_lively(sys.stdout))
    text = render_audit_markdown(found) if form == "markdown" else render_audit(found, paint)
    with even_if_unread():
        answer(as_json or form == "json", asdict(found), text)
    raise click.exceptions.Exit(1 if found.entries else 0)
