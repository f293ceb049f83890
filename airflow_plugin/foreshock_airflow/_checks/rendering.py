"""The nodes of a running DAG's tasks, with their SQL as this run will have it."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from typing import Any

from foreshock._estate import Node
from foreshock._sql import Scopes
from foreshock_airflow._operators import shape_of
from foreshock_airflow._outline import UNKNOWN, loaded_task, of_loaded
from foreshock_airflow._secrets import scrubbed_sql
from foreshock_airflow._sources import Sources, is_file_name
from foreshock_airflow._statements import written_sql
from foreshock_airflow._tasks import DagReader, Lookups
from foreshock_airflow._templates import is_template

# These would render, but as None, or as the sensor's own.
_NEEDS_THE_TASK = re.compile(r"\{[{%][^}]*\b(?:ti|task_instance|task_instance_key_str|inlets|outlets)\b|xcom_pull")


def dag_nodes(context: Any, scopes: Scopes) -> list[Node]:
    dag = context["dag"]
    outline = of_loaded(dag)
    sources = Sources(outline)
    rendered = {}
    for written in outline.tasks:
        statements = written_sql(written.task_id, written.fields, shape_of(written), sources).statements
        task = dag.task_dict[written.task_id]
        if written.expansions == ({},) and (sql := _rendered(task, written.params, statements, context)):
            rendered[written.task_id] = sql
    return DagReader(outline, Lookups(scopes)).nodes(rendered)


def task_node(context: Any, scopes: Scopes) -> Node:
    """Of the task that is about to run, which Airflow has rendered."""
    task = context["task"]
    outline, ran = of_loaded(context["dag"], []), loaded_task(task)
    statements = written_sql(task.task_id, ran.fields, shape_of(ran), Sources(outline)).statements
    return DagReader(outline, Lookups(scopes)).node(ran, [scrubbed_sql(each) for each in statements] or None)


def _rendered(task: Any, params: Any, statements: Sequence[str], context: Any) -> list[str]:
    """Nothing where the reading that needs no run is as good, or the only one possible."""
    unknown = (each for each in statements if UNKNOWN in each or is_file_name(each) or _NEEDS_THE_TASK.search(each))
    if not any(map(is_template, statements)) or any(unknown):
        return []
    own = copy.copy(context)
    given = getattr(context.get("dag_run"), "conf", None) or {}
    own["task"], own["params"] = task, {**context["params"], **params, **given}
    try:
        return [scrubbed_sql(str(task.render_template(each, own))) for each in statements]
    except Exception:
        return []
