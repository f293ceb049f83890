"""Jobs and tables that are known from what runs reported, and how they stand to those known from their code."""

from __future__ import annotations

from datetime import date

from msgspec.structs import replace

from foreshock._estate.addresses import identify
from foreshock._estate.facts import Doubt, Node
from foreshock._estate.names import TableIndex

FRESH_DAYS = 35  # A monthly job stays proven.
DATASET = "dataset"
"""The type of a node that only tells about a table. It is none itself."""

# Keys of `Node.attributes`.
REPORTED_AS = "reported_as"
"""The job's name in its events. Every such job has one."""
OBSERVED_ON = "observed_on"
"""The day of the run that its facts come from."""
REPORTED_BY = "reported_by"
"""On a model or a task: the id of the job whose events are about it."""
RUNS = "runs"
"""Its latest runs as JSON, where they are not in the store."""

_AGED = Doubt(f"the run that showed what it reads is more than {FRESH_DAYS} days old", "run it again")
_BUILT = ("model", "seed", "snapshot")


def aged(job: Node, today: date) -> Node:
    """Once its facts are out of date, only its tables count, and in doubt."""
    day = job.attributes.get(OBSERVED_ON)
    if not day or day >= date.fromordinal(today.toordinal() - FRESH_DAYS).isoformat():
        return job
    return replace(job, queries=(), uses=(), mentions=(), creates=(), doubt=_AGED, doubted_parents=())


def drop_doubles(nodes: dict[str, Node]) -> None:
    """Events about a model or a task that is here in its own right make no second node."""
    reported = [node for node in nodes.values() if REPORTED_AS in node.attributes]
    if not reported:
        return
    built = [node for node in nodes.values() if node.tool == "dbt" and node.type in _BUILT and node.relation]
    projects = {node.id.split(".")[1] for node in built if node.id.count(".") > 1}
    tables = TableIndex((name, n.id) for n in nodes.values() if n.relation for name in (n.relation, *n.other_relations))
    for job in sorted(reported, key=lambda job: (job.attributes.get(OBSERVED_ON, ""), job.id)):
        name = job.attributes[REPORTED_AS]
        models = _models_built_by(job, nodes, tables)
        task = nodes.get(f"airflow.{name}") if job.tool == "airflow" else None
        if task and not models:
            nodes[task.id] = _completed(task, job)
        for each in (*models, *([task.id] if task else ())):
            told = {key: job.attributes[key] for key in (RUNS,) if key in job.attributes} | {REPORTED_BY: job.id}
            nodes[each] = replace(nodes[each], attributes=nodes[each].attributes | told)
        is_our_export = name in nodes and REPORTED_AS not in nodes[name].attributes
        if task or models or is_our_export or (job.tool == "dbt" and _dbt_project(name) in projects):
            del nodes[job.id]


def described(table: Node, dataset: Node) -> Node:
    """A table that no project declares takes its owner and columns from events. They may have grown since."""
    if table.type != "table":
        return table
    return replace(table, owner=dataset.owner or table.owner, declared_columns=dataset.declared_columns)


def _models_built_by(job: Node, nodes: dict[str, Node], tables: TableIndex) -> list[str]:
    """Those that it writes, if that is all it does. An Airflow task may be a dbt run, as under Cosmos."""

    def among(text: str) -> list[Node]:
        return [nodes[each] for each in tables.find(identify(text))]

    written = [[node for node in among(text) if node.type in _BUILT] for text in job.writes]
    if job.tool not in ("dbt", "airflow") or not all(len(found) == 1 for found in written):
        return []
    models = [found[0] for found in written]
    parents = {parent for model in models for parent in (model.id, *model.parents)}
    is_build = job.tool == "dbt" or all(any(node.id in parents for node in among(text)) for text in job.parents)
    return [model.id for model in models] if is_build else []


def _dbt_project(job_name: str) -> str:
    """dbt's events call a job `model.PROJECT.name`, or `database.schema.PROJECT.name`."""
    parts = job_name.split(".")
    return "".join(parts[1:2] if parts[0] in (*_BUILT, "test", "unit_test", "source") else parts[2:3])


def _completed(task: Node, job: Node) -> Node:
    """The task's own SQL counts. Events add tables, and their facts where it has none."""
    parents, writes = (tuple(dict.fromkeys(each)) for each in (task.parents + job.parents, task.writes + job.writes))
    if not (task.queries or task.uses):
        told = {name: getattr(job, name) for name in ("queries", "creates", "mentions", "dialect", "search_path")}
        unread = _beyond(task.parents, job.parents) if task.doubt else ()
        doubted = (*unread, *(job.doubted_parents or job.parents if job.doubt else ()))
        doubt = job.doubt or (task.doubt if unread else None)
        told |= {"doubt": doubt, "doubted_parents": doubted, "source_code": "", "file": job.file or task.file}
        line = job.first_line if job.file else task.first_line
        attributes = task.attributes | {REPORTED_AS: job.attributes[REPORTED_AS]}
        return replace(task, parents=parents, writes=writes, first_line=line, attributes=attributes, **told)
    if not (unseen := _beyond(job.parents, task.parents + task.writes)):
        return task
    doubt = task.doubt or Doubt("its events name that table, though its SQL does not", "check what it reads there")
    doubted = () if task.doubt and not task.doubted_parents else task.doubted_parents + unseen
    return replace(task, parents=task.parents + unseen, doubt=doubt, doubted_parents=doubted)


def _beyond(texts: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    index = TableIndex((name, text) for text in known if (name := identify(text)))
    return tuple(text for text in texts if (name := identify(text)) and not index.find(name))
