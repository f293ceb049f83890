"""What one event tells of its job, in our own names and in a form that does not depend on how it was ordered."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec

from foreshock._estate import Column, TableName
from foreshock._estate.addresses import dataset, identify
from foreshock._estate.names import is_location
from foreshock._readers.credentials import without_credentials
from foreshock._readers.openlineage.events import Dataset, Event, InputField, Ownership, SchemaField
from foreshock._readers.openlineage.explicit import datasets_of

VALUE, UNSAID = "VALUE", "UNSAID"
"""Roles beside those of `stated`. UNSAID feeds a value, by the word of a producer that tells of no other role."""
_WITHIN_A_VALUE = ("CONDITIONAL", "WINDOW")
_TOOLS = re.compile(
    r"(?<![a-z])(spark|flink|airflow|dbt|hive|trino|presto|dagster|prefect|great.?expectations)(?![a-z])"
)
_DIALECTS = {
    **{name: name for name in ("postgres", "redshift", "snowflake", "bigquery", "mysql", "trino", "duckdb", "spark")},
    "postgresql": "postgres",
    "awsathena": "athena",
    "hive": "hive",
    "databricks": "databricks",
    "mssql": "tsql",
}
table_of = lru_cache(4096)(dataset)
_cleaned = lru_cache(256)(without_credentials)


class Edge(NamedTuple):
    target: TableName
    output: str
    """Empty for the target's rows."""
    source: TableName
    column: str
    role: str


class Told(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    inputs: tuple[TableName, ...] = ()
    outputs: tuple[TableName, ...] = ()
    edges: tuple[Edge, ...] = ()
    schemas: tuple[tuple[TableName, tuple[Column, ...]], ...] = ()
    links: tuple[tuple[TableName, TableName], ...] = ()
    sql: str = ""
    dialect: str = ""


def told_by(event: Event) -> Told:
    inputs, outputs = datasets_of(event)
    sql = event.job.facets.sql if event.job and event.job.facets else None
    schemes = (each.namespace.partition(":")[0].lower() for each in (*inputs, *outputs))
    dialect = (sql and sql.dialect) or min(filter(None, map(_DIALECTS.get, schemes)), default="")
    named = [(name, each) for each in (*inputs, *outputs) if (name := name_of(each))]
    return Told(
        tuple(sorted(set(filter(None, map(name_of, inputs))))),
        tuple(sorted(set(filter(None, map(name_of, outputs))))),
        tuple(sorted({edge for each in outputs for edge in _edges(each) if edge.source and edge.target})),
        tuple(sorted({name: columns for name, each in named if (columns := columns_of(each))}.items())),
        tuple(sorted({(name, link) for name, each in named for link in links_of(each)})),
        _cleaned(sql.query) if sql and sql.query and sql.query.strip() else "",
        _DIALECTS.get(dialect.lower(), dialect.lower()),
    )


def name_of(each: Dataset) -> TableName:
    return table_of(each.namespace, each.name)


def columns_of(each: Dataset) -> tuple[Column, ...]:
    schema = each.facets and each.facets.schema
    return tuple(_columns(schema.fields or (), "")) if schema else ()


def links_of(each: Dataset) -> tuple[TableName, ...]:
    """A table's name of one part could be any schema's, and so proves nothing."""
    symlinks = each.facets and each.facets.symlinks
    if not symlinks:
        return ()
    found = (
        identify(link.name)
        if (link.type or "").upper() == "TABLE" and "/" not in link.name
        else table_of(link.namespace or "", link.name)
        for link in symlinks.identifiers or ()
    )
    return tuple(sorted({name for name in found if name and (name[1:] or is_location(name))} - {name_of(each)}))


def owner_in(ownership: Ownership | None) -> str:
    """`team:growth` is the team `growth`. Airflow's default owner is nobody."""
    names = [each.name for each in ownership.owners or () if each.name != "airflow"] if ownership else []
    teams = [name for name in names if name.startswith(("team:", "group:"))]
    return re.sub(r"^(team|group|user|application):", "", next(iter(teams or names), "")).strip()


def tool_of(event: Event) -> tuple[int, str]:
    """With how sure the sign of it is."""
    kind = event.job.facets.job_type if event.job and event.job.facets else None
    engine = event.run.facets.engine if event.run and event.run.facets else None
    return _tool(kind and kind.integration, engine and engine.name, event.producer or "")


@lru_cache(256)
def _tool(integration: str | None, engine: str | None, producer: str) -> tuple[int, str]:
    produced = _TOOLS.findall(producer.lower())
    for sureness, name in ((3, integration), (2, produced[-1] if produced else None), (1, engine)):
        if word := re.sub(r"\W+", "_", (name or "").lower()).strip("_"):
            return sureness, word
    return 0, "openlineage"


def _columns(fields: Iterable[SchemaField], within: str) -> Iterator[Column]:
    for field in (each for each in fields if each.name):
        yield Column(within + field.name, field.type or "")
        if field.fields and not (field.type or "").lower().startswith(("array", "map")):
            yield from _columns(field.fields, f"{within}{field.name}.")


def _edges(output: Dataset) -> Iterator[Edge]:
    if not (lineage := output.facets and output.facets.column_lineage):
        return
    target = name_of(output)
    for name, field in (*(lineage.fields or {}).items(), ("", None)):
        for each in (field.input_fields if field else lineage.dataset) or ():
            source = table_of(each.namespace, each.name)
            for role in _roles(each, is_of_field=bool(name)):
                yield Edge(target, name if role in (VALUE, UNSAID) else "", source, each.field, role)


def _roles(field: InputField, is_of_field: bool) -> Iterator[str]:
    """Spark repeats what decides the rows under every field, where it is no part of the value."""
    if not field.transformations:
        yield UNSAID if is_of_field else ""
    for each in field.transformations or ():
        subtype = (each.subtype or "").upper()
        is_value = (each.type or "").upper() != "INDIRECT" or subtype in _WITHIN_A_VALUE
        yield VALUE if is_of_field and is_value else subtype
