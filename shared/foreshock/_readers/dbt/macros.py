"""What a template reaches through its macros."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from foreshock._cache import digest
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import GenericTest, Manifest
from foreshock._readers.dbt.files import with_lf

_CALL = re.compile(r"\(\s*([\w.]+)")
"""For reversed text: a pattern that starts with a fixed letter is found ten times as fast."""
_VAR = re.compile(r"""var(?<!\wvar)\s*\(\s*(?:name\s*=\s*)?['"]([^'"]+)""")
_INSPECTS = re.compile(r"get_(?:columns_in_\w+|column_schema_from_query|missing_columns)|information_schema\.columns")
_QUERIES = re.compile(r"(?:run_query|statement|adapter\.execute)\s*\(")
_ONE_VALUE = re.compile(r"(?:\[0\]|values\(\))\s*\[0\]")
_GIVE_ONE_VALUE = ("get_single_value", "get_intervals_between")


class Reach(NamedTuple):
    macros: tuple[str, ...]
    """Ids of the project's and its packages' macros. dbt's own are left out, so that upgrading it is no edit."""
    digest: str
    vars: tuple[str, ...]
    inspects: bool
    """It looks up a table's columns."""
    queries: bool
    """It sends SQL while it is compiled."""
    lists_values: bool
    """It may use more than one value of what such a query returns, as a pivot does."""
    branches: bool
    """One of the macros asks `is_incremental()`."""
    names_tables: bool
    """One of the macros calls `ref` or `source`."""


@lru_cache(maxsize=1)
def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def _lists_values(code: str) -> bool:
    return len(_QUERIES.findall(code)) > len(_ONE_VALUE.findall(code))


class Macros:
    def __init__(self, manifest: Manifest, project: str) -> None:
        self._macros = manifest.macros or {}
        self._project = project
        self.adapter = manifest.metadata.adapter_type or ""
        self._builtin = {"dbt", "dbt_postgres", "dbt_spark", f"dbt_{manifest.metadata.adapter_type}"}
        self._closures: dict[frozenset[str], Reach] = {}
        self._tests: dict[tuple[str, str | None], Reach] = {}
        self._alone: dict[str, Reach] = {}
        self._own_names = {
            key.rpartition(".")[2] for key, macro in self._macros.items() if macro.package_name == project
        }

    def is_overridden(self, *names: str) -> bool:
        return not self._own_names.isdisjoint(names)

    def text(self, macro_id: str) -> str:
        return self._macros[macro_id].macro_sql or ""

    def reach(self, code: str, package: str | None, recorded: Iterable[str] = ()) -> Reach:
        """What this Jinja reaches.

        Calls are found in the text, because dbt adds to a node's `recorded` macros as it compiles and runs the node.
        """
        backwards = set(_CALL.findall(code[::-1]))
        called = {found for name in backwards if (found := self._resolve(name[::-1], package))}
        called.update(
            key for key in recorded if key not in called and key in self._macros and self._is_named(key, code)
        )
        below = self._closure(frozenset(called))
        own = _VAR.findall(code) if "var" in code else ()
        inspects, queries = bool(_INSPECTS.search(code)), bool(_QUERIES.search(code))
        if not (own or inspects or queries):
            return below
        names = tuple(sorted({*own, *below.vars}))
        return below._replace(
            vars=names,
            inspects=below.inspects or inspects,
            queries=below.queries or queries,
            lists_values=below.lists_values or _lists_values(code),
        )

    def of_test(self, test: GenericTest, package: str | None) -> Reach:
        key = (f"{test.namespace}.test_{test.name}()" if test.namespace else f"test_{test.name}()", package)
        if key not in self._tests:
            self._tests[key] = self.reach(*key)
        return self._tests[key]

    def _is_named(self, macro_id: str, code: str) -> bool:
        _, package, name = macro_id.split(".", 2)
        return package not in self._builtin and name in code and name in _words(code)

    def _resolve(self, name: str, package: str | None) -> str | None:
        if "." in name:
            return f"macro.{name}" if f"macro.{name}" in self._macros else None
        for scope in (package, self._project, "dbt"):
            if f"macro.{scope}.{name}" in self._macros:
                return f"macro.{scope}.{name}"
        return None

    def _closure(self, called: frozenset[str]) -> Reach:
        if called not in self._closures:
            seen, pending = set(), list(called)
            while pending:
                key = pending.pop()
                if key not in seen and key in self._macros:
                    seen.add(key)
                    depends_on = self._macros[key].depends_on
                    pending += (depends_on and depends_on.macros) or ()
            each = [self._facts(key) for key in sorted(seen)]
            self._closures[called] = Reach(
                macros=tuple(key for one in each for key in one.macros),
                digest=digest(*(one.digest for one in each if one.macros)),
                vars=tuple(sorted({name for one in each for name in one.vars})),
                inspects=any(one.inspects for one in each),
                queries=any(one.queries for one in each),
                lists_values=any(one.lists_values for one in each),
                branches=any(one.branches for one in each),
                names_tables=any(one.names_tables for one in each),
            )
        return self._closures[called]

    def _facts(self, key: str) -> Reach:
        if key not in self._alone:
            text, own = self.text(key), key.split(".")[1] not in self._builtin
            code = "".join(jinja.tags(text))
            self._alone[key] = Reach(
                macros=(key,) if own else (),
                digest=digest(with_lf(text)),
                vars=tuple(_VAR.findall(code)),
                inspects=bool(_INSPECTS.search(text)),
                queries=bool(_QUERIES.search(code)),
                lists_values=own and not key.endswith(_GIVE_ONE_VALUE) and _lists_values(code),
                branches=own and "is_incremental" in code,
                names_tables=own and bool(re.search(r"\b(?:ref|source)\s*\(", code)),
            )
        return self._alone[key]
