"""Runs whole processes, and says what each cost."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from statistics import median

REPO = Path(__file__).resolve().parent.parent
_QUIET = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
    "DBT_COLIBRI_NO_VERSION_CHECK": "1",
    "DISABLE_COLIBRI_TELEMETRY": "1",
}
# An installed package has its bytecode, so ours must be allowed to write it.
_UNSET = ("DBT_", "DLIN_", "FORESHOCK_", "PYTHONDONTWRITEBYTECODE")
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


def run(program: str | Path, *arguments: str | Path, cwd: Path = REPO) -> Cost:
    """Runs a program, which must succeed. A bare name means one of this virtualenv. Only stdout is kept."""
    command = [str(Path(sys.executable).parent / program), *map(str, arguments)]
    env = _environment()
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=errors)
        except OSError as error:
            raise BenchError(f"{command[0]} cannot be run: {error.strerror}") from None
        with process:
            assert process.stdout
            output = process.stdout.read().decode(errors="replace")
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        if process.returncode:
            errors.seek(0)
            said = (output + errors.read())[-3000:]
            raise BenchError(f"`{' '.join(command)}` exited {process.returncode} in {cwd}:\n{said}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes(usage.ru_maxrss), output)


@contextmanager
def serving(folder: Path, *options: str, **variables: str) -> Iterator[str]:
    """The URL of `foreshock serve`, started in this folder."""
    command = [sys.executable, "-m", "foreshock", "serve", "--port", "0", "--json", *options]
    with subprocess.Popen(command, cwd=folder, env=_environment() | variables, stdout=subprocess.PIPE) as server:
        try:
            if not (line := server.stdout.readline() if server.stdout else b""):
                raise BenchError("`foreshock serve` did not start")
            yield json.loads(line)["url"]
        finally:
            server.terminate()


def _environment() -> dict[str, str]:
    kept = {key for key in os.environ if not key.startswith(_UNSET)}
    return {key: os.environ[key] for key in kept} | _QUIET


def interleave(repeats: int, contenders: dict[str, Callable[[], Cost]], slow: float = inf) -> dict[str, Cost]:
    """Median times and the highest peak. Turns alternate, so that a change in the machine's load falls on all alike.

    One that takes more than `slow` seconds runs once.
    """
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for turn in range(repeats):
        for name in reversed(contenders) if turn % 2 else contenders:
            if not turn or costs[name][0].seconds <= slow:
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
