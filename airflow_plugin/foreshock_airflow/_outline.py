"""A DAG as plain data, the same whether it was loaded from its file or read from Airflow's metadata."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path, PurePath
from typing import Any

UNKNOWN = "{{ known_only_at_run_time }}"
"""Stands for a value that another task gives."""
_MAX_VARIANTS = 200


@dataclass
class TaskOutline:
    task_id: str
    classes: tuple[str, ...]
    """The operator's class, then its bases as far as known."""
    module: str
    fields: Mapping[str, Any]
    owner: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    downstream: tuple[str, ...] = ()
    inlets: tuple[str, ...] = ()
    """Assets, each by its URI or else its name."""
    outlets: tuple[str, ...] = ()
    expansions: tuple[Mapping[str, Any], ...] = ({},)
    """The fields that differ between the instances of a mapped task."""


@dataclass
class DagOutline:
    dag_id: str
    path: Path
    file: str
    """Relative to the DAGs folder."""
    code: str
    tasks: list[TaskOutline]
    tags: tuple[str, ...] = ()
    scheduled_on: tuple[str, ...] = ()
    search_folders: tuple[str, ...] = ()
    macros: Mapping[str, Any] = field(default_factory=dict)
    filters: Mapping[str, Any] = field(default_factory=dict)


def of_serialized(data: Mapping[str, Any], code: str, folder: str = "") -> DagOutline:
    """Reads the JSON itself: deserializing is slow, and needs every plugin that the DAG uses."""
    dag = data["dag"]
    path = dag.get("fileloc", "")
    defaults = data.get("client_defaults", {}).get("tasks", {})
    connections = {key: value for key, value in (_plain(dag.get("default_args")) or {}).items() if "conn_id" in key}
    tasks = [
        _serialized_task({**defaults, **connections, **task.get("__var", task)}, _params(dag.get("params")))
        for task in dag.get("tasks", ())
    ]
    return DagOutline(
        dag_id=dag.get("dag_id") or dag["_dag_id"],
        path=Path(path),
        file=dag.get("relative_fileloc") or _relative(path, folder or dag.get("_processor_dags_folder")),
        code=_normal(code),
        tasks=tasks,
        tags=tuple(sorted(dag.get("tags") or ())),
        scheduled_on=tuple(_serialized_assets(dag.get("timetable"))),
    )


def _serialized_task(task: dict[str, Any], dag_params: dict[str, Any]) -> TaskOutline:
    task |= task.get("partial_kwargs", {})
    expanded = task.get(task.get("_expand_input_attr", ""), {}).get("value")
    return TaskOutline(
        task_id=task["task_id"],
        classes=(task.get("task_type") or task.get("_task_type", ""),),
        module=task.get("_task_module", ""),
        fields={key: _plain(value) for key, value in task.items() if value is not None},
        owner=task.get("owner") or "",
        params=dag_params | _params(task.get("params")),
        downstream=tuple(task.get("downstream_task_ids") or ()),
        inlets=tuple(_serialized_assets(task.get("inlets") or task.get("_inlets"))),
        outlets=tuple(_serialized_assets(task.get("outlets") or task.get("_outlets"))),
        expansions=({},) if expanded is None else _expansions(_plain(expanded)),
    )


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "__var" in value and "__type" in value:
        return UNKNOWN if value["__type"] in ("xcomref", "dag_param") else _plain(value["__var"])
    return {key: _plain(each) for key, each in value.items()}


def _params(params: Any) -> dict[str, Any]:
    found = {name: _plain(each) for name, each in dict(params or ()).items()}
    return {
        name: each.get("default") if isinstance(each, dict) and "__class" in each else each
        for name, each in found.items()
    }


def _serialized_assets(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _serialized_assets(each)
    elif isinstance(value, dict):
        if name := _asset_name(value):
            yield name
        else:
            yield from _serialized_assets(list(value.values()))


def _asset_name(asset: Mapping[str, Any]) -> str:
    uri, name = asset.get("uri"), asset.get("name")
    if isinstance(name, str) and isinstance(asset.get("database"), str):  # airflow.lineage.entities.Table
        return f"table:///{asset['database']}/{name}"
    return next((each for each in (uri, name) if each and isinstance(each, str)), "")


def _expansions(expanded: Any) -> tuple[Mapping[str, Any], ...]:
    """Of `expand`, which gives a list for each field, or of `expand_kwargs`, which gives a list of sets of fields."""
    if isinstance(expanded, dict):
        choices = [each if isinstance(each, (list, tuple)) else [UNKNOWN] for each in expanded.values()]
        expanded = [dict(zip(expanded, each, strict=True)) for each in islice(product(*choices), _MAX_VARIANTS + 1)]
    if not isinstance(expanded, (list, tuple)):
        return ({},)
    known = [each for each in expanded if isinstance(each, dict)]
    rest = [dict.fromkeys(known[0], UNKNOWN)] if len(known) > _MAX_VARIANTS else []
    return (*known[:_MAX_VARIANTS], *rest) or ({},)


def of_loaded(dag: Any, tasks: Iterable[Any] | None = None, folder: str = "") -> DagOutline:
    """With `tasks`, only those."""
    from foreshock_airflow._compat import from_airflow

    code = ""
    with suppress(OSError, ValueError, SyntaxError):
        from airflow.utils.file import open_maybe_zipped

        with open_maybe_zipped(dag.fileloc) as file:  # type: ignore[no-untyped-call]
            code = file.read()
    folder = folder or from_airflow("conf").get("core", "dags_folder")
    relative = str(getattr(dag, "relative_fileloc", None) or dag.fileloc)
    condition = getattr(dag.timetable, "asset_condition", None) or getattr(dag.timetable, "dataset_condition", None)
    return DagOutline(
        dag_id=dag.dag_id,
        path=Path(dag.fileloc),
        file=_relative(dag.fileloc, folder) if PurePath(relative).is_absolute() else relative,
        code=_normal(code),
        tasks=[loaded_task(task) for task in (dag.tasks if tasks is None else tasks)],
        tags=tuple(sorted(dag.tags or ())),
        scheduled_on=tuple(_loaded_assets([condition])),
        search_folders=tuple(map(str, dag.template_searchpath or ())),
        macros=dag.user_defined_macros or {},
        filters=dag.user_defined_filters or {},
    )


def loaded_task(task: Any) -> TaskOutline:
    is_mapped = hasattr(task, "partial_kwargs")
    operator = task.operator_class if is_mapped else type(task)
    fields = task.partial_kwargs if is_mapped else vars(task)
    expanded = getattr(task, getattr(task, "_expand_input_attr", ""), None) if is_mapped else None
    return TaskOutline(
        task_id=task.task_id,
        classes=tuple(each.__name__ for each in operator.__mro__),
        module=operator.__module__,
        fields={key: _unresolved(value, 1) for key, value in fields.items() if value is not None},
        owner=task.owner or "",
        params=task.params.dump() if hasattr(task.params, "dump") else dict(task.params or {}),
        downstream=tuple(sorted(task.downstream_task_ids)),
        inlets=tuple(_loaded_assets(task.inlets)),
        outlets=tuple(_loaded_assets(task.outlets)),
        expansions=({},) if expanded is None else _expansions(_unresolved(expanded.value, 3)),
    )


def _unresolved(value: Any, depth: int) -> Any:
    if any(each.__name__ in ("XComArg", "DagParam") for each in type(value).__mro__):
        return str(value) if str(value).startswith("{{") else UNKNOWN  # The first is how it is serialized.
    if depth and isinstance(value, (list, tuple)):
        return [_unresolved(each, depth - 1) for each in value]
    if depth and type(value) is dict:
        return {key: _unresolved(each, depth - 1) for key, each in value.items()}
    return value


def _loaded_assets(assets: Iterable[Any] | None) -> Iterator[str]:
    for asset in assets or ():
        if name := _asset_name({key: getattr(asset, key, None) for key in ("uri", "name", "database")}):
            yield name
        else:
            yield from _loaded_assets(getattr(asset, "objects", None))


def _relative(path: str, folder: str | None) -> str:
    with suppress(ValueError):
        return PurePath(path).relative_to(folder or "").as_posix()
    return PurePath(path).name


def _normal(code: str) -> str:
    return code.removeprefix("\ufeff").replace("\r\n", "\n")
