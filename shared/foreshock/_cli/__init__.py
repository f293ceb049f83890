"""The `foreshock` command."""

from foreshock._cli.commands import main

__all__ = ["main"]
