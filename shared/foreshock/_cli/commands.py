"""The group of commands. Each lives in the module of its name, which loads only when it is used."""

from __future__ import annotations

import gc
from importlib import import_module
from typing import Any

import click

from foreshock._cli.output import print_error
from foreshock.errors import ForeshockError

_COMMANDS = (
    "impact", "check", "accept", "audit", "contract", "comment", "alerts",
    "upstream", "downstream", "col-upstream", "col-downstream",
    "graph", "export", "diff", "unused", "doctor", "scan",
    "airflow", "status", "forget", "db", "serve", "build-app", "mcp",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"foreshock._cli.{name}"), name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # A command is short and allocates many small objects, which the cycle collector would walk again and again.
        if gc.isenabled():
            gc.disable()
            ctx.call_on_close(gc.enable)
            ctx.call_on_close(gc.freeze)  # Or the first collection, and the one at exit, would walk it all.
        try:
            return super().invoke(ctx)
        except ForeshockError as error:
            print_error(str(error))
            ctx.exit(2)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception:
            # Python would exit 1, which a pipeline takes for a gate that has judged and failed.
            import traceback

            traceback.print_exc()
            print_error("Foreshock itself failed, and nothing was checked. Please report the traceback above.")
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="foreshock", message="foreshock %(version)s")
@click.option("--project-dir", "outer_project_dir", hidden=True)
def main(outer_project_dir: str | None) -> None:
    """Say what a schema change will break, before it reaches the warehouse.

    Exit 0 is an answer or a passed gate, 1 a failed gate, 2 bad input or usage.
    """
