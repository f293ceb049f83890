"""PostgreSQL and the server are killed, restarted, frozen and starved, under load. No client or server is restarted
to help it recover."""

import random
import signal
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from resource import RLIM_INFINITY, RLIMIT_FSIZE

import pytest

from foreshock._store import StoreError, open_store
from foreshock._store.sql_store import SqlStore
from support import Postgres
from support.faults import ROUNDS, Cluster, Load, Server, cases, wait_until
from support.stores import AIRFLOW, DAG, DEV, task

pytestmark = pytest.mark.slow


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(url):
        servers.append(Server(url, tmp_path))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()


def through(server, wait_seconds=5):
    return open_store(server_url=server.url, api_key="key", wait_seconds=wait_seconds)


@pytest.fixture(scope="module")
def own_postgres():
    with Postgres.running() as server:
        yield server


@pytest.mark.parametrize("way", cases("served", long=["direct"]))
def test_postgresql_restarts_crashes_and_freezes(own_postgres, serve, way):
    database = own_postgres.database()
    cluster, direct = Cluster(database), SqlStore(database.url, wait_seconds=1)
    direct.database.upgrade()
    with Load(through(serve(database.url), 1) if way == "served" else direct) as load:
        for _ in range(ROUNDS):
            for mode in ("fast", "immediate"):
                load.until_all_work()
                cluster.restart(mode)
            load.until_all_work()
            with cluster.frozen():
                load.until_all_fail()
        load.until_all_work()
    load.verify(direct)
    print("worked and failed:", load.tallies)


@pytest.mark.parametrize("empty_url", cases("sqlite", long=["postgresql"]), indirect=True)
def test_the_server_is_killed_in_mid_write(url, serve):
    server = serve(url)
    with Load(through(server)) as load:
        for _ in range(ROUNDS):
            load.until_all_work()
            time.sleep(random.random() / 10)
            server.kill()
            load.until_all_fail()
            load.verify(SqlStore(url))
            server.start()
        load.until_all_work()
    load.verify(SqlStore(url))
    print("worked and failed:", load.tallies)


def test_writes_that_were_given_up_on_never_undo_a_later_one(tmp_path, serve):
    url = f"sqlite:///{tmp_path}/store.db"
    server = serve(url)
    through(server).publish(AIRFLOW, DAG, [task()], "first")
    with ThreadPoolExecutor() as threads, SqlStore(url)._writing(DEV):
        for _ in range(3):
            with pytest.raises(StoreError, match="did not answer"):
                through(server, 0.2).publish(AIRFLOW, DAG, [task()], "given up on")
        last = threads.submit(through(server).publish, AIRFLOW, DAG, [task()], "acknowledged")
        assert through(server).producers(AIRFLOW) == {DAG: "first"}
    last.result()
    time.sleep(0.5)
    assert SqlStore(url).producers(AIRFLOW) == {DAG: "acknowledged"}


def test_the_servers_disk_fills_and_is_cleared(tmp_path, serve):
    prlimit = getattr(pytest.importorskip("resource"), "prlimit", None) or pytest.skip("needs Linux")
    server = serve(f"sqlite:///{tmp_path}/store.db")
    store, large = through(server), task("select 1 " * 100_000)
    store.publish(AIRFLOW, DAG, [task()])
    prlimit(server.process.pid, RLIMIT_FSIZE, ((tmp_path / "store.db").stat().st_size, RLIM_INFINITY))
    with pytest.raises(StoreError, match=r"503.*room"):
        store.publish(AIRFLOW, DAG, [large])
    assert store.consumers(AIRFLOW) == [task()]
    prlimit(server.process.pid, RLIMIT_FSIZE, (RLIM_INFINITY, RLIM_INFINITY))
    store.publish(AIRFLOW, DAG, [large])
    assert store.consumers(AIRFLOW) == [large]


def test_a_server_told_to_stop_ends_its_writes_and_outwaits_no_idle_caller(tmp_path, serve):
    url = f"sqlite:///{tmp_path}/store.db"
    server = serve(url)

    def is_closed():
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", server.port)):
            return False
        return True

    through(server).publish(AIRFLOW, DAG, [], "first")
    with ThreadPoolExecutor() as threads, socket.create_connection(("127.0.0.1", server.port)) as idle:
        headers = "Host: localhost\r\nAuthorization: Bearer key\r\nContent-Type: application/json\r\nContent-Length: 9"
        idle.sendall(f"POST /api/v1/store/version HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        with closing(sqlite3.connect(tmp_path / "store.db")) as lock:
            lock.execute("begin immediate")
            writing = threads.submit(through(server).publish, AIRFLOW, DAG, [task()], "last")
            time.sleep(1)
            server.process.send_signal(signal.SIGTERM)
            wait_until(is_closed)
        writing.result()
        server.process.wait(30)
    assert SqlStore(url).producers(AIRFLOW) == {DAG: "last"}
