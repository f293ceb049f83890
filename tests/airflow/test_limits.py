"""Just past each limit of the plugin."""

import threading
from types import SimpleNamespace

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.sqlite.hooks.sqlite import SqliteHook
from airflow.providers.standard.operators.python import PythonOperator

from airflow import DAG
from foreshock.models import ImpactReport
from foreshock_airflow._checks.finding import Finding, OutOfReachError
from foreshock_airflow._checks.warehouse import live_columns
from foreshock_airflow._observing import observed
from foreshock_airflow._tasks import nodes_of
from support.fuzzing import capped
from support.stores import broken


@pytest.fixture(autouse=True)
def _cap(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", f"sqlite:///{tmp_path}/shop.db")
    with capped():
        yield


@pytest.mark.parametrize("count", [200, 201])
def test_values_of_a_mapped_task(count):
    with DAG("d", schedule=None) as dag:
        Sql.partial(task_id="t", conn_id="shop").expand(sql=[f"select c{n} from orders" for n in range(count)])
    (node,) = nodes_of(dag)
    assert "c199" in str(node.queries)
    assert bool(node.doubt) is (count > 200)


@pytest.mark.parametrize("count", [199, 200])
def test_statements_of_a_run(count):
    with DAG("d", schedule=None):
        task = PythonOperator(task_id="t", python_callable=print)
    _, node = observed(task, [(SqliteHook("shop"), f"select c{n} from orders") for n in range(count)])
    assert ("only the first 200" in str(node.doubt)) is (count == 200)


def test_a_warehouse_that_outlasts_the_check():
    ready = threading.Event()
    with pytest.raises(OutOfReachError, match=r"check_timeout=0\.05\. Raise it"):
        live_columns(SimpleNamespace(get_conn=lambda: ready.wait(30)), "shop", "postgres", [], 0.05)
    ready.set()


def test_nodes_in_the_xcom():
    nodes = [broken(f"m{n}") for n in range(101)]
    pushed = Finding(ImpactReport(changes=[], affected_nodes=nodes), "all", nodes[-1:]).as_xcom()
    assert (pushed["affected"], len(pushed["affected_nodes"]), pushed["affected_nodes"][0]["id"]) == (101, 100, "m100")
