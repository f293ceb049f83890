"""The SQL that the page shows for a node, and where a place in its queries stands in that."""

from __future__ import annotations

from functools import cache

from foreshock._estate import Node
from foreshock._impact.locate import Locator, Remark
from foreshock._impact.text import Text

_BETWEEN_QUERIES = "\n\n"


class Listing:
    """What the user wrote, where its lines can be matched to those that ran. Otherwise the queries, in turn."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._is_source = bool(node.source_code) and not node.anchor and not (node.is_job and len(node.queries) > 1)
        self.text = node.source_code if self._is_source else _BETWEEN_QUERIES.join(q.sql for q in node.queries)
        self._words = cache(lambda query: Text(node.queries[query].sql))
        self._aliases: set[tuple[int, int]] = set()
        self._source_lines: dict[tuple[int, int], int | None] = {}

    def line(self, query: int, at: int, name: str) -> int | None:
        """From 1. None for a place that is not shown."""
        node = self._node
        number = node.queries[query].sql.count("\n", 0, at)
        if not self._is_source:
            return number + 1 + sum((each.sql + _BETWEEN_QUERIES).count("\n") for each in node.queries[:query])
        if node.queries[query].role == "hook":
            return None
        if (query, number) not in self._source_lines:
            (found,) = Locator("").evidence([Remark(node, "", name=name, query=query, at=at)])
            self._source_lines[query, number] = found.line and found.line - node.first_line + 1
        return self._source_lines[query, number]

    def alias(self, query: int, name: str, after: int) -> int:
        """Where `AS name` next stands, or -1. Ask in the order of the text: each is given out once."""
        words = self._words(query)
        for start, _ in words.occurrences(name, after + 1):
            before = words.content[max(0, start - 80) : start].rstrip('"`[').lower().split()
            if before and before[-1].rpartition(")")[2] == "as" and (query, start) not in self._aliases:
                self._aliases.add((query, start))
                return start
        return -1
