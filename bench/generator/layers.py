"""Lays models out in layers and domains, with a few hubs that every domain reads."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from random import Random
from typing import Any

import yaml

from bench.generator import queries
from bench.generator.tables import NOUNS, Table, create_statement, raw_table

_MODELS_PER_DOMAIN = 50
_HUB_COUNT, _HUB_CHANCE = 3, 0.25
_SHAPES: list[queries.Shape] = [queries.joined, queries.windowed, queries.aggregated, queries.unioned]
_SHAPE_WEIGHTS = [55, 15, 20, 10]
# Each layer's share of the models, the layers that it reads, and the materializations that it draws from.
_LAYERS = {
    "stg": (0.24, [], ["view"]),
    "int": (0.30, ["stg", "int"], ["table"] * 7 + ["view", "view", "ephemeral"]),
    "fct": (0.28, ["stg", "int", "fct"], ["table", "table", "incremental"]),
    "rpt": (0.18, ["fct"], ["table", "view"]),
}
_MACROS = "{% macro to_currency(column) %}round({{ column }} / 100.0, 2){% endmacro %}\n"


@dataclass
class Layout:
    files: dict[str, str]
    """Text by path within the project."""
    raw_statements: list[str]
    """SQL that creates the source tables."""
    models: list[Table]

    def descendants(self) -> dict[str, set[str]]:
        below: dict[str, set[str]] = {model.name: set() for model in self.models}
        for model in reversed(self.models):
            for parent in model.parents:
                below.get(parent.name, set()).update({model.name}, below[model.name])
        return below


def generate(size: int, seed: int) -> Layout:
    random = Random(seed)
    domains: list[list[Table]] = [[] for _ in range(max(1, size // _MODELS_PER_DOMAIN))]
    models: list[Table] = []
    files = {"macros/to_currency.sql": _MACROS}
    for number in range(size):
        layer, domain = _layer_at(number / size), domains[number % len(domains)]
        model = _model(random, layer, f"{random.choice(NOUNS)}s_{number}", domain, hubs=models[:_HUB_COUNT])
        domain.append(model)
        models.append(model)
        files[path_of(model)] = model.sql
    for number, domain in enumerate(domains):
        files[f"models/domain_{number}.yml"] = yaml.safe_dump(_properties(random, number, domain), sort_keys=False)
    raw = [model.parents[0] for model in models if model.layer == "stg"]
    files["models/sources.yml"] = yaml.safe_dump(
        {"sources": [{"name": "raw", "tables": [{"name": t.name} for t in raw]}]}
    )
    return Layout(files, ["create schema raw", *map(create_statement, raw)], models)


def path_of(model: Table) -> str:
    return f"models/{model.layer}/{model.name}.sql"


def _layer_at(position: float) -> str:
    for layer, (share, _, _) in _LAYERS.items():
        position -= share
        if position < 0:
            return layer
    return layer


def _model(random: Random, layer: str, subject: str, domain: list[Table], hubs: list[Table]) -> Table:
    _, reads, materializations = _LAYERS[layer]
    if reads:
        near = [table for table in domain if table.layer in reads]
        parents = random.sample(near, min(len(near), random.randint(1, 3)))
        hub = random.choice(hubs)
        if random.random() < _HUB_CHANCE and all(hub is not parent for parent in parents):
            parents.append(hub)
        ctes, columns = random.choices(_SHAPES, _SHAPE_WEIGHTS)[0](random, parents)
    else:
        parents = [raw_table(random, subject)]
        ctes, columns = queries.cleaned(random, parents)
    used = [parent for parent in parents if parent.name in ctes]
    model = Table(f"{layer}_{subject}", columns, layer, random.choice(materializations), used)
    model.sql = _render(random, model, ctes)
    return model


def _render(random: Random, model: Table, ctes: dict[str, str]) -> str:
    config, newer = f"materialized='{model.materialization}'", ""
    if model.materialization == "incremental":
        rule = random.choice(["ignore", "append_new_columns", "sync_all_columns"])
        config += f", unique_key='{model.key.name}', on_schema_change='{rule}'"
        time = model.any(random, "timestamp")
        newer = f"{{% if is_incremental() %}}\nwhere {time} > (select max({time}) from {{{{ this }}}})\n{{% endif %}}\n"
    body = ",\n\n".join(f"{name} as (\n{textwrap.indent(sql, '    ')}\n)" for name, sql in ctes.items())
    return f"{{{{ config({config}) }}}}\n\nwith {body}\n\nselect * from final\n{newer}"


def _properties(random: Random, number: int, domain: list[Table]) -> dict[str, Any]:
    models = []
    for model in domain:
        columns: list[dict[str, Any]] = [
            {"name": column.name, "description": f"The {column.name.replace('_', ' ')}."}
            for column in model.some(random, 6)
        ]
        if model.materialization != "ephemeral" and random.random() < 0.5:
            columns[0]["data_tests"] = ["unique", "not_null"]
        models.append({"name": model.name, "config": {"meta": {"owner": f"team_{number}"}}, "columns": columns})
    dashboard = {
        "name": f"dashboard_{number}",
        "type": "dashboard",
        "owner": {"name": f"team_{number}"},
        "depends_on": [f"ref('{model.name}')" for model in domain[-3:]],
    }
    return {"models": models, "exposures": [dashboard]}
