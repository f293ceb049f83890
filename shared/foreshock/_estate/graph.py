"""Nodes joined into a graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from foreshock._estate.facts import CONTRACT, Node
from foreshock._estate.names import TableIndex, TableName, is_location
from foreshock.errors import UnknownNameError

WRITTEN_FROM_OUTSIDE = ("source", "table")
_Key = TypeVar("_Key", bound=Hashable)


class Estate:
    """Every known node. `root` is the folder that their file names are relative to."""

    def __init__(self, nodes: Iterable[Node], root: str = "") -> None:
        self.nodes = {node.id: node for node in nodes}
        self.root = root

    def replacing(self, nodes: Iterable[Node]) -> Estate:
        """A copy in which these nodes are added, or stand in for those with the same id."""
        return Estate([*self.nodes.values(), *nodes], self.root)

    def parents(self, node_id: str) -> list[str]:
        return [parent for parent in self.nodes[node_id].parents if parent in self.nodes and parent != node_id]

    def children(self, node_id: str) -> Sequence[str]:
        return self._children.get(node_id, ())

    def upstream(self, node_ids: Iterable[str]) -> list[str]:
        """These nodes and all that they depend on, in build order."""
        return list(depth_first(node_ids, self.parents))

    def downstream(self, node_ids: Iterable[str]) -> list[str]:
        """These nodes and all that depend on them, in build order."""
        return list(depth_first(node_ids, self.children))[::-1]

    def table_read_by(self, reader: Node, name: TableName) -> str | None:
        """The node that `name` means in the reader's SQL. What the reader declares wins over other matches."""
        name = reader.qualified(name)
        own = (reader.id, *reader.parents, *reader.writes)
        found = self._tables.find(name)
        declared = [node_id for node_id in found if node_id in own]
        if declared:
            return declared[0]
        return found[0] if len(found) == 1 and (len(name) > 1 or is_location(name)) else None

    def written_as(self, writer: str, table: Node) -> set[str]:
        """The ids under which a job writes this table. SQL finds one node for a name, though two sources may be it."""
        known = (each for each in self.nodes[writer].writes if each in self.nodes)
        names = {table.relation, *filter(is_location, table.other_relations)}
        return {each for each in known if names & {self.nodes[each].relation, *self.nodes[each].other_relations}}

    def find(self, name: str) -> Node:
        """The table that a person means by an id, a name or a warehouse name."""
        if name in self.nodes:
            return self.nodes[name]
        found = self.known_as(name)
        if not found:
            from foreshock._estate.addresses import identify

            found = self._tables.find(identify(name)) or self._contracts.get(name.lower(), [])
        if len(found) == 1:
            return self.nodes[found[0]]
        if found:
            raise UnknownNameError(f"`{name}` fits several tables. Name one of: {', '.join(sorted(found))}.")
        known = [known for node in self.nodes.values() if node.relation for known in (node.name, *node.aliases)]
        known += self._contracts
        raise UnknownNameError(f"There is no table `{name}`.{nearest_matches(name, known)}")

    def known_as(self, name: str) -> list[str]:
        """The tables that have this id, or this name in their own tool."""
        named = self._by_name.get(name.lower(), [])
        named = [node for node in named if node.tool == "dbt"] or named
        # `ref("orders")` never means a source, and sources are often named like the models built from them.
        return [node.id for node in named if node.type not in ("source", "table")] or [node.id for node in named]

    def tables_named(self, name: TableName) -> list[str]:
        """The tables that a warehouse name fits."""
        return [node.id for node in fitting(name, self._tables, self.nodes)]

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for node in self.nodes.values():
            for parent in node.parents:
                children.setdefault(parent, []).append(node.id)
        return children

    @cached_property
    def _by_name(self) -> dict[str, list[Node]]:
        named: dict[str, list[Node]] = {}
        for node in self.nodes.values():
            for name in {each.lower() for each in (node.id, node.name, *node.aliases)} if node.relation else ():
                named.setdefault(name, []).append(node)
        return named

    @cached_property
    def _contracts(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for node in self.nodes.values():
            for name in {each.lower() for each in (node.name, *node.aliases)} if node.type == CONTRACT else ():
                named.setdefault(name, []).append(node.id)
        return named

    @cached_property
    def _tables(self) -> TableIndex:
        nodes = (node for node in self.nodes.values() if node.relation)
        return TableIndex((name, node.id) for node in nodes for name in (node.relation, *node.other_relations))


def fitting(name: TableName, index: TableIndex, nodes: Mapping[str, Node]) -> list[Node]:
    """The tables that a name may mean. A source that is a model's own table gives way to that model."""
    found = [nodes[each] for each in index.find(name)]
    found = [node for node in found if node.type != "table"] or found
    built = [node for node in found if node.type not in WRITTEN_FROM_OUTSIDE]
    if not built or len(built) == len(found) or is_location(name):
        return built or found
    own = TableIndex((each, node.id) for node in built for each in (node.relation, *node.other_relations))
    return [node for node in found if node in built or not own.find(node.relation)]


def nearest_matches(name: str, known: Iterable[str]) -> str:
    """A sentence that lists the known names most like `name`, to append to an error."""
    from difflib import get_close_matches

    spelled = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), spelled, 5, 0.6) or get_close_matches(name.lower(), spelled, 3, 0)
    return f" Nearest: {', '.join(spelled[match] for match in close)}." if close else ""


def depth_first(starts: Iterable[_Key], neighbours: Callable[[_Key], Sequence[_Key]]) -> Iterator[_Key]:
    """Each node after all that it leads to. Safe against cycles and long chains."""
    seen: set[_Key] = set()
    stack: list[tuple[_Key | None, Iterator[_Key]]] = [(None, iter(starts))]
    while stack:
        for neighbour in stack[-1][1]:
            if neighbour not in seen:
                seen.add(neighbour)
                stack.append((neighbour, iter(neighbours(neighbour))))
                break
        else:
            if (finished := stack.pop()[0]) is not None:
                yield finished
