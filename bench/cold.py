"""Runs Foreshock's analysis of a whole project in a new process."""

from __future__ import annotations

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.processes import BenchError, Cost, run
from foreshock._cache import STATE_FOLDER


def whole_process(root: Path, *, keep_cache: bool = False, **options: Any) -> Cost:
    """With an empty cache, unless it is kept. `options` are those of `contenders.analyse`."""
    if not keep_cache:
        shutil.rmtree(root / STATE_FOLDER, ignore_errors=True)
    arguments = {"root": str(root), "parallel": False, "tests": False, "drop": None, "details": False} | options
    cost = run("python", "-m", "bench.contenders.analyse", json.dumps(arguments))
    if not facts(cost)["columns"]:
        raise BenchError(f"the analysis found no column in {root}")
    return cost


def after_imports(root: Path, **options: Any) -> Cost:
    """The same, as the process measured itself."""
    cost = whole_process(root, **options)
    return replace(cost, **{key: facts(cost)[key] for key in ("seconds", "cpu_seconds", "peak_mb")})


def facts(cost: Cost) -> dict[str, Any]:
    return json.loads(cost.output)
