"""dbt artifacts written without dbt, for cases that need no more than their layout."""

import hashlib
import json
import re
from pathlib import Path

from foreshock._readers.dbt import dbt_nodes, load_catalog, load_manifest

_GROUPS = {"macro": "macros", "source": "sources", "function": "functions"}
_REF = re.compile(r"\{\{ ref\('(\w+)'\) \}\}")


def relation(name, schema="dev"):
    return f'"lake"."{schema}"."{name}"'


def model(name, code, *, compiled=True, schema="dev", kind="model", **config):
    """`compiled` is the SQL, True to fill in the refs of `code`, or None as after `dbt parse`."""
    if compiled is True:
        compiled = _REF.sub(lambda ref: relation(ref[1], schema), code)
    return {
        "unique_id": f"{kind}.shop.{name}",
        "resource_type": kind,
        "name": name,
        "package_name": "shop",
        "original_file_path": f"models/{name}.sql",
        "relation_name": relation(name, schema),
        "checksum": {"name": "sha256", "checksum": hashlib.sha256(code.strip().encode()).hexdigest()},
        "raw_code": code,
        "compiled_code": compiled,
        "config": {"materialized": "table", **config},
        "unrendered_config": config,
        "depends_on": {"nodes": [f"model.shop.{parent}" for parent in _REF.findall(code)], "macros": []},
    }


def seed(name, **config):
    entry = model(name, "", compiled=None, kind="seed", materialized="seed", **config)
    return entry | {"original_file_path": f"seeds/{name}.csv", "checksum": None}


def macro(name, body, *calls):
    return {
        "unique_id": f"macro.shop.{name}",
        "package_name": "shop",
        "original_file_path": f"macros/{name}.sql",
        "macro_sql": f"{{% macro {name}() %}}{body}{{% endmacro %}}",
        "depends_on": {"macros": [f"macro.shop.{call}" for call in calls]},
    }


def metadata(schema="manifest/v12", **more):
    version = f"https://schemas.getdbt.com/dbt/{schema}.json"
    return {"dbt_schema_version": version, "project_name": "shop", "adapter_type": "duckdb", **more}


def write(root, *entries, target="target", files=True, **meta):
    """A manifest of these entries, and unless `files` is off, the project that it was made of."""
    root = Path(root)
    manifest = {"metadata": metadata(**meta), "nodes": {}, "macros": {}, "sources": {}}
    for entry in entries:
        group = _GROUPS.get(entry["unique_id"].split(".")[0], "nodes")
        manifest.setdefault(group, {})[entry["unique_id"]] = entry
        if files and (text := entry.get("raw_code") or entry.get("macro_sql")):
            put(root / entry["original_file_path"], text)
    if files and not (root / "dbt_project.yml").exists():
        put(root / "dbt_project.yml", "name: shop\n")
    return put(root / target / "manifest.json", json.dumps(manifest))


def write_catalog(root, tables, *, target="target", **meta):
    nodes = {
        key: {"columns": {name: {"name": name, "type": "INTEGER", "index": n} for n, name in enumerate(names)}}
        for key, names in tables.items()
    }
    catalog = {"metadata": metadata("catalog/v1", **meta), "nodes": nodes}
    return put(Path(root) / target / "catalog.json", json.dumps(catalog))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(root, target="target", **options):
    """The project's nodes, by what follows the package in their ids."""
    folder = Path(root) / target
    nodes = dbt_nodes(load_manifest(folder / "manifest.json"), root, load_catalog(folder / "catalog.json"), **options)
    return {node.id.split(".", 2)[2]: node for node in nodes}
