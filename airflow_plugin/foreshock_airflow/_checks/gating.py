"""From a check's answer to the task's fate. No path through here opens the gate without an answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from foreshock._store.records import StoreError, StoreSetupError
from foreshock.errors import ForeshockError
from foreshock_airflow._alerting import tell_of_inputs
from foreshock_airflow._checks.finding import Finding, OutOfReachError
from foreshock_airflow._sensor_compat import exceptions

XCOM_KEY = "foreshock"


def gate(
    check: Callable[[], Finding],
    on_break: str,
    context: Any,
    log: Any,
    always_push: bool = True,
    tell: Callable[[Finding, Any], list[str]] = tell_of_inputs,
) -> Finding:
    """Returns when the gate is open, or when it is shut and the task is to wait."""
    passing_fault = False
    try:
        finding = check()
    except ForeshockError as error:
        finding, passing_fault = Finding.unchecked(error), _may_pass(error)
    (log.info if finding.status == "safe" else log.warning)("%s", finding.text())
    for line in [] if finding.fault else tell(finding, context):
        log.warning("Foreshock: %s", line)
    if always_push or finding.status != "safe":
        context["ti"].xcom_push(key=XCOM_KEY, value=finding.as_xcom())
    if finding.fault and not passing_fault:
        raise exceptions.AirflowFailException(finding.reason)
    if finding.is_open or on_break == "wait":
        return finding
    if finding.fault:
        raise exceptions.AirflowException(finding.reason)  # The task's retries apply.
    raise (exceptions.AirflowSkipException if on_break == "skip" else exceptions.AirflowFailException)(finding.reason)


def _may_pass(error: ForeshockError) -> bool:
    return isinstance(error, (OutOfReachError, StoreError)) and not isinstance(error, StoreSetupError)
