"""Foreshock says what a schema change will break, before it reaches the warehouse.

Public: the names below and `foreshock.models`. A module or name that starts with an underscore is internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from foreshock.errors import ForeshockError, UnknownNameError

__all__ = ["ForeshockError", "Job", "LineageClient", "UnknownNameError", "job"]

_MODULES = {"Job": "_sdk", "job": "_sdk", "LineageClient": "client"}

if TYPE_CHECKING:
    from foreshock._sdk import Job, job
    from foreshock.client import LineageClient
else:  # A type checker that saw this would accept any name.

    def __getattr__(name):
        # dbt and Airflow import this package in every process, so the engine loads on first use.
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
