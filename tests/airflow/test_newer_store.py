"""A store that a newer Foreshock wrote opens no gate, harms no task, and is left as it is."""

from types import SimpleNamespace

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from foreshock_airflow import ImpactSensor, _listener, gate_task
from foreshock_airflow._sensor_compat import exceptions
from support.stores import NEWER, untouched_newer_store

try:
    from airflow.sdk import DAG
except ImportError:
    from airflow import DAG


@pytest.fixture(autouse=True)
def newer(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_LITE", f'{{"conn_type": "sqlite", "host": "{tmp_path}/lite.db"}}')
    with untouched_newer_store(tmp_path / "newer/store.db") as url:
        monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", url)
        yield


@pytest.mark.parametrize("question", [{}, {"table": "orders", "change": "drop"}])
def test_the_sensor_and_the_policy_fail(question):
    with DAG("report", schedule=None) as dag:
        sensor = ImpactSensor(task_id="gate", **question)
        reader = sensor >> SQLExecuteQueryOperator(task_id="read", conn_id="lite", sql="select id from orders")
    gate_task(reader)
    ti = SimpleNamespace(xcom_push=lambda **_: None, xcom_pull=lambda *_, **__: None)
    for task, gate in ((sensor, sensor.poke), (reader, reader._pre_execute_hook)):
        with pytest.raises(exceptions.AirflowFailException, match=NEWER):
            gate({"dag": dag, "task": task, "ti": ti, "run_id": "run"})


def test_the_listener_warns(monkeypatch):
    warnings = []
    monkeypatch.setattr(_listener.log, "warning", lambda text, *values: warnings.append(text % values))
    monkeypatch.setenv("AIRFLOW__FORESHOCK__LISTENER_TIMEOUT", "60")
    _listener.on_task_instance_success(SimpleNamespace(dag_id="d", task_id="t", run_id="r", try_number=1, task=None))
    assert NEWER in warnings[0]
