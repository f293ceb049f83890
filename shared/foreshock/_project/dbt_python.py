"""The Python that runs dbt, which is often not the one that runs us."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

_PATIENCE_SECONDS = 60


def python_of(script: str) -> str | None:
    """The one on its first line, or else the one beside it."""
    path = Path(script).resolve()
    try:
        with path.open("rb") as file:
            first = file.readline(4096).decode(errors="replace").strip()
    except OSError:
        return None
    named = first[2:].strip() if first.startswith("#!") else ""
    if Path(named).name.startswith("python") and os.path.isfile(named):
        return named
    in_environment = path.parent.with_name("pyvenv.cfg").is_file() or path.parent.with_name("conda-meta").is_dir()
    return shutil.which("python", path=path.parent) if in_environment else None


def import_problem(python: str, dbt: str) -> str:
    """Why it cannot import our plugin, if it cannot."""
    command = [python, "-c", "import dbt_foreshock, foreshock._gate"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_PATIENCE_SECONDS, cwd=Path(dbt).parent)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return (last_line or f"exit {done.returncode}") if done.returncode else ""
