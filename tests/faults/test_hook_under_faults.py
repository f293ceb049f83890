"""The hook, inside real dbt."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from foreshock._store import Environment
from foreshock._store.sql_store import SqlStore
from support.dbt import dbt_executable, environment
from support.faults import ROUNDS, bound_by_permissions, read_only
from support.stores import AIRFLOW

pytestmark = pytest.mark.slow
PROD = Environment("shop", "warehouse", "prod", "prod")
RUN = ("run", "--target", "prod")
KILLS = [(kind, n) for kind in ("sqlite", "postgresql") for n in range(ROUNDS)] if ROUNDS > 1 else [("sqlite", 1)]


def recorded_columns(store):
    return [column.name for column in store.baseline(PROD)["model.shop.orders"].node.columns]


@pytest.mark.parametrize(("kind", "moment"), KILLS)
def test_a_run_that_is_killed_as_it_records_loses_no_break(project, request, kind, moment):
    store, env = SqlStore.under(project.root), {}
    if kind == "postgresql":
        env["FORESHOCK_STORE"] = request.getfixturevalue("postgres").database().url
        own, store = store, SqlStore(env["FORESHOCK_STORE"])
        store.database.upgrade()
        store.record(PROD, [build.node for build in own.baseline(PROD).values()], "run", is_production=True)
        store.publish(AIRFLOW, "airflow.finance", own.consumers(AIRFLOW), "1")
    project.write({"models/orders.sql": "select 1 as id"})
    deadly = {"PYTHONPATH": str(Path(__file__).parent), "DIE_AT": str(moment)}
    killed = project.dbt(*RUN, on_break="warn", env=env | deadly)
    assert killed.code == -signal.SIGKILL or moment > 4
    assert recorded_columns(store) in (["id", "status"], ["id"])
    again = project.dbt(*RUN, env=env).ok()
    assert "finance.export" in again.output
    assert recorded_columns(store) == ["id"]
    assert list(store.open_breaks(PROD)) == ["airflow.finance.export"]


def test_runs_that_share_a_store_at_once_are_all_recorded(project, copy_project):
    twins = {"prod": project, "dev": copy_project(project)}
    env = {"FORESHOCK_STORE": f"sqlite:///{project.root}/.foreshock/new.db"}
    with ThreadPoolExecutor() as threads:
        runs = list(threads.map(lambda target: twins[target].dbt("run", "--target", target, env=env), twins))
    assert all(run.ok().judged and "not recorded" not in run.output for run in runs)
    store = SqlStore(env["FORESHOCK_STORE"])
    assert {each.target for each in store.environments("shop") if store.baseline(each)} == set(twins)


def test_dbt_carries_on_and_says_so_when_the_store_can_be_neither_read_nor_written(project):
    project.write({".foreshock/store.db": b"rubbish " * 999})
    with read_only(project.root / ".foreshock"):
        command = [*bound_by_permissions(), dbt_executable(), *RUN, "--profiles-dir", "."]
        done = subprocess.run(command, cwd=project.root, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "without the baseline and outside consumers" in done.stdout
    assert "this run was not recorded" in done.stdout
