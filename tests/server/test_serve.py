"""`foreshock serve` as a process, with the clients that talk to it."""

import json
import os
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from foreshock import ForeshockError, LineageClient
from foreshock._cli import main
from foreshock._store import Environment, StoreError, StoreSetupError, open_store
from support.served import AIRFLOW, DBT, SECRET, fill

KEY = "a-long-key"
FILES = {
    "models/items.sql": "select 1 as id, 2 as price",
    "models/totals.sql": "select sum(price) as total from {{ ref('items') }}",
}


@pytest.fixture(scope="module")
def project(make_project):
    project = make_project(FILES, package=False)
    project.dbt("compile").ok()
    return project


@pytest.fixture(scope="module")
def url(project):
    command = [sys.executable, "-m", "foreshock", "serve", "--port", "0", "--json"]
    env = os.environ | {"FORESHOCK_API_KEY": KEY}
    with subprocess.Popen(command, cwd=project.root, env=env, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def outcome(client, question):
    try:
        return client.impact_analysis(**question)
    except ForeshockError as error:
        return type(error), str(error)


def test_the_client_gives_the_local_answers_and_errors(project, url, monkeypatch):
    local = LineageClient(project.root)
    drop = {"table": "items", "column": "price", "change": "drop"}
    others = [{"table": "itms"}, {"column": "pric"}, {"column": ""}, {"change": "rename"}, {"depth": 0}, {"depth": 1}]
    questions = [drop, {"table": "items"}, *(drop | other for other in others)]
    expected = [outcome(local, question) for question in questions]
    assert [(node.name, node.verdict) for node in expected[0].affected_nodes] == [("totals", "breaks")]
    monkeypatch.setenv("FORESHOCK_URL", url)
    assert [outcome(LineageClient(api_key=KEY), question) for question in questions] == expected


def test_the_remote_store_is_the_servers(project, url):
    remote, local = fill(open_store(server_url=url, api_key=KEY)), open_store(project.root)
    for read in (
        lambda store: store.version(),
        lambda store: store.environments("shop"),
        lambda store: store.baseline(DBT, {"orders"}),
        lambda store: store.history(DBT, "orders"),
        lambda store: store.producers(AIRFLOW),
        lambda store: store.consumers(AIRFLOW),
        lambda store: store.latest_runs(AIRFLOW),
        lambda store: store.open_breaks(AIRFLOW),
    ):
        assert read(remote) and read(remote) == read(local)
    assert remote.forget(SECRET) == [SECRET]
    version = remote.notices().version
    assert [remote.swap_notices(version, {"a": "1", "b": None}) for _ in range(2)] == [True, False]
    assert remote.notices().texts == local.notices().texts == {"a": "1"}


def test_the_remote_store_takes_dbts_own_kind_of_string(url):
    class Identifier(str):
        pass

    remote = open_store(server_url=url, api_key=KEY)
    remote.record(Environment("other", Identifier("lake"), Identifier("prod"), "prod"), [], "run")
    assert remote.environments("other") == [Environment("other", "lake", "prod", "prod")]


def test_a_refused_key_is_a_fault_of_set_up_and_tells_no_secret(url):
    with pytest.raises(StoreSetupError, match="401") as caught:
        open_store(server_url=url.replace("//", "//me:hunter2@"), api_key="hunter3").version()
    assert "hunter" not in str(caught.value)


def test_a_silent_or_absent_server_is_a_store_error():
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for server, words in ((silent, "did not answer"), (closed, "cannot be reached")):
            with pytest.raises(StoreError, match=words):
                open_store(server_url=f"http://127.0.0.1:{server.getsockname()[1]}", wait_seconds=0.5).version()


def test_another_address_needs_a_key(monkeypatch):
    monkeypatch.setattr("foreshock._cli.serve._listening", lambda *_: pytest.fail("it went on to listen"))
    result = CliRunner().invoke(main, ["serve", "--host", "0.0.0.0"], env={"FORESHOCK_API_KEY": None})
    assert result.exit_code == 2 and "FORESHOCK_API_KEY" in result.output
