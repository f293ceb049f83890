"""The sensor's questions about a dbt project, with real dbt in its own virtualenv."""

from types import SimpleNamespace

import pytest

from foreshock._estate import Node, Query
from foreshock._store import Environment, open_store
from foreshock_airflow._sensor_compat import exceptions
from foreshock_airflow.sensor import ImpactSensor
from support.dbt import dbt_executable

FILES = {
    "models/orders.sql": "{{ config(materialized='table') }} select 1 as id, 'new' as status, 0 as legacy",
    "models/totals.sql": "{{ config(materialized='table') }} select id from {{ ref('orders') }}",
}
EXPORT = Node(
    id="airflow.finance.export",
    name="finance.export",
    tool="airflow",
    type="task",
    owner="finance",
    dialect="postgres",
    parents=("prod.orders",),
    queries=(Query("select status from prod.orders"),),
)


@pytest.fixture(scope="module")
def built(make_project, postgres):
    hooks = {"on-run-start": "create table if not exists public.hooked (x int)"}
    project = make_project(FILES, warehouse=postgres.database(), config=hooks)
    url = f"sqlite:///{project.root}/store.db"
    project.dbt("run", "--target", "prod", env={"FORESHOCK_STORE": url}).ok()
    project.warehouse.sql(None, "drop table public.hooked")
    open_store(url=url).publish(Environment.named(), "airflow.finance", [EXPORT])
    return project


@pytest.fixture
def project(built, monkeypatch):
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", f"sqlite:///{built.root}/store.db")
    yield built
    built.write(FILES)


def poke(**options):
    pushed = {}
    sensor = ImpactSensor(task_id="gate", **{"dbt_executable": dbt_executable(), "target": "prod", **options})
    is_open = bool(sensor.poke({"ti": SimpleNamespace(xcom_push=lambda key, value: pushed.update(value))}))
    assert is_open == (pushed["status"] in ("safe", "warned"))
    return SimpleNamespace(**pushed)


def test_a_change_is_judged_with_the_outside_consumers(project):
    for where in ({"project_dir": project.root}, {}):
        assert poke(table="orders", column="legacy", change="drop", **where).status in ("safe", "warned")
        held = poke(table="orders", column="status", change="drop", **where)
        assert (held.status, held.owners) == ("held", ["finance"])
    assert poke(table="orders", column="status").status == "held"
    assert poke(table="orders", column="legacy").status == "safe"
    with pytest.raises(exceptions.AirflowFailException, match="Nearest: status"):
        poke(project_dir=project.root, table="orders", column="statu", change="drop")


def test_a_run_is_judged_and_nothing_is_built(project, monkeypatch):
    monkeypatch.setenv("FORESHOCK_ON_BREAK", "off")
    manifest = project.read("target/manifest.json")
    project.edit("models/orders.sql", "as status", "as state")
    held = poke(project_dir=project.root, select="orders+")
    assert (held.status, held.owners) == ("held", ["finance"])
    assert "`status`" in held.reason
    assert poke(project_dir=project.root, select="orders+", exclude="orders").status == "safe"
    assert project.warehouse.sql(None, "select status, to_regclass('public.hooked') from prod.orders") == [
        ("new", None)
    ]
    assert project.read("target/manifest.json") == manifest


@pytest.mark.slow
def test_the_command_and_full_refresh_count(project):
    incremental = "{{ config(materialized='incremental', on_schema_change='append_new_columns') }} select 1 as id"
    project.write({"models/orders.sql": incremental})
    run = {"project_dir": project.root, "select": ["orders", "totals"], "dbt_command": "build", "dbt_vars": {"a": "é"}}
    assert poke(**run).status != "held"
    assert poke(**run, full_refresh=True).status == "held"


@pytest.mark.slow
def test_no_answer_is_never_a_pass(project, make_project, monkeypatch, tmp_path):
    with pytest.raises(exceptions.AirflowFailException, match="matches nothing"):
        poke(project_dir=project.root, select="ordrs")
    with pytest.raises(exceptions.AirflowFailException, match=r"lacks the foreshock package\. Run `foreshock init`"):
        poke(project_dir=make_project(FILES, package=False).root, select="orders")
    with pytest.raises(exceptions.AirflowFailException, match="target="):
        poke(project_dir=project.root, select="orders", target="nowhere")
    (tmp_path / "damaged.db").write_bytes(b"not a database" * 100)
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", f"sqlite:///{tmp_path}/damaged.db")
    assert poke(project_dir=project.root, select="orders").status == "unchecked"


def test_missing_settings_are_named(project, tmp_path):
    with pytest.raises(exceptions.AirflowFailException, match="project_dir="):
        poke(select="orders")
    with pytest.raises(exceptions.AirflowFailException, match="dbt_executable="):
        poke(project_dir=project.root, select="orders", dbt_executable=tmp_path / "dbt")
    assert "check_timeout=0.05" in poke(project_dir=project.root, select="orders", check_timeout=0.05).reason


@pytest.mark.slow
def test_scanned_consumers_hold_both_kinds_of_question(project):
    scanned = {"foreshock.yml": "scan: bi", "bi/old.sql": "select legacy from prod.orders"}
    project.write(scanned)
    try:
        asked = poke(project_dir=project.root, table="orders", column="legacy", change="drop")
        run = poke(project_dir=project.edit("models/orders.sql", ", 0 as legacy", "").root, select="orders")
    finally:
        project.write(dict.fromkeys(scanned))
    assert (asked.status, run.status) == ("held", "held")
    assert "old.sql" in asked.reason and "old.sql" in run.reason
