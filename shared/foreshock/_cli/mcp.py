"""`foreshock mcp`."""

from __future__ import annotations

import gc
from contextlib import nullcontext
from dataclasses import replace
from importlib.util import find_spec

import click

from foreshock._cli import options
from foreshock._cli.compiling import compile_options, compiling
from foreshock.errors import ForeshockError


@click.command(short_help="Answer a coding agent's questions over MCP.")
@compile_options
@options.project_dir
@click.option("--json", is_flag=True, expose_value=False, help="No effect: the protocol is JSON.")
def mcp(no_compile: bool, target: str | None, profiles_dir: str | None, dbt_vars: str | None, project_dir: str) -> None:
    """Serve the read-only tools `impact`, `lineage` and `check` on stdin and stdout. The agent starts this itself.

    \b
    Example:
      foreshock mcp --project-dir analytics
    """
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise ForeshockError("`foreshock mcp` needs the MCP SDK, version 2: install Foreshock with its `mcp` extra.")
    from foreshock._agents.server import build_server
    from foreshock._agents.tools import Tools

    gc.enable()  # Other commands are short, and do without it.
    how = replace(compiling(no_compile, target, profiles_dir, dbt_vars), waiting=nullcontext)
    build_server(Tools(project_dir, how)).run("stdio")
