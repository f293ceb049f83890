"""`foreshock scan` of 5,000 files, whole process: a second scan against the first"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.figures import Bench, Figure, memory, ratio
from bench.processes import BenchError, Cost, interleave, run
from foreshock._cache import STATE_FOLDER

_FILES = 5000
_SQL = """\
with recent as (
    select o.customer_id, o.amount_{number}, o.ordered_at
    from mart.orders_{table} as o
    where o.status <> 'cancelled' and o.ordered_at > current_date - {number}
)
select c.region, date_trunc('month', r.ordered_at) as month, sum(r.amount_{number}) as total
from recent as r
join mart.customers as c on c.id = r.customer_id
group by 1, 2
order by total desc
"""
_PYTHON = '''\
import pandas as pd


def totals(connection):
    frame = pd.read_sql("""{sql}""", connection)
    return frame[frame["total"] > 0].groupby("region")["total"].sum()
'''


def measure(bench: Bench) -> Iterator[Figure]:
    root = bench.scratch / "repository"
    for number in range(_FILES):
        _write(root / f"team_{number % 50}", number)
    (root / "foreshock.yml").write_text("scan: {path: ., dialect: postgres}\n")
    _scan(root)
    # A first scan leaves the cache as a second one needs it, so their order does not matter.
    costs = interleave(bench.repeats, {"first": partial(_first_scan, root), "second": partial(_scan, root)})
    first, second = costs["first"], costs["second"]
    yield ratio("second scan, nothing changed", second.seconds, first.seconds, limit=0.1)
    (root / "team_0/report_0.sql").write_text(_SQL.format(number=_FILES, table=0))
    yield ratio("scan after one file is edited", _scan(root).seconds, first.seconds)
    yield memory("peak memory, foreshock scan", max(first.peak_mb, second.peak_mb), "largest process")


def _write(folder: Path, number: int) -> None:
    """Three in five are SQL files, one is Python, and one a notebook."""
    folder.mkdir(parents=True, exist_ok=True)
    sql = _SQL.format(number=number, table=number % 200)
    code = _PYTHON.format(sql=sql)
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": code.splitlines(keepends=True)}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)
    suffix, text = {3: ("py", code), 4: ("ipynb", notebook)}.get(number % 5, ("sql", sql))
    (folder / f"report_{number}.{suffix}").write_text(text)


def _first_scan(root: Path) -> Cost:
    shutil.rmtree(root / STATE_FOLDER)
    return _scan(root)


def _scan(root: Path) -> Cost:
    cost = run("foreshock", "scan", cwd=root)
    if f"consumers in {_FILES:,} files" not in cost.output:
        raise BenchError(f"the scan should have read every file:\n{cost.output[-1000:]}")
    return cost
