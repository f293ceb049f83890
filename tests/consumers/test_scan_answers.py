"""Scanned consumers in each answer, and `foreshock scan`."""

import json
import shutil
import subprocess
import sys
from datetime import datetime

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from foreshock import LineageClient
from foreshock._cli import main
from foreshock._config import Production
from foreshock._gate import Concern, Memory
from foreshock._project import Project, StoredProject
from foreshock._store import Build, Environment, open_store
from hook.test_decision import DEV, NO_STATUS, PROD, Shop
from readers.handmade import model, put, write
from support.scanning import scanned

ORDERS = "select 1 as id, 'paid' as status"
PAID = "select id\nfrom dev.orders\nwhere status = 'paid'"
DROP = ("impact", "orders", "--column", "status", "--change", "drop")


@pytest.fixture(autouse=True)
def no_named_store(monkeypatch):
    for name in ("FORESHOCK_STORE", "FORESHOCK_URL", "DBT_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "shop"
    write(root, model("orders", ORDERS))
    put(root / "foreshock.yml", "scan:\n  - path: bi\n    owner: Growth\n")
    put(root / "bi/paid.sql", PAID)
    return root


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{tmp_path}/shared.db")
    return open_store()


def run(root, *arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--project-dir", str(root)])


def answer(root, *arguments):
    result = run(root, *arguments, "--json")
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.stdout)


def broken(root, *arguments):
    return [node["id"] for node in answer(root, *arguments)["affected_nodes"] if node["verdict"] == "breaks"]


def test_a_long_lived_client_follows_the_files(root):
    client = LineageClient(project_dir=root)
    [node] = client.impact_analysis("orders", "status", change="drop").affected_nodes
    assert (node.verdict, node.owner_team) == ("breaks", "Growth")
    assert (node.evidence[0].file, node.evidence[0].line) == ("bi/paid.sql", 3)
    put(root / "bi/paid.sql", b"\0")
    stale = client.impact_analysis("orders", "status", change="drop")
    assert (len(stale.affected_nodes), "stale" in stale.notes[0]) == (1, True)
    shutil.rmtree(root / "bi")
    gone = client.impact_analysis("orders", "status", change="drop")
    assert (gone.affected_nodes, "does not exist" in gone.notes[0]) == ([], True)
    assert run(root, "scan").exit_code == 2


def test_the_walks_list_it(root):
    assert "paid.sql" in run(root, "downstream", "orders").output
    assert "paid.sql" in run(root, "col-downstream", "orders", "-c", "status").output


def test_publishing_goes_to_the_environment_that_jobs_and_the_hook_use(root, store, monkeypatch):
    monkeypatch.setenv("FORESHOCK_ENVIRONMENT", "staging")
    answer(root, "scan", root / "bi", "--publish", "--name", "bi")
    assert store.consumers(Environment.named("staging")) and not store.consumers(Environment.named())


def test_a_warm_question_imports_no_reader(root):
    assert broken(root, *DROP) == ["sql.bi/paid.sql"]
    code = "import sys; from foreshock._cli import main; main(standalone_mode=False); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *DROP], cwd=root, capture_output=True, text=True, check=True)
    assert "bi/paid.sql:3" in done.stdout
    assert not {"foreshock._readers.sql_files", "sqlglot", "yaml"} & set(done.stdout.split())


def test_a_check_fails_until_the_same_branch_mends_the_consumer(root, store):
    answer(root, "scan", "--publish")
    write(root, model("orders", ORDERS), target="state")
    write(root, model("orders", ORDERS.replace("status", "state")))
    check = ("check", "--no-compile", "--state", root / "state")
    assert broken(root, *check) == ["sql.bi/paid.sql"]
    put(root / "bi/paid.sql", PAID.replace("status", "state"))
    assert answer(root, *check)["affected_nodes"] == []
    (root / "bi/paid.sql").unlink()
    assert run(root, *check).exit_code == 0


def test_a_checkout_with_no_cache_takes_an_unreadable_files_facts_from_the_store(root, store):
    answer(root, "scan", "--publish")
    shutil.rmtree(root / ".foreshock")
    put(root / "bi/paid.sql", b"\0")
    assert broken(root, *DROP) == ["sql.bi/paid.sql"]


def test_a_server_with_only_the_store_counts_it_once(root, store):
    store.record(PROD, [Project(root).current()[0].estate.find("orders")], "run")
    answer(root, "scan", "--publish")
    found = StoredProject(store).what_if("orders", "status", None, None, None)
    assert [node.id for node in found.affected_nodes] == broken(root, *DROP) == ["sql.bi/paid.sql"]


@pytest.mark.parametrize(
    ("table", "here", "production", "expected"),
    [
        ("dev.stg", DEV, None, "stops"),
        ("stg", DEV, None, "stops"),
        ("dev.stg", DEV, PROD, "stops"),
        ("stg", DEV, PROD, "stops"),
        ("prod.stg", DEV, PROD, Concern.PRODUCTION),
        ("dev.stg", Environment("shop", "lake", "dev", "prod"), None, "stops"),
    ],
)
def test_whether_it_stops_a_run(tmp_path, table, here, production, expected):
    shop = Shop()
    found = scanned(tmp_path, {"paid.sql": f"select status from {table}"}, "sql_files", dialect="duckdb")
    shop.memory = Memory.without_store(here, Production(), found)
    if production:
        built = replace(shop.node("stg", ""), relation=("prod", "stg"))
        shop.memory.production = production
        shop.memory.production_builds = {built.id: Build(built, "run", datetime.min)}
    assert shop.run(stg=NO_STATUS) == {expected: "paid.sql"}
    assert shop.run(stg="select id, status from dev.raw") == {}


def test_paths_are_listed_without_a_project(tmp_path):
    put(tmp_path / "a.sql", "select id from orders")
    put(tmp_path / "b.sql", b"\0")
    put(tmp_path / "poem.txt", "roses")
    found = answer(tmp_path, "scan", tmp_path, "--owner", "BI", "--schema", "lake.mart")
    assert [(each["owner_team"], each["reads"]) for each in found["consumers"]] == [("BI", ["lake.mart.orders"])]
    assert found["unreadable"] == [{"file": "b.sql", "cause": "it is not text", "stale": False}]
    assert found["unknown"] == ["poem.txt"]
    assert "b.sql cannot be read: it is not text" in run(tmp_path, "scan", tmp_path).output
    assert run(tmp_path, "scan", tmp_path / "none").exit_code == run(tmp_path, "scan").exit_code == 2


def test_another_repository_replaces_what_it_published(tmp_path, root, store):
    def checkout(folder, files):
        put(tmp_path / folder / ".git/config", '[remote "origin"]\n\turl = git@example.com:shop/app.git\n')
        for name, text in files.items():
            put(tmp_path / folder / name, text)
        return tmp_path / folder

    first = checkout("build1", dict.fromkeys(("q/a.sql", "q/b.sql", "q/c.sql", "jobs/d.sql"), PAID))
    assert answer(first, "scan", first, "--publish")["published"]["producer"] == "scan.app"
    second = checkout("build2", {"q/a.sql": "select id from dev.orders", "q/b.sql": b"\0"})
    sent = answer(second, "scan", second / "q", "--publish")["published"]
    assert (sent["producer"], sent["removed"], sent["kept"]) == ("scan.app", ["sql.app/q/c.sql"], 1)
    assert sorted(broken(root, *DROP)) == ["sql.app/jobs/d.sql", "sql.app/q/b.sql", "sql.bi/paid.sql"]
    assert "app/q/b.sql cannot be read" in run(root, *DROP).output
