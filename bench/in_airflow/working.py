"""Runs a task as a worker does: Airflow's supervisor forks, loads the DAG, runs the task and waits for it to end."""

import sys
import time
from uuid import uuid4

from airflow.listeners.listener import get_listener_manager
from airflow.models.serialized_dag import SerializedDagModel
from airflow.sdk.api.datamodels._generated import BundleInfo, TaskInstance
from airflow.sdk.execution_time.supervisor import InProcessTestSupervisor, WatchedSubprocess, supervise_task
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from airflow.utils.types import DagRunTriggeredByType, DagRunType
from pendulum import now

from airflow import plugins_manager
from bench.in_airflow.dags import BUNDLE, serialize

_service = WatchedSubprocess._service_subprocess


def _service_promptly(self, max_wait_time, **options):
    """If a task's sockets close just before it exits, the supervisor idles for 5 seconds, which hides our cost."""
    if self._open_sockets:
        return _service(self, max_wait_time, **options)
    time.sleep(0.001)
    return self._check_subprocess_exit()


WatchedSubprocess._service_subprocess = _service_promptly


def start():
    """Gives the seconds that Foreshock's plugin took to load."""
    assert "foreshock_airflow.plugin" not in sys.modules
    began = time.perf_counter()
    from foreshock_airflow.plugin import ForeshockPlugin

    ForeshockPlugin()
    seconds = time.perf_counter() - began
    plugins_manager.ensure_plugins_loaded()
    get_listener_manager()
    serialize()
    return seconds


def discover():
    from foreshock_airflow._discovery import Discovery
    from foreshock_airflow._settings import Settings

    Discovery(Settings.load().open_store(), Settings.load().environment).run()


def run_task(dag_id):
    with create_session() as session:
        run = SerializedDagModel.get_dag(dag_id, session=session).create_dagrun(
            run_id=str(uuid4()),
            run_after=now(),
            run_type=DagRunType.MANUAL,
            triggered_by=DagRunTriggeredByType.TEST,
            state=DagRunState.RUNNING,
            session=session,
        )
        [instance] = run.get_task_instances(session=session)
        instance.state, instance.try_number = "queued", 1
        given = TaskInstance.model_validate(instance, from_attributes=True)
    client = InProcessTestSupervisor._api_client()
    began = time.perf_counter()
    bundle = BundleInfo(name=BUNDLE)
    code = supervise_task(ti=given, bundle_info=bundle, dag_rel_path=f"{dag_id}.py", token="", client=client)
    seconds = time.perf_counter() - began
    with create_session() as session:
        assert (code, run.get_task_instances(session=session)[0].state) == (0, "success")
    return seconds
