"""What `foreshock airflow sync` tells a newcomer."""

import shlex
import sys
from pathlib import Path
from subprocess import run

import pytest

from foreshock._store import Environment
from foreshock._store.sql_store import SqlStore

DAG = """
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

with DAG("daily", schedule=None):
    SQLExecuteQueryOperator(task_id="load", conn_id="shop", sql="select id from mart.orders")
"""


@pytest.mark.slow
def test_with_no_store_named_it_prints_the_setting_that_finds_the_dags(fresh_airflow_env):
    folder = Path(fresh_airflow_env["AIRFLOW_HOME"], "dags")
    (folder / "daily.py").write_text(DAG)
    command = [sys.executable, "-m", "foreshock", "airflow", "sync", "--dags-folder", folder]
    done = run(command, env=fresh_airflow_env, capture_output=True, text=True, timeout=120, check=True)
    [url] = shlex.split(done.stdout.partition("export FORESHOCK_STORE=")[2])
    assert "airflow.daily.load" in [node.id for node in SqlStore(url).consumers(Environment.named())]
