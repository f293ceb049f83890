"""Forked processes that only ever save time: whatever befalls them, the work is done."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

_Result = TypeVar("_Result")


class Workers:
    def __init__(self, count: int) -> None:
        self._pool: ProcessPoolExecutor | None = None
        with suppress(OSError, NotImplementedError):  # A read-only container may have no shared memory.
            self._pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _follow_parent)

    def start(self, work: Callable[[], _Result]) -> Callable[[], _Result]:
        """Gives a function that waits for the result, or works it out if no worker could."""
        try:
            return partial(_result, self._pool.submit(work), work) if self._pool else work
        except (BrokenExecutor, OSError):
            self.stop()
            for forked in multiprocessing.active_children():  # When only some forks worked, the pool forgets them.
                forked.terminate()
            return work

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(cancel_futures=True)


def _result(future: Future[_Result], work: Callable[[], _Result]) -> _Result:
    try:
        return future.result()
    except BrokenExecutor:
        return work()


def _follow_parent() -> None:
    """A worker whose parent was killed would wait for ever, and hold open the pipe that a CI job reads."""

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with, args=(multiprocessing.parent_process(),), daemon=True).start()
