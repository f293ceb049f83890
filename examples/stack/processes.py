"""Background processes that end, with all that they started, when their owner is done."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

HOST = "127.0.0.1"
_GRACE_SECONDS = 10

T = TypeVar("T")


class StackError(Exception):
    """A server is missing, did not start, or died."""


class Processes:
    def __init__(self, logs: Path) -> None:
        self.logs = logs
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Processes:
        self.logs.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, name: str, command: Iterable[object], env: Mapping[str, str], cwd: Path) -> None:
        """Each has a session of its own, so that Ctrl-C reaches only us and we choose the order."""
        with (self.logs / f"{name}.log").open("ab") as log:
            self._running[name] = subprocess.Popen(
                [str(word) for word in command],
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def check(self) -> None:
        for name, process in self._running.items():
            if process.poll() is not None:
                log = self.logs / f"{name}.log"
                last_lines = "\n".join(log.read_text(errors="replace").splitlines()[-25:])
                raise StackError(f"{name} exited with {process.returncode}. The end of {log}:\n{last_lines}")

    def wait_for(self, what: str, probe: Callable[[], T | None], seconds: float = 180) -> T:
        """The probe's first true answer. Gives up at once if a process dies."""
        deadline = time.monotonic() + seconds
        while not (answer := probe()):
            self.check()
            if time.monotonic() > deadline:
                raise StackError(f"Waited {seconds:g} seconds for {what}. The logs are in {self.logs}.")
            time.sleep(0.5)
        return answer

    def ids(self) -> set[int]:
        """Ours and their descendants. Airflow gives tasks process groups of their own."""
        found = {process.pid for process in self._running.values() if process.poll() is None}
        parents = _parents()
        while children := {pid for pid, parent in parents.items() if parent in found} - found:
            found |= children
        return found

    def stop(self) -> None:
        family = self.ids()
        try:
            for process in self._running.values():
                process.terminate()
            deadline = time.monotonic() + _GRACE_SECONDS
            for process in self._running.values():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, deadline - time.monotonic()))
        finally:  # Also after a second Ctrl-C.
            for pid in family | self.ids():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            for process in self._running.values():
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            self._running.clear()


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, preferred))
        except OSError:
            probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def clean_environment() -> dict[str, str]:
    """Ours, without the developer's own dbt, Airflow and Foreshock settings, and with telemetry off."""
    unset = ("DBT_", "FORESHOCK_", "AIRFLOW", "PYTHONDONTWRITEBYTECODE")  # Bytecode saves each process time.
    kept = {key: value for key, value in os.environ.items() if not key.startswith(unset)}
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_VERSION_CHECK": "false"}
    return {**kept, **quiet, "SCARF_ANALYTICS": "false", "DBT_USE_COLORS": "false", "NO_COLOR": "1"}


def run(command: Iterable[object], env: Mapping[str, str], cwd: Path) -> str:
    """Runs a command that must succeed, and gives its output."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", timeout=600
    )
    if done.returncode:
        raise StackError(
            f"`{Path(words[0]).name} {' '.join(words[1:3])}` exited with {done.returncode}:\n{done.stdout}"
        )
    return done.stdout


def _parents() -> dict[int, int]:
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="], text=True, start_new_session=True)
    return {int(pid): int(parent) for pid, parent in map(str.split, listing.splitlines())}
