"""`foreshock impact`."""

from __future__ import annotations

import click

from foreshock.cli import options, output
from foreshock.models import ChangeKind


@click.command(short_help="Say what a change to a table or column would do.")
@click.argument("table")
@click.option("--column", "-c", metavar="NAME", help="The column. Without it, the whole table.")
@click.option(
    "--change",
    type=click.Choice([kind.value for kind in ChangeKind], case_sensitive=False),
    help="What happens to it. Without it, list who reads it.",
)
@click.option("--to", metavar="TEXT", help="The new name for a rename, the new type for a retype.")
@click.option("--depth", type=click.IntRange(min=1), metavar="N", help="List only nodes within N steps.")
@options.show_all
@options.as_json
@options.project_dir
def impact(
    table: str,
    column: str | None,
    change: str | None,
    to: str | None,
    depth: int | None,
    show_all: bool,
    as_json: bool,
    project_dir: str,
) -> None:
    """Say what a change to TABLE would do, before you make it.

    TABLE is a dbt name, a dbt unique id, source_name.table or a warehouse name. The answer comes from the artifacts of
    the last `dbt compile`, without the warehouse.

    \b
    Examples:
      foreshock impact stg_orders --column status --change drop
      foreshock impact stg_orders --column status --change rename --to state
      foreshock impact raw.orders --column amount --json
    """
    from foreshock.project import Project

    with output.progress_bar() as progress:
        project = Project(project_dir, parallel=True, progress=progress)
        report = project.what_if(table, column, ChangeKind(change) if change else None, to, depth)
    if as_json:
        output.print_json(report)
    else:
        output.print_text(report, show_all)
