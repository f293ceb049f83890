"""Small estates written by hand, for testing the engine without dbt."""

import re

from foreshock._estate import Column, Estate, Node, Query
from foreshock._impact import World, what_if
from foreshock._sql import Scopes
from foreshock.models import ChangeKind


def columns(definition):
    """`id int, price numeric(9, 2), note`. A name with no type is an int."""
    parts = [part.strip() for part in re.split(r",(?![^(<]*[)>])", definition)]
    pairs = [re.fullmatch(r'(?:"([^"]+)"|(\S+)) ?(.*)', part).groups() for part in parts]
    return tuple(Column(quoted or bare, kind or "int") for quoted, bare, kind in pairs)


def source(name, definition=None, **facts):
    known = columns(definition) if definition else None
    return Node(id=name, name=name, tool="dbt", type="source", relation=(name,), columns=known, **facts)


def model(name, sql, **facts):
    defaults = {"type": "model", "relation": (name,), "queries": (Query(sql),), "logic": sql}
    return Node(id=name, name=name, tool="dbt", file=f"{name}.sql", source_code=sql, **defaults | facts)


def estate(*nodes, dialect="duckdb"):
    """A node with no stated parents gets every earlier node that its SQL names."""
    from msgspec.structs import replace

    linked = []
    for node in nodes:
        words = {word.lower() for query in node.queries for word in re.findall(r"\w+", query.sql)}
        parents = node.parents or tuple(earlier.id for earlier in linked if earlier.id in words)
        linked.append(replace(node, parents=parents, dialect=node.dialect or dialect))
    return Estate(linked)


def world(*nodes, dialect="duckdb", **options):
    return World(estate(*nodes, dialect=dialect), Scopes(), **options)


def ask(world, question):
    """`drop orders.status`, `rename orders.status to state`, `logic orders` or `reads orders.status`."""
    kind, table, column, to = re.fullmatch(r"(\w+) (\w+)(?:\.(.+?))?(?: to (.+))?", question).groups()
    return what_if(world, table, column, None if kind == "reads" else ChangeKind(kind), to)


def verdicts(outcome):
    return {node.id: str(node.verdict) for node in outcome.report().affected_nodes}
