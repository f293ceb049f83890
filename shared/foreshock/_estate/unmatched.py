"""The names that consumers use and that fit no known table, or several, with what they may have meant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches

import msgspec

from foreshock._estate.facts import Node
from foreshock._estate.graph import Estate, fitting
from foreshock._estate.names import TableIndex, TableName, is_location, spelled

_CANDIDATES = 3
_MOST_MISSPELLINGS = 200
"""A query log can name thousands of foreign tables, and each search for near spellings goes through every name."""


class Unmatched(msgspec.Struct, frozen=True):
    name: str
    is_ambiguous: bool
    named_by: list[str]
    """Ids of the consumers."""
    candidates: list[str]
    """As an alias would name them, the likeliest first."""


def unmatched_names(estate: Estate) -> list[Unmatched]:
    """The likeliest to matter come first. A table that one job writes and another reads has found its match."""
    found = _Search(estate).all()
    return sorted(found, key=lambda each: (not each.is_ambiguous, not each.candidates, -len(each.named_by), each.name))


class _Search:
    def __init__(self, estate: Estate) -> None:
        self._estate, self._searches = estate, 0
        stored = (node for node in estate.nodes.values() if node.relation and not node.is_inlined)
        known = [node for node in stored if node.type != "table" or node.writers]
        self._index = TableIndex((name, node.id) for node in known for name in (node.relation, *node.other_relations))
        self._by_word: dict[str, list[Node]] = {}
        for node in sorted(known, key=lambda node: (node.type == "table", node.type == "source", node.id)):
            for word in {_last_word(node.relation), node.name.lower()}:
                self._by_word.setdefault(word, []).append(node)

    def all(self) -> Iterator[Unmatched]:
        for table in (node for node in self._estate.nodes.values() if node.type == "table"):
            readers = self._estate.children(table.id)
            rivals = [node for node in fitting(table.relation, self._index, self._estate.nodes) if node.id != table.id]
            is_ambiguous = len({node.relation for node in rivals}) > 1
            if is_ambiguous or not (table.writers and set(readers) - set(table.writers)):
                candidates = rivals if is_ambiguous else self._alike(table)[:_CANDIDATES]
                named_by = sorted({*readers, *table.writers})
                yield Unmatched(_written(table.relation), is_ambiguous, named_by, [*map(self._name, candidates)])

    def _alike(self, table: Node) -> list[Node]:
        word = _last_word(table.relation)
        found = [node for node in self._by_word.get(word, ()) if node.id != table.id]
        if not found and self._searches < _MOST_MISSPELLINGS:
            self._searches += 1
            near = get_close_matches(word, self._by_word, _CANDIDATES + 1, 0.8)
            found = [node for each in near for node in self._by_word[each] if node.id != table.id]
            # Two jobs' outputs with like names are two tables, not one misspelt.
            found = [node for node in found if not (table.writers and node.type == "table")]
        schema = table.relation[-2:-1]
        return sorted({node.id: node for node in found}.values(), key=lambda node: node.relation[-2:-1] != schema)

    def _name(self, node: Node) -> str:
        """dbt's name holds on every target. One with a dot is never the bare name that is in doubt."""
        names = (name for name in (*node.aliases, node.id) if self._estate.known_as(name) == [node.id])
        return _written(node.relation) if node.type == "table" else next(names, node.id)


def _written(name: TableName) -> str:
    return name[0] if is_location(name) else spelled(name)


def _last_word(name: TableName) -> str:
    """A file goes by its name without the suffix, and a topic by its last part."""
    if not is_location(name):
        return name[-1]
    step = name[0].rpartition("/")[2]
    return re.sub(r"(\.(parquet|csv|tsv|jsonl?|avro|orc|delta|gz))+$", "", step).rpartition(".")[2]
