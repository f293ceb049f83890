"""Runs whole processes, and says what each cost."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

REPO = Path(__file__).resolve().parent.parent
_QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_VERSION_CHECK": "false"}
# An installed package has its bytecode, so ours must be allowed to write it.
_UNSET = ("DBT_", "FORESHOCK_", "PYTHONDONTWRITEBYTECODE")
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class BenchError(Exception):
    """A measurement that could not be made."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str = ""


def megabytes(maxrss: int) -> float:
    return maxrss / _MAXRSS_PER_MB


def progress(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


def run(program: str, *arguments: str | Path, cwd: Path = REPO) -> Cost:
    """Runs a program of this virtualenv, which must succeed."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    env = _environment()
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        output = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise BenchError(f"`{' '.join(command)}` exited {process.returncode} in {cwd}:\n{output[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes(usage.ru_maxrss), output)


@contextmanager
def serving(folder: Path, *options: str, **variables: str) -> Iterator[str]:
    """The URL of `foreshock serve`, started in this folder."""
    command = [sys.executable, "-m", "foreshock.cli", "serve", "--port", "0", "--json", *options]
    with subprocess.Popen(command, cwd=folder, env=_environment() | variables, stdout=subprocess.PIPE) as server:
        try:
            if not (line := server.stdout.readline() if server.stdout else b""):
                raise BenchError("`foreshock serve` did not start")
            yield json.loads(line)["url"]
        finally:
            server.terminate()


def _environment() -> dict[str, str]:
    kept = {key for key in os.environ if not key.startswith(_UNSET) or key == "FORESHOCK_EXPLORER_BUNDLE"}
    return {key: os.environ[key] for key in kept} | _QUIET


def interleave(repeats: int, contenders: dict[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """Median times and the highest peak. Turns alternate, so that a change in the machine's load falls on all alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for turn in range(repeats):
        for name in reversed(contenders) if turn % 2 else contenders:
            costs[name].append(contenders[name]())
    return {
        name: Cost(
            median(cost.seconds for cost in each),
            median(cost.cpu_seconds for cost in each),
            max(cost.peak_mb for cost in each),
            each[-1].output,
        )
        for name, each in costs.items()
    }
