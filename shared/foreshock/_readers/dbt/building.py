"""How dbt is told to build each table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import PureWindowsPath

from foreshock._estate.facts import Building
from foreshock._estate.names import short_name
from foreshock._readers.dbt.artifacts import Resource
from foreshock._readers.dbt.template import sql_name

_SELECTOR_SYNTAX = re.compile(r"[\s,:+@*\[\]/\\]")
_TAKEN_FOR_FILES = (".sql", ".py", ".csv")


class Buildings:
    """To dbt a bare name also means each package and top folder so called, and its namesakes in other packages."""

    def __init__(self, tables: Mapping[str, Resource]) -> None:
        self._tables = tables
        self._uses = Counter((key.startswith("source."), short_name(key)) for key in tables)
        paths = (_path(table) for key, table in tables.items() if not key.startswith("source."))
        self._folders = {
            ".".join(path[start:end]) for path in paths for start in (0, 1) for end in range(start + 1, len(path))
        }

    def of(self, node_id: str) -> Building:
        table = self._tables[node_id]
        settings, selector = table.settings, self._selector(node_id, table)
        is_incremental, refresh = settings.get("materialized") == "incremental", settings.get("full_refresh")
        return Building(
            selector="" if selector == table.name else selector,
            sql_name=sql_name(table) if is_incremental else "",
            full_refresh=None if refresh is None else bool(refresh),
            in_batches=is_incremental and settings.get("incremental_strategy") == "microbatch",
            is_bound=settings.get("bind") is not False,
        )

    def _selector(self, node_id: str, table: Resource) -> str:
        short, is_source = short_name(node_id), node_id.startswith("source.")
        is_shared = self._uses[is_source, short] > 1
        if is_source:
            return "source:" + _plain(f"{table.package_name}.{short}" if is_shared else short)
        if table.version is not None and "." not in str(table.version):
            # dbt matches a version by its last two parts, whatever stands before them.
            return _plain(short) + (f",package:{table.package_name}" if is_shared else "")
        if not (is_shared or short in self._folders or "." in short or _plain(short) != short):
            return short
        whole = ".".join(_path(table))
        selector = "fqn:" * whole.lower().endswith(_TAKEN_FOR_FILES) + _plain(whole)
        if whole in self._folders and table.original_file_path:
            selector += f",file:{_plain(PureWindowsPath(table.original_file_path).name)}"
        return selector


def _path(table: Resource) -> list[str]:
    return ".".join(table.fqn or (table.package_name or "", table.name)).split(".")


def _plain(name: str) -> str:
    """A selector has no escapes, so a wildcard stands for each character that dbt would act on."""
    return _SELECTOR_SYNTAX.sub("?", name)
