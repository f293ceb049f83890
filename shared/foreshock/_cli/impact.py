"""`foreshock impact`."""

from __future__ import annotations

import click

from foreshock._cli import options, output
from foreshock.models import ChangeKind


@click.command(short_help="Say what a change to a table or column would do.")
@click.argument("table")
@click.option(
    "--column",
    "-c",
    "columns",
    metavar="NAME",
    multiple=True,
    help="A column; repeatable. Without it, the whole table.",
)
@click.option(
    "--change",
    type=click.Choice([kind.value for kind in ChangeKind], case_sensitive=False),
    help="What happens to it. Without it, list who reads it, and plan for a change of logic.",
)
@click.option("--to", metavar="TEXT", help="The new name for a rename, the new type for a retype.")
@click.option("--additive", is_flag=True, help="Plan for added columns, which some incremental models absorb.")
@click.option(
    "--depth", type=click.IntRange(min=1), metavar="N", help="List only nodes within N steps. The plan stays whole."
)
@options.show_all
@options.as_json
@options.project_dir
def impact(
    table: str,
    columns: tuple[str, ...],
    change: str | None,
    to: str | None,
    additive: bool,
    depth: int | None,
    show_all: bool,
    as_json: bool,
    project_dir: str,
) -> None:
    """Say what a change to TABLE would do, before you make it, and what to rebuild afterwards.

    TABLE is a dbt name, a dbt unique id, source_name.table or a warehouse name. The answer comes from the artifacts of
    the last `dbt compile`, without the warehouse. The plan's commands are printed, never run.

    \b
    Examples:
      foreshock impact stg_orders --column status --change drop
      foreshock impact stg_orders --column status --change rename --to state
      foreshock impact stg_orders --additive
      foreshock impact raw.orders --column amount --json
    """
    from foreshock._project import Project

    with output.progress_bar() as progress:
        project = Project(project_dir, parallel=True, progress=progress)
        report = project.what_if(table, columns, ChangeKind(change) if change else None, to, depth, additive)
    if as_json:
        output.print_json(report)
    else:
        output.print_text(report, show_all)
