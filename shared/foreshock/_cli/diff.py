"""`foreshock diff`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from foreshock._cli import options, output
from foreshock._cli.walking import opened


@click.command(short_help="List the models added, removed and changed since an earlier manifest.")
@click.option("--state", required=True, metavar="DIR_OR_MANIFEST", help="The earlier manifest, or its folder.")
@options.dialect
@options.show_all
@options.as_json
@options.project_dir
def diff(state: str, dialect: str | None, show_all: bool, as_json: bool, project_dir: str) -> None:
    """List the models, snapshots, seeds and sources that were added, removed and changed since an earlier manifest.

    Other schemas, dates and formatting are no change. It exits 0 whatever it finds: `foreshock check` is the gate,
    and says what the changes break.

    \b
    Examples:
      foreshock diff --state prod-artifacts
      foreshock diff --state prod/manifest.json --json
    """
    from foreshock._cli.output import answer
    from foreshock._project.differing import differences
    from foreshock._report.differences import render_differences
    from foreshock._report.style import Paint

    with opened(project_dir, dialect, needs_sql=False) as project:
        found = differences(project, Path(state).expanduser())
    answer(as_json, found, render_differences(found, Paint(output.is_lively(sys.stdout)), show_all))
