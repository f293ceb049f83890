"""Foreshock's analysis of every column of a project, as the command line would do it. Prints one line of JSON."""

from __future__ import annotations

import gc
import json
import resource
import sys
import time
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from foreshock._impact import World
from foreshock._project import Project
from foreshock._sql import scopes
from foreshock._sql.binding import EVERY, ROWS, split_origin
from foreshock.models import ChangeKind


def analyse(root: str, parallel: bool, tests: bool, drop: list[str] | None, details: bool) -> dict[str, Any]:
    """`drop` is a table and a column to ask about afterwards. `details` are for a run that is not timed."""
    for module in ("foreshock._project.revision", "foreshock._sql.lower", "sqlglot.dialects.duckdb"):
        import_module(module)
    parsed = _watch_parser() if details else set()
    start, cpu, idle_mb = time.perf_counter(), time.process_time(), _peak_mb()
    project = Project(root, parallel=parallel)
    with project.looking_ahead():
        world, _ = project.current()
        reading = time.perf_counter() - start
        nodes = [node for node in world.estate.nodes.values() if tests or not node.is_test]
        world.analyse(node.id for node in nodes)
    project.cache.save()
    affected = project.what_if(*drop, ChangeKind.DROP, None, None).affected_nodes if drop else []
    cost = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu, "peak_mb": _peak_mb()}
    models = {node.id: world.binding(node.id) for node in nodes if node.type == "model"}
    facts = {
        "idle_mb": idle_mb,
        "reading_share": reading / cost["seconds"],
        "models": len(models),
        "columns": sum(len(each.result.outputs) for each in models.values() if each.result),
        "faulty": [key for key, each in models.items() if each.faults or each.unread],
        "breaks": sum(node.verdict == "breaks" for node in affected),
    }
    if details:
        facts["parsed"] = [node.id for node in nodes if any(query.sql in parsed for query in node.queries)]
        facts["widest"] = _most_widely_read(world, list(models))
    return cost | facts


def _watch_parser() -> set[str]:
    parsed, lower = set(), scopes._lower_packed
    scopes._lower_packed = lambda text: parsed.add(text[0]) or lower(text)
    return parsed


def _most_widely_read(world: World, models: list[str]) -> dict[str, Any] | None:
    """The column of a built SQL model that the most other models name. A tie goes to the first by id and name."""

    def named_by(model: str) -> Iterator[tuple[str, str]]:
        for table, column in {split_origin(reading.origin) for reading in world.binding(model).readings}:
            node = world.estate.nodes.get(table)
            is_model = node and node.type == "model" and node.file.endswith(".sql") and not node.is_inlined
            if is_model and table != model and column not in (ROWS, EVERY):
                yield table, column

    readers = Counter(column for model in models for column in named_by(model))
    if not readers:
        return None
    table, column = min(readers, key=lambda each: (-readers[each], each))
    node = world.estate.nodes[table]
    return {"id": table, "model": node.name, "file": node.file, "column": column, "readers": readers[table, column]}


def _peak_mb() -> float:
    """Of this process, without its workers."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # Linux counts in `ru_maxrss` the size of the process that started this one.
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 2**10


if __name__ == "__main__":
    gc.disable()
    print(json.dumps(analyse(**json.loads(sys.argv[1]))))
    gc.freeze()
