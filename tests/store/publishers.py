"""Twenty processes publish at once, and eight are killed within a write. Prints what was acknowledged, then exits."""

import itertools
import json
import multiprocessing
import os
import signal
import sys

from sqlalchemy import event
from sqlalchemy.engine import Engine

from foreshock._estate import Node
from foreshock._store import Environment
from foreshock._store.sql_store import SqlStore


def publish(url, number, start):
    store, producer = SqlStore(url, wait_seconds=120), f"dag{number}"
    start.wait()
    for version in "abc":
        if version == "c" and number < 8:
            die_within_the_next_write(number)
        nodes = [Node(id=f"{producer}.{n}", name=version, tool="airflow", type="task") for n in range(30)]
        store.publish(Environment.named(), producer, nodes, version)
        os.write(1, json.dumps([producer, version]).encode() + b"\n")


def die_within_the_next_write(after):
    """After so many of its changes, or just before its commit."""
    changes = itertools.count()

    @event.listens_for(Engine, "commit")
    def die(_=None):
        os.kill(os.getpid(), signal.SIGKILL)

    @event.listens_for(Engine, "after_cursor_execute")
    def count(connection, cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")) and next(changes) == after:
            die()


if __name__ == "__main__":
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(20)
    processes = [forking.Process(target=publish, args=(sys.argv[1], number, barrier)) for number in range(20)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    print(json.dumps([process.exitcode for process in processes]))
