"""The real tables, topics and paths behind a Flink table, and which of their columns a connector needs."""

from __future__ import annotations

import re
from typing import Literal
from urllib.parse import parse_qsl

from foreshock._estate import TableName, split_name, table_name
from foreshock._estate.addresses import dataset, location

Unread = Literal["ignored", "required", "unknown"]
"""What a column means that is declared, though the job does not use it."""

_HOLD_NO_TABLE = (
    "datagen", "faker", "print", "blackhole", "values", "socket", "hbase", "elasticsearch", "opensearch", "dynamodb",
    "redis", "mongodb",
)  # fmt: skip
"""Nothing that a warehouse could hold, whatever its name."""
_STREAMS = ("kafka", "kinesis", "pulsar", "pubsub")
_BY_NAME = ("jdbc", "iceberg", "paimon", "hudi", "delta", "starrocks", "doris")
_DEFAULT_SCHEMAS = {"postgresql": "public", "redshift": "public", "snowflake": "public", "sqlserver": "dbo"}
_URL = re.compile(r"jdbc:(\w+)://[^/?]*/?([^?]*)\??(.*)")
_VARIABLE = re.compile(r"\$\{|\{\{")
_PATTERN = re.compile(r"[*+|\\^(]|\[\w-\w")


def holds_no_table(options: dict[str, str]) -> bool:
    return options.get("connector", "").lower().startswith(_HOLD_NO_TABLE)


def real_tables(own: TableName, options: dict[str, str], schema: TableName) -> list[TableName]:
    """Nothing where the options do not tell. `schema` is the user's word for where short names are."""
    connector = options.get("connector", "").lower()
    if stream := next((each for each in _STREAMS if each in connector), None):
        names = [dataset(stream, topic) for topic in options.get("topic", "").split(";")]
    elif "path" in options:
        names = [location(options["path"])]
    elif connector == "iceberg":
        names = [table_name(options.get("catalog-database"), options.get("catalog-table", own[-1]))]
    else:
        names = [_in_database(options, schema)]
    known = (_known_end(name) for name in names)
    return [name for name in known if name]


def unread_columns(options: dict[str, str]) -> Unread:
    connector = options.get("connector", "").lower()
    if connector in _BY_NAME or "-cdc" in connector:
        return "ignored"
    form = options.get("value.format", options.get("format", "")).lower()
    is_strict = any(key.endswith("fail-on-missing-field") and value.lower() == "true" for key, value in options.items())
    if is_strict or form in ("csv", "avro", "raw"):
        return "required"
    return "ignored" if form.endswith("json") or form in ("parquet", "orc") else "unknown"


def _in_database(options: dict[str, str], schema: TableName) -> TableName:
    written = options.get("table-name") or options.get("table") or options.get("table.identifier") or ""
    name = table_name(*split_name(written))
    if not name or _PATTERN.search(written):
        return ()
    database, own_schema = options.get("database-name", ""), options.get("schema-name", "")
    if url := _URL.match(options.get("url", "")):
        settings = {key.lower(): value for key, value in parse_qsl(url[3])}
        database = database or url[2] or next(filter(None, map(settings.get, ("db", "database", "databasename"))), "")
        own_schema = own_schema or settings.get("currentschema", settings.get("schema", "")).partition(",")[0]
        if not own_schema and (usual := _DEFAULT_SCHEMAS.get(url[1].lower())):
            own_schema = schema[-1] if schema else usual
    path = table_name(database, own_schema)
    if len(name) > 1:  # MySQL's `database.table` is whole.
        return (*path[:1], *name) if len(name) == 2 and len(path) == 2 else name
    return (*path, *name)


def _known_end(name: TableName) -> TableName:
    unknown = [place for place, part in enumerate(name) if _VARIABLE.search(part) or _PATTERN.search(part)]
    return name[unknown[-1] + 1 :] if unknown else name
