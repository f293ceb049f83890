"""The tables and views that a script can name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from foreshock._estate import TableName, split_name, table_name
from foreshock._readers.flink.script import Declared, Script

_BUILT_IN = ("default_catalog", "default_database")


class Catalog:
    """A script's own declarations come first, then those of `neighbours`, such as an init script."""

    def __init__(self, script: Script, neighbours: Sequence[Script]) -> None:
        self._scripts = [script, *neighbours]
        self._catalogs = {name: options for each in self._scripts[::-1] for name, options in each.catalogs.items()}
        self._database: TableName = ()
        for is_catalog, name in script.in_use:
            usual = self._catalogs.get(name[0], {}).get("default-database")
            self._database = table_name(usual) if is_catalog else name[-1:]

    def find(self, name: TableName, passed: tuple[TableName, ...] = ()) -> Declared | None:
        for script in self._scripts:
            fitting = [known for known in script.declared if known[-len(name) :] == name[-len(known) :]]
            if fitting:
                found = script.declared[name if name in fitting else fitting[-1]]
                base = self.find(found.like, (*passed, name)) if found.like and name not in passed else None
                return _like(found, base) if base else found
        return None

    def real_name(self, name: TableName) -> TableName:
        """Of a table that no script declares, and that a catalog must therefore hold."""
        parts = name[1:] if len(name) > 2 else name
        parts = (*self._database, *parts) if len(parts) == 1 else parts
        # A JDBC catalog's tables are called `schema.table`, in one pair of quotes.
        return tuple(each for part in parts for each in split_name(part) if each not in _BUILT_IN)[-3:]


def _like(table: Declared, base: Declared) -> Declared:
    own = {each.name for each in table.fields}
    return replace(
        table,
        fields=[*(each for each in base.fields if each.name not in own), *table.fields],
        options=(base.options if table.inherits_options else {}) | table.options,
        always_read=base.always_read | table.always_read,
    )
