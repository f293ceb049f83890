"""Just past the limits of the store, the server, code hosts and commands. Long waits are shortened."""

import socket
import subprocess
import threading
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

import foreshock
from foreshock import _codehosts as codehosts
from foreshock._cache import Cache
from foreshock._cli import completing
from foreshock._codehosts.reporting import Reporter
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._files import taking_turns
from foreshock._project.fetching import fetch_merge_base
from foreshock._server import OwnAccess, Service, create_app
from foreshock._setup.neighbours import Neighbours
from foreshock._store import StoreError, TaskRun, open_store, schema
from foreshock._store.sql_store import SqlStore
from foreshock.errors import ForeshockError
from support.code_hosts import TOKEN, GitHub, GitLab
from support.fuzzing import SAMPLES, capped
from support.stores import AIRFLOW, DAG, TASK, task


@pytest.fixture(autouse=True)
def _cap():
    with capped():
        yield


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.delenv("FORESHOCK_URL", raising=False)
    monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{tmp_path}/store.db")
    return open_store()


def served(opening):
    return TestClient(create_app(Service(opening), OwnAccess()), base_url="http://localhost/api/v1")


def published(host, folder, reviewers=()):
    """The warnings."""
    pull, warnings = codehosts.current_pull_request({**host.environment(folder), codehosts.TOKEN: TOKEN}), []
    with closing(pull.api):
        Reporter(pull, warnings.append).publish("<!-- foreshock:shop -->\nReport\n", reviewers)
    return " ".join(warnings)


def test_queries_of_a_task(store):
    def after(*numbers):
        node = task(*(f"select c{n} from orders" for n in numbers))
        store.report_run(AIRFLOW, TaskRun(node_id=TASK, run_id="1", state="success", node=node))
        (kept,) = store.consumers(AIRFLOW)
        return len(kept.queries), kept.doubt and kept.doubt.reason

    store.publish(AIRFLOW, DAG, [task(reads=())])
    after(*range(499))
    assert (after(499), after(500)) == ((500, None), (500, "it sent more than 500 different statements"))


@pytest.mark.slow
def test_a_statement_of_an_upgrade(postgres, monkeypatch):
    def dawdling(connection, revision):
        upgrade(connection, revision)
        connection.exec_driver_sql("select pg_sleep(30)")

    database, upgrade = postgres.database(), schema.upgrade
    monkeypatch.setattr("foreshock._store.database._UPGRADE_SECONDS", 2)
    monkeypatch.setattr(schema, "upgrade", dawdling)
    with pytest.raises(StoreError, match=r"timeout|did not answer"):
        SqlStore(database.url).database.upgrade()
    with pytest.raises(StoreError, match="no tables yet"):
        SqlStore(database.url).version()


def test_requests_that_ask_too_much(store):
    client = served(lambda: store)
    asked = [{"q": "a" * 500, "limit": 1000}, {"q": "a" * 501}, {"q": "a", "limit": 1001}]
    assert [client.get("/search", params=each).is_client_error for each in asked] == [False, True, True]
    body = {"content": b"{}".ljust((32 << 20) + 1), "headers": {"Content-Type": "application/json"}}
    assert client.post("/store/version", **body).status_code == 413


def test_an_answer_that_takes_too_long(store, monkeypatch):
    monkeypatch.setattr("foreshock._server.service._WAIT_SECONDS", 0.05)
    ready = threading.Event()
    reply = served(lambda: ready.wait(30) and store).get("/search?q=a")
    ready.set()
    assert (reply.status_code, "had no answer after" in reply.text) == (503, True)


def test_the_python_clients_wait(monkeypatch):
    monkeypatch.setattr("foreshock.client._SERVER_WAIT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ForeshockError, match="did not answer"):
        foreshock.LineageClient(url=f"http://127.0.0.1:{silent.getsockname()[1]}").impact_analysis("orders")


def test_calls_within_a_job(store, caplog):
    with foreshock.job("scores") as job:
        for number in range(501):
            job.reads("orders", f"c{number}")
    assert caplog.text.count("more than 500 different ways") == 1
    assert store.consumers(AIRFLOW)[0].doubt


@pytest.mark.slow
def test_entries_in_the_cache(tmp_path):
    cache = Cache(tmp_path)
    for number in range(200_001):
        cache.put(str(number), b"a")
    cache.save()
    assert list(Cache(tmp_path).get_many(["0", "1", "200000"])) == ["1", "200000"]


def test_time_for_protoc(monkeypatch):
    monkeypatch.setattr("foreshock._contracts.formats.protobuf.compiling._MOST_SECONDS", 0.001)
    with pytest.raises(ForeshockError, match=r"order\.proto.*protoc took more than"):
        read_contract(Source(SAMPLES / "contracts/order.proto", "order.proto"))


@pytest.mark.slow
def test_a_fetch_that_never_ends(tmp_path, monkeypatch):
    monkeypatch.setattr("foreshock._project.fetching._FETCH_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        origin = f"git://127.0.0.1:{silent.getsockname()[1]}/shop"
        commit = "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit --allow-empty -m a"
        for command in ("init", commit, f"remote add origin {origin}"):
            subprocess.run(["git", "-C", tmp_path, *command.split()], check=True, capture_output=True)
        with pytest.raises(ForeshockError, match="origin/main"):
            fetch_merge_base(tmp_path, "main")


def test_waiting_for_another_accept(tmp_path):
    with taking_turns(tmp_path), pytest.raises(ForeshockError, match="Try again"), taking_turns(tmp_path, 0.05):
        pass


@pytest.mark.slow
def test_files_that_init_searches(tmp_path):
    (tmp_path / "dag.py").write_text("from airflow import DAG\nDAG('a')")
    for number in range(4999):
        (tmp_path / f"{number}.sql").touch()
    assert Neighbours(tmp_path).dag_paths
    (tmp_path / "last.sql").touch()
    assert ((found := Neighbours(tmp_path)).dag_paths, found.is_too_large) == ([], True)


def test_time_for_tab(monkeypatch):
    monkeypatch.setattr(completing, "_PATIENCE_SECONDS", 0.01)
    ready = threading.Event()
    assert completing._offer(lambda _: [str(ready.wait(30))], None, "") == []
    ready.set()


@pytest.mark.parametrize("kind", [GitHub, GitLab])
@pytest.mark.slow
def test_pages_of_a_list_and_a_long_rate_limit(tmp_path, kind):
    with kind() as host:
        host.faults.append((429, {}, {"Retry-After": "61"}))
        assert "429" in published(host, tmp_path)
        host.comments.clear()
        for _ in range(10_001):
            host.say("analyst", "A remark")
        assert "more than 100 pages" in published(host, tmp_path)
        assert len(host.comments) == 10_001


@pytest.mark.parametrize(("members", "asked"), [(10, 10), (11, 0)])
def test_members_of_a_group(tmp_path, members, asked):
    with GitLab() as host:
        host.teams["finance"] = [f"member{n}" for n in range(members)]
        host.users += host.teams["finance"]
        assert ("over 10 members" in published(host, tmp_path, ["@org/finance"])) is not bool(asked)
        assert len(host.reviewers) == asked
