"""The `foreshock` command."""

from foreshock.cli.commands import main

__all__ = ["main"]
