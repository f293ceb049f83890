"""The one rule for table identity."""

from __future__ import annotations

import re
from collections.abc import Iterable

TableName = tuple[str, ...]
"""Database, schema and table, as far as known: outermost first, unquoted, in lower case."""

_PART = re.compile(r'"((?:[^"]|"")*)"|`([^`]*)`|\[([^\]]*)\]|([^."`\[]+)')


def split_name(text: str) -> list[str]:
    """The parts of a dotted name, unquoted and in their own letter case.

    >>> split_name('lake."Raw Data".orders'), split_name("`lake.raw.orders`")
    (['lake', 'Raw Data', 'orders'], ['lake', 'raw', 'orders'])
    """
    return [part for part, _ in quoted_parts(text)]


def quoted_parts(text: str) -> list[tuple[str, bool]]:
    """Each part of a dotted name, and whether it stood in quotes."""
    found: list[tuple[str, bool]] = []
    for quoted, ticked, bracketed, bare in _PART.findall(text):
        whole = quoted.replace('""', '"') or ticked or bracketed or bare.strip()
        parts = whole.split(".") if ticked and "/" not in ticked else [whole]
        found += [(part, not bare) for part in parts if part]
    return found


def table_name(*parts: str | None) -> TableName:
    return tuple(part.lower() for part in parts if part)


def is_location(name: TableName) -> bool:
    """It is the address of a folder, a file or a topic."""
    return len(name) == 1 and "://" in name[0]


def exactly(name: TableName) -> TableName:
    """A further name that a table has only as it stands, and not at the end of longer names."""
    return ("", *name)


def spelled(name: Iterable[str], mark: str = '"') -> str:
    """Text that `split_name` reads back."""
    return ".".join(part if part.isidentifier() else quoted_name((part,), mark) for part in name)


def quoted_name(parts: Iterable[str], mark: str = '"') -> str:
    """With every part in quotes: by default double ones, in which standard SQL takes any name."""
    return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts)


class TableIndex:
    """Finds the nodes that a name may mean. Names match when the shorter is the end of the longer."""

    def __init__(self, entries: Iterable[tuple[TableName, str]]) -> None:
        self._by_table: dict[str, list[tuple[TableName, str]]] = {}
        for name, node_id in entries:
            self.add(name, node_id)

    def add(self, name: TableName, node_id: str) -> None:
        self._by_table.setdefault(name[-1], []).append((name, node_id))

    def find(self, name: TableName) -> list[str]:
        entries = self._by_table.get(name[-1], ()) if name else ()
        exact = (name, exactly(name))
        found = [node_id for known, node_id in entries if known in exact] or [
            node_id for known, node_id in entries if known[-len(name) :] == name[-len(known) :]
        ]
        return list(dict.fromkeys(found))


def short_name(node_id: str) -> str:
    """What people call a dbt node: `orders`, or `orders.v2` for a version of it."""
    return node_id.split(".", 2)[-1]


def with_version(node_id: str, name: str) -> str:
    """The versions of a model share its name."""
    return short_name(node_id) if node_id.startswith("model.") and short_name(node_id).startswith(f"{name}.v") else name
