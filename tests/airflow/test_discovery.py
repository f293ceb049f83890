"""DAG files become consumers: through Airflow's own serialization and metadata, and through `sync`."""

import json
import sys
from pathlib import Path
from subprocess import run
from textwrap import dedent

import pytest
from airflow.utils.session import create_session
from sqlalchemy import text

from foreshock._estate.joining import join
from foreshock._impact import World
from foreshock._readers.credentials import without_credentials
from foreshock._sql import Scopes
from foreshock._sql import scopes as scopes_module
from foreshock_airflow._compat import AIRFLOW_3, from_airflow
from foreshock_airflow._discovery import Discovery
from foreshock_airflow._operators import table_of_asset
from foreshock_airflow._outline import of_loaded
from foreshock_airflow._settings import Settings
from foreshock_airflow._sync import sync
from foreshock_airflow._tasks import DagReader, Lookups
from support.estates import ask, model, verdicts

HEAD = """\
import datetime
from airflow import DAG
from airflow.providers.common.compat.assets import Asset
from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.standard.operators.bash import BashOperator as Bash
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
with DAG({dag_id!r}, start_date=datetime.datetime(2020, 1, 1), schedule={schedule}, tags=["money"],
         params={{"mart": "mart"}}, default_args={{"owner": "finance", "conn_id": "shop"}}):
"""
ORDERS = model("orders", "select 1 as id, 1 as status, 1 as total", relation=("shop", "mart", "orders"))
URI = "postgres://db:5432/shop/mart/orders"
PADDING = "-- " + "long " * 1000 + "\n"


class Airflow:
    def __init__(self, folder):
        self.folder = folder
        self.store = Settings.load().open_store()
        self.discovery = Discovery(self.store, Settings.load().environment)

    def write(self, body, dag_id="d", schedule="None"):
        lines = "".join(f"    {line}\n" for line in dedent(body).strip().split("\n"))
        (self.folder / f"{dag_id}.py").write_text(HEAD.format(dag_id=dag_id, schedule=schedule) + lines)

    def serialize(self):
        """What the DAG processor does."""
        self.forget()
        if not AIRFLOW_3:
            bag = from_airflow("DagBag")(self.folder, include_examples=False)
            bag.sync_to_db()
        else:
            from airflow.dag_processing.bundles.manager import DagBundlesManager

            DagBundlesManager().sync_bundles_to_db()
            bag = from_airflow("DagBag")(self.folder, bundle_path=self.folder)
            sys.modules[type(bag).__module__].sync_bag_to_db(bag, "dags-folder", None)
        assert not bag.import_errors

    def forget(self):
        self.execute(*(f"delete from {table}" for table in ("serialized_dag", "dag_code", "import_error")))
        self.execute(*(["delete from dag_version"] if AIRFLOW_3 else []))

    def execute(self, *statements):
        with create_session() as session:
            for statement in statements:
                session.execute(text(statement))

    def discover(self):
        self.serialize()
        assert not self.discovery.run().failed
        return self.nodes()

    def sync(self):
        assert not sync(Settings.load(), self.folder).failed
        return self.nodes()

    def nodes(self):
        return {node.name: node for node in self.store.consumers(Settings.load().environment)}

    def ask(self, change):
        return ask(World(join([ORDERS], self.nodes().values()), Scopes()), change)


@pytest.fixture
def airflow(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", f"sqlite:///{tmp_path}/store.db")
    monkeypatch.setenv("AIRFLOW__CORE__DAGS_FOLDER", str(tmp_path / "dags"))
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", "postgres://loader:hunter2hunter2@db/shop")
    monkeypatch.setenv("AIRFLOW_CONN_LAKE", "snowflake://loader@/raw?database=lake")
    monkeypatch.setenv("AIRFLOW_VAR_MART", "mart")
    monkeypatch.setenv("AIRFLOW_VAR_PARTNER", "hunter2hunter2")
    monkeypatch.setenv("AIRFLOW_VAR_API_SECRET", "hunter2hunter2")
    (tmp_path / "dags/sql").mkdir(parents=True)
    found = Airflow(tmp_path / "dags")
    yield found
    found.forget()


# What dropping orders.status does to a task with these arguments.
CASES = {
    "inline": ('sql="select status from mart.orders"', "breaks"),
    "other_column": ('sql="select id from mart.orders"', None),
    "other_schema": ('sql="select status from orders"', None),
    "other_database": ('sql="select status from mart.orders", database="old"', None),
    "other_connection": ('sql="select status from mart.orders", conn_id="lake"', None),
    "search_path": ('sql="select status from orders", hook_params={"options": "-c search_path=mart"}', "breaks"),
    "temporary": ('sql=["create temp table t as select * from mart.orders -- all", "select status from t;"]', "breaks"),
    "file": ('sql="sql/q.sql"', "breaks"),
    "included": ("""sql="{% include 'sql/q.sql' %}" """, "breaks"),
    "params": ('sql="select {{ params.c }} from {{ params.mart }}.orders", params={"c": "status"}', "breaks"),
    "default": ("""sql="select {{ params.c | default('id') }} from mart.orders" """, None),
    "dates": ("""sql="select id, '{{ macros.ds_add(ds, 1) }}' d, {{ logical_date.year }} y from mart.orders" """, None),
    "variable": ('sql="select status from {{ var.value.mart }}.orders"', "breaks"),
    "in_a_string": ("""sql="select id, '{{ var.value.partner }}{{ conn.shop.password }}' from mart.orders" """, None),
    "secret_name": ('sql="select {{ var.value.api_secret }} from mart.orders"', "unproven"),
    "unknown_value": ('sql="select id from mart.orders where id > {{ ti.xcom_pull() }}"', "unproven"),
    "proven_anyway": ('sql="select status from mart.orders where id > {{ ti.xcom_pull() }}"', "breaks"),
    "unknown_schema": ('sql="select id from {{ dag_run.conf.s }}.orders"', "unproven"),
    "unknown_branch": ('sql="select {% if dag_run.conf.a %}status,{% endif %} id from mart.orders"', "unproven"),
    "bad_template": ('sql="select {{ id from mart.orders"', "unproven"),
    "bound": ('sql="select id from shop.mart.orders where id in %(a)s and id > %s", conn_id="lake"', None),
    "long_literal": (f"sql={PADDING + 'select status from mart.orders'!r}", "breaks"),
    "long_file": ('sql="sql/long.sql"', "breaks"),
    "covered_inlet": (f'sql="select id from mart.orders", inlets=[Asset("{URI}")]', None),
}
OTHERS = {
    "mapped": ('Sql.partial(task_id="mapped").expand(sql=["select 1", "sql/q.sql"])', "breaks"),
    "inlet": (f'Bash(task_id="inlet", bash_command="x", inlets=[Asset("{URI}")])', "unproven"),
    "dbt": (f'Bash(task_id="dbt", bash_command="/v/bin/dbt build", inlets=[Asset("{URI}")])', None),
    "transfer": (
        'GenericTransfer(task_id="transfer", sql="select status from mart.orders", source_conn_id="shop",'
        ' destination_conn_id="lake", destination_table="copy")',
        "breaks",
    ),
}


@pytest.mark.parametrize("way", ["discover", "sync"])
def test_what_each_kind_of_task_reads(airflow, way, tmp_path):
    (airflow.folder / "sql/q.sql").write_bytes(
        b"\xef\xbb\xbfselect id,\r\n  status\r\nfrom {{ params.mart }}.orders\r\n"
    )
    (airflow.folder / "sql/long.sql").write_text(PADDING + "select status, 2 from mart.orders")
    tasks = [f'Sql(task_id="{name}", {arguments})' for name, (arguments, _) in CASES.items()]
    airflow.write("\n".join(tasks + [code for code, _ in OTHERS.values()]))
    nodes = getattr(airflow, way)()
    report = airflow.ask("drop orders.status")

    found = {name.removeprefix("airflow.d."): verdict for name, verdict in verdicts(report).items()}
    expected = {name: verdict for name, (_, verdict) in (CASES | OTHERS).items() if verdict}
    assert {name: verdict for name, verdict in found.items() if "." not in name} == expected
    places = {node.name: (node.evidence[0].file, node.evidence[0].line) for node in report.report().affected_nodes}
    assert (places["d.inline"], places["d.file"]) == (("d.py", 11), ("sql/q.sql", 2))
    assert (nodes["d.inline"].owner, nodes["d.inline"].tags) == ("finance", ("money",))
    assert nodes["d.transfer"].writes == ("lake.raw.copy",)
    assert "hunter2" not in repr(nodes)


def test_a_task_with_no_owner_takes_that_of_its_file(airflow):
    (airflow.folder / ".git").mkdir()
    (airflow.folder / "CODEOWNERS").write_text("/d.py @org/data\n")
    airflow.write('Sql(task_id="a", sql="select 1", owner="airflow")\nSql(task_id="b", sql="select 1")')
    assert {name: node.owner for name, node in airflow.sync().items()} == {"d.a": "@org/data", "d.b": "finance"}


def test_cut_sql_is_unproven_and_never_replaces_whole_sql(airflow):
    task = f'Sql(task_id="t", sql="select id from mart.orders\\n" + {PADDING!r} + "where status = 1")'
    airflow.write(task)
    airflow.discover()
    assert verdicts(airflow.ask("drop orders.status")) == {"airflow.d.t": "unproven"}
    airflow.sync()
    airflow.discovery.run()
    assert verdicts(airflow.ask("drop orders.status")) == {"airflow.d.t": "breaks"}
    airflow.execute("update serialized_dag set dag_hash = 'other'")
    assert airflow.discovery.run().published == ["d"]
    assert verdicts(airflow.ask("drop orders.status")) == {"airflow.d.t": "breaks"}


def test_a_table_past_the_cut_stays_in_doubt_after_an_edit(airflow):
    task = f'Sql(task_id="t", sql={PADDING!r} + "select status from mart.orders")'
    airflow.write(task)
    airflow.sync()
    airflow.write(task + "  # edited")
    airflow.discover()
    assert verdicts(airflow.ask("drop orders.status")) == {"airflow.d.t": "unproven"}


def test_a_fix_past_the_cut_of_a_file_is_seen(airflow):
    file = airflow.folder / "sql/long.sql"
    file.write_text(PADDING + "select status from mart.orders")
    airflow.write('Sql(task_id="t", sql="sql/long.sql")')
    airflow.discover()
    assert airflow.discovery.run().published == []
    file.write_text(PADDING + "select id from mart.orders")
    airflow.discovery.run()
    assert verdicts(airflow.ask("drop orders.status")) == {}


def test_dependencies_between_dags(airflow):
    airflow.write(
        """
        first = Sql(task_id="load", sql="select status from mart.orders", outlets=[Asset("s3://bucket/orders")])
        first >> TriggerDagRunOperator(task_id="start", trigger_dag_id="triggered")
        """
    )
    airflow.write('Bash(task_id="t", bash_command="x")', "triggered")
    airflow.write('Bash(task_id="t", bash_command="x")', "scheduled", '[Asset("s3://bucket/orders")]')
    airflow.write('ExternalTaskSensor(task_id="t", external_dag_id="d")', "waiting")
    parents = {name: node.parents for name, node in airflow.discover().items()}
    assert parents == {
        "d.load": ("shop.mart.orders",),
        "d.start": ("airflow.d.load",),
        "triggered.t": ("airflow.d.start",),
        "scheduled.t": ('"s3://bucket/orders"', "airflow.d.load"),
        "waiting.t": ("airflow.d.start",),
    }
    assert verdicts(airflow.ask("drop orders.status"))["airflow.waiting.t"] == "blocked"


def test_unchanged_dags_are_skipped_and_removed_ones_dropped(airflow, monkeypatch):
    for dag_id in ("kept", "gone", "failing"):
        airflow.write('Sql(task_id="t", sql="select status from mart.orders")', dag_id)
    airflow.discover()
    monkeypatch.setattr(scopes_module, "_lower_packed", None)
    assert Discovery(airflow.store, Settings.load().environment).run().unchanged == 3

    # Airflow marks both alike.
    stale = "is_stale = 1" if AIRFLOW_3 else "is_active = 0"
    airflow.execute(
        f"update dag set {stale} where dag_id in ('gone', 'failing')",
        "insert into import_error (filename) select fileloc from dag where dag_id = 'failing'",
    )
    assert airflow.discovery.run().removed == ["gone"]
    assert set(airflow.nodes()) == {"kept.t", "failing.t"}


def test_a_changed_connection_is_noticed(airflow, monkeypatch):
    airflow.write('Sql(task_id="t", sql="select 1 from orders")')
    airflow.discover()
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", "mysql://db/store")
    airflow.discovery.run()
    assert airflow.nodes()["d.t"].parents == ("store.orders",)


def test_sync_keeps_the_facts_of_a_file_that_fails_to_import(airflow, fresh_airflow_env):
    for dag_id in ("failing", "good"):
        airflow.write('Sql(task_id="t", sql="select 1")', dag_id)
    airflow.sync()
    airflow.write("import missing_module", "failing")
    airflow.write('print("noise"); Sql(task_id="new", sql="select 2")', "good")
    command = [Path(sys.executable).with_name("foreshock"), "airflow", "sync", "--json"]
    done = run(command, env=fresh_airflow_env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, json.loads(done.stdout)["published"]) == (2, ["good"]), done.stderr
    assert "failing.py" in done.stderr
    assert "missing_module" in done.stderr
    assert set(airflow.nodes()) == {"failing.t", "good.new"}


@pytest.mark.parametrize(
    ("operator", "fields", "parents", "writes"),
    [
        ("S3ToRedshiftOperator", {"schema": "raw", "table": "t"}, (), ("raw.t",)),
        ("BigQueryGetDataOperator", {"table_project_id": "p", "dataset_id": "d", "table_id": "t"}, ("p.d.t",), ()),
        ("DatabricksCopyIntoOperator", {"_catalog": "c", "_schema": "s", "table_name": "t"}, (), ("c.s.t",)),
        ("AthenaOperator", {"database": "raw", "query": "select a from t"}, ("raw.t",), ()),
        ("HiveOperator", {"schema": "raw", "hql": "select a from t"}, ("raw.t",), ()),
        ("SqlToS3Operator", {"sql_hook_params": {"schema": "raw"}, "query": "select a from t"}, ("raw.t",), ()),
        (
            "BigQueryToMySqlOperator",
            {"dataset_id": "d", "table_id": "t", "database": "copy", "target_table_name": "u"},
            ("d.t",),
            ("copy.u",),
        ),
        ("RedshiftToS3Operator", {"schema": "raw", "table": "t"}, ("raw.t",), ()),
        ("RedshiftToS3Operator", {"table": "t", "select_query": "select a from s.u"}, ("s.u",), ()),
        (
            "BigQueryToBigQueryOperator",
            {"source_project_dataset_tables": ["p:d.a", "p.d.b"], "destination_project_dataset_table": "p.d.c$2020"},
            ("p.d.a", "p.d.b"),
            ("p.d.c",),
        ),
        (
            "BigQueryInsertJobOperator",
            {
                "configuration": {
                    "query": {
                        "query": "select a from `p.d.a`",
                        "destinationTable": {"projectId": "p", "datasetId": "d", "tableId": "b"},
                    }
                }
            },
            ("p.d.a",),
            ("p.d.b",),
        ),
    ],
)
def test_operators_of_other_providers(operator, fields, parents, writes):
    from airflow.providers.standard.operators.empty import EmptyOperator

    from airflow import DAG

    with DAG("d", schedule=None) as dag:
        vars(type(operator, (EmptyOperator,), {})(task_id="t")).update(fields)
    [node] = DagReader(of_loaded(dag), Lookups()).nodes()
    assert (node.parents, node.writes) == (parents, writes)


def test_an_export_to_a_bucket_reads_through_its_other_connection():
    from airflow.providers.standard.operators.empty import EmptyOperator

    from airflow import DAG

    with DAG("d", schedule=None) as dag:
        vars(EmptyOperator(task_id="t")).update(sql="select a from t", gcp_conn_id="bucket", oracle_conn_id="erp")
    [node] = DagReader(of_loaded(dag), Lookups()).nodes()
    assert node.attributes["conn_id"] == "erp"


@pytest.mark.parametrize(
    ("uri", "table"),
    [
        ("snowflake://account/DB/Mart/Orders", ("db", "mart", "orders")),
        ("bigquery://project/mart/orders", ("project", "mart", "orders")),
        ("postgres://host:5432/shop.mart.orders", ("shop", "mart", "orders")),
        ("mysql://host:3306/shop/orders", ("shop", "orders")),
        ("s3://bucket/mart/orders/", ("s3://bucket/mart/orders",)),
        ("orders.ready", ()),
    ],
)
def test_assets_that_are_tables(uri, table):
    assert table_of_asset(uri) == table


@pytest.mark.parametrize(
    "sql",
    [
        "copy t from 's3://b/k' credentials 'aws_access_key_id=A;aws_secret_access_key=hunter2'",
        "copy t from 's3://b/k' access_key_id 'A' secret_access_key 'hunter2'",
        "copy into t from @s credentials = (aws_key_id='A' aws_secret_key='hunter2')",
        "select * from dblink('host=db password=hunter2', 'select 1')",
        "attach 'postgres://me:hunter2@db/shop'",
        "create user reader with password 'hunter2'",
    ],
)
def test_credentials_are_left_out(sql):
    assert "hunter2" not in without_credentials(sql)


def test_sql_that_only_speaks_of_credentials_stays():
    sql = "select token, password from users where kind = 'token' or status = 'new' and password=old_password"
    assert without_credentials(sql) == sql
