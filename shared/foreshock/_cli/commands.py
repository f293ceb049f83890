"""The group of commands. Each lives in the module of its name, which loads only when it is used."""

from __future__ import annotations

import gc
from typing import Any

import click

from foreshock._cli.ending import clear_endings
from foreshock._cli.groups import LazyGroup

_SECTIONS = {
    "Set up": ("init", "doctor", "completion", "schema"),
    "Before you change a table": ("impact", "unused", "audit"),
    "Check a change that you made": ("check", "accept", "comment", "contract"),
    "Explore the lineage": (
        "upstream", "downstream", "col-upstream", "col-downstream", "graph", "diff", "serve", "build-app",
    ),
    "Connect other tools": ("scan", "airflow", "export", "mcp"),
    "Run it in production": ("status", "alerts", "forget", "db"),
}  # fmt: skip


class _Commands(LazyGroup):
    def invoke(self, ctx: click.Context) -> Any:
        # A command is short and allocates many small objects, which the cycle collector would walk again and again.
        if gc.isenabled():
            gc.disable()
            ctx.call_on_close(gc.enable)
            ctx.call_on_close(gc.freeze)  # Or the first collection, and the one at exit, would walk it all.
        with clear_endings():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="foreshock", message="foreshock %(version)s")
@click.option("--project-dir", "outer_project_dir", hidden=True)
def main(outer_project_dir: str | None) -> None:
    """Say what a schema change will break, before it reaches the warehouse.

    Exit 0 is an answer or a passed gate, 1 a failed gate, 2 bad input or usage. Each command has its own --help.

    \b
    Examples:
      foreshock init
      foreshock impact stg_orders --column status --change drop
      foreshock check --base origin/main
    """
