"""`foreshock schema`."""

from __future__ import annotations

from importlib.resources import files

import click

from foreshock._cli import options


@click.command(short_help="Print the JSON Schema of foreshock.yml, for editors.")
@options.as_json
@options.project_dir
def schema(as_json: bool, project_dir: str) -> None:
    """Print the JSON Schema of foreshock.yml, with which an editor completes and checks it.

    \b
    Save it beside foreshock.yml, and make this that file's first line:
      # yaml-language-server: $schema=foreshock.schema.json

    \b
    Example:
      foreshock schema > foreshock.schema.json
    """
    click.echo((files("foreshock") / "foreshock.schema.json").read_bytes(), nl=False)
