"""Facts to put in a store."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from foreshock._estate import Column, Node, Query
from foreshock._store import Environment
from foreshock.models import AffectedNode, Evidence, Verdict

DEV = Environment("shop", "lake", "dev", "dev")
PROD = Environment("shop", "lake", "analytics", "prod")
AIRFLOW = Environment.named()
DAG, TASK = "airflow.finance", "airflow.finance.export"
NEWER = "written by a newer Foreshock"


def model(name, sql=None, columns=("id",), logic=""):
    facts = {"queries": (Query(sql),) if sql else (), "columns": tuple(map(Column, columns)), "logic": logic}
    return Node(id=name, name=name, tool="dbt", type="model", relation=("lake", "analytics", name), **facts)


def task(*sql, id=TASK, reads=("orders",), **more):
    facts = {"queries": tuple(map(Query, sql)), "parents": tuple(f"lake.analytics.{each}" for each in reads), **more}
    where = {"dialect": "postgres", "search_path": ("lake", "analytics"), "attributes": {"dag_id": "finance"}}
    return Node(id=id, name=id.partition(".")[2], tool="airflow", type="task", **where, **facts)


def broken(name, owner=None):
    tool, kind = ("airflow", "task") if name.startswith("airflow.") else ("dbt", "model")
    code = "select status from orders"
    evidence = Evidence(file="dags/finance.py", line=7, message="orders has no column status", code=code, span=(7, 13))
    rest = {"owner_team": owner, "columns": [], "evidence": [evidence], "via": []}
    short = name.removeprefix("airflow.")
    return AffectedNode(id=name, name=short, tool=tool, type=kind, depth=1, verdict=Verdict.BREAKS, **rest)


@contextmanager
def untouched_newer_store(path, journal="delete"):
    """Gives the URL of a filled store of an unknown revision, and checks that its files are then as they were."""
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        dump = max(Path(__file__).parents[1].glob("store/kept/*.sql")).read_text("utf-8")
        later = "update foreshock_alembic_version set version_num = '9999'"
        database.executescript(f"pragma journal_mode = {journal}; begin; {dump} {later}; commit")
    before = path.read_bytes(), path.stat().st_mtime_ns
    yield f"sqlite:///{path}"
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert list(path.parent.glob(f"{path.name}*")) == [path]
