"""The SQL in a task's fields, as it is written, and the version of the code that it stands for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from foreshock._cache import digest
from foreshock_airflow._operators import Shape, shape_of, value_at
from foreshock_airflow._outline import DagOutline, TaskOutline
from foreshock_airflow._sources import Sources, is_file_name, kept_part, unescaped

_HEAD = 200
_DIGITS = 12


class Written(NamedTuple):
    statements: list[str]
    is_cut: bool = False
    was_cut: bool = False
    """Also where the files have restored it."""


def written_sql(task_id: str, fields: Mapping[str, Any], shape: Shape, sources: Sources) -> Written:
    statements: list[str] = []
    is_cut = was_cut = False
    for path in shape.sql:
        name = path.partition(".")[0]
        value = fields.get(name)
        if (start := kept_part(value)) is not None:
            was_cut, value = True, sources.restored(task_id, name, start)
            if value is None:
                is_cut = True
                statements.append(unescaped(start) if start.startswith(("[", "{'")) else start)
        found = value_at({name: value}, path)
        statements += [
            each for each in (found if isinstance(found, (list, tuple)) else [found]) if isinstance(each, str)
        ]
    read = [(sources.read(each) or each) if is_file_name(each) else each for each in statements]
    return Written([each.replace("\r\n", "\n") for each in read if each.strip()], is_cut, was_cut)


def logic_of(dag: DagOutline, task: TaskOutline, sources: Sources) -> str:
    """Digests of the DAG's file, of the start of the task's SQL, and of all of it, as far as each is known.

    So what a worker computes begins with what discovery does, though discovery may have seen less.
    """
    written = written_sql(task.task_id, task.fields, shape_of(task), sources)
    parts = [dag.code]
    if written.statements and not any(map(is_file_name, written.statements)):
        first = written.statements[0]
        if not written.is_cut:
            parts += [first[:_HEAD], "\0".join(written.statements)]
        elif len(first) >= _HEAD and not first.startswith(("[", "{'")):
            parts.append(first[:_HEAD])
    return "".join(map(short_digest, parts))


def short_digest(text: str) -> str:
    return digest(text)[:_DIGITS]
