"""The one place that looks at Airflow's version, and the names that moved between versions."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from airflow import __version__

VERSION = tuple(int(part) for part in __version__.split(".")[:2])
AIRFLOW_3 = VERSION >= (3, 0)
IS_SUPPORTED = VERSION == (2, 11) or VERSION >= (3, 1)

# For each name, the module that has it from each version on, the newest first.
_HOMES = {
    "conf": {(3, 2): "airflow.sdk.configuration", (2, 0): "airflow.configuration"},
    "BaseHook": {(3, 1): "airflow.sdk.bases.hook", (2, 0): "airflow.hooks.base"},
    "Variable": {(3, 1): "airflow.sdk", (2, 0): "airflow.models.variable"},
    "macros": {(3, 1): "airflow.sdk.execution_time", (2, 0): "airflow"},
    "FILTERS": {(3, 1): "airflow.sdk.definitions._internal.templater", (2, 0): "airflow.templates"},
    "DagBag": {(3, 2): "airflow.dag_processing.dagbag", (2, 0): "airflow.models.dagbag"},
    "mask_secret": {(3, 1): "airflow.sdk.log", (2, 0): "airflow.utils.log.secrets_masker"},
    **{
        name: {(3, 1): "airflow.sdk._shared.secrets_masker", (2, 0): "airflow.utils.log.secrets_masker"}
        for name in ("redact", "should_hide_value_for_key")
    },
    **{
        name: {(3, 2): "airflow.sdk.lineage", (2, 0): "airflow.lineage.hook"}
        for name in ("HookLineageReader", "get_hook_lineage_collector")
    },
}


def from_airflow(name: str) -> Any:
    home = next(module for since, module in _HOMES[name].items() if since <= VERSION)
    return getattr(__import__(home, fromlist=[name]), name)


def get_connection(conn_id: str) -> Any:
    """Works in a task, and in a process that can reach the metadata database."""
    if _is_in_task():
        return from_airflow("BaseHook").get_connection(conn_id)
    return import_module("airflow.models.connection").Connection.get_connection_from_secrets(conn_id)


def get_variable(key: str) -> Any:
    return (from_airflow("Variable") if _is_in_task() else import_module("airflow.models.variable").Variable).get(key)


def _is_in_task() -> bool:
    import sys

    return hasattr(sys.modules.get("airflow.sdk.execution_time.task_runner"), "SUPERVISOR_COMMS")
