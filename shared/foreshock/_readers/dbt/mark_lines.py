"""The line of dbt's YAML on which a mark of deprecation stands. A manifest does not say."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from foreshock._estate import Node
from foreshock._estate.facts import Deprecation
from foreshock._readers.marked_yaml import Marked, YamlError, load_marked


def mark_line(text: str, table: Node, mark: Deprecation) -> int | None:
    """That of its key, or else of the nearest entry that is left of it."""
    found, line = [_document(text)], None
    for name in filter(None, (*(table.anchor or (table.name,)), mark.column)):
        below = (each for holder in found for each in _mappings(holder) if each is not holder)
        if not (found := [each for each in below if str(each.get("name")).strip('"`').lower() == name.lower()]):
            return line
        line = found[0].line
    holders = (each for holder in found for each in _mappings(holder, but="columns"))
    return next((each.lines[mark.key][0] for each in holders if mark.key in each.lines), line)


@lru_cache(maxsize=8)
def _document(text: str) -> object:
    try:
        return load_marked(text)
    except YamlError:
        return None


def _mappings(value: object, but: str = "") -> Iterator[Marked]:
    """The nearest first, and each once, however many aliases lead to it."""
    pending, seen = [value], {id(value)}
    for each in pending:  # grows
        if isinstance(each, Marked):
            yield each
        inner = [v for key, v in each.items() if key != but] if isinstance(each, dict) else each
        for one in inner if isinstance(inner, list) else ():
            if isinstance(one, dict | list) and id(one) not in seen:
                seen.add(id(one))
                pending.append(one)
