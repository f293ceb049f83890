"""`foreshock scan` of a query log, whole process: a million rows against 100,000"""

from __future__ import annotations

import csv
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random

from bench.figures import Bench, Figure, memory, ratio
from bench.memory import peak_with_workers
from bench.processes import BenchError, Cost, interleave, run
from foreshock._cache import STATE_FOLDER

_SMALL, _LARGE = 100_000, 1_000_000
_SHAPES, _USERS_OF_A_SHAPE, _DAYS = 500, 2, 28
_SLOW_SECONDS = 10
_COLUMNS = ("QUERY_ID", "QUERY_TEXT", "DATABASE_NAME", "SCHEMA_NAME", "USER_NAME", "EXECUTION_STATUS", "START_TIME")
_SQL = """\
select c.region, sum(o.amount_{shape}) as total -- request {row}
from orders_{table} as o join customers as c on c.id = o.customer_id
where c.email <> 'user{row}@example.com' and o.total > {amount} and o.store_id in ({stores})
group by 1 order by 2 desc limit {limit}"""


def measure(bench: Bench) -> Iterator[Figure]:
    scans = {str(rows): partial(_first_scan, _write(bench.scratch / str(rows), rows)) for rows in (_SMALL, _LARGE)}
    costs = interleave(bench.repeats, scans, slow=_SLOW_SECONDS)
    small, large = costs[str(_SMALL)], costs[str(_LARGE)]
    yield ratio("ten times the rows", large.seconds, small.seconds, limit=11)
    size = (bench.scratch / str(_LARGE) / "history.csv").stat().st_size >> 20
    peak = max(large.peak_mb, peak_with_workers(scans[str(_LARGE)]))
    yield memory("peak memory, a million rows", peak, f"{size} MB of CSV, with workers")


def _write(root: Path, rows: int) -> Path:
    """As Snowflake exports it. No two rows have the same text."""
    root.mkdir()
    (root / "foreshock.yml").write_text("scan: history.csv\n")
    random, start = Random(1), datetime.now() - timedelta(_DAYS)
    with (root / "history.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for row in range(rows):
            shape = random.randrange(_SHAPES)
            stores = ", ".join(str(random.randrange(900)) for _ in range(random.randint(1, 8)))
            values = {"amount": round(random.random() * 500, 2), "stores": stores, "limit": random.choice((10, 5000))}
            text = _SQL.format(shape=shape, table=shape % 50, row=row, **values)
            user = f"TEAM_{(shape + random.randrange(_USERS_OF_A_SHAPE)) % 40}"
            time = start + timedelta(_DAYS * row / rows)
            writer.writerow((f"01b2-{row:012x}", text, "SHOP", "MART", user, "SUCCESS", f"{time} -0800"))
    return root


def _first_scan(root: Path) -> Cost:
    shutil.rmtree(root / STATE_FOLDER, ignore_errors=True)
    cost = run("foreshock", "scan", cwd=root)
    if f"{_SHAPES * _USERS_OF_A_SHAPE:,} consumers" not in cost.output:
        raise BenchError(f"the scan should have found each shape and user once:\n{cost.output[-1000:]}")
    return cost
