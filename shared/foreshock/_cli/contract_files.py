"""How `contract show` and `contract diff` find and read their files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from foreshock._cli.options import _dialect

if TYPE_CHECKING:
    from foreshock._contracts.formats.source import Source

read_as = click.option("--as", "read_as", metavar="FORMAT", help="Read it as this format. [default: by its content]")
dialect = click.option("--dialect", metavar="NAME", callback=_dialect, help="Read SQL DDL as this dialect.")
import_paths = click.option(
    "--import-path", "-I", "import_paths", multiple=True, metavar="DIR", help="Look for imports here too. Repeatable."
)
record = click.option(
    "--record", metavar="NAME", help="Only this schema, message or table, with full paths through the others."
)


def source_of(name: str, project_dir: str, dialect: str | None, import_paths: Sequence[str]) -> Source:
    from foreshock._contracts.formats.source import Source

    folders = tuple(_found(each, project_dir) for each in import_paths)
    if missing := next((each for each in folders if not each.is_dir()), None):
        raise click.BadParameter(f"{missing} is not a folder.", param_hint="--import-path")
    return Source(_found(name, project_dir), name, dialect or "", folders)


def _found(name: str, project_dir: str) -> Path:
    """From here, or else from the project."""
    here = Path(name).expanduser()
    there = Path(project_dir).expanduser() / here
    return there if there.exists() and not here.exists() else here
