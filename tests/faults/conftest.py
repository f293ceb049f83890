import pytest

from foreshock._store import open_store
from support.demo import task
from support.stores import AIRFLOW


@pytest.fixture(autouse=True)
def no_named_store(monkeypatch):
    for name in ("FORESHOCK_STORE", "FORESHOCK_URL", "DBT_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def built(make_project):
    """Production, whose `status` only an Airflow task reads: without the store, dropping it looks safe."""
    project = make_project({"models/orders.sql": "select 1 as id, 'new' as status"})
    project.dbt("run", "--target", "prod").ok()
    project.save_state()
    reader = task("finance", "export", "Finance", "select status from warehouse.prod.orders")
    open_store(project.root, direct=True).publish(AIRFLOW, "airflow.finance", [reader], "1")
    return project


@pytest.fixture
def project(built, copy_project):
    return copy_project(built)
