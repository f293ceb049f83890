"""a warm impact query to `foreshock serve` on 10,000 models in a store, against the server's empty route"""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import httpx

from bench.artifacts import compiled_sql
from bench.figures import Bench, Figure
from bench.generator import generate
from bench.generator.layers import path_of
from bench.generator.tables import Table
from bench.processes import BenchError, serving
from foreshock._estate import Column, Node, Query
from foreshock._store import Environment, open_store

_MODELS, _USUAL_DESCENDANTS, _USUAL_MODELS = 10_000, 20, 20


def measure(bench: Bench) -> Iterator[Figure]:
    layout = generate(_MODELS, bench.project.seed)
    below = {name: len(names) for name, names in layout.descendants().items()}
    sources = [model.parents[0] for model in layout.models if model.layer == "stg"]
    url = f"sqlite:///{bench.scratch / 'store.db'}"
    production = Environment("generated", "warehouse", "main", "prod")
    open_store(url=url).record(production, map(_node, (*sources, *layout.models)), "run", is_production=True)
    usual = sorted(layout.models, key=lambda model: abs(below[model.name] - _USUAL_DESCENDANTS))[:_USUAL_MODELS]
    hub = max(layout.models, key=lambda model: below[model.name])
    with (
        serving(bench.scratch, "--store-only", FORESHOCK_STORE=url) as server,
        httpx.Client(base_url=f"{server}/api/v1", timeout=120, trust_env=False) as client,
    ):
        for models, limit in ((usual, 20), ([hub], None)):
            asked, empty = _medians(client, models, bench.repeats)
            detail = f"{asked * 1000:.1f} ms against {empty * 1000:.2f} ms"
            yield Figure(f"warm impact, {below[models[0].name]} descendants", asked / empty, "x", limit, detail)


def _medians(client: httpx.Client, models: list[Table], repeats: int) -> tuple[float, float]:
    """The server keeps bound SQL but no answers, so each request carries the change down the graph anew."""
    questions = [{"table": model.name, "column": model.key.name, "change": "drop"} for model in models]
    warming = [client.get("/impact", params=question).content for question in questions]
    if not any(b'"breaks"' in reply for reply in warming):
        raise BenchError(f"dropping the key of {models[0].name} was found to break nothing")
    asked, empty = [], []
    for question in questions * repeats:
        asked.append(_seconds(client, "/impact", question))
        empty += [_seconds(client, "/health", {}) for _ in range(5)]
    return median(asked), median(empty)


def _seconds(client: httpx.Client, path: str, query: dict[str, str]) -> float:
    start = perf_counter()
    reply = client.get(path, params=query)
    if reply.status_code != 200:
        raise BenchError(f"{path} answered {reply.status_code}: {reply.text}")
    return perf_counter() - start


def _node(table: Table) -> Node:
    """As the hook records it, had every model been built as a table."""
    sql = compiled_sql(table)
    return Node(
        id=f"generated.{table.name}",
        name=table.name,
        tool="dbt",
        type="model" if sql else "source",
        file=path_of(table),
        parents=tuple(f"generated.{parent.name}" for parent in table.parents),
        relation=("warehouse", "main", table.name),
        columns=tuple(Column(column.name, column.type) for column in table.columns),
        dialect="duckdb",
        queries=(Query(sql),) if sql else (),
        source_code=table.sql,
    )
