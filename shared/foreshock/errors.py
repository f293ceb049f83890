"""Errors that are the user's to mend. Each message names the cause and what to do next."""

from __future__ import annotations

__all__ = ["ForeshockError", "UnknownNameError"]


class ForeshockError(Exception):
    """Bad input or usage. The command line prints the message and exits 2."""


class UnknownNameError(ForeshockError, LookupError):
    """A table or column that does not exist, or a name that fits several."""
