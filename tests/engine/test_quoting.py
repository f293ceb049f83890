"""Readers write SQL, so a name in our quotes must be a name to each dialect, and not a string."""

import pytest
import sqlglot

from foreshock._estate.names import quoted_name
from foreshock._sql.dialects import quote_of, rules_for

DIALECTS = """
    athena bigquery clickhouse databricks doris duckdb hive mariadb mysql oracle postgres redshift snowflake spark
    sqlite sqlserver starrocks trino
"""


@pytest.mark.parametrize("dialect", DIALECTS.split())
def test_a_quoted_name_is_read_as_a_column(dialect):
    sql = f"select {quoted_name(['order date'], quote_of(dialect))} from t"
    [item] = sqlglot.parse_one(sql, read=rules_for(dialect).parser).expressions
    assert (item.key, item.name) == ("column", "order date")
