"""Reports each run of a task. It only observes: it never raises, and a task waits for it a stated time at most."""

from __future__ import annotations

import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from airflow.listeners import hookimpl

from foreshock_airflow import _runs as runs
from foreshock_airflow._compat import AIRFLOW_3, VERSION, from_airflow
from foreshock_airflow._settings import Settings

log = logging.getLogger(__name__)

_MAX_UNFINISHED = 4
_TAKE_ENV = ("BashOperator", "AbstractDbtLocalBase")
_reporting: list[threading.Thread] = []
_discovery: list[Any] = []


# Airflow passes each of these only the arguments that it names, and these are common to all versions.
@hookimpl
def on_task_instance_running(task_instance: Any) -> None:
    _guarded(lambda: _lead_to_store(task_instance.task))


@hookimpl
def on_task_instance_success(task_instance: Any) -> None:
    _guarded(lambda: _report(task_instance, "success"))


@hookimpl
def on_task_instance_failed(task_instance: Any) -> None:
    _guarded(lambda: _report(task_instance, "failed"))


if VERSION >= (3, 2):

    @hookimpl
    def on_task_instance_skipped(task_instance: Any) -> None:
        _guarded(lambda: _report(task_instance, "skipped"))


if not AIRFLOW_3:

    @hookimpl
    def on_starting(component: Any) -> None:
        # A job does not know its type yet. The scheduler's forks share its command line, and its note of discovery.
        if sys.argv[1:2] == ["scheduler"] and not _discovery:
            _guarded(_start_discovery)

    @hookimpl
    def before_stopping(component: Any) -> None:
        if getattr(component, "job_type", None) == "SchedulerJob" and _discovery:
            _guarded(_discovery.pop().terminate)


def _start_discovery() -> None:
    from foreshock_airflow._watching import start_beside_scheduler

    if Settings.load().discovery_interval:
        _discovery.append(start_beside_scheduler())


def _lead_to_store(task: Any) -> None:
    """So that dbt's hook uses Airflow's store, in whatever virtualenv and folder it runs."""
    variables = Settings.load().variables()
    os.environ.update(variables)
    env = getattr(task, "env", None) if _may_run_dbt(task) else None
    if isinstance(env, dict) and not (env.get("FORESHOCK_STORE") or env.get("FORESHOCK_URL")):
        _mask(variables)
        task.env = variables | env


def _may_run_dbt(task: Any) -> bool:
    return any(each.__name__ in _TAKE_ENV for each in type(task).__mro__)


def _mask(variables: dict[str, str]) -> None:
    """Operators may log their `env`, or store it with the rendered fields."""
    for name, value in variables.items():
        if value and (name == "FORESHOCK_API_KEY" or "@" in value or "password" in value):
            from_airflow("mask_secret")(value)


def _report(task_instance: Any, state: str) -> None:
    settings = Settings.load()
    seconds = settings.listener_timeout

    def send() -> None:
        runs.report(settings, task_instance, state)
        if (settings.slack_conn_id or settings.jira_conn_id) and _may_run_dbt(getattr(task_instance, "task", None)):
            from foreshock_airflow._alerting import send_pending

            for line in send_pending(seconds / 2):
                log.warning("Foreshock: %s", line)

    # The scheduler and the API server report too, and live on: a store that hangs must not pile threads up in them.
    _reporting[:] = [thread for thread in _reporting if thread.is_alive()]
    if len(_reporting) >= _MAX_UNFINISHED:
        raise TimeoutError("the store has not answered the earlier reports")
    thread = threading.Thread(target=_guarded, args=(send,), name="foreshock-listener", daemon=True)
    _reporting.append(thread)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        raise TimeoutError(f"the store did not answer within {seconds:g} seconds ([foreshock] listener_timeout)")


def _guarded(work: Callable[[], object]) -> None:
    try:
        work()
    except Exception as error:
        with suppress(Exception):
            from foreshock_airflow._secrets import described

            log.warning("Foreshock did not record this run; the task is not affected. %s", described(error))
