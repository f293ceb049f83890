"""What the engine asks of a project whose SQL is written by templates that look up columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from foreshock._estate.facts import Column

Warehouse = Callable[[str], "tuple[Column, ...] | None"]
"""A table's columns by its node id, as a template would find them. None when the table does not exist."""


class Occasion(NamedTuple):
    """What a template can ask about the run, and artifacts do not record."""

    incremental: bool = False
    command: str = "run"
    target: str = "dev"
    unknown_type: str = "varchar"
    """The type of a column whose type we do not know."""


class Rendering(NamedTuple):
    sql: str
    seen: Mapping[str, tuple[Column, ...] | None]
    """The tables that it looked up, and what it was told."""
    asked: frozenset[str]
    """The fields of `Occasion` that it depends on, and `types` if it asked for any column's."""
    refusal: str = ""
    """The error that the template itself raised."""
    obstacle: str = ""
    """Why we could not render it. Completes "it": "runs a query"."""

    @property
    def is_whole(self) -> bool:
        return not (self.refusal or self.obstacle)


class Templates(Protocol):
    def render(self, node_id: str, warehouse: Warehouse, occasion: Occasion) -> Rendering: ...

    def fails_on_any_row(self, test_id: str) -> bool:
        """Whether the test is an error, not a warning, as soon as its query returns a row."""
