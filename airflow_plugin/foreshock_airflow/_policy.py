"""Gates many DAGs from a cluster policy, with no edit to any of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from foreshock_airflow._sensor_options import CHECK_SECONDS, one_of, threshold


def gate_task(
    task: Any,
    *,
    on_break: str = "fail",
    fail_on: str = "breaks",
    conn_id: str | None = None,
    check_timeout: float = CHECK_SECONDS,
) -> None:
    """Has the task check its own inputs just before it runs, and `fail` or `skip` if one is broken.

        def task_policy(task):
            gate_task(task)

    It never waits, which would hold a worker. The task's own `pre_execute` is kept, and runs first.
    """
    options = one_of("on_break", on_break, ("fail", "skip")), threshold(fail_on), conn_id, check_timeout
    if getattr(task, "task_type", "") == "ImpactSensor":
        return
    mapped = hasattr(task, "partial_kwargs")
    own = task.partial_kwargs.get("pre_execute") if mapped else task._pre_execute_hook
    gate = _Gate(own.own if isinstance(own, _Gate) else own, *options)
    if mapped:
        task.partial_kwargs["pre_execute"] = gate
    else:
        task._pre_execute_hook = gate


@dataclass(frozen=True, repr=False)
class _Gate:
    own: Callable[[Any], Any] | None
    on_break: str
    fail_on: str
    conn_id: str | None
    seconds: float

    def __call__(self, context: Any) -> None:
        from foreshock_airflow._checks.gating import gate
        from foreshock_airflow._checks.inputs import check_task

        if self.own:
            self.own(context)
        check = lambda: check_task(context, self.fail_on, self.conn_id, self.seconds)  # noqa: E731
        # Pushing an XCom would add a key to every task of the cluster.
        gate(check, self.on_break, context, context["task"].log, always_push=False)

    def __repr__(self) -> str:
        """It can end up in the serialized DAG, where an address would make a new version at every parse."""
        return f"foreshock.gate_task(on_break={self.on_break!r}, fail_on={self.fail_on!r})"
