"""`foreshock contract`. Each of its commands lives in a module of its own."""

from __future__ import annotations

import click

from foreshock._cli.groups import LazyGroup


@click.group(
    cls=LazyGroup,
    sections={"Commands": ("show", "diff", "map")},
    prefix="contract_",
    short_help="List, compare and map the fields of an API's or a table's contract.",
)
def contract() -> None:
    """List, compare and map the fields of a contract: OpenAPI, JSON Schema, Protobuf, Avro, a registry's export, SQL
    DDL, dbt's schema.yml, ODCS or data_contract.yml.

    \b
    Examples:
      foreshock contract show openapi.yml
      foreshock contract diff openapi.yml --base origin/main
    """
