"""Runs discovery at an interval: in the API server, or on Airflow 2 in a process beside the scheduler."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from foreshock_airflow._secrets import described
from foreshock_airflow._settings import Settings

if TYPE_CHECKING:
    from foreshock_airflow._discovery import Outcome

log = logging.getLogger("foreshock_airflow._watching")  # Also when it runs as __main__.


def watch(wait: Callable[[float], bool], direct: bool) -> None:
    """Until `wait(seconds)` says to stop. A pass that fails is logged, and the next starts afresh."""
    settings = Settings.load()
    try:
        interval = settings.discovery_interval
    except Exception as error:
        log.error("Foreshock does not discover DAGs. %s", described(error))
        return
    discovery = None
    said: set[str] = set()
    while interval:
        try:
            from foreshock_airflow._discovery import Discovery

            discovery = discovery or Discovery(settings.open_store(direct), settings.environment, settings.home)
            problems = _report(discovery.run())
        except Exception as error:
            problems = {f"Foreshock could not publish the DAGs, and will try again. {described(error)}"}
        for problem in sorted(problems - said):
            log.warning("%s", problem)
        said = problems
        if wait(interval):
            return


def _report(outcome: Outcome) -> set[str]:
    if outcome.published or outcome.removed:
        counts = len(outcome.published), len(outcome.removed), outcome.unchanged
        log.info("Foreshock's discovery: %d DAGs published, %d removed, %d unchanged.", *counts)
    return {f"Foreshock could not read the DAG {dag_id}: {why}" for dag_id, why in outcome.failed.items()}


def lifespan_app() -> Any:
    """An app without routes. Airflow starts and stops it with the API server."""
    from fastapi import FastAPI

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        threading.Thread(target=watch, args=(stop.wait, True), name="foreshock-discovery", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    return FastAPI(lifespan=lifespan, openapi_url=None)


def start_beside_scheduler() -> subprocess.Popen[bytes]:
    """Not a thread: the scheduler forks its workers, which would inherit the thread's locks."""
    return subprocess.Popen([sys.executable, "-m", __name__, str(os.getpid())], stdin=subprocess.DEVNULL)


def _wait_while_alive(parent: int, seconds: float) -> bool:
    until = time.monotonic() + seconds
    while os.getppid() == parent and (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 1))
    return os.getppid() != parent


if __name__ == "__main__":
    watch(lambda seconds: _wait_while_alive(int(sys.argv[1]), seconds), direct=bool(Settings.load().store))
