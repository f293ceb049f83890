"""The server, on the official SDK."""

from __future__ import annotations

from importlib.metadata import version

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from foreshock._agents.tools import Tools

_INSTRUCTIONS = """\
Foreshock knows who reads each column of this dbt project, also outside of this repository.
Before you edit, rename or delete a dbt model or any of its columns, call `impact`. After your edits, call `check`.
If something breaks, mend it in the same change or keep the old column. If you cannot, stop, and tell the user what \
breaks and who owns it.
Verdicts, gravest first: breaks (will fail), unproven (cannot be told, so not safe), blocked (below a break), drifts \
(runs, with other values), reshaped (runs, with other columns), reads. Files are relative to the dbt project."""


def build_server(tools: Tools) -> MCPServer:
    server = MCPServer("foreshock", instructions=_INSTRUCTIONS, version=version("foreshock"), log_level="WARNING")
    read_only = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
    for tool in (tools.impact, tools.lineage, tools.check):
        description = " ".join((tool.__doc__ or "").split())
        server.add_tool(tool, description=description, annotations=read_only, structured_output=False)
    return server
