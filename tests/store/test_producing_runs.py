"""Which run produced a table, from events, from tasks' reports and from dbt's builds."""

import json
from datetime import timedelta
from types import SimpleNamespace

from foreshock._cache import Cache
from foreshock._estate.joining import join
from foreshock._project.consumers import ProjectStore
from foreshock._project.producing import producing_runs
from foreshock._readers.openlineage.events import decode_event
from foreshock._readers.openlineage.history import History
from foreshock._store import TaskRun
from support.events import NOW, event, rollup
from support.scanning import scanned
from support.served import AIRFLOW, DBT, SECRET, fill

EVENTS = [rollup("good", 30, orders="shop.prod.orders"), event("FAIL", "bad", 5)]


def produced(root, store, table, scanned_jobs=()):
    built = [each.node for each in store.baseline(DBT).values()]
    estate = join(built, [*store.consumers(AIRFLOW), *scanned_jobs])
    project = SimpleNamespace(memory=ProjectStore(root, store), cache=Cache())
    runs = producing_runs(project, estate, estate.find(table))
    return [run and (run.job, run.run_id, run.state, run.inputs) for run in runs]


def test_from_the_store(each_store, tmp_path):
    store = fill(each_store)
    for each in reversed(EVENTS):
        (history := History()).add(decode_event(json.dumps(each)))
        store.report_events(AIRFLOW, history)
    store.report_run(AIRFLOW, TaskRun(node_id=SECRET, run_id="next", state="failed", at=NOW + timedelta(1)))
    for table, job, good, bad in (("totals", "rollup", "good", "bad"), ("export", SECRET[8:], "secret_run", "next")):
        assert produced(tmp_path, store, table) == [
            (job, good, "success", ["orders"]),
            (job, bad, "failed", ["orders"]),
        ]
    assert produced(tmp_path, store, "orders") == [("orders", "run", "success", []), None]


def test_from_files(store, tmp_path):
    jobs = scanned(tmp_path / "events", {"all.json": json.dumps(EVENTS)}, "openlineage").nodes
    assert [run[1] for run in produced(tmp_path, fill(store), "totals", jobs)] == ["good", "bad"]
