"""The names that tools give a table, each turned into a `TableName`.

A warehouse's host is left out, as one warehouse has many. A folder, file or topic is a name of one part, its address.
"""

from __future__ import annotations

import posixpath
import re
from urllib.parse import unquote

from foreshock._estate.names import TableName, split_name, table_name

_WAREHOUSES = re.compile(
    r"(postgres(ql)?|redshift|snowflake|bigquery|mysql|mariadb|mssql|sqlserver|oracle|trino|presto|(aws)?athena|hive"
    r"|databricks|unitycatalog|spark|duckdb|sqlite|clickhouse|teradata|vertica|db2|cassandra|iceberg|glue|table)(\+\w+)?"
)
_STORAGE = frozenset(("s3", "gs", "abfss", "adl", "dbfs", "hdfs", "file", "oss", "r2", "sftp", "ftp"))
_STREAMS = frozenset(("kafka", "kinesis", "pubsub", "pulsar"))
_SAME_AS = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfs": "abfss", "wasb": "abfss", "wasbs": "abfss"}
_URI = re.compile(r"(?:jdbc:)?([a-z][a-z0-9+._-]+):(?://([^/]*)|(?=/))(.*)", re.IGNORECASE | re.DOTALL)
_PATH = re.compile(r"\.{0,2}/|[a-z]:[\\/]", re.IGNORECASE)
_WITHIN_A_TABLE = re.compile(r"\*+(\.[\w.]+)?|[^=]+=.*|_delta_log")


def identify(text: str) -> TableName:
    """A dotted name, an Airflow Asset URI or a storage path. Nothing for an address of what holds no rows.

    >>> identify('Shop."Mart".orders'), identify("postgres://host:5432/shop/mart/orders")
    (('shop', 'mart', 'orders'), ('shop', 'mart', 'orders'))
    >>> identify("s3a://lake/orders/day=1/"), identify("kafka://broker:9092/orders"), identify("https://host/orders")
    (('s3://lake/orders',), ('kafka://orders',), ())
    """
    text = text.strip()
    if match := _URI.fullmatch(text):
        return _addressed(match[1].lower(), match[2] or "", match[3])
    return location(text) if _PATH.match(text) else as_stored(table_name(*split_name(text)))


def dataset(namespace: str, name: str) -> TableName:
    """An OpenLineage dataset. For a symlink of type TABLE, whose namespace may be a folder, use `identify(name)`.

    >>> dataset("snowflake://org-account", "DB.MART.ORDERS"), dataset("file", "/data/orders/")
    (('db', 'mart', 'orders'), ('file:///data/orders',))
    """
    namespace, name = namespace.strip(), name.strip()
    scheme = namespace.partition(":")[0].lower()
    scheme = _SAME_AS.get(scheme, scheme)
    if not name or _URI.fullmatch(name):
        return identify(name)
    if scheme in _STREAMS:
        return (f"{scheme}://{name.lower()}",)
    if scheme in _STORAGE:
        if _URI.fullmatch(namespace):
            return identify(f"{namespace}{'' if namespace.endswith('/') else '/'}{name.lstrip('/')}")
        return location(name) if scheme == "file" else identify(f"{scheme}:/{name.lstrip('/')}")
    if namespace.startswith("arn:aws:glue:"):
        return table_name(*name.removeprefix("table/").split("/"))
    return identify(name)


def location(path: str) -> TableName:
    """What is known to be a folder or a file, so that `orders.csv` is no table of the schema `orders`.

    >>> location("data/orders.csv"), location("/dbfs/mnt/orders")
    (('file://./data/orders.csv',), ('dbfs:///mnt/orders',))
    """
    path = path.strip().replace("\\", "/")
    if not path or _URI.fullmatch(path):
        return identify(path)
    if path.startswith("/dbfs/"):
        return _stored("dbfs", "", path.removeprefix("/dbfs"))
    return _stored("file", "" if path.startswith("/") or path[1:3] == ":/" else ".", path)


def as_stored(name: TableName) -> TableName:
    """SQL may name a path where a table stands, as in parquet.`s3a://lake/orders`."""
    if name and "/" in name[-1] and (_URI.fullmatch(name[-1]) or _PATH.match(name[-1])):
        return identify(name[-1]) or name
    return name


def _addressed(scheme: str, authority: str, path: str) -> TableName:
    scheme = _SAME_AS.get(scheme, scheme)
    user, _, host = authority.partition("?")[0].rpartition("@")
    path = re.split(r"[?#]", path)[0]
    if scheme == "abfss":  # The blob and the dfs endpoint are one account.
        return _stored(scheme, f"{user}@{host.partition('.')[0]}" if user else host, path)
    if scheme == "dbfs":
        return _stored(scheme, "", f"{host}/{path}")
    if scheme in _STORAGE:
        return _stored(scheme, "" if (scheme, host) == ("file", "localhost") else host, path)
    if scheme in _STREAMS:
        topic = path.strip("/") or host
        return (f"{scheme}://{topic.lower()}",) if topic else ()
    return _in_warehouse(scheme, host, path) if _WAREHOUSES.fullmatch(scheme) else ()


def _stored(scheme: str, host: str, path: str) -> TableName:
    path = unquote(path).lower()
    steps = [
        step for step in (posixpath.normpath(path) if scheme == "file" else path).split("/") if step not in ("", ".")
    ]
    while len(steps) > 1 and _WITHIN_A_TABLE.fullmatch(steps[-1]):
        steps.pop()
    return ("/".join((f"{scheme}://{host.lower()}", *steps)),) if host or steps else ()


def _in_warehouse(scheme: str, host: str, path: str) -> TableName:
    steps = [unquote(step) for step in path.split("/") if step]
    if scheme == "bigquery" or not steps:
        steps.insert(0, host)
    if "." in steps[-1]:  # OpenLineage's form, which may follow the path of a database file.
        dotted = split_name(steps[-1])
        steps = dotted if scheme != "bigquery" else [*steps[:-1], *dotted]
    return table_name(*steps[-3:])
