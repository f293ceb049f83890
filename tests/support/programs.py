"""What a test needs of the machine. Its absence is a visible skip locally and a failure in CI."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest


def require_program(name, also_in=()):
    """The path of a program, looked for on PATH and then in the folders `also_in`."""
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), *map(str, also_in)])
    found = shutil.which(name, path=search)
    return Path(found) if found else _missing(f"the program `{name}`")


def require_module(name):
    try:
        found = importlib.util.find_spec(name)
    except ModuleNotFoundError:
        found = None
    if not found:
        _missing(f"the Python module `{name}`")


def _missing(what):
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"{what} is not installed", pytrace=False)
    pytest.skip(f"{what} is not installed")
