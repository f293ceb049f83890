"""`foreshock contract`. Each of its commands lives in a module of its own."""

from __future__ import annotations

from importlib import import_module

import click

_COMMANDS = ("show", "diff", "map")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = f"contract_{cmd_name}"
        return getattr(import_module(f"foreshock._cli.{name}"), name) if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, short_help="List, compare and map the fields of an API's or a table's contract.")
def contract() -> None:
    """List, compare and map the fields of a contract: OpenAPI, JSON Schema, Protobuf, Avro, a registry's export, SQL
    DDL, dbt's schema.yml, ODCS or data_contract.yml.

    \b
    Examples:
      foreshock contract show openapi.yml
      foreshock contract diff openapi.yml --base origin/main
    """
