"""Nodes from the history of events. A job's own SQL counts where it tells all, and else the lineage that it states."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from foreshock._estate import Column, Doubt, Node, Query, TableName
from foreshock._estate.addresses import identify
from foreshock._estate.facts import Mention
from foreshock._estate.names import spelled
from foreshock._estate.observed import DATASET, OBSERVED_ON, REPORTED_AS
from foreshock._readers import stated
from foreshock._readers.openlineage.history import Job, Table
from foreshock._readers.openlineage.own_sql import OwnSql
from foreshock._readers.openlineage.telling import UNSAID, VALUE, Edge, Told
from foreshock._readers.stated import Read, stated_query
from foreshock._sql import Scopes

_REMEDY = "have its OpenLineage integration send column lineage or SQL"
_NO_COLUMNS = Doubt("its events do not say which columns it reads", _REMEDY)
_NAMED = Doubt("its column lineage does not say what its SQL does with that", "check its SQL")
_DIRECT_ONLY = Doubt("its events do not say what it filters or joins on", "upgrade its OpenLineage integration")


def job_node(job: Job, scopes: Scopes, dialect: str = "") -> Node | None:
    """None for one that names no table, as a DAG's or an application's own run does."""
    runs = job.counting()
    places = sorted((place, key) for run in runs for key, place in run.told.items())
    if not places:
        return None
    facts = _Facts([job.told[key] for _, key in sorted((place.at, key) for place, key in places)])
    tool = job.tool[1]
    attributes = {REPORTED_AS: job.name, "namespace": job.namespace}
    # A failed run does not renew what only an older one told.
    if (oldest := runs[-1] if not runs[0].is_whole else runs[0]).state != "declared":
        attributes[OBSERVED_ON] = oldest.at.date().isoformat()
    if tool == "airflow":
        attributes["dag_id"] = job.name.partition(".")[0]
    place, _ = max(places, key=lambda each: (bool(job.told[each[1]].edges), bool(job.told[each[1]].sql), each))
    node = Node(
        id=f"{tool}.{job.namespace}.{job.name}",
        name=job.name,
        tool=tool,
        type="task" if tool == "airflow" else "job",
        file=place.file,
        first_line=place.line or 1,
        owner=job.owner[1] or None,
        attributes=attributes,
        parents=tuple(map(spelled, facts.inputs)),
        writes=tuple(map(spelled, facts.outputs)),
        same_tables=tuple(facts.links),
    )
    dialect = tool if tool in ("spark", "hive") else facts.dialect or dialect
    sql = OwnSql(facts.statements, dialect, facts.inputs, facts.outputs, scopes)
    if sql.texts and (not facts.edges or sql.explains(facts.edges)):
        node = replace(node, queries=sql.queries(), dialect=dialect, search_path=sql.search_path)
        return _doubting(node, sql.unread_inputs)
    node = replace(node, queries=tuple(facts.queries()), dialect=stated.DIALECT, mentions=tuple(facts.mentions()))
    return _doubting(node, [table for table in facts.inputs if table not in facts.described])


def dataset_node(key: str, table: Table) -> Node | None:
    if not (name := identify(key)):
        return None
    return Node(
        id=f"{DATASET}.{key}",
        name=".".join(name[-2:]),
        tool="openlineage",
        type=DATASET,
        relation=name,
        owner=table.owner[1] or None,
        declared_columns=table.declared_columns,
        same_tables=tuple((name, link) for link in table.links[1]),
    )


def _doubting(node: Node, tables: Iterable[TableName]) -> Node:
    doubted = tuple(map(spelled, tables))
    return replace(node, doubt=_NO_COLUMNS, doubted_parents=doubted) if doubted else node


class _Facts:
    """All that the runs which count have told, the latest last. A folder goes by the name of its table."""

    def __init__(self, told: list[Told]) -> None:
        self.links = sorted({pair for each in told for pair in each.links})
        names = {name: link for name, link in self.links if len(link) > len(name)}

        def named(table: TableName) -> TableName:
            return names.get(table, table)

        edges = {edge for each in told for edge in each.edges}
        self.edges = sorted({edge._replace(target=named(edge.target), source=named(edge.source)) for edge in edges})
        self.inputs = sorted({named(t) for each in told for t in each.inputs} | {edge.source for edge in self.edges})
        self.outputs = sorted({named(table) for each in told for table in each.outputs})
        self.schemas = {named(table): columns for each in told for table, columns in each.schemas}
        self.statements = list(dict.fromkeys(each.sql for each in told if each.sql))
        self.dialect = next((each.dialect for each in reversed(told) if each.sql and each.dialect), "")

    @cached_property
    def described(self) -> set[TableName]:
        """The inputs whose use is known. An output without lineage may come from any of them."""
        if set(self.outputs) - {edge.target for edge in self.edges}:
            return set()
        whole = {edge.source for edge in self.edges if edge.column in ("", "*")}
        return {edge.source for edge in self.edges} - whole

    def queries(self) -> Iterator[Query]:
        for target in sorted({edge.target for edge in self.edges}):
            schema = _top_level(self.schemas.get(target, ()))
            spelling = {name.lower(): name for name in schema}
            columns: dict[str, list[Read]] = {name: [] for name in spelling.values()}
            rows: dict[str, list[Read]] = {}
            for edge in (each for each in self.edges if each.target == target):
                if edge.role in (VALUE, UNSAID):
                    output = self._path(target, edge.output)[0]
                    columns.setdefault(spelling.setdefault(output.lower(), output), []).append(self._read(edge))
                else:
                    rows.setdefault(edge.role, []).append(self._read(edge))
            yield stated_query(target, columns, rows, creates=bool(schema))

    def mentions(self) -> Iterator[Mention]:
        used = {part for edge in self.edges for part in edge.column.lower().split(".")}
        known = {column.name.lower() for table in self.inputs for column in self.schemas.get(table, ())}
        if self.statements:
            words = set(re.findall(r"[^\W\d]\w*", " ".join(self.statements).lower()))
            yield Mention(tuple(sorted(words - used)), _NAMED)
        elif known - used and self.edges and all(edge.role == UNSAID for edge in self.edges):
            yield Mention(tuple(sorted(known - used)), _DIRECT_ONLY, is_note=True)

    def _read(self, edge: Edge) -> Read:
        return Read(edge.source, self._path(edge.source, edge.column) if edge.column not in ("", "*") else ())

    def _path(self, table: TableName, field: str) -> tuple[str, ...]:
        """A dot leads into a struct, unless the schema has a column of that very name."""
        if "." not in field or field.lower() in map(str.lower, _top_level(self.schemas.get(table, ()))):
            return (field,)
        return tuple(filter(None, field.split("."))) or (field,)


def _top_level(columns: tuple[Column, ...]) -> list[str]:
    names = {column.name for column in columns}
    return [column.name for column in columns if column.name.rpartition(".")[0] not in names]
