"""What the sensor sends to warehouses that cannot run here, through a hook that behaves as their providers' do."""

import sys
from types import SimpleNamespace

import pytest
import sqlglot

from foreshock._estate import Node, Query
from foreshock._sql import Scopes
from foreshock.errors import ForeshockError
from foreshock_airflow._checks.connections import Connections, Route
from foreshock_airflow._checks.dbt_run import _why_no_answer
from foreshock_airflow._checks.finding import OutOfReachError
from foreshock_airflow._checks.live import Inputs
from foreshock_airflow._checks.warehouse import live_columns


class Hook:
    """It keeps its connection, as Databricks' does, and speaks legacy SQL unless told not to, as BigQuery's does."""

    def __init__(self, rows=(), refusal=""):
        self.rows, self.refusal, self.sent = rows, refusal, []
        self.use_legacy_sql, self.connection = True, None

    def get_conn(self):
        if self.refusal:
            raise RuntimeError(self.refusal)
        assert not self.use_legacy_sql
        cursor = SimpleNamespace(execute=self.sent.append, fetchall=lambda: self.rows, description=(), close=list)
        self.connection = SimpleNamespace(cursor=lambda: cursor, close=list)
        return self.connection


def columns(hook, dialect, sql):
    task = Node(id="airflow.d.t", name="d.t", tool="airflow", type="task", dialect=dialect, queries=(Query(sql),))
    return live_columns(hook, "lake", dialect, Inputs([task], [], Scopes()).of(task), 10)


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [
        ("bigquery", "from lake.Sales.INFORMATION_SCHEMA.COLUMNS where is_hidden = 'NO'"),
        ("snowflake", "from lake.INFORMATION_SCHEMA.COLUMNS where table_schema in ('SALES', 'Sales')"),
        ("databricks", "full_data_type"),
        ("redshift", "from svv_columns where lower(table_schema) in ('sales')"),
        ("trino", "where table_schema in ('sales') and table_name in ('t0', 't1', "),
    ],
)
def test_one_query_reads_every_input_and_leaves_the_tasks_hook_alone(dialect, expected):
    hook = Hook([("Sales", f"T{number}", "id", "DATE", 0, 1) for number in range(201)])
    found = columns(hook, dialect, ";".join(f"select id from lake.Sales.T{number}" for number in range(201)))
    assert [len(each) for each in found.values()] == [1] * 201
    [sql] = hook.sent
    assert expected in sql
    assert sqlglot.parse_one(sql, dialect).selects[2].name == "column_name"
    assert (hook.use_legacy_sql, hook.connection) == (True, None)


@pytest.mark.parametrize(
    ("message", "waits"),
    [
        ('FATAL: password authentication failed for user "me"', False),
        ("250001 (08001): Failed to connect to DB: acme:443. Incorrect username or password was specified.", False),
        ("(1045, \"Access denied for user 'me'@'here' (using password: YES)\")", False),
        ("Connection refused", True),
        ("FATAL: the database system is starting up", True),
    ],
)
def test_only_a_refused_login_ends_the_wait(message, waits):
    with pytest.raises(ForeshockError) as raised:
        columns(Hook(refusal=message), "postgres", "select id from sales.orders")
    assert isinstance(raised.value, OutOfReachError) == waits
    assert isinstance(_why_no_answer(f"Database Error\n  {message}"), OutOfReachError) == waits


def test_a_google_cloud_connection_leads_to_bigquerys_hook(monkeypatch):
    provider = SimpleNamespace(BigQueryHook=lambda **options: SimpleNamespace(get_records=None, **options))
    monkeypatch.setitem(sys.modules, "airflow.providers.google.cloud.hooks.bigquery", provider)
    monkeypatch.setenv("AIRFLOW_CONN_GCP", '{"conn_type": "google_cloud_platform"}')
    dag = SimpleNamespace(task_dict={"t": SimpleNamespace(impersonation_chain="robot")})
    task = Node(id="airflow.d.t", name="d.t", tool="airflow", type="task", attributes={"task_id": "t"})
    hook = Connections(dag, None, [task]).hook(Route("gcp", "bigquery", ()), [task])
    assert (hook.gcp_conn_id, hook.use_legacy_sql, hook.impersonation_chain) == ("gcp", False, "robot")


def test_a_comment_does_not_decide_a_datasets_letter_case():
    hook = Hook([("sales", "orders", "id", "DATE", 0, 1)])
    columns(hook, "bigquery", "-- Copies Lake.Sales.Orders\nselect id from lake.sales.orders")
    assert "lake.sales.INFORMATION_SCHEMA" in hook.sent[0]
