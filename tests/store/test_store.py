import sqlite3
import subprocess
import sys

import pytest

from foreshock.config import Config, Production, read_config
from foreshock.errors import ForeshockError
from foreshock.estate import Column, Node, Query
from foreshock.models import AffectedNode, Verdict
from foreshock.store import Environment, StoreError, open_store

DEV = Environment("shop", "lake", "dev", "dev")
PROD = Environment("shop", "lake", "analytics", "prod")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.delenv("FORESHOCK_STORE", raising=False)
    return open_store(tmp_path, wait_seconds=0.05)


def model(name, sql=None, columns=("id",), logic=""):
    queries = (Query(sql),) if sql else ()
    columns = tuple(map(Column, columns))
    return Node(id=name, name=name, tool="dbt", type="model", queries=queries, columns=columns, logic=logic)


def broken(name):
    rest = {"tool": "dbt", "type": "model", "owner_team": None, "columns": [], "evidence": [], "via": []}
    return AffectedNode(id=name, name=name, depth=1, verdict=Verdict.BREAKS, **rest)


def test_reading_creates_nothing_and_writing_ignores_itself(store, tmp_path):
    assert (store.baseline(DEV), store.consumers(DEV), store.environments("shop")) == ({}, [], [])
    assert not list(tmp_path.iterdir())
    store.record(DEV, [model("a")], "run")
    assert (tmp_path / ".foreshock/.gitignore").read_text() == "*\n"


def test_a_developer_never_overwrites_production(store):
    store.record(PROD, [model("a", "select 1")], "first")
    store.record(DEV, [model("a", "select 2")], "second")
    assert store.baseline(PROD)["a"].node == model("a", "select 1")
    assert store.environments("shop") == [DEV, PROD]
    assert store.environments("shop", Production()) == [PROD]
    assert store.environments("shop", Production(schema="elsewhere")) == []


def test_sql_is_never_replaced_by_its_absence(store):
    store.record(DEV, [model("a", "select 1", logic="old")], "first")
    store.record(DEV, [model("a", columns=["key"], logic="new")], "second")
    build = store.baseline(DEV)["a"]
    assert (build.node, build.run_id) == (model("a", "select 1", ["key"], logic="old"), "second")


def test_thousands_of_nodes_are_found_by_id(store):
    store.record(DEV, [model(f"m{n}") for n in range(2500)], "run")
    assert len(store.baseline(DEV, [f"m{n}" for n in range(500, 3000)])) == 2000


def test_a_producer_replaces_only_its_own_facts(store):
    store.publish(PROD, "airflow", [model("a"), model("b")])
    store.publish(PROD, "spark", [model("c")])
    store.publish(PROD, "airflow", [model("b")])
    assert {node.id for node in store.consumers(PROD)} == {"b", "c"}
    assert store.consumers(DEV) == []


def test_a_break_keeps_its_age_until_it_is_closed(store):
    store.update_breaks(DEV, [broken("a"), broken("b")], [], "first")
    first = store.open_breaks(DEV)["a"]
    store.update_breaks(DEV, [broken("a")], ["b"], "second")
    assert store.open_breaks(DEV) == {"a": first}


def test_writers_that_start_together_lose_nothing(store, tmp_path):
    script = """if True:
        import pathlib, sys
        from foreshock.estate import Node
        from foreshock.store import Environment, open_store
        store = open_store(pathlib.Path(sys.argv[1]), wait_seconds=60)
        print(flush=True), input()
        for n in range(20):
            node = Node(id=f"{sys.argv[2]}{n}", name="", tool="dbt", type="model")
            store.record(Environment("shop", "lake", "dev", "dev"), [node], "run")
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name], **pipes) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(store.baseline(DEV)) == 60


def test_a_damaged_store_is_named_and_left_alone(store, tmp_path):
    path = tmp_path / ".foreshock/store.db"
    path.parent.mkdir()
    path.write_text("rubbish " * 100)
    with pytest.raises(StoreError, match=r"store\.db.*Move it aside"):
        store.record(DEV, [model("a")], "run")
    assert path.read_text() == "rubbish " * 100


def test_a_locked_store_says_so(store, tmp_path):
    store.record(DEV, [model("a")], "run")
    holder = sqlite3.connect(tmp_path / ".foreshock/store.db")
    holder.execute("begin exclusive")
    with pytest.raises(StoreError, match="locked"):
        store.baseline(DEV)
    holder.close()
    assert list(store.baseline(DEV)) == ["a"]


@pytest.mark.parametrize("url", ["nosuch://me:hunter2@localhost/db?password=hunter2", "me:hunter2 at home"])
def test_a_bad_url_never_shows_its_password(url):
    with pytest.raises(StoreError) as raised:
        open_store(url=url).baseline(DEV)
    assert "hunter2" not in str(raised.value)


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
