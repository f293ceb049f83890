"""YAML files that open with `consumers:`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from foreshock._estate import Node
from foreshock._readers.declared.facts import Declared
from foreshock._readers.scanning import Context, File, Found, Reader
from foreshock.errors import ForeshockError

_TOP_KEY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:""", re.MULTILINE)
_KEY = re.compile(r"""(?<![\w-])([\w-]+)["']?[ \t]*:(?:\s|$)""")
_OWN_KEYS = ("reads", "writes", "query", "table", "mapping")


class DeclaredFiles(Reader[list[Declared]]):
    facts = list[Declared]

    def recognises(self, file: File) -> bool:
        """Gateways and queues list `consumers:` too, but nothing like these keys. A misspelt one still counts."""
        if file.suffix in (".py", ".sql", ".md", ".rst", ".txt", ".ipynb"):
            return False
        top = [key.lower() for key in _TOP_KEY.findall(file.head) if key.lower() != "version"]
        if not (top and get_close_matches(top[0], ["consumers"], 1, 0.85)):
            return False
        return any(get_close_matches(key.lower(), _OWN_KEYS, 1, 0.8) for key in set(_KEY.findall(file.head)))

    def read(self, file: File) -> list[Declared]:
        from foreshock._readers.declared.form import read_form

        try:
            return read_form(file.text(), file.name)
        except ForeshockError as error:
            raise ForeshockError(str(error).removeprefix(f"{file.name}, ")) from None

    def nodes(self, found: Sequence[Found[list[Declared]]], context: Context) -> Iterator[Node]:
        for each in found:
            dialect, schema = each.entry.dialect or context.dialect, each.entry.schema or ""
            yield from (declared.node(dialect, schema, context.scopes) for declared in each.facts)
