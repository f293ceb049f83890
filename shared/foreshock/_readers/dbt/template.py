"""One node's Jinja, in the setting of its project."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from foreshock._estate import Doubt, Mention
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import Resource
from foreshock._readers.dbt.files import ProjectFiles
from foreshock._readers.dbt.macros import Macros, Reach

_NOT_VARIABLES = re.compile(
    r"\bset\s+\w+|\bfor\s+[\w, ]+?\s+in\b|[\w.]+\s*(?:\(|=(?!=))|\b(?:this|true|false|none)\b|\|\s*\w+", re.IGNORECASE
)


def sql_name(table: Resource) -> str:
    """What `ref` or `source` renders for this table."""
    if table.settings.get("materialized") == "ephemeral":
        return f"__dbt__cte__{table.alias or table.name}"
    parts = (table.database, table.schema, table.identifier or table.alias or table.name)
    return table.relation_name or ".".join(part for part in parts if part)


@dataclass
class Scope:
    id: str
    resource: Resource
    tables: Mapping[str, Resource]
    macros: Macros
    files: ProjectFiles

    @property
    def adapter(self) -> str:
        return self.macros.adapter

    def reach(self, code: str) -> Reach:
        return self.macros.reach(code, self.resource.package_name, self.resource.macros)

    def render(self, template: str) -> str | None:
        return jinja.render(template, self.value)

    def value(self, expression: str) -> str | None:
        """What `{{ expression }}` renders, for the few expressions that need no dbt."""
        if jinja.is_config(expression):
            return ""
        if expression == "this":
            return sql_name(self.resource)
        if table := self.table(expression):
            return sql_name(self.tables[table])
        call = jinja.literal_call(expression) if expression.startswith("var") else None
        if call and call.name == "var" and call.args:
            value = self.files.var(self.resource.package_name, str(call.args[0]))
            value = call.args[1] if value is None and len(call.args) > 1 else value
            if isinstance(value, str | int | float) and "{" not in str(value):
                return str(value)
        return None

    def table(self, expression: str, among: Iterable[str] | None = None) -> str | None:
        """The id that a `ref(...)` or `source(...)` means: by default, one of this node's parents."""
        call = jinja.literal_call(expression) if expression.startswith(("ref", "source")) else None
        return self.meant_by(call, among) if call and call.args else None

    def meant_by(self, call: jinja.Call, among: Iterable[str] | None = None) -> str | None:
        candidates = self.resource.parents if among is None else among
        found = [key for key in candidates if key in self.tables and _is_meant(call, self.tables[key])]
        version = call.kwargs.get("v", call.kwargs.get("version"))
        for key in sorted(found, key=lambda key: self.tables[key].package_name != self.resource.package_name):
            table = self.tables[key]
            if str(table.version) == str(table.latest_version if version is None else version):
                return key
        return None

    def inspected(self, tags: list[str]) -> tuple[str, ...]:
        """The parents whose columns these tags look up: all of them, unless each lookup names its tables outright."""
        everything = tuple(self.resource.parents)
        found: list[str] = []
        for tag in tags:
            reach = self.reach(tag)
            if reach.inspects:
                named = [self.table(call) for call in jinja.TABLE_CALL.findall(tag)]
                rest = _NOT_VARIABLES.sub("", jinja.STRING.sub("", jinja.TABLE_CALL.sub("", tag)))
                if not named or None in named or reach.names_tables or re.search(r"[^\W\d]", rest):
                    return everything
                found += filter(None, named)
        return tuple(dict.fromkeys(found)) or everything

    def mention(self, template: list[jinja.Piece], doubt: Doubt) -> Mention:
        """Every name that these pieces could write, themselves or through their macros and vars."""
        reach = self.reach("\n".join(body for kind, body in template if kind != "text"))
        names = jinja.written_words(template)
        for macro in reach.macros:
            names |= _words_of_macro(self.macros.text(macro))
        for var in reach.vars:
            names |= jinja.words(str(self.files.var(self.resource.package_name, var) or ""))
        return Mention(tuple(sorted(names)), doubt)


@lru_cache(maxsize=256)
def _words_of_macro(text: str) -> set[str]:
    return jinja.written_words(jinja.pieces(text))


def _is_meant(call: jinja.Call, table: Resource) -> bool:
    if call.name == "source":
        return call.args == [table.source_name, table.name]
    return (
        call.name == "ref" and not table.source_name and call.args in ([table.name], [table.package_name, table.name])
    )
