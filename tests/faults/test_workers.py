"""The processes that parse in parallel, and the cache that they fill."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from foreshock._cache import Cache
from support.faults import children, is_running, wait_until

PARSING = """
import os, sys
from foreshock._sql import Scopes, scopes

os.sched_getaffinity = lambda _: {0, 1}
scopes._BYTES_WORTH_A_PROCESS = scopes._BATCH_BYTES = 100
texts = [(f"select a{n} from t", "duckdb") for n in range(300)]
parallel = Scopes(parallel=True)
with parallel.loading(texts[:200]):
    print(flush=True)
    sys.stdin.read()
    parallel.load(texts[200:])
assert [parallel.get(*text) for text in texts] == [Scopes().get(*text) for text in texts]
"""
NO_SHARED_MEMORY = """
import _multiprocessing, multiprocessing.synchronize

def refuse(*_):
    raise OSError(30, "Read-only file system")

_multiprocessing.SemLock = refuse
"""
forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux parses in parallel")


def parsing(setup=""):
    process = subprocess.Popen([sys.executable, "-c", setup + PARSING], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


@forks
@pytest.mark.slow
def test_workers_do_not_outlive_a_command_that_is_killed():
    with parsing() as command:
        workers = children(command.pid)
        command.kill()
    assert len(workers) == 2
    try:
        wait_until(lambda: not any(map(is_running, workers)), 10)
    finally:
        for worker in filter(is_running, workers):
            os.kill(worker, signal.SIGKILL)


@forks
@pytest.mark.slow
def test_the_work_of_a_killed_worker_is_done_by_the_command():
    with parsing() as command:
        os.kill(children(command.pid)[0], signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, children(command.pid))))
    assert command.returncode == 0


@forks
@pytest.mark.slow
def test_without_shared_memory_the_command_parses_alone():
    with parsing(NO_SHARED_MEMORY) as command:
        assert not children(command.pid)
    assert command.returncode == 0


def test_a_locked_cache_is_waited_for_once_and_tried_again_later(tmp_path, monkeypatch):
    monkeypatch.setattr("foreshock._cache._LOCK_WAIT_SECONDS", 0.01)
    earlier, cache = Cache(tmp_path), Cache(tmp_path)
    earlier.put("key", b"value")
    earlier.save()
    with closing(sqlite3.connect(tmp_path / ".foreshock/cache.db")) as holder:
        holder.execute("begin exclusive")
        assert cache.get("key") is None
    assert cache.get("key") is None
    monkeypatch.setattr("foreshock._cache.monotonic", lambda: float("inf"))
    assert cache.get("key") == b"value"
