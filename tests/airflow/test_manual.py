"""The manual's DAG code and settings, under Airflow."""

from configparser import ConfigParser

import pytest

from foreshock_airflow._compat import from_airflow
from foreshock_airflow._settings import Settings
from support.manual import blocks

try:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG
except ImportError:
    from airflow.operators.bash import BashOperator

    from airflow import DAG


@pytest.mark.parametrize("block", blocks("dag"), ids=str)
def test_code_makes_a_dag_or_gates_a_task(block):
    exec(compile(block.text, str(block), "exec"), names := {})
    if "task_policy" in names:
        task = BashOperator(task_id="load", bash_command="true", dag=DAG("ledger", schedule=None, tags=["finance"]))
        names["task_policy"](task)
        assert "gate_task" in repr(task._pre_execute_hook)
    else:
        names["dag"].validate()
        assert "ImpactSensor" in {task.task_type for task in names["dag"].tasks}


@pytest.mark.parametrize("block", [block for block in blocks("file") if block.file == "airflow.cfg"], ids=str)
def test_settings_are_read(block):
    conf, shown = from_airflow("conf"), ConfigParser()
    shown.read_string(block.text)
    conf.read_string(block.text)
    try:
        assert {name: str(getattr(Settings(), name)) for name in shown["foreshock"]} == dict(shown["foreshock"])
    finally:
        for name in shown["foreshock"]:
            conf.remove_option("foreshock", name, remove_default=False)
