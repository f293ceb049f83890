"""Servers to strike, and a load that counts what they acknowledged."""

import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from foreshock._estate import Node
from foreshock._store import StoreError
from support.dbt import environment
from support.programs import require_program
from support.stores import AIRFLOW

ROUNDS = int(os.environ.get("FORESHOCK_TEST_ROUNDS", "1"))
FORESHOCK = [sys.executable, "-m", "foreshock"]


def cases(*always, long):
    """Those under `long` run only when more rounds are asked for."""
    return [*always, *long] if ROUNDS > 1 else list(always)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def children(pid):
    found = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    return [int(child) for child, parent in map(str.split, found.splitlines()) if int(parent) == pid]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def no_file_over(size):
    """For `preexec_fn`: as on a full disk, a write gets so far and then fails."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def bound_by_permissions():
    """What to put before a command, so that even root obeys the modes of files."""
    if os.geteuid() != 0:
        return []
    return [require_program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]


@contextmanager
def read_only(root):
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", root], check=True)


class Server:
    """`foreshock serve` on a store, at one address however often it starts."""

    def __init__(self, store_url, folder):
        self._store_url, self._folder, self.port = store_url, folder, 0

    def start(self, **options):
        command = [*FORESHOCK, "serve", "--port", str(self.port), "--json", "--api-key", "key"]
        env = environment({"FORESHOCK_STORE": self._store_url})
        self.process = subprocess.Popen(command, cwd=self._folder, env=env, stdout=subprocess.PIPE, **options)
        with self.process.stdout:
            self.url = json.loads(self.process.stdout.readline())["url"]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    """The processes of a PostgreSQL server that a test has started."""

    def __init__(self, database):
        [(folder,)] = database.sql(None, "show data_directory")
        self._data = Path(folder)

    def restart(self, mode):
        """`immediate` is a crash: the next start replays the log."""
        started_as = (self._data / "postmaster.opts").read_text().partition(' "')[0]
        command = [shutil.which("pg_ctl", path=Path(started_as).parent), "restart", "-D", "data", "-l", "log"]
        owner = {"user": self._data.stat().st_uid} if os.geteuid() == 0 else {}
        subprocess.run([*command, "-m", mode], cwd=self._data.parent, check=True, capture_output=True, **owner)

    @contextmanager
    def frozen(self):
        postmaster = int((self._data / "postmaster.pid").read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)
        backends = children(postmaster)
        try:
            _signal(backends, signal.SIGSTOP)
            yield
        finally:
            _signal([*backends, postmaster], signal.SIGCONT)


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Load:
    """Threads that publish ever newer versions of their own producers, and read everyone's."""

    SIZE = 20

    def __init__(self, store, publishers=4, readers=2):
        self.acknowledged, self.crashes = {}, []
        self.tallies = {f"dag{n}": [0, 0] for n in range(publishers)} | {f"reader{n}": [0, 0] for n in range(readers)}
        """For each thread, how many calls worked and how many failed."""
        self._store, self._stop = store, threading.Event()
        self._threads = [threading.Thread(target=self._repeat, args=(name,), daemon=True) for name in self.tallies]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join(60)
        if self.crashes:
            raise self.crashes[0]

    def until_all_work(self):
        self._until_all(0)

    def until_all_fail(self):
        self._until_all(1)

    def _until_all(self, outcome):
        before = {name: tally[outcome] for name, tally in self.tallies.items()}
        wait_until(lambda: self.crashes or all(self.tallies[name][outcome] > count for name, count in before.items()))

    def _repeat(self, name):
        for version in itertools.takewhile(lambda _: not self._stop.is_set(), itertools.count(1)):
            try:
                self.verify(self._store) if name.startswith("reader") else self._publish(name, version)
                self.tallies[name][0] += 1
            except StoreError:
                self.tallies[name][1] += 1
                time.sleep(0.05)
            except Exception as error:
                self.crashes.append(error)
                return

    def _publish(self, producer, version):
        nodes = [Node(id=f"{producer}.{n}", name=str(version), tool="airflow", type="task") for n in range(self.SIZE)]
        self._store.publish(AIRFLOW, producer, nodes, str(version))
        self.acknowledged[producer] = version

    def verify(self, store):
        """Each producer is there whole, and is no older than what was acknowledged."""
        acknowledged, found = dict(self.acknowledged), {}
        for node in store.consumers(AIRFLOW):
            found.setdefault(node.id.partition(".")[0], []).append(int(node.name))
        assert all(versions == versions[:1] * self.SIZE for versions in found.values()), found
        assert all(found[producer][0] >= version for producer, version in acknowledged.items()), (found, acknowledged)
