"""Foreshock says what a schema change will break, before it reaches the warehouse.

Public: the names below and `foreshock.models`. Every other module is internal.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._sdk import job
    from foreshock.client import LineageClient

__all__ = ["ForeshockError", "LineageClient", "job"]


def __getattr__(name: str) -> Any:
    # dbt and Airflow import this package in every process, so the engine loads on first use.
    if name == "LineageClient":
        from foreshock.client import LineageClient

        return LineageClient
    if name == "job":
        from foreshock._sdk import job

        return job
    raise AttributeError(f"module 'foreshock' has no attribute {name!r}")
