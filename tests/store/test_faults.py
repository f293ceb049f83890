import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import event

from foreshock._store import StoreError, open_store, schema
from foreshock._store.rows import encode
from foreshock._store.sql_store import SqlStore
from support.faults import cases
from support.stores import AIRFLOW, DAG, DEV, TASK, model, task


def test_twenty_publishers_some_killed_in_mid_write_lose_no_acknowledged_fact(empty_url):
    store = SqlStore(empty_url)
    if not store.database.address.is_sqlite:
        store.database.upgrade()
    script = Path(__file__).with_name("publishers.py")
    done = subprocess.run([sys.executable, script, empty_url], capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stderr) == (0, "")
    *acknowledgements, exits = map(json.loads, done.stdout.splitlines())
    assert sorted(exits) == [-signal.SIGKILL] * 8 + [0] * 12
    acknowledged = dict(acknowledgements)
    assert len(acknowledged) == 20
    assert store.producers(AIRFLOW) == acknowledged
    expected = {f"{producer}.{n}": version for producer, version in acknowledged.items() for n in range(30)}
    assert {node.id: node.name for node in store.consumers(AIRFLOW)} == expected
    if store.database.address.is_sqlite:
        with closing(sqlite3.connect(str(store.database.address))) as connection:
            assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]


@pytest.mark.slow
@pytest.mark.parametrize("revision", cases("0001", long=[None]))
def test_a_migration_that_is_killed_after_any_statement_leaves_no_trace(empty_url, revision):
    store = SqlStore(empty_url)
    if revision:
        with store.database._engine.begin() as connection:
            schema.migrate(connection, revision)
            rows = {"environments": ("", "", "", AIRFLOW.target), "consumers": (DAG, TASK, encode(task()))}
            for table, values in rows.items():
                row = (AIRFLOW.key, *values, "2020-01-01 00:00:00.000000")
                connection.exec_driver_sql(f"insert into foreshock_{table} values {row}")
    script = Path(__file__).with_name("migrators.py")
    done = subprocess.run([sys.executable, script, empty_url], capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stderr) == (0, "")
    assert int(done.stdout) > 10
    assert store.database.upgrade() == schema.NEWEST
    assert store.consumers(AIRFLOW) == ([task()] if revision else [])
    print(f"killed at {int(done.stdout)} moments")


def test_a_locked_store_says_so_and_recovers(url):
    store = SqlStore(url, wait_seconds=0.1)
    with SqlStore(url)._writing(DEV), pytest.raises(StoreError, match="lock"):
        store.publish(AIRFLOW, DAG, [task()])
    store.publish(AIRFLOW, DAG, [task()])
    assert store.consumers(AIRFLOW) == [task()]


@contextmanager
def listening(store, name, listener):
    event.listen(store.database._engine, name, listener)
    yield
    event.remove(store.database._engine, name, listener)


def test_a_full_store_keeps_what_it_had_and_recovers(store):
    store.publish(AIRFLOW, DAG, [task()])
    large = task("select 1 " * 100_000)
    no_room = listening(store, "connect", lambda connection, _: connection.execute("pragma max_page_count = 1"))
    with no_room, pytest.raises(StoreError, match="full"):
        store.publish(AIRFLOW, DAG, [large])
    assert store.consumers(AIRFLOW) == [task()]
    store.publish(AIRFLOW, DAG, [large])
    assert store.consumers(AIRFLOW) == [large]


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGTERM], ids=["freezes", "goes down"])
def test_a_server_that_fails_in_mid_call_is_not_waited_for(postgres_url, how):
    store = SqlStore(postgres_url, wait_seconds=0.5)
    store.database.upgrade()
    backends = []

    def strike(connection):
        backends.append(connection.connection.get_backend_pid())
        os.kill(backends[0], how)

    try:
        with listening(store, "begin", strike), pytest.raises(StoreError):
            store.publish(AIRFLOW, DAG, [task()])
    finally:
        if how == signal.SIGSTOP:
            os.kill(backends[0], signal.SIGCONT)
    store.publish(AIRFLOW, DAG, [task()])
    assert store.consumers(AIRFLOW) == [task()]


def test_a_server_that_freezes_right_after_the_login_is_not_waited_for(postgres_url):
    """As a pooler does, which lets a client in and has no database behind it."""
    store, backends = SqlStore(postgres_url, wait_seconds=0.1), []

    def freeze(connection, _):
        backends.append(connection.get_backend_pid())
        os.kill(backends[0], signal.SIGSTOP)

    event.listen(store.database._engine, "connect", freeze, insert=True)
    with ThreadPoolExecutor() as threads:
        try:
            assert "no answer" in str(threads.submit(store.version).exception(20))
        finally:
            os.kill(backends[0], signal.SIGCONT)


def test_a_server_that_never_answers_is_not_waited_for():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(StoreError, match="timeout"):
        SqlStore(f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/db", wait_seconds=0.1).version()


def test_a_damaged_store_is_named_and_left_alone(store, tmp_path):
    path = tmp_path / ".foreshock/store.db"
    path.parent.mkdir()
    path.write_text("rubbish " * 100)
    with pytest.raises(StoreError, match=r"store\.db.*Move it aside"):
        store.record(DEV, [model("a")], "run")
    assert path.read_text() == "rubbish " * 100
    path.unlink()
    store.record(DEV, [model("a")], "run")
    assert list(store.baseline(DEV)) == ["a"]


def test_any_page_of_a_store_may_be_lost_and_no_consumer_goes_missing_in_silence(store, tmp_path):
    tasks = [task("select 1 " * 50, id=f"{DAG}.{n:02}") for n in range(30)]
    store.publish(AIRFLOW, DAG, tasks)
    path, refused = tmp_path / ".foreshock/store.db", 0
    whole = path.read_bytes()
    for start in range(0, len(whole), 4096):
        for damaged in (whole[:start] + bytes(4096) + whole[start + 4096 :], whole[: start + 1000]):
            path.write_bytes(damaged)
            try:
                assert (store.environments(), store.consumers(AIRFLOW)) == ([AIRFLOW], tasks)
            except StoreError:
                refused += 1
    assert refused > 10


def test_a_store_on_a_disk_that_is_gone_is_not_taken_for_an_empty_one(tmp_path):
    with pytest.raises(StoreError, match="folder"):
        SqlStore(f"sqlite:///{tmp_path}/unmounted/store.db").consumers(AIRFLOW)


@pytest.mark.parametrize(
    "form",
    [
        "nosuch://me:hunter2@{server}/db?password=hunter2",
        "me:hunter2 at home",
        "postgres://me:hunter2@{server}/db",
        "postgresql://me@{server}/db?password=hunter2",
        "postgresql://me:x@hunter2@{server}/db",
        "postgresql://me:x@127.0.0.1/hunter2@{server}/db",
        "postgresql://me:hunter2/db",
        "postgresql://me:hunter2@{server}/db?sslmode=hunter2",
        "sqlite://me:hunter2@{server}/db",
    ],
)
def test_no_error_shows_a_password(postgres, form):
    url = form.format(server=f"{postgres.host}:{postgres.port}")
    with pytest.raises(StoreError) as raised:
        open_store(url=url).publish(AIRFLOW, DAG, [])
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(("url", "cause"), [("sqlite://", "in memory"), (None, "No store is named")])
def test_a_store_that_could_keep_nothing_is_refused(url, cause):
    with pytest.raises(StoreError, match=cause):
        open_store(url=url)
