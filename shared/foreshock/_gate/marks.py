"""Production's marks of deprecation, each with the day on which a run first saw it."""

from __future__ import annotations

import msgspec
from msgspec.structs import replace

from foreshock._cache import digest
from foreshock._estate import Node
from foreshock._policy.acceptance import today
from foreshock._policy.marks import Marks
from foreshock._store import Environment, Store

_SHELF = Environment.named("production marks outlines")
"""Beside the projects' outlines, where nothing counts as a consumer."""


def record_marks(store: Store, project: str, marks: Marks, are_contracts_read: bool = True) -> None:
    """Only for production's runs. A mark that is not among these is forgotten, so it would start anew."""
    said = msgspec.json.encode([marks.by_table, are_contracts_read], order="sorted").decode()
    version = digest(said) if marks or not are_contracts_read else None
    if store.producers(_SHELF).get(project) == version:
        return
    stored = stored_marks(store, project)
    marks.date_by(stored)
    for table, mark in () if are_contracts_read else stored:
        if mark.file:  # A slip in a contract must not restart its notices.
            marks.put(table, mark)
    nodes = [
        Node(
            id=f"marks.{project}.{table}",
            name=table,
            tool="dbt",
            type="marks",
            group=project,
            deprecations=tuple(replace(mark, seen_on=mark.seen_on or today()) for mark in own.values()),
        )
        for table, own in marks.by_table.items()
    ]
    store.publish(_SHELF, project, nodes, version or "")


def stored_marks(store: Store, project: str) -> Marks:
    return Marks.of(replace(node, id=node.name) for node in store.consumers(_SHELF) if node.group == project)
