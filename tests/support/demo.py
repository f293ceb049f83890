"""The example project on DuckDB, with its catalog, and with the example DAGs' tasks in its store."""

import fcntl
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from foreshock._estate import Node, Query
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from foreshock._store import Environment, TaskRun, open_store
from support.dbt import REPO, DbtProject, dbt_version, environment
from support.warehouses import DuckDB

RUN_ID = "manual__2025-04-01T09:00:00+00:00"
_AWARD = (REPO / "examples/dags/sql/award_points.sql").read_text().replace("{{ params.points_per_unit }}", "1")
_IDENTIFY = """insert into raw.page_views (id, customer_id, path, utm_source, device, is_bot, viewed_at)
select clicks.id, customers.customer_id, path, utm_source, device, false, clicked_at
from landing.clicks
left join prod.dim_customers_v1 as customers on customers.email = clicks.signed_in_as
where clicks.id not in (select id from raw.page_views)
"""
_TASKS = [
    ("loyalty_points", "award_points", "Loyalty", _AWARD),
    ("load_page_views", "identify_visitors", "Storefront", _IDENTIFY),
]


def built_demo(tmp_path_factory):
    """Built once for all of pytest's processes, on the target `prod`. Copy it before changing it."""
    if dbt_version() < (1, 10):
        pytest.skip("the demo's tests take `arguments:`, which dbt 1.9 does not know")
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    root, done = shared / "outfitter", shared / "outfitter.built"
    with (shared / "outfitter.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            build_demo(root)
            done.touch()
    return DbtProject(root, DuckDB())


def build_demo(root):
    project = DbtProject.from_example("outfitter", root)
    project.sql(project.read("raw_data.sql"))
    # A store that is named also gets the project's outline, from which a server without the project answers.
    (root / ".foreshock").mkdir()
    named = {"FORESHOCK_STORE": f"sqlite:///{root}/.foreshock/store.db"}
    project.dbt("build", "--target", "prod", "--exclude-resource-type", "test", env=named).ok()
    project.dbt("docs", "generate", "--target", "prod").ok()
    store = open_store(root, direct=True)
    for dag_id, task_id, owner, sql in _TASKS:
        node = task(dag_id, task_id, owner, sql)
        store.publish(Environment.named(), f"airflow.{dag_id}", [node], "1")
        store.report_run(Environment.named(), TaskRun(node_id=node.id, run_id=RUN_ID, state="success"))
    return project


def task(dag_id, task_id, owner, sql):
    name = f"{dag_id}.{task_id}"
    attributes = {"dag_id": dag_id, "task_id": task_id, "operator": "SQLExecuteQueryOperator"}
    code = {"file": f"{dag_id}.py", "source_code": sql, "queries": (Query(sql),)}
    facts = {"dialect": "postgres", "search_path": ("warehouse", "public"), "attributes": attributes, "owner": owner}
    return with_tables(Node(id=f"airflow.{name}", name=name, tool="airflow", type="task", **code, **facts), Scopes())


def browser_environment():
    """A clean one, but for the choice of a bundle under development."""
    return environment({name: value for name, value in os.environ.items() if name == "_FORESHOCK_EXPLORER_BUNDLE"})


@contextmanager
def serving(root, env=None):
    """`foreshock serve` over a project, on loopback. Gives its URL, with no slash at the end."""
    command = [sys.executable, "-m", "foreshock", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=root, env=browser_environment() | (env or {}), stdout=subprocess.PIPE) as server:
        try:
            first_line = server.stdout.readline()
            assert first_line, "`foreshock serve` did not start"
            yield json.loads(first_line)["url"]
        finally:
            server.terminate()
