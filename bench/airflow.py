"""Runs a script of `bench/in_airflow` under Airflow's own virtualenv."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.processes import REPO, BenchError

_BIN = REPO / ".venvs" / "airflow-3.3" / "bin"


def airflow_home(home: Path, **foreshock: str) -> dict[str, str]:
    """The environment of a new Airflow, with its database migrated."""
    if not _BIN.exists():
        raise BenchError("Airflow is not installed: use `make bench`")
    (home / "dags").mkdir(parents=True)
    unset = ("AIRFLOW", "FORESHOCK_", "PYTHONDONTWRITEBYTECODE")
    env = {key: value for key, value in os.environ.items() if not key.startswith(unset)}
    env |= {f"AIRFLOW__FORESHOCK__{key.upper()}": value for key, value in foreshock.items()}
    env |= {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__LOAD_EXAMPLES": "false", "DO_NOT_TRACK": "1"}
    env |= {"AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false", "AIRFLOW_CONN_SHOP": "postgres://127.0.0.1/shop"}
    env["AIRFLOW_CONN_LITE"] = json.dumps({"conn_type": "sqlite", "host": ":memory:"})
    done = subprocess.run([_BIN / "airflow", "db", "migrate"], env=env, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"`airflow db migrate` failed:\n{done.stderr[-3000:]}")
    return env


@contextmanager
def script(name: str, env: dict[str, str]) -> Iterator[Callable[..., Any]]:
    """Gives a function that calls one of the script's functions, by name, and returns its result."""
    log = Path(env["AIRFLOW_HOME"], "bench.log")
    command = [str(_BIN / "python"), "-m", "bench.in_airflow", name]
    pipe = subprocess.PIPE
    with (
        log.open("w") as errors,
        subprocess.Popen(command, cwd=REPO, env=env, stdin=pipe, stdout=pipe, stderr=errors, text=True) as process,
    ):

        def call(*words: object) -> Any:
            assert process.stdin and process.stdout
            print(json.dumps(words), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise BenchError(f"{name} failed:\n{log.read_text()[-3000:]}")
            return json.loads(answer)

        try:
            yield call
        finally:
            process.kill()
