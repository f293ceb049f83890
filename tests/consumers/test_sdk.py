import socket
import subprocess
import sys
import threading

import pytest

import foreshock
from foreshock._estate.joining import join
from foreshock._impact import World
from foreshock._sql import Scopes
from foreshock._store import Environment, open_store
from support.estates import ask, verdicts
from support.scanning import table

ORDERS = table("orders", "id, status text, amount, note text")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.delenv("FORESHOCK_URL", raising=False)
    monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{tmp_path}/store.db")
    return open_store()


def asked(store, question):
    return ask(World(join([ORDERS], store.consumers(Environment.named())), Scopes()), question)


def state(store):
    return store.latest_runs(Environment.named())["custom.scores"].state


def test_three_lines_make_a_consumer(store, caplog):
    with foreshock.job("scores", owner="ml") as job:
        job.reads("analytics.orders", "id", ["Amount"])
        job.writes("ml.scores", "score")
    node = asked(store, "drop orders.amount").affected("custom.scores")
    [evidence] = node.evidence
    assert (node.verdict, node.owner_team, state(store), caplog.text) == ("breaks", "ml", "success", "")
    assert evidence.file.endswith("test_sdk.py")
    assert evidence.code[slice(*evidence.span)] == "Amount"
    assert verdicts(asked(store, "drop orders.note")) == {}
    assert verdicts(asked(store, "logic orders.id"))["table.ml.scores"] == "drifts"


def test_sql_is_read_and_given_back(store):
    sql = "select id from orders where status = %(status)s"
    with foreshock.job("scores", dialect="postgres", schema="analytics") as job:
        assert job.sql(sql) is sql
        job.writes("ml.scores")
    assert verdicts(asked(store, "drop orders.status"))["custom.scores"] == "breaks"
    assert verdicts(asked(store, "logic orders.id"))["table.ml.scores"] == "drifts"


def test_a_failed_run_takes_nothing_away_and_a_whole_one_does(store):
    with foreshock.job("scores") as job:
        job.reads("analytics.orders", "id", "status")
    error = KeyError("the job's own")
    with pytest.raises(KeyError) as raised, foreshock.job("scores"):
        raise error
    assert (raised.value, raised.value.__context__, state(store)) == (error, None, "failed")
    assert verdicts(asked(store, "drop orders.status")) == {"custom.scores": "breaks"}
    with pytest.raises(SystemExit), foreshock.job("scores") as job:
        job.reads("analytics.orders", "id")
        sys.exit(0)
    assert (verdicts(asked(store, "drop orders.status")), state(store)) == ({}, "success")


@pytest.mark.parametrize(
    "wrong",
    [
        lambda job: job.reads(),
        lambda job: job.reads("analytics.orders", 7),
        lambda job: job.reads("analytics.orders", iter(int, 1)),
        lambda job: job.reads("analytics.orders", cols=["note"]),
        lambda job: job.reads("https://host/orders", "note"),
        lambda job: job.read("analytics.orders", "note"),
        lambda job: job.sql(None),
    ],
)
def test_a_wrong_call_is_logged_and_leaves_the_job_in_doubt(store, caplog, wrong):
    with foreshock.job("scores") as job:
        job.reads("analytics.orders", "id")
        wrong(job)
    assert "is wrong" in caplog.text
    assert verdicts(asked(store, "drop orders.note")) == {"custom.scores": "unproven"}


@pytest.mark.parametrize(
    ("arguments", "options"),
    [((), {}), ((None,), {}), (("a", "ml"), {}), (("a",), {"onwer": "ml"}), (("a",), {"timeout": "5", "owner": 1})],
)
def test_wrong_options_fail_no_job(store, caplog, arguments, options):
    with foreshock.job(*arguments, **options) as job:
        job.reads("t", "a")
    assert "a call of foreshock.job is wrong" in caplog.text


@pytest.mark.parametrize("setting", ["", "nonsense", "sqlite:////dev/null/store.db"])
def test_no_store_fails_no_job(store, monkeypatch, caplog, setting):
    monkeypatch.setenv("FORESHOCK_STORE", setting)
    with foreshock.job("scores") as job:
        job.reads("t", "a")
    assert "the job `scores` was not published" in caplog.text


def test_the_wait_for_a_silent_server_is_bounded(monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("FORESHOCK_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with foreshock.job("scores", timeout=0.1) as job:
            job.reads("t", "a")
        assert "the job `scores`" in caplog.text
    for thread in threading.enumerate():
        if thread.name == "foreshock":
            thread.join()


def test_stating_loads_no_library():
    code = "import foreshock, sys; foreshock.job('a').__enter__().reads('t', 'a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "foreshock._sdk" in loaded
    assert not {"msgspec", "sqlglot", "sqlalchemy", "httpx"} & set(loaded)
