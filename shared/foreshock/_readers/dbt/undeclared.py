"""Tables that a model names outright, where dbt would need a `ref` to know of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from foreshock._estate import TableName, split_name, table_name
from foreshock._estate.names import TableIndex
from foreshock._readers.enclosing import Enclosing

_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|\w+|\{\{\s*(?:target|this)\.\w+\s*\}\}\w*)"""
_QUALIFIED_TABLE = re.compile(rf"(?:from|join)\s+({_PART}(?:\.{_PART})+|`[^`\n]+`)")
_COMMENT = Enclosing(r"--[^\n]*|/\*.*?\*/|\{#.*?#\}", "/*", "{#")


def undeclared_parents(resources: Mapping[str, Any]) -> dict[str, list[str]]:
    """By reader. `resources` are a manifest's, ours or dbt's own, by unique id."""
    named = {key: names for key, each in resources.items() if (names := _named(getattr(each, "raw_code", None) or ""))}
    if not named:
        return {}
    relations = ((getattr(each, "relation_name", None), key) for key, each in resources.items())
    index = TableIndex((table_name(*split_name(name)), key) for name, key in relations if name)
    return {key: list(_found(index, names, key)) for key, names in named.items()}


def _named(code: str) -> list[TableName]:
    code = code.lower()
    texts = _QUALIFIED_TABLE.search(code) and _QUALIFIED_TABLE.findall(_COMMENT.sub(lambda _: "", code))
    # What a target's schema is we cannot tell here, so the parts after it must do.
    return [table_name(*split_name(re.sub(r".*\}\}\w*\.", "", text))) for text in texts or ()]


def _found(index: TableIndex, names: list[TableName], reader: str) -> Iterable[str]:
    for name in names:
        found = index.find(name)
        if len(found) == 1 and found[0] != reader:
            yield found[0]
