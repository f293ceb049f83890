"""Options that every command takes."""

from __future__ import annotations

import click

project_dir = click.option(
    "--project-dir",
    default=".",
    envvar="DBT_PROJECT_DIR",
    metavar="DIR",
    help="The dbt project. [default: here, or $DBT_PROJECT_DIR]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
show_all = click.option("--all", "show_all", is_flag=True, help="Do not fold long lists.")
