"""`foreshock contract diff` of two OpenAPI files of 10 MB, whole process, against PyYAML's C loader reading them"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import yaml

from bench.figures import Bench, Figure, memory, ratio
from bench.processes import BenchError, Cost, interleave, run

_BYTES, _SAMPLE, _SLOW_SECONDS = 10_000_000, 100, 10
_WORDS = [
    "account",
    "amount",
    "balance",
    "carrier",
    "currency",
    "customer",
    "invoice",
    "order",
    "payment",
    "refund",
    "region",
    "store",
    "tax",
    "total",
]
_SCALARS = (
    {"type": "string", "maxLength": 255},
    {"type": "string", "format": "date-time"},
    {"type": "string", "format": "uuid"},
    {"type": "string", "nullable": True},
    {"type": "integer", "format": "int64", "minimum": 0},
    {"type": "number", "format": "double"},
    {"type": "boolean"},
    {"type": "object", "additionalProperties": {"type": "string"}},
)
_WRITERS = {
    "yaml": lambda api: yaml.dump(json.loads(json.dumps(api)), Dumper=yaml.CSafeDumper, sort_keys=False),
    "json": partial(json.dumps, indent=2),
}
_LOAD = "import sys, yaml\nfor name in sys.argv[1:]: yaml.load(open(name, 'rb'), yaml.CSafeLoader)"
_DIFF = """\
from foreshock._cli import main
try: main()
except SystemExit as end: raise SystemExit(end.code not in (0, 1))"""  # A breaking change is an answer here.


def measure(bench: Bench) -> Iterator[Figure]:
    for suffix, write in _WRITERS.items():
        api = _api(_SAMPLE * _BYTES // len(write(_api(_SAMPLE))) + 1)
        old, new = bench.scratch / f"old.{suffix}", bench.scratch / f"new.{suffix}"
        old.write_text(write(api))
        removed = _remove_fields(api)
        new.write_text(write(api))
        contenders = {
            "ours": partial(_diff, old, new, removed),
            "loader": partial(run, sys.executable, "-c", _LOAD, old, new),
        }
        costs = interleave(bench.repeats, contenders, slow=_SLOW_SECONDS)
        size = f", {old.stat().st_size / 1e6:.1f} MB each"
        yield ratio(f"two {suffix.upper()} files", costs["ours"].seconds, costs["loader"].seconds, 3, size)
        yield memory(f"peak memory, {suffix.upper()}", costs["ours"].peak_mb)


def _diff(old: Path, new: Path, removed: set[str]) -> Cost:
    cost = run(sys.executable, "-c", _DIFF, "contract", "diff", old, new, "--json", cwd=old.parent)
    found = {change["field"] for change in json.loads(cost.output)["changes"] if change["kind"] == "removed"}
    if missed := removed - found:
        raise BenchError(f"the diff missed {len(missed)} removed fields, such as {min(missed)}")
    return cost


def _remove_fields(api: dict[str, Any]) -> set[str]:
    names = [name for name in api["components"]["schemas"] if name.startswith("Resource")][::50]
    for name in names:
        del api["components"]["schemas"][name]["allOf"][1]["properties"]["reference"]
    return {f"{name}.reference" for name in names}


def _api(resources: int) -> dict[str, Any]:
    """Resources extend one base and refer to each other at random, so nearly all of them lie on cycles."""
    random = Random(1)
    schemas = {"Base": _object(random, 4, 0), "Problem": _object(random, 3, 0)}
    paths = {}
    for number in range(resources):
        own = _object(random, random.randint(8, 30), resources)
        own["properties"]["reference"] = {"type": "string"}
        schemas[f"Resource{number}"] = {"allOf": [_ref("Base"), own]}
        one = _ref(f"Resource{number}")
        page = {"type": "object", "properties": {"data": {"type": "array", "items": one}, "next": {"type": "string"}}}
        create = _operation(random, f"create{number}", one) | {"requestBody": _body(random, _object(random, 6, 0))}
        paths[f"/v1/things{number}"] = {"get": _operation(random, f"list{number}", page), "post": create}
        paths[f"/v1/things{number}/{{id}}"] = {"get": _operation(random, f"get{number}", one)}
    info = {"title": "Shop", "version": "1"}
    return {"openapi": "3.0.3", "info": info, "paths": paths, "components": {"schemas": schemas}}


def _operation(random: Random, name: str, schema: dict[str, Any]) -> dict[str, Any]:
    responses = {"200": _body(random, schema), "default": _body(random, _ref("Problem"))}
    return {"operationId": name, "summary": _sentence(random), "responses": responses}


def _body(random: Random, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": _sentence(random), "content": {"application/json": {"schema": schema}}}


def _object(random: Random, width: int, resources: int) -> dict[str, Any]:
    properties = {"_".join(random.sample(_WORDS, 2)): _property(random, resources) for _ in range(width)}
    return {"type": "object", "required": list(properties)[::3], "properties": properties}


def _property(random: Random, resources: int) -> dict[str, Any]:
    other = _ref(f"Resource{random.randrange(resources or 1)}")
    described = {"description": _sentence(random)}
    match random.randrange(0 if resources else 4, 20):
        case 0:
            return other
        case 1:
            return described | {"type": "array", "items": other}
        case 2:
            return described | {"nullable": True, "anyOf": [{"type": "string"}, other]}
        case 3:
            return described | _object(random, 4, 0)
        case 4 | 5:
            return described | {"type": "string", "enum": random.sample(_WORDS, 5)}
    return described | random.choice(_SCALARS)


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/components/schemas/{name}"}


def _sentence(random: Random) -> str:
    return " ".join(random.choices(_WORDS, k=random.randint(4, 14))).capitalize() + "."
