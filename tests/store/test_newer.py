"""A store that a newer Foreshock wrote is refused by each host, and not one byte of it changes."""

import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

from foreshock import ForeshockError, LineageClient
from foreshock._cli import main
from foreshock._server import OwnAccess, Service, create_app
from foreshock._store import open_store
from foreshock._store.records import REVISIONS, StoreSetupError
from foreshock._store.remote import RemoteStore
from readers.handmade import model, put, write
from support.demo import built_demo, serving
from support.events import rollup
from support.stores import AIRFLOW, NEWER, task, untouched_newer_store


@pytest.fixture
def root(tmp_path, request):
    for target in ("target", "state"):
        write(tmp_path, model("orders", "select 1 as id"), target=target)
    put(tmp_path / "bi/ids.sql", "select id from dev.orders")
    with untouched_newer_store(tmp_path / ".foreshock/store.db", getattr(request, "param", "delete")):
        yield tmp_path


def test_each_command_that_needs_the_store_refuses(root, monkeypatch):
    monkeypatch.chdir(root)
    commands = [
        *("impact orders", "check --no-compile", "check --no-compile --state state", "audit orders --no-compile"),
        *("unused", "downstream orders", "export", "build-app", "status", "alerts", "forget x", "db upgrade"),
        *("scan bi --publish --name bi", "accept orders --change drop --reason Unused --until 2999-01-01"),
    ]
    results = {command: CliRunner().invoke(main, command) for command in commands}
    assert {c: it.output for c, it in results.items() if it.exit_code != 2 or NEWER not in it.output} == {}
    assert NEWER in CliRunner().invoke(main, "doctor").output
    with pytest.raises(ForeshockError, match=NEWER):
        LineageClient(root).impact_analysis("orders")


@pytest.mark.parametrize("root", ["delete", "wal"], indirect=True)
def test_the_server_refuses(root):
    app = create_app(Service(lambda: open_store(root)), OwnAccess())
    client = TestClient(app, base_url="http://localhost/api/v1")
    replies = [client.get("/impact?table=orders"), client.get("/breaks"), client.post("/lineage", json=rollup())]
    replies.append(client.post("/store/swap_notices", json={"version": "", "changed": {"a": "b"}}))
    assert [(each.status_code, NEWER in each.text) for each in replies] == [(503, True)] * 4


@pytest.mark.slow
@pytest.mark.parametrize(("theirs", "side"), [("9999", "on the server"), (REVISIONS[0], "where this was sent from")])
def test_a_server_refuses_store_calls_in_another_format(tmp_path, monkeypatch, theirs, side):
    write(tmp_path, model("orders", "select 1 as id"))
    with serving(tmp_path) as url:
        with monkeypatch.context() as patch:
            patch.setattr("foreshock._store.remote.REVISIONS", (theirs,))
            with pytest.raises(StoreSetupError, match=f"Upgrade Foreshock {side}"):
                RemoteStore(url, wait_seconds=30).publish(AIRFLOW, "dag", [task()])
        assert RemoteStore(url, wait_seconds=30).consumers(AIRFLOW) == []


@pytest.mark.slow
def test_the_hook_says_so_loudly_and_records_nothing(tmp_path_factory, copy_project, tmp_path):
    project = copy_project(built_demo(tmp_path_factory))
    with untouched_newer_store(tmp_path / "newer/store.db") as url:
        run = project.dbt("--quiet", "run", "-s", "stg_orders", "--target", "prod", env={"FORESHOCK_STORE": url}).ok()
    assert NEWER in run.output and "without the baseline and outside consumers" in run.output
    assert "this run was not recorded" in run.output
