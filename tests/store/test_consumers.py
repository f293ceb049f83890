from datetime import datetime, timedelta, timezone

import pytest
from msgspec.structs import replace

from foreshock._estate import Doubt
from foreshock._store import Environment, TaskRun
from support.stores import AIRFLOW, DAG, DEV, PROD, TASK, broken, model, task

CUT = Doubt("its SQL is cut", "run `foreshock airflow sync`")
WHOLE, READS_STATUS = "select id, amount from orders", "select status from orders"


def run(store, node=None, run_id="1", state="success", **more):
    store.report_run(AIRFLOW, TaskRun(node_id=TASK, run_id=run_id, state=state, node=node, **more))


def known(store):
    (node,) = store.consumers(AIRFLOW)
    return [query.sql for query in node.queries], node.doubt and node.doubt.reason


def test_a_run_completes_a_task_until_its_code_changes(each_store):
    store = each_store
    store.publish(AIRFLOW, DAG, [task(reads=(), owner="finance")], "v1")
    run(store, task(WHOLE), version="v1")
    assert store.consumers(AIRFLOW) == [task(WHOLE, owner="finance")]
    store.publish(AIRFLOW, DAG, [task(reads=())], "v2")
    assert known(store) == ([], "its code has changed since the run that showed its SQL")
    assert store.consumers(AIRFLOW)[0].parents == ("lake.analytics.orders",)
    run(store, run_id="2", version="v2")
    assert store.consumers(AIRFLOW) == [task(reads=())]
    assert store.producers(AIRFLOW) == {DAG: "v2"}
    store.publish(AIRFLOW, DAG, [])
    assert (store.consumers(AIRFLOW), store.producers(AIRFLOW), store.latest_runs(AIRFLOW)) == ([], {}, {})


def test_facts_from_a_run_age_into_doubt_and_never_into_silence(store, days_later):
    run(store, task(WHOLE))
    store.publish(AIRFLOW, DAG, [task(reads=())], "v1")
    days_later(34)
    assert known(store) == ([WHOLE], None)
    days_later(1000)
    store.publish(AIRFLOW, "another", [])
    assert known(store) == ([], "the run that showed its SQL is more than 35 days old")


def test_whole_sql_needs_no_run(store, days_later):
    store.publish(AIRFLOW, DAG, [task(WHOLE)], "v2")
    run(store, task(READS_STATUS, reads=["old"]), version="v1")
    assert store.consumers(AIRFLOW) == [task(WHOLE)]
    run(store, task("select id, am", doubt=CUT), run_id="2", version="v2")
    assert store.consumers(AIRFLOW) == [task(WHOLE)]
    run(store, task("select 1 from more", reads=["more"]), run_id="3", version="v2")
    assert known(store) == ([WHOLE, "select 1 from more"], None)
    days_later(100)
    assert store.consumers(AIRFLOW) == [task(WHOLE)]


@pytest.mark.parametrize(
    ("logics", "version", "is_kept"),
    [(("", ""), "v1", True), (("", ""), "v2", False), (("ab-cd", "ab"), "v2", True), (("ab-cd", "xy"), "v1", False)],
)
def test_cut_sql_never_replaces_whole_sql_of_the_same_code(store, logics, version, is_kept):
    store.publish(AIRFLOW, DAG, [task(WHOLE, logic=logics[0])], "v1")
    for _ in range(2):
        store.publish(AIRFLOW, DAG, [task("select id, am", doubt=CUT, logic=logics[1], owner="new")], version)
        assert known(store) == (([WHOLE], None) if is_kept else (["select id, am"], CUT.reason))
    assert store.consumers(AIRFLOW)[0].owner == "new"


def test_a_run_shows_the_connection_of_a_python_task(store):
    store.publish(AIRFLOW, DAG, [task()])
    run(store, replace(task(WHOLE), attributes={"conn_id": "lake"}))
    assert store.consumers(AIRFLOW)[0].attributes == {"dag_id": "finance", "conn_id": "lake"}


def test_a_run_settles_cut_sql(store):
    store.publish(AIRFLOW, DAG, [task("select id, am", doubt=CUT, logic="ab")], "v1")
    run(store, task(WHOLE), version="ab-cd")
    assert known(store) == ([WHOLE], None)


def test_reports_of_one_attempt_add_up_and_a_failure_loses_nothing(store):
    store.publish(AIRFLOW, DAG, [task()], "v1")
    run(store, task("select 1"))
    run(store, task("select 2"))
    run(store, task("select 1"), run_id="2", state="failed")
    assert known(store) == (["select 1", "select 2"], None)
    run(store, task("select 3"), run_id="2", attempt=2)
    assert known(store) == (["select 3"], None)


def test_the_hook_and_the_listener_both_report_and_a_late_report_changes_nothing(each_store):
    run(each_store, state="running", built=("model.shop.a",))
    run(each_store, task(WHOLE))
    run(each_store, task("select 0"), run_id="0", state="failed", at=datetime.now(timezone.utc) - timedelta(1))
    latest = each_store.latest_runs(AIRFLOW, [TASK])[TASK]
    assert (latest.run_id, latest.state, latest.built, latest.node) == ("1", "success", ("model.shop.a",), task(WHOLE))


@pytest.mark.parametrize("opened_in", [PROD, AIRFLOW], ids=["by the hook", "by a sensor"])
@pytest.mark.parametrize(
    ("nodes", "is_open"),
    [
        ([task(WHOLE)], False),
        ([], False),
        ([task("select status, id from orders")], True),
        ([task(READS_STATUS)], True),
    ],
)
def test_a_break_closes_when_its_consumer_is_mended_or_removed(store, opened_in, nodes, is_open):
    store.record(PROD, [model("orders", columns=["id", "amount"])], "run")
    store.publish(AIRFLOW, DAG, [task(READS_STATUS)], "v1")
    store.update_breaks(opened_in, [broken(TASK)], [], "run")
    since = store.open_breaks(opened_in)[TASK].since
    store.publish(AIRFLOW, DAG, nodes, "v2")
    for _ in range(2):
        assert [each.since for each in store.open_breaks(opened_in).values()] == ([since] if is_open else [])


@pytest.mark.parametrize(
    ("columns", "sql", "is_open"),
    [
        (["id", "state"], "select state as status from orders", False),
        (["id", "state"], "select stat from orders", True),
        (["id", "status"], "select id, status from orders", True),  # The record has not seen a manual ALTER.
    ],
)
def test_an_edit_is_bound_against_the_record(each_store, columns, sql, is_open):
    each_store.record(PROD, [model("orders", "select 1", columns)], "run")
    each_store.publish(AIRFLOW, DAG, [task(READS_STATUS)], "v1")
    each_store.update_breaks(PROD, [broken(TASK)], [], "run")
    each_store.publish(AIRFLOW, DAG, [task(sql)], "v2")
    assert bool(each_store.open_breaks(PROD)) == is_open


def test_a_run_that_no_longer_sends_the_read_closes_the_break(store):
    store.publish(AIRFLOW, DAG, [task()], "v1")
    run(store, task(READS_STATUS))
    store.update_breaks(PROD, [broken(TASK)], [], "run")
    run(store, task(WHOLE), run_id="2")
    assert store.open_breaks(PROD) == {}


@pytest.mark.parametrize(("mended", "still_open"), [(AIRFLOW, DEV), (Environment.named("dev"), PROD)])
def test_mending_one_copy_of_a_dag_leaves_the_other_broken(store, mended, still_open):
    for named, built in ((AIRFLOW, PROD), (Environment.named("dev"), DEV)):
        store.publish(named, DAG, [task(READS_STATUS)])
        store.update_breaks(built, [broken(TASK)], [], "run")
    store.publish(mended, DAG, [task(WHOLE)])
    assert [each for each in (PROD, DEV) if store.open_breaks(each)] == [still_open]


def test_a_dbt_run_that_mends_a_break_closes_the_sensors_copy(store):
    for environment in (PROD, DEV, AIRFLOW):
        store.update_breaks(environment, [broken(TASK)], [], "run")
    store.update_breaks(DEV, [], [TASK], "a developer's fix")
    assert list(store.open_breaks(AIRFLOW)) == [TASK]
    store.update_breaks(PROD, [], [TASK], "the fix")
    assert store.open_breaks(AIRFLOW) == {}
