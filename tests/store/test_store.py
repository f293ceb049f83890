import pytest

from foreshock._config import Config, Production, read_config
from foreshock._gate import Memory
from foreshock._store import Environment, TaskRun, dbt_environments
from foreshock.errors import ForeshockError
from support.stores import AIRFLOW, DAG, DEV, PROD, TASK, broken, model, task


def test_reading_creates_nothing_and_writing_ignores_itself(store, tmp_path):
    assert (store.baseline(DEV), store.consumers(DEV), store.environments("shop")) == ({}, [], [])
    assert not list(tmp_path.iterdir())
    store.record(DEV, [model("a")], "run")
    assert (tmp_path / ".foreshock/.gitignore").read_text() == "*\n"


def test_a_developer_never_overwrites_production(each_store):
    each_store.record(PROD, [model("a", "select 1")], "first")
    each_store.record(DEV, [model("a", "select 2")], "second")
    assert each_store.baseline(PROD)["a"].node == model("a", "select 1")
    assert each_store.environments("shop") == [DEV, PROD]
    assert each_store.environments("shop", Production()) == [PROD]
    assert each_store.environments("shop", Production(schema="elsewhere")) == []


def test_sql_is_never_replaced_by_its_absence(each_store):
    each_store.record(DEV, [model("a", "select 1", logic="old")], "first")
    each_store.record(DEV, [model("a", columns=["key"], logic="new")], "second")
    build = each_store.baseline(DEV)["a"]
    assert (build.node, build.run_id) == (model("a", "select 1", ["key"], logic="old"), "second")


def test_thousands_of_nodes_are_found_by_id(each_store):
    each_store.record(DEV, [model(f"m{n}") for n in range(2500)], "run")
    assert len(each_store.baseline(DEV, [f"m{n}" for n in range(500, 3000)])) == 2000


def test_a_producer_replaces_only_its_own_facts(each_store):
    each_store.publish(PROD, "airflow", [model("a"), model("b")])
    each_store.publish(PROD, "spark", [model("c")])
    each_store.publish(PROD, "airflow", [model("b")])
    assert {node.id for node in each_store.consumers(PROD)} == {"b", "c"}
    assert each_store.consumers(DEV) == []


def test_a_break_keeps_its_age_until_it_is_closed(each_store):
    each_store.update_breaks(DEV, [broken("a"), broken("b")], [], "first")
    first = each_store.open_breaks(DEV)["a"]
    each_store.update_breaks(DEV, [broken("a")], ["b"], "second")
    assert each_store.open_breaks(DEV) == {"a": first}


def test_history_has_each_change_of_columns_once(each_store):
    for run, columns in enumerate([["id"], ["id"], ["id", "status"], ["id"]]):
        each_store.record(PROD, [model("a", columns=columns)], str(run))
    history = [(each.run_id, [column.name for column in each.columns]) for each in each_store.history(PROD, "a")]
    assert history == [("3", ["id"]), ("2", ["id", "status"]), ("0", ["id"])]
    assert each_store.history(DEV, "a") == []


def test_the_version_changes_with_answers_and_only_with_them(each_store, days_later):
    store, ran = each_store, {"node_id": TASK, "state": "success"}
    writes = [
        lambda run: store.publish(AIRFLOW, DAG, [task()], "v1"),
        lambda run: store.report_run(AIRFLOW, TaskRun(run_id=run, node=task("select 1"), **ran)),
        lambda run: store.report_run(AIRFLOW, TaskRun(run_id=run, built=("a",), **ran)),
        lambda run: store.update_breaks(PROD, [broken("a")], [], run),
        lambda run: store.update_breaks(PROD, [], ["a"], run),
        lambda run: days_later(1),
        lambda run: store.forget(TASK),
    ]
    for write in writes:
        before = store.version()
        write("first")
        after = store.version()
        write("again")
        assert before != after == store.version()
    store.record(PROD, [model("a")], "run")
    assert store.version() != after


def test_retention_drops_only_what_no_answer_needs(each_store, days_later):
    store = each_store
    store.record(PROD, [model("a")], "old", is_production=True)
    store.record(PROD, [model("a", columns=["key"])], "current")
    store.record(DEV, [model("a")], "run", is_production=False)
    store.update_breaks(PROD, [broken("a")], [], "run")
    store.publish(AIRFLOW, DAG, [task()])
    for node_id in (TASK, "airflow.never.published"):
        store.report_run(AIRFLOW, TaskRun(node_id=node_id, run_id="1", state="success"))

    def kept_after(days):
        days_later(days)
        store.publish(AIRFLOW, "another", [])
        return len(store.history(PROD, "a")), len(store.latest_runs(AIRFLOW)), DEV in store.environments()

    assert [kept_after(days) for days in (89, 91, 366)] == [(2, 2, True), (2, 1, False), (1, 1, False)]
    assert (store.history(PROD, "a")[0].run_id, list(store.latest_runs(AIRFLOW))) == ("current", [TASK])
    assert list(store.open_breaks(PROD)) == list(store.baseline(PROD)) == ["a"]


def test_each_project_says_which_environment_is_its_production(store):
    live = Environment("mill", "lake", "core", "live")
    store.record(live, [model("a")], "run", is_production=True)
    store.record(Environment("mill", "lake", "trial", "prod"), [model("a")], "run", is_production=False)
    for environment in (PROD, DEV, live):
        store.record(environment, [model("a")], "run")
    assert dbt_environments(store, AIRFLOW) == [live, PROD]
    assert dbt_environments(store, Environment.named("dev")) == [DEV]


@pytest.mark.parametrize(
    ("here", "own", "productions"), [(PROD, {"production", "prod"}, set()), (DEV, {"dev"}, {"production", "prod"})]
)
def test_a_run_recalls_the_consumers_of_named_environments(store, here, own, productions):
    for name in ("production", "prod", "dev", "ci"):
        store.publish(Environment.named(name), DAG, [task(id=name)])
    memory = Memory.recall(store, here, Production(), [])
    assert {node.id for node in memory.consumers} == own
    assert {node.id for node in memory.production_consumers} == productions


def test_production_is_known_from_the_settings_before_it_has_run(store):
    assert Memory.recall(store, DEV, Production(), []).production is None
    assert Memory.recall(store, DEV, Production(schema="analytics"), []).production.schema == "analytics"
    store.record(PROD, [model("a")], "run")
    assert Memory.recall(store, DEV, Production(schema="analytics"), []).production == PROD


@pytest.mark.parametrize(
    ("content", "production"),
    [
        (b"", Production()),
        (b"production:\n", Production()),
        (b"production: live", Production("live")),
        (b"\xef\xbb\xbfProduction:\r\n  Target: live\r\n  schema: core\r\n", Production("live", "core")),
        ("production: {schema: core}".encode("utf-16"), Production("prod", "core")),
    ],
)
def test_settings_are_read_as_people_save_them(tmp_path, content, production):
    (tmp_path / "foreshock.yml").write_bytes(content)
    assert read_config(tmp_path) == Config(production)


@pytest.mark.parametrize(("content", "cause"), [("production: {shema: x}", "shema"), ("production: [", "line 1")])
def test_bad_settings_name_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "foreshock.yml").write_text(content)
    with pytest.raises(ForeshockError, match=rf"foreshock\.yml.*{cause}"):
        read_config(tmp_path)
