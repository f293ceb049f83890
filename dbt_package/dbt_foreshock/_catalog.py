"""The columns of many tables in few statements. dbt's own catalog also gathers statistics, comments and owners."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from dbt_foreshock._internals import Invocation
from foreshock._estate import Column
from foreshock._sql.catalog import KNOWN_DIALECTS, can_be_listed, columns_query, spelled_in

_LONGEST_PATTERN = 2048  # That AWS Glue takes.
_TREE_LINE = re.compile(r"^ \|-- (.*): (.*) \(nullable = ", re.MULTILINE)
_CUT_SHORT = ("array", "map", "struct")
"""The tree names these without what they hold, which would look like another type."""
_MAY_LEAVE_OUT = ("redshift", "databricks", "trino", "spark")
"""Their lists can lack a table that is there, such as a view across databases, or one of a foreign catalog."""


class Table(NamedTuple):
    """As the warehouse stores the name."""

    database: str
    schema: str
    name: str


class Catalog:
    def __init__(self, dbt: Invocation) -> None:
        self._dbt, self._dialect = dbt, dbt.adapter.type()
        self._asked: set[Table] = set()
        self._refused: set[tuple[str, str]] = set()
        self.answers: dict[Table, tuple[Column, ...]] = {}
        """Empty for a table that is not there. One that must be asked for in another way is left out."""

    def unread(self, tables: Iterable[Table]) -> list[Table]:
        return [table for table in tables if table not in self._asked and self._can_read(table)]

    def read(self, tables: Iterable[Table]) -> None:
        """One statement for each database, or for each schema of a Hive metastore."""
        groups: dict[tuple[str, ...], set[Table]] = {}
        for table in self.unread(tables):
            groups.setdefault(table[: 2 if self._is_in_metastore(table) else 1], set()).add(table)
            self._asked.add(table)
        for group in groups.values():
            self._read_together(group)

    def _can_read(self, table: Table) -> bool:
        if table[:2] in self._refused or not can_be_listed(*table):
            return False
        if self._is_in_metastore(table):
            return table.name.isidentifier()
        if self._dialect in ("postgres", "redshift"):  # They list only the session's database.
            return bool(table.database.lower() == self._dbt.config.credentials.database.strip('"').lower())
        return self._dialect in KNOWN_DIALECTS

    def _is_in_metastore(self, table: Table) -> bool:
        is_legacy = self._dialect == "databricks" and table.database.lower() in ("", "hive_metastore")
        return is_legacy or self._dialect == "spark"

    def _read_together(self, tables: set[Table]) -> None:
        some = next(iter(tables))
        try:
            rows = list(self._from_metastore(some, tables) if self._is_in_metastore(some) else self._listed(tables))
        except Exception:
            self._dbt.recover()
            schemas = {table[:2] for table in tables}
            if self._dialect == "bigquery" and len(schemas) > 1:
                # One dataset that is missing, forbidden or in another location fails the whole query.
                for dataset in schemas:
                    self._read_together({table for table in tables if table[:2] == dataset})
            else:
                self._refused |= schemas
            return
        found: dict[tuple[str, str], dict[tuple[str, str], list[Column]]] = {}
        for schema, name, column in rows:
            found.setdefault((schema.lower(), name.lower()), {}).setdefault((schema, name), []).append(column)
        for table in tables:
            twins = found.get((table.schema.lower(), table.name.lower()), {})
            columns = twins.get(table[1:]) or next(iter(twins.values()), [])
            if columns or self._dialect not in _MAY_LEAVE_OUT:
                self.answers[table] = tuple(columns)

    def _listed(self, tables: Collection[Table]) -> Iterator[tuple[str, str, Column]]:
        names: dict[str, set[str]] = {}
        for table in sorted(tables):
            names.setdefault(table.schema, set()).add(table.name)
        rows = self._dbt.query(columns_query(self._dialect, table.database, names))
        for schema, name, column, kind, *_ in sorted(rows, key=lambda row: row[-1]):
            yield schema, name, Column(column, kind or "")

    def _from_metastore(self, place: Table, tables: Collection[Table]) -> Iterator[tuple[str, str, Column]]:
        pattern = "|".join(sorted(table.name for table in tables))
        pattern = pattern if len(pattern) < _LONGEST_PATTERN else "*"
        statement = f"show table extended in {spelled_in(self._dialect, [place.schema])} like '{pattern}'"
        with self._dbt.in_catalog(place.database):
            rows: list[Any] = self._dbt.query(statement)
        for _, name, is_temporary, information in rows:
            # Outside Databricks, a metastore does not hold a Delta table's columns.
            if not is_temporary and not (self._dialect == "spark" and "Provider: delta" in information):
                for column, kind in _TREE_LINE.findall(information):
                    yield place.schema, name, Column(column, "" if kind in _CUT_SHORT else kind)
