"""The columns that an exposure lists in its `meta`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from foreshock._estate import Doubt, Use
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import Resource
from foreshock._readers.dbt.config import Reads

_CLAUSE = "meta.columns"
_UNLISTED = Doubt("an exposure does not say which columns it reads", "list them under `meta: {columns: [...]}`")
_MALFORMED = Doubt(
    "its `meta.columns` is not a list of names", "write a list of `column` or `model.column`, or lists by model"
)


def read_exposure(exposure: Resource, parents: Mapping[str, Resource], reads: Reads) -> tuple[str, ...]:
    """Fills `reads`, and returns the parents to which its doubt is confined."""
    metas = (exposure.settings.get("meta"), exposure.meta)
    given = next((meta["columns"] for meta in metas if isinstance(meta, dict) and "columns" in meta), None)
    listed: set[str] = set()
    for model, column in _entries(given):
        if column is not None and not isinstance(column, str):
            reads.doubt = _MALFORMED
        elif not (meant := [key for key, table in parents.items() if not model or _is_called(table, model)]):
            reason = f"its `meta.columns` names `{model or column}`, which is not among what it depends on"
            reads.doubt = Doubt(reason, "correct the name, or add the table to `depends_on`")
        elif column != "*":
            listed.update(meant)
            reads.uses += (Use(key, column, _CLAUSE, "value", len(meant) > 1) for key in meant if column)
    if reads.doubt:
        return ()
    unlisted = tuple(key for key in exposure.parents if key not in listed)
    reads.doubt = _UNLISTED if unlisted or not listed else None
    return unlisted if listed else ()


def _entries(given: Any, model: str = "") -> Iterator[tuple[str, Any]]:
    """Pairs of a model, or "" for any, and a column, or None where a model's list is empty."""
    if isinstance(given, dict):
        if isinstance(given.get("name"), str):  # as dbt lists a model's columns
            yield from _entries(given["name"], model)
            return
        for key, columns in given.items():
            yield from [(str(key), None)] if columns == [] else _entries(columns, str(key))
    elif isinstance(given, list):
        for each in given:
            yield from _entries(each, model)
    elif isinstance(given, str):
        for text in filter(None, map(str.strip, given.split(","))):
            table, _, column = (model, "", text) if model else text.rpartition(".")
            yield table, column
    elif given is not None:
        yield model, given


def _is_called(table: Resource, name: str) -> bool:
    call = jinja.literal_call(name) if "(" in name else None
    name = ".".join(map(str, call.args)) if call else name
    own = (table.name, f"{table.name}.v{table.version}", f"{table.name}_v{table.version}")
    return name.lower() in map(str.lower, (*own, f"{table.source_name or table.package_name}.{table.name}"))
