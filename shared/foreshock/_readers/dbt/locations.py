"""Where an external table keeps its files. Jobs that read or write those know it by no other name."""

from __future__ import annotations

import re
from typing import Any

from foreshock._estate import TableName
from foreshock._estate.addresses import location
from foreshock._readers.dbt.artifacts import Resource

_QUOTED = re.compile(r"'([^']+)'")


def external_locations(resource: Resource) -> tuple[TableName, ...]:
    """As dbt-external-tables, dbt-duckdb, dbt-athena and dbt-spark are told them."""
    settings, table = resource.settings, resource.identifier or resource.alias or resource.name
    metas = (resource.meta, settings.get("meta"), resource.source_meta, settings)
    root = settings.get("location_root")
    given = (
        _setting(resource.external, "location"),
        next(filter(None, (_setting(meta, "external_location") for meta in metas)), None),
        settings.get("materialized") == "external" and settings.get("location"),
        root and f"{root}/{table}",
    )
    paths = (path for text in given if text and isinstance(text, str) for path in _paths(text))
    filled = (path.replace("{name}", resource.name).replace("{identifier}", table) for path in paths)
    names = (location(path.replace("{schema}", resource.schema or "")) for path in filled)
    return tuple(dict.fromkeys(name for name in names if name and "{" not in name[-1]))


def _setting(holder: Any, key: str) -> Any:
    return holder.get(key) if isinstance(holder, dict) else getattr(holder, key, None)


def _paths(text: str) -> list[str]:
    """DuckDB takes a call, as `read_csv('orders.csv')`. A Snowflake stage does not say where it is."""
    if text.startswith("@"):
        return []
    return _QUOTED.findall(text)[:1] if "(" in text or text.startswith("'") else [text]
