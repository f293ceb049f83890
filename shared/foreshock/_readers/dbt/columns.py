"""A table's columns, from the catalog, its YAML or a seed's header."""

from __future__ import annotations

import csv
import io
from typing import Any

from foreshock._estate import Column
from foreshock._readers.dbt.artifacts import CatalogTable, Resource

_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def stored_name(name: str, adapter: str, quoted: bool = False) -> str:
    """The name that the warehouse gives a column that was created under this one."""
    if len(name) > 2 and name[0] == name[-1] and name[0] in '"`':
        return name[1:-1]
    if quoted:
        return name
    return name.upper() if adapter == "snowflake" else name.lower() if adapter in ("postgres", "redshift") else name


def catalog_columns(table: CatalogTable | None, adapter: str) -> tuple[Column, ...] | None:
    listed = sorted(((table and table.columns) or {}).items(), key=lambda entry: entry[1].index or 0)
    columns = [Column(column.name or key, column.type or "") for key, column in listed]
    if adapter == "bigquery":  # its catalog also lists each field of a struct
        columns = [column for column in columns if "." not in column.name]
    return tuple(columns) or None


def declared_columns(resource: Resource, adapter: str) -> tuple[Column, ...]:
    columns: dict[str, str] = {}
    for key, column in (resource.columns or {}).items():
        name, kind = stored_name(column.name or key, adapter, bool(column.quote)), column.data_type or ""
        if "." in name and not column.quote:  # a field of a struct
            columns.setdefault(name.partition(".")[0], "")
        else:
            columns[name] = kind
    return tuple(Column(name, kind) for name, kind in columns.items())


def snapshot_columns(settings: dict[str, Any], adapter: str) -> tuple[Column, ...]:
    names = _SNAPSHOT_COLUMNS + (("dbt_is_deleted",) if settings.get("hard_deletes") == "new_record" else ())
    renamed = settings.get("snapshot_meta_column_names")
    renamed = renamed if isinstance(renamed, dict) else getattr(renamed, "__dict__", {})
    return tuple(Column(stored_name(renamed.get(name) or name, adapter)) for name in names)


def seed_columns(
    content: bytes, settings: dict[str, Any], adapter: str, built: tuple[Column, ...] | None
) -> tuple[Column, ...] | None:
    """The columns that `dbt seed` would create from a file that starts like this. None if it could not load it."""
    text = io.StringIO(content.decode("utf-8-sig", "replace"), newline=None)
    try:
        header = next(csv.reader(text, delimiter=settings.get("delimiter") or ","), [])
    except (csv.Error, TypeError, ValueError):
        return None
    if not all(name.strip() for name in header) or any(mark in name for name in header for mark in "\0\ufffd"):
        return None
    quoted = settings.get("quote_columns")
    quoted = adapter != "snowflake" if quoted is None else bool(quoted)
    types = {column.name.lower(): column.type for column in built or ()}
    types |= {str(name).lower(): str(kind) for name, kind in (settings.get("column_types") or {}).items()}
    columns: dict[str, str] = {}
    for name in header:
        stored = unique = stored_name(name if quoted else name.strip(), adapter, quoted)
        repeats = 1
        while unique in columns:
            repeats += 1
            unique = f"{stored}_{repeats}"
        columns[unique] = types.get(unique.lower(), "")
    return tuple(Column(name, kind) for name, kind in columns.items()) or None
