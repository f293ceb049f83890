"""The sensor. DAG files import this, so the engine and the store are loaded only when it pokes."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from foreshock_airflow._compat import AIRFLOW_3
from foreshock_airflow._sensor_compat import BaseSensorOperator, PokeReturnValue, conf, exceptions
from foreshock_airflow._sensor_link import ForeshockLink
from foreshock_airflow._sensor_options import CHECK_SECONDS, DBT_SECONDS, check_form, one_of, threshold

if TYPE_CHECKING:
    from airflow.sdk import Context

    from foreshock_airflow._checks.finding import Finding

__all__ = ["ImpactSensor"]

# Airflow can report a deferred worker's exit 5 seconds late, and fails a task that was queued again before that.
_SHORTEST_DEFERRAL_SECONDS = 12


class ImpactSensor(BaseSensorOperator):
    """Holds the tasks below it while something is broken, or would be.

        ImpactSensor(task_id="inputs_ok")                                      # is anything this DAG reads broken now?
        ImpactSensor(task_id="safe_to_run", project_dir=DBT, select="orders+") # would this dbt run break anyone?
        ImpactSensor(task_id="unused", project_dir=DBT, table="orders", column="legacy", change="drop")

    :param on_break: `wait` until it is mended, `fail`, or `skip`.
    :param fail_on: the mildest verdict that counts as a break.
    :param conn_id: the warehouse's connection, for tasks that name none of their own.
    :param check_timeout: seconds allowed to the warehouse (60), or to dbt (600), in one check.
    :param dbt_command: `run`, `build`, `seed` or `snapshot`: the command that `select` asks about.
    :param env: further environment variables for dbt.
    """

    template_fields: Sequence[str] = (
        *("project_dir", "select", "exclude", "table", "column", "to", "conn_id"),
        *("dbt_executable", "target", "profiles_dir", "dbt_vars", "env"),
    )
    operator_extra_links = (ForeshockLink(),) if AIRFLOW_3 else ()  # Airflow 2 has no Foreshock tab.
    ui_color = "#fde7d3"

    def __init__(
        self,
        *,
        project_dir: str | os.PathLike[str] | None = None,
        select: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] | None = None,
        table: str | None = None,
        column: str | None = None,
        change: str | None = None,
        to: str | None = None,
        on_break: str = "wait",
        fail_on: str | None = None,
        conn_id: str | None = None,
        check_timeout: float | None = None,
        dbt_executable: str | os.PathLike[str] | None = None,
        dbt_command: str = "run",
        dbt_vars: Mapping[str, Any] | None = None,
        full_refresh: bool = False,
        target: str | None = None,
        profiles_dir: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        deferrable: bool = conf.getboolean("operators", "default_deferrable", fallback=False),
        mode: str = "reschedule",
        timeout: timedelta | float = timedelta(hours=6),
        **kwargs: Any,
    ) -> None:
        super().__init__(mode="poke" if deferrable else mode, timeout=timeout, **kwargs)
        check_form(select=select, exclude=exclude, table=table, column=column, change=change, to=to)
        self.project_dir, self.profiles_dir = _text(project_dir), _text(profiles_dir)
        self.select, self.exclude = select, exclude
        self.table, self.column, self.to = table, column, to
        self.change = str(change).strip().lower() if change else None
        self.on_break = one_of("on_break", on_break, ("wait", "fail", "skip"))
        # With no change named, nothing can break: the question is then whether anyone reads it.
        self.fail_on = threshold(fail_on or ("reads" if table is not None and change is None else "breaks"))
        self.conn_id, self.check_timeout, self.deferrable = conn_id, check_timeout, deferrable
        self.dbt_executable, self.target, self.env = _text(dbt_executable), target, env
        self.dbt_command = one_of("dbt_command", dbt_command, ("run", "build", "seed", "snapshot"))
        self.dbt_vars, self.full_refresh = dbt_vars, full_refresh

    def poke(self, context: Context) -> bool | PokeReturnValue:
        from foreshock_airflow._checks.gating import gate

        finding = gate(lambda: self._check(context), self.on_break, context, self.log, tell=self._tell)
        return PokeReturnValue(finding.is_open, finding.as_xcom())

    def execute(self, context: Context) -> Any:
        if not self.deferrable:
            return super().execute(context)
        try:
            return self._check_or_defer(context, time.time() + self.timeout, 0)
        except exceptions.AirflowException as error:
            if self.soft_fail or self.never_fail:
                raise exceptions.AirflowSkipException(str(error)) from error
            raise

    def execute_complete(self, context: Context, event: Mapping[str, Any]) -> Any:
        return self._check_or_defer(context, event["deadline"], event["checks"])

    def _check_or_defer(self, context: Context, deadline: float, checks: int) -> Any:
        """Each check runs on a worker, which has the DAG's code and dbt. The triggerer only waits between them."""
        from foreshock_airflow.trigger import RecheckTrigger

        answer = self.poke(context)
        assert isinstance(answer, PokeReturnValue)
        if answer.is_done:
            return answer.xcom_value
        if time.time() >= deadline:
            raise exceptions.AirflowSensorTimeout(f"The sensor was still shut after its timeout of {self.timeout:g} s.")
        pause = self.poke_interval * (2 ** min(checks, 20) if self.exponential_backoff else 1)
        pause = min(pause, self.max_wait.total_seconds()) if self.max_wait else pause
        pause = max(pause, _SHORTEST_DEFERRAL_SECONDS)
        trigger = RecheckTrigger(at=min(time.time() + pause, deadline), deadline=deadline, checks=checks + 1)
        return self.defer(trigger=trigger, method_name="execute_complete")

    def _tell(self, finding: Finding, context: Context) -> list[str]:
        from foreshock_airflow._alerting import tell_of_held_run, tell_of_inputs

        if self.select is not None:
            return tell_of_held_run(finding, context, self.project_dir, self.target)
        # A what-if question is about a change that nobody has made.
        return [] if self.table is not None else tell_of_inputs(finding, context, self.project_dir)

    def _check(self, context: Context) -> Finding:
        if self.select is not None:
            from foreshock_airflow._checks.dbt_run import check_dbt_run

            return check_dbt_run(self, self.check_timeout or DBT_SECONDS)
        if self.table is not None:
            from foreshock_airflow._checks.change import check_change

            return check_change(self)
        from foreshock_airflow._checks.inputs import check_inputs

        return check_inputs(context, self.fail_on, self.conn_id, self.check_timeout or CHECK_SECONDS)


def _text(path: str | os.PathLike[str] | None) -> str | None:
    return os.fspath(path) if isinstance(path, os.PathLike) else path
