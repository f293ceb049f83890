"""`foreshock unused`."""

from __future__ import annotations

import sys
from contextlib import nullcontext

import click

from foreshock._cli import options, output


@click.command(short_help="List the columns that nothing reads.")
@click.argument("table", required=False)
@options.show_all
@options.as_json
@options.project_dir
def unused(table: str | None, show_all: bool, as_json: bool, project_dir: str) -> None:
    """List the columns that nothing reads, in the whole project or in TABLE.

    To pass through `select *` is not to be read. A column that something may read is left out, and final tables,
    which nothing known reads at all, are listed apart.

    \b
    Examples:
      foreshock unused
      foreshock unused stg_orders --json
    """
    from foreshock._cli.output import answer
    from foreshock._impact.unused import unused_columns
    from foreshock._project import Project
    from foreshock._report.style import Paint
    from foreshock._report.unused import render_unused

    with output.progress_bar() as progress:
        project = Project(project_dir, parallel=True, progress=progress)
        try:
            with project.looking_ahead() if table is None else nullcontext():
                world, notes = project.current()
                found = unused_columns(world, table)
        finally:
            project.cache.save()
    found.notes += notes
    paint = Paint(output.is_lively(sys.stdout))
    answer(as_json, found, render_unused(found, world.estate, paint, show_all or table is not None))
