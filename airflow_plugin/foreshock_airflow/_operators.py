"""Where operators keep their SQL, their tables and their connections, as data."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from foreshock_airflow._outline import TaskOutline

if TYPE_CHECKING:
    from foreshock._estate.names import TableName


class Shape(NamedTuple):
    """Names of fields. A dot leads into a dict; a table is named by several fields, outermost first."""

    sql: tuple[str, ...] = ("sql",)
    reads: tuple[str, ...] = ()
    """Copied whole, unless there is SQL."""
    writes: tuple[str, ...] = ()
    connection: str = ""
    """Without it, the first field whose name ends in `conn_id`, and that leads to a warehouse."""
    write_connection: str = ""
    dialect: str = ""
    schema: str = ""
    """Where bare names are."""


_QUALIFIED = ("database", "schema", "table")
_BIGQUERY_TABLE = ("table_project_id", "dataset_id", "table_id")
_BIGQUERY_DESTINATION = ("destination_project_dataset_table",)
_JOB_DESTINATION = tuple(f"configuration.query.destinationTable.{key}" for key in ("projectId", "datasetId", "tableId"))


def _bigquery(
    sql: tuple[str, ...] = (), reads: tuple[str, ...] = (), writes: tuple[str, ...] = (), to: str = ""
) -> Shape:
    return Shape(sql, reads, writes, "gcp_conn_id", to, "bigquery")


_SHAPES = {
    "GenericTransfer": Shape(
        writes=("destination_table",), connection="source_conn_id", write_connection="destination_conn_id"
    ),
    "SQLInsertRowsOperator": Shape(("preoperator", "postoperator"), writes=("schema", "table_name")),
    "SQLIntervalCheckOperator": Shape(("sql1",), reads=("table",)),
    "SqlToS3Operator": Shape(("query",), connection="sql_conn_id"),
    "S3ToSqlOperator": Shape((), writes=("schema", "table"), connection="sql_conn_id"),
    "S3ToRedshiftOperator": Shape((), writes=("schema", "table"), connection="redshift_conn_id", dialect="redshift"),
    "RedshiftToS3Operator": Shape(("select_query",), ("schema", "table"), (), "redshift_conn_id", dialect="redshift"),
    "RedshiftDataOperator": Shape(dialect="redshift"),
    "AthenaOperator": Shape(("query",), dialect="athena", schema="database"),
    "S3ToMySqlOperator": Shape((), writes=("mysql_table",), connection="mysql_conn_id", dialect="mysql"),
    "BigQueryInsertJobOperator": _bigquery(("configuration.query.query",), writes=_JOB_DESTINATION),
    "BigQueryExecuteQueryOperator": _bigquery(("sql",), writes=("destination_dataset_table",)),
    "BigQueryGetDataOperator": _bigquery(reads=_BIGQUERY_TABLE),
    "GCSToBigQueryOperator": _bigquery(writes=_BIGQUERY_DESTINATION),
    "BigQueryToGCSOperator": _bigquery(reads=("source_project_dataset_table",)),
    "BigQueryToBigQueryOperator": _bigquery(reads=("source_project_dataset_tables",), writes=_BIGQUERY_DESTINATION),
    "BigQueryToPostgresOperator": _bigquery((), _BIGQUERY_TABLE, ("target_table_name",), "postgres_conn_id"),
    "BigQueryToMySqlOperator": _bigquery((), _BIGQUERY_TABLE, ("database", "target_table_name"), "mysql_conn_id"),
    "BigQueryToMsSqlOperator": _bigquery(
        (), ("source_project_dataset_table",), ("target_table_name",), "mssql_conn_id"
    ),
    "PostgresToGCSOperator": Shape(connection="postgres_conn_id", dialect="postgres"),
    "MySQLToGCSOperator": Shape(connection="mysql_conn_id", dialect="mysql"),
    "MSSQLToGCSOperator": Shape(connection="mssql_conn_id", dialect="tsql"),
    "TrinoToGCSOperator": Shape(connection="trino_conn_id", dialect="trino"),
    "CopyFromExternalStageToSnowflakeOperator": Shape((), writes=_QUALIFIED, dialect="snowflake"),
    "DatabricksCopyIntoOperator": Shape((), writes=("catalog", "schema", "table_name"), dialect="databricks"),
    "HiveOperator": Shape(("hql",), dialect="hive", schema="schema"),
    "SparkSqlOperator": Shape(dialect="spark"),
}
_DIALECT_IN_NAME = re.compile("postgres|redshift|snowflake|bigquery|databricks|mysql|trino|sqlite|duckdb")
_DBT_COMMAND = re.compile(r"dbt\w*\W*\s(?:[^;&|\n]*\s)?(?:run|build|seed|snapshot|retry)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"([\w+.:-]+:)?/")


def shape_of(task: TaskOutline) -> Shape:
    """Any other operator with a field `sql` runs it."""
    if known := next((_SHAPES[name] for name in task.classes if name in _SHAPES), None):
        return known
    hinted = _DIALECT_IN_NAME.search(task.classes[0].lower())
    return Shape(dialect=hinted[0] if hinted else "")


def value_at(fields: Mapping[str, Any], path: str) -> Any:
    """Some operators keep an argument under its name with an underscore before it."""
    value: Any = fields
    for key in path.split("."):
        value = value.get(key, value.get(f"_{key}")) if isinstance(value, Mapping) else None
    return value


def runs_dbt(task: TaskOutline) -> bool:
    """What such a task reads is in the dbt project, which is judged model by model."""
    command = task.fields.get("bash_command")
    return task.module.startswith("cosmos.") or (isinstance(command, str) and bool(_DBT_COMMAND.search(command)))


def table_of_asset(uri: str) -> TableName:
    """Nothing for an asset that is no table, folder, file or topic.

    >>> table_of_asset("postgres://host:5432/shop/mart/orders"), table_of_asset("bigquery://shop/mart/orders")
    (('shop', 'mart', 'orders'), ('shop', 'mart', 'orders'))
    """
    from foreshock._estate.addresses import identify  # Every task loads this module, and few need it.

    # An asset with only a name is a mere signal.
    return identify(uri) if _ADDRESS.match(uri) else ()
