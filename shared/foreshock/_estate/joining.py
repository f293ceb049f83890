"""Joins jobs from other tools, which know tables only by their warehouse names, to the nodes that those tables are."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from foreshock._estate.addresses import identify
from foreshock._estate.aliases import ALIASES, Naming, as_alias
from foreshock._estate.facts import Doubt, Mention, Node
from foreshock._estate.graph import WRITTEN_FROM_OUTSIDE, Estate, fitting
from foreshock._estate.names import TableIndex, TableName, is_location, spelled
from foreshock._estate.observed import DATASET, described, drop_doubles

_QUOTED = r"""["`]([^"`\n]+)["`]"""


def join(
    tables: Iterable[Node], jobs: Iterable[Node], root: str = "", meaning: Callable[[str], str] = lambda name: name
) -> Estate:
    """A name that matches no node becomes a table of its own. `meaning` may first turn one id or name into another."""
    jobs = list(jobs)
    nodes = {node.id: node for node in (*tables, *jobs)}
    datasets = [nodes.pop(key) for key in [*nodes] if nodes[key].type == DATASET]
    unknown = _apply_aliases(nodes, datasets)
    drop_doubles(nodes)
    jobs = [nodes[key] for key in dict.fromkeys(job.id for job in jobs) if key in nodes]
    if not jobs:
        return Estate(nodes.values(), root)
    joiner = _Joiner(nodes, meaning, unknown)
    # Longer names first, so that `schema.table` finds the table that another job calls `database.schema.table`.
    wanted = {(text, job.tool) for job in jobs for text in (*job.parents, *job.writes, *(u.table for u in job.uses))}
    for text, tool in sorted(wanted, key=lambda each: (-each[0].count("."), each)):
        joiner.learn(text, tool)
    for job in jobs:
        joiner.link(job)
    for dataset in datasets:
        joiner.describe(dataset)
    return Estate(nodes.values(), root)


def _apply_aliases(nodes: dict[str, Node], datasets: list[Node]) -> list[list[TableName]]:
    """Gives the names of each table that has several and is no node yet."""
    settings = [pair for node in nodes.values() for pair in node.set_aliases]
    for key in [key for key, node in nodes.items() if node.type == ALIASES]:
        del nodes[key]
    pairs = [*settings, *(pair for node in (*nodes.values(), *datasets) for pair in node.same_tables)]
    if not pairs:
        return []
    naming = Naming(nodes.values(), pairs, {name for pair in settings for name in pair})
    nodes.update(naming.renamed)
    return naming.unknown


def _unsure_of(job: Node, name: TableName, rivals: list[Node]) -> Node:
    """A change to any of these tables leaves the job in doubt, if it names the column."""
    texts = (*(query.sql for query in job.queries), *(use.column for use in job.uses))
    words = {word.lower() for text in texts for pattern in (r"\w+", _QUOTED) for word in re.findall(pattern, text)}
    fits = " and ".join(sorted({".".join(node.relation) for node in rivals})[:3])
    doubt = Doubt(f"its `{'.'.join(name)}` fits {fits}", "name the table in full, or add an alias to foreshock.yml")
    more = tuple(node.id for node in rivals if node.id not in (job.id, *job.parents))
    return replace(
        job,
        parents=(*job.parents, *more),
        possible_parents=(*job.possible_parents, *more),
        mentions=(*job.mentions, Mention(tuple(sorted(words)), doubt)),
    )


class _Joiner:
    def __init__(self, nodes: dict[str, Node], meaning: Callable[[str], str], unknown: list[list[TableName]]) -> None:
        self._nodes, self._meaning = nodes, meaning
        self._groups = {spelled(group[0]): group for group in unknown}
        self._aliased = TableIndex((as_alias(name), key) for key, group in self._groups.items() for name in group)
        stored = (node for node in nodes.values() if node.relation and not node.is_inlined)
        self._index = TableIndex((name, node.id) for node in stored for name in (node.relation, *node.other_relations))
        self._found: dict[str, list[str]] = {}
        self._rivals: dict[TableName, list[Node]] = {}
        self._written = {text for node in nodes.values() for text in node.writes}
        self._unsure: dict[str, TableName] = {}

    def learn(self, text: str, tool: str) -> None:
        meant = self._meaning(text)
        if meant in self._nodes:
            self._found[text] = [meant]
        elif not (name := identify(meant)) or (meant.startswith(f"{tool}.") and not self._is_table(text, name)):
            self._found[text] = []  # Another job, which is no longer published.
        else:
            self._found[text] = self._tables(name, tool)
            if name in self._rivals:
                self._unsure[text] = name

    def _tables(self, name: TableName, tool: str) -> list[str]:
        if found := self._matching(name):
            return found
        if rivals := fitting(name, self._index, self._nodes):
            self._rivals[name] = rivals
        return [self._new_table(name, tool)]

    def _matching(self, name: TableName) -> list[str]:
        """Several nodes only when they are one table, as two sources can be. Two tables are never merged on a guess."""
        found = fitting(name, self._index, self._nodes)
        is_one = is_location(name) or len({node.relation for node in found}) == 1
        return [node.id for node in found] if is_one else []

    def _is_table(self, text: str, name: TableName) -> bool:
        """A schema may be named like a tool, whose jobs' ids start the same way."""
        return text in self._written or any(len(self._nodes[each].relation) > 1 for each in self._index.find(name))

    def _new_table(self, name: TableName, tool: str) -> str:
        keys = self._aliased.find(name)
        group = self._groups[keys[0]] if len(keys) == 1 else [name]
        name = max((*group, name), key=len)
        others = tuple(as_alias(each) for each in group if each != name)
        key = f"table.{spelled(name)}"
        node = Node(id=key, name=".".join(name[-2:]), tool=tool, type="table", relation=name, other_relations=others)
        self._nodes.setdefault(key, node)
        for each in (name, *others):
            self._index.add(each, key)
        return key

    def describe(self, dataset: Node) -> None:
        if len(found := fitting(dataset.relation, self._index, self._nodes)) == 1:
            self._nodes[found[0].id] = described(found[0], dataset)

    def link(self, job: Node) -> None:
        def ids(texts: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(each for text in texts for each in self._found[text] if each != job.id))

        uses = tuple(replace(use, table=table) for use in job.uses for table in self._found[use.table])
        parents = ids((*job.parents, *(use.table for use in job.uses)))
        writes, creates = ids(job.writes), ids(job.creates)
        doubted = tuple(each for text in job.doubted_parents for each in self._found.get(text, [text]))
        known = self._nodes[job.id]  # With its aliases, if it is a table too.
        linked = replace(known, parents=parents, uses=uses, writes=writes, creates=creates, doubted_parents=doubted)
        for text in dict.fromkeys((*job.parents, *(use.table for use in job.uses))) if self._unsure else ():
            if name := self._unsure.get(text):
                linked = _unsure_of(linked, name, self._rivals[name])
        self._nodes[job.id] = linked
        for table in map(self._nodes.__getitem__, writes):
            if table.type in WRITTEN_FROM_OUTSIDE:
                own = {"owner": table.owner or job.owner, "dialect": table.dialect or job.dialect}
                is_advisory = table.type == "table" and job.is_advisory and (table.is_advisory or not table.writers)
                self._nodes[table.id] = replace(
                    table,
                    parents=(*table.parents, job.id),
                    writers=(*table.writers, job.id),
                    is_created=table.is_created or table.id in creates,
                    is_advisory=is_advisory,
                    **own,
                )
