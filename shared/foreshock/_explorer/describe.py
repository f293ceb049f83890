"""The estate at a glance, and the facts of one node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._estate.facts import CONTRACT, Deprecation
from foreshock._estate.names import spelled
from foreshock._explorer.answers import ColumnFacts, Detail, GraphNode, NodeTest, Overview, TypedColumn
from foreshock._explorer.listing import Listing
from foreshock._explorer.records import history, latest_run
from foreshock._impact import World
from foreshock._impact.landing import landings_of
from foreshock._sql.binding import EVERY, ROWS, split_origin
from foreshock._store import Store
from foreshock._store.records import PRODUCTION
from foreshock._walk.columns import Columns

_EMPTY = (
    "There is nothing to show yet. Run `dbt compile` in a project that has models, or `dbt run` with Foreshock's "
    "package. DAGs appear once Foreshock's Airflow plugin has found them."
)


def overview(world: World, notes: Iterable[str] = ()) -> Overview:
    estate = world.estate
    shown = {node.id: node for node in estate.nodes.values() if not node.is_test}
    nodes = [
        GraphNode(
            node.id,
            _name(node),
            node.tool,
            node.type,
            node.materialization,
            node.owner,
            _group(node),
            [each for each in dict.fromkeys(node.parents) if each in shown and each != node.id],
        )
        for node in shown.values()
    ]
    projects = Counter(each.split(".")[1] for each in shown if each.startswith("model."))
    return Overview(max(projects, key=projects.__getitem__, default=""), nodes, [*notes, *([] if nodes else [_EMPTY])])


def detail(
    world: World,
    node_id: str,
    store: Store | None = None,
    columns: Columns | None = None,
    environment: str = PRODUCTION,
) -> Detail:
    """Without highlights. Give `columns` when asking about many nodes."""
    node, columns = world.estate.nodes[node_id], columns or Columns(world)
    return Detail(
        id=node.id,
        description=node.description,
        relation="" if node.is_inlined else spelled(node.relation),
        file=node.file,
        tags=list(node.tags),
        dag_id=node.attributes.get("dag_id"),
        task_id=node.attributes.get("task_id"),
        columns=columns_of(world, node_id, columns),
        columns_complete=columns.is_complete(node_id),
        column_facts=_column_facts(node, columns),
        deprecation=next((_in_words(each) for each in node.deprecations if not each.column), ""),
        tests=_tests(world, node_id, columns),
        history=history(store, node, environment) if store else [],
        latest_run=latest_run(store, world.estate, node, environment) if store else None,
        doubt=_doubt(world, node),
        sql=Listing(node).text,
    )


def columns_of(world: World, node_id: str, columns: Columns | None = None) -> list[TypedColumn]:
    return [TypedColumn(each.name, each.type) for each in (columns or Columns(world)).of(node_id).values()]


def _column_facts(node: Node, columns: Columns) -> dict[str, ColumnFacts]:
    facts = {
        each.name: ColumnFacts(each.description, each.stability, is_unmatched=not landings_of(node, each.name))
        for each in node.fields
    }
    for each in (each for each in node.deprecations if each.column):
        name = columns.ref_name(node.id, each.column)
        facts[name] = replace(facts.get(name, ColumnFacts()), stability="deprecated", deprecation=_in_words(each))
    return facts


def _in_words(mark: Deprecation) -> str:
    since = f" on {mark.deprecated_on}" if mark.deprecated_on else mark.deprecated_in and f" in {mark.deprecated_in}"
    until = f" on {mark.removal_on}" if mark.removal_on else mark.removal_target and f" in {mark.removal_target}"
    sentences = (
        f"Deprecated{since}.",
        f"Removed in {mark.removed_in}." if mark.removed_in else until and f"To be removed{until}.",
        mark.replacement if " " in mark.replacement else mark.replacement and f"Use `{mark.replacement}`.",
    )
    return " ".join(filter(None, sentences))


def _name(node: Node) -> str:
    """With its version, since a model's versions share one name."""
    return next(
        (each for each in node.aliases if each.startswith(f"{node.name}.v") and node.id.endswith(each)), node.name
    )


def _group(node: Node) -> str:
    if dag_id := node.attributes.get("dag_id"):
        return dag_id
    if node.type == "source" and node.id.count(".") >= 3:
        return node.id.split(".")[2]
    if node.type == CONTRACT:
        return node.attributes["format"]
    if node.type == "table":
        return ".".join(node.relation[:-1])
    return "/".join(PurePosixPath(node.file.replace("\\", "/")).parent.parts[1:])


def _tests(world: World, node_id: str, columns: Columns) -> list[NodeTest]:
    nodes = world.estate.nodes
    tests = [each for each in dict.fromkeys(world.estate.children(node_id)) if nodes[each].is_test]
    world.analyse(tests)
    found = []
    for test in tests:
        read = (split_origin(reading.origin) for reading in world.binding(test).readings)
        names = dict.fromkeys(name for table, name in read if table == node_id and name not in (ROWS, EVERY))
        found.append(NodeTest(nodes[test].name, [columns.ref_name(node_id, name) for name in names]))
    return found


def _doubt(world: World, node: Node) -> str | None:
    if node.doubt:
        return f"Not all that it reads is known: {node.doubt.reason}. To settle that, {node.doubt.remedy}."
    unread = world.binding(node.id).unread if node.queries else ()
    return f"Not all that it reads is known: its SQL {unread[0][2].rstrip('.')}." if unread else None
