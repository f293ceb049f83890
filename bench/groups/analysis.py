"""a cold analysis of every node, against sqlglot only parsing the same SQL on one core

Each contender runs in a new process, which is this module. It times itself, once its imports are done.
"""

from __future__ import annotations

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from bench.figures import Bench, Figure, memory, ratio
from bench.processes import Cost, interleave, megabytes, run
from foreshock._cache import Cache
from foreshock._estate import Estate
from foreshock._impact import World
from foreshock._readers.dbt import dbt_nodes, load_catalog, load_manifest
from foreshock._sql import Scopes


def measure(bench: Bench) -> Iterator[Figure]:
    contenders = {name: partial(_in_new_process, name, bench.project.root) for name in ("parse", "parallel", "serial")}
    parse, parallel, serial = interleave(bench.repeats, contenders).values()
    yield ratio("cold analysis", parallel.seconds, parse.seconds, limit=3)
    yield ratio("cold analysis, on one core", serial.seconds, parse.seconds)
    yield memory("peak memory, cold analysis", parallel.peak_mb, f"workers included; {parse.output}")


def _in_new_process(contender: str, root: Path) -> Cost:
    return Cost(**json.loads(run("python", "-m", __name__, contender, root).output.splitlines()[-1]))


def _read(root: Path) -> Estate:
    manifest, catalog = load_manifest(root / "target/manifest.json"), load_catalog(root / "target/catalog.json")
    return Estate(dbt_nodes(manifest, root, catalog), str(root))


def _parse(root: Path) -> tuple[float, str]:
    import sqlglot

    texts = {query.sql for node in _read(root).nodes.values() for query in node.queries}
    start = time.perf_counter()
    for text in texts:
        sqlglot.parse(text, read="duckdb")
    return time.perf_counter() - start, f"{len(texts):,} queries, {sum(map(len, texts)) / 1e6:.1f} MB of SQL"


def _analyse(root: Path, parallel: bool) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        estate, cache = _read(root), Cache(Path(empty))
        world = World(estate, Scopes(cache, parallel=parallel), cache=cache, stamp="bench")
        world.analyse(list(estate.nodes))
        cache.save()
        seconds = time.perf_counter() - start
    # dbt built every model, so any other answer means that the time above bought a wrong result.
    models = [node.id for node in estate.nodes.values() if node.type == "model"]
    if wrong := [model for model in models if world.faults(model) or not world.columns(model)]:
        sys.exit(f"{len(wrong)} sound models have faults or unknown columns, such as {wrong[0]}")
    return seconds, ""


def _compete(contender: str, root: Path) -> Cost:
    import sqlglot.dialects.duckdb  # noqa: F401

    seconds, note = _parse(root) if contender == "parse" else _analyse(root, parallel=contender == "parallel")
    own, workers = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    # An upper bound: as if every core had a worker as large as the largest, and none shared a page.
    peak = megabytes(own.ru_maxrss + (os.cpu_count() or 1) * workers.ru_maxrss)
    return Cost(seconds, time.process_time(), peak, note)


if __name__ == "__main__":
    print(json.dumps(asdict(_compete(sys.argv[1], Path(sys.argv[2])))))
