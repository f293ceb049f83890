"""reading 100,000 OpenLineage events, against 10,000"""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

from bench.figures import Bench, Figure, memory, ratio
from bench.processes import BenchError, Cost, interleave, progress, run

_SIZES = (10_000, 100_000)
_EVENTS_PER_JOB = 100
_LIMIT = 12
_SLOW_SECONDS = 10
_READ = """
import sys, time
from pathlib import Path
from foreshock._config.scan import ScanEntry
from foreshock._readers.scanning import Context
from foreshock._readers.scanning.scan import scan
import foreshock._readers.openlineage, sqlglot
start = time.process_time()
nodes = scan(Path(sys.argv[1]), [ScanEntry(".")], Context(), ["openlineage"]).nodes
print(time.process_time() - start, sum(node.is_job and bool(node.queries) and not node.doubt for node in nodes))
"""


def measure(bench: Bench) -> Iterator[Figure]:
    progress("Writing events")
    contenders = {str(size): partial(_read, _write(bench.scratch / str(size), size), size) for size in _SIZES}
    small, large = interleave(bench.repeats, contenders, slow=_SLOW_SECONDS).values()
    megabytes = (bench.scratch / str(_SIZES[1]) / "events.jsonl").stat().st_size / 1e6
    yield ratio("time, 100,000 events over 10,000", large.seconds, small.seconds, _LIMIT, " of CPU, beyond imports")
    yield memory("peak memory, 100,000 events", large.peak_mb, f"{megabytes:.0f} MB of events, from 1,000 jobs")


def _read(folder: Path, size: int) -> Cost:
    cost = run("python", "-c", _READ, folder)
    seconds, jobs = cost.output.split()
    if int(jobs) != size // _EVENTS_PER_JOB:
        raise BenchError(f"{size:,} events gave {jobs} proven jobs")
    return Cost(float(seconds), cost.cpu_seconds, cost.peak_mb)


def _write(folder: Path, size: int) -> Path:
    folder.mkdir()
    jobs, start = size // _EVENTS_PER_JOB, datetime.now(timezone.utc) - timedelta(days=2)
    with (folder / "events.jsonl").open("w") as file:
        for number in range(size):
            event = {
                "eventTime": (start + timedelta(seconds=number)).isoformat(),
                "eventType": "COMPLETE" if number % 2 else "START",
                "run": {"runId": f"run-{number // 2}"},
            }
            file.write(json.dumps(event | _job(number // 2 % jobs, has_lineage=bool(number % 2))) + "\n")
    return folder


def _job(number: int, has_lineage: bool) -> dict[str, object]:
    """As Spark reports it, with the filter under every field."""
    source, target = ({"namespace": "postgres://db:5432", "name": f"shop.{each}.t{number}"} for each in ("in", "out"))
    names = [f"column_{each}" for each in range(10)]
    schema = {"schema": {"fields": [{"name": name, "type": "int"} for name in names]}}
    direct = {"transformations": [{"type": "DIRECT", "subtype": "IDENTITY"}]}
    filtered = source | {"field": names[0], "transformations": [{"type": "INDIRECT", "subtype": "FILTER"}]}
    fields = {name: {"inputFields": [source | {"field": name} | direct, filtered]} for name in names}
    return {
        "job": {"namespace": "etl", "name": f"job_{number}", "facets": {"jobType": {"integration": "SPARK"}}},
        "inputs": [source | {"facets": schema}],
        "outputs": [target | {"facets": schema | ({"columnLineage": {"fields": fields}} if has_lineage else {})}],
    }
