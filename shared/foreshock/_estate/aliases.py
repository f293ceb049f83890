"""Names that are said to be one table, by foreshock.yml or by a job that knows it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from foreshock._estate.addresses import identify
from foreshock._estate.facts import Node
from foreshock._estate.graph import Estate, depth_first
from foreshock._estate.names import TableIndex, TableName, exactly, is_location, split_name, table_name

ALIASES = "aliases"
Pair = tuple[TableName, TableName]


def alias_nodes(aliases: Mapping[str, Sequence[str]], project: str = "") -> list[Node]:
    """The `aliases:` setting as a fact, to stand among the tables that `join` takes. It is in no joined estate."""
    pairs = tuple((identify(table), identify(name)) for table, names in aliases.items() for name in names)
    node = Node(id=f"{ALIASES}.{project}", name=ALIASES, tool="foreshock", type=ALIASES, set_aliases=pairs)
    return [node] if pairs else []


def carrying(jobs: Iterable[Node], aliases: Mapping[str, Sequence[str]]) -> list[Node]:
    """Each job with the aliases of its tables, so that they hold where this foreshock.yml is unknown."""
    groups = groups_of(pair for node in alias_nodes(aliases) for pair in node.set_aliases)
    index = TableIndex((name, str(number)) for number, group in enumerate(groups) for name in group)

    def carry(job: Node) -> Node:
        texts = (*job.parents, *job.writes, *(use.table for use in job.uses))
        found = sorted({int(each) for text in texts for each in index.find(table_name(*split_name(text)))})
        pairs = [(groups[number][0], name) for number in found for name in groups[number][1:]]
        return replace(job, set_aliases=tuple(pairs)) if pairs else job

    return [carry(job) if groups else job for job in jobs]


def groups_of(pairs: Iterable[Pair]) -> list[list[TableName]]:
    """All the names of each table, in the order in which they were given."""
    links: dict[TableName, list[TableName]] = {}
    for one, other in pairs:
        if one and other:
            links.setdefault(one, []).append(other)
            links.setdefault(other, []).append(one)
    order = {name: place for place, name in enumerate(links)}
    groups = []
    for name in list(links):
        if name in links:
            groups.append(sorted(depth_first([name], links.__getitem__), key=order.__getitem__))
            for each in groups[-1]:
                del links[each]
    return groups


class Naming:
    """Gives the tables their further names. Two tables that are both known stay two.

    `settings` are the names that a person wrote: they may be dbt's, and they settle what a short name means.
    """

    def __init__(self, tables: Iterable[Node], pairs: Iterable[Pair], settings: set[TableName]) -> None:
        self._estate = Estate(node for node in tables if node.relation and not node.is_inlined)
        self.renamed: dict[str, Node] = {}
        self.unknown: list[list[TableName]] = []
        """The names of each table that no node is."""
        self.clashes: list[list[str]] = []
        """Ids of different tables that are said to be one."""
        for group in groups_of(pairs):
            self._add(group, settings)

    def _add(self, group: Sequence[TableName], settings: set[TableName]) -> None:
        meant = {name: self._meant(name, name in settings) for name in group}
        owners = next((found for found in meant.values() if self._is_one(found)), None)
        if not owners:
            if not any(meant.values()):
                self.unknown.append(sorted(group, key=len, reverse=True))
            else:
                self.clashes.append([node.id for found in meant.values() for node in found])
            return
        names = []
        for name, found in meant.items():
            others = [node for node in found if node.relation != owners[0].relation]
            is_short = not is_location(name) and (len(name) == 1 or not self._is_one(found))
            if others and not (is_short and name in settings):
                self.clashes.append([owners[0].id, *(node.id for node in others)])
            elif others or not found:
                names.append(exactly(name) if others else as_alias(name))
            elif name != group[0] and self._estate.tables_named(name) != [node.id for node in owners]:
                names.append(exactly(name))
        for owner in owners:
            known = self.renamed.get(owner.id, owner)
            more = tuple(dict.fromkeys((*known.other_relations, *names)))
            self.renamed[owner.id] = replace(known, other_relations=more)

    def _meant(self, name: TableName, is_setting: bool) -> list[Node]:
        found = (self._estate.known_as(".".join(name)) if is_setting else []) or self._estate.tables_named(name)
        return [self._estate.nodes[each] for each in found]

    @staticmethod
    def _is_one(nodes: list[Node]) -> bool:
        return len({node.relation for node in nodes}) == 1


def as_alias(name: TableName) -> TableName:
    """A bare `orders` must not claim the `orders` of every schema."""
    return exactly(name) if len(name) == 1 and not is_location(name) else name
