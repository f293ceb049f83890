"""OpenLineage events, from files and into the store, and our own lineage as events."""

import gzip
import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace

from foreshock._estate import Node, Query
from foreshock._estate.joining import join
from foreshock._impact import World
from foreshock._server import Keys, OwnAccess, Service, create_app
from foreshock._sql import Scopes
from foreshock._store import Environment
from foreshock._store.sql_store import SqlStore
from foreshock._walk.export import Export
from foreshock._walk.export_names import DatasetNames
from foreshock._walk.tables import Limits
from foreshock._walk.tracing import trace_column
from support.estates import ask, model, verdicts
from support.events import NOW, ORDERS, PG, TOTALS, USERS, dataset, event, field, lineage, rollup, schema
from support.scanning import beside, scanned, table
from support.served import task

TABLES = table("orders", "id, price, status, note"), table("users", "id, name")
JOB = "spark.etl.rollup"


def lines(events):
    return "".join(json.dumps(each) + "\n" for each in events)


def read(root, events):
    return scanned(root, {"events.jsonl": lines(events)}, "openlineage")


def verdict(root, events, question, job=JOB):
    return verdicts(ask(beside(root, read(root, events), *TABLES), question)).get(job)


@pytest.mark.parametrize(
    ("question", "expected", "words"),
    [
        ("drop orders.price", "breaks", "`price` in what feeds `total` would no longer exist in orders"),
        ("drop orders.status", "breaks", "`status` in its filter would no longer exist in orders"),
        ("logic orders.status", "drifts", "`status` in its filter"),
        ("drop orders.note", None, ""),
        ("add orders.more", None, ""),
    ],
)
def test_column_lineage(tmp_path, question, expected, words):
    found = read(tmp_path, [event("START"), rollup()])
    (tmp_path / "events.jsonl").unlink()
    job = {node.id: node for node in ask(beside(tmp_path, found, *TABLES), question).report().affected_nodes}.get(JOB)
    assert (job and job.verdict) == expected
    if job:
        evidence = job.evidence[0]
        assert (evidence.file, evidence.line, evidence.code, job.owner_team) == ("events.jsonl", 2, None, "growth")
        assert words in evidence.message


def test_what_spark_repeats_under_every_field_is_no_part_of_the_value(tmp_path):
    world = beside(tmp_path, read(tmp_path, [rollup()]), *TABLES)
    walk = trace_column(world, world.estate.find("totals"), "total", "upstream", Limits())
    assert walk.columns[1].expressions == ["made from orders.price"]
    assert {each.column for each in walk.columns} == {"total", "price"}
    assert [step.expressions for step in walk.steps if step.role == "rows"] == [["filtered by orders.status"]]


def test_only_the_input_without_column_facts_is_unproven(tmp_path):
    events = [event("START", inputs=[dataset(USERS, schema=schema("id", "name"))]), rollup()]
    assert verdict(tmp_path, events, "drop users.name") == "unproven"
    assert verdict(tmp_path, events, "drop orders.note") is None
    assert verdict(tmp_path, events, "drop orders.price") == "breaks"


@pytest.mark.parametrize(
    ("sql", "column", "expected"),
    [
        ("insert into marts.totals select sum(price) as total from orders where note = 1", "note", "breaks"),
        ("select sum(price) as total from analytics.orders where note = 1", "note", "breaks"),
        ("select sum(price) as total from analytics.orders", "note", None),
        ("create table marts.totals as select * from orders", "price", "reshaped"),
        ("select price as total from a_view where note = 1", "note", "unproven"),
        ("select price as total from a_view where note = 1", "price", "breaks"),
    ],
)
def test_sql_counts_where_it_tells_all(tmp_path, sql, column, expected):
    output = dataset(TOTALS, columnLineage=lineage(total=[field(ORDERS, "price")]))
    events = [event(inputs=[dataset(ORDERS)], outputs=[output], sql={"query": sql})]
    assert verdict(tmp_path, events, f"drop orders.{column}") == expected


def test_a_folder_is_its_table_by_a_symlink_and_a_dataset_event_names_the_owner(tmp_path):
    folder = {"namespace": "s3://lake", "name": "orders"}
    link = {"identifiers": [{"namespace": "hive://store", "name": "analytics.orders", "type": "TABLE"}]}
    output = dataset(TOTALS, columnLineage=lineage(total=[folder | {"field": "price"}]))
    about = [folder | {"facets": {"symlinks": link}}, dataset(TOTALS, ownership={"owners": [{"name": "team:bi"}]})]
    events = [event(inputs=[folder], outputs=[output]), *({"eventTime": NOW.isoformat(), "dataset": d} for d in about)]
    report = ask(beside(tmp_path, read(tmp_path, events), *TABLES), "drop orders.price").report()
    assert [(node.verdict, node.owner_team) for node in report.affected_nodes] == [
        ("breaks", "growth"),
        ("blocked", "bi"),
    ]


HISTORY = [
    rollup("old", 50, "note"),
    event("START", "good", 31, inputs=[dataset(ORDERS)]),
    rollup("good", 30) | {"eventType": "RUNNING"},
    event("COMPLETE", "good", 29),
    event("START", "bad", 10, inputs=[dataset(ORDERS)]),
    event("FAIL", "bad", 9),
]


def test_the_last_complete_run_counts_in_any_order(tmp_path):
    assert [verdict(tmp_path, HISTORY, f"drop orders.{name}") for name in ("price", "note")] == ["breaks", None]
    many = [*HISTORY, *(rollup(f"r{n}", 60 + n, f"c{n}") for n in range(450))]
    results = []
    for seed in range(3):
        mixed = random.Random(seed).sample(many + HISTORY, len(many + HISTORY))
        found = scanned(tmp_path, {"a.jsonl": lines(mixed[::2]), "events.jsonl": lines(mixed[1::2])}, "openlineage")
        results.append([replace(node, file="", first_line=1) for node in found.nodes])
    assert results[0] == results[1] == results[2]


def test_the_actions_of_one_spark_application_add_up(tmp_path):
    events = [rollup("one", 2, "note"), rollup("two", 1)]
    for each in events:
        each["run"]["facets"] = {"parent": {"run": {"runId": "application"}}}
    assert verdict(tmp_path, events, "drop orders.note") == "breaks"


def test_old_facts_are_unproven_though_a_run_has_failed_since(tmp_path):
    events = [rollup("old", 40 * 24 * 60), event("FAIL", "bad", inputs=[dataset(ORDERS)])]
    assert verdict(tmp_path, events, "drop orders.price") == "unproven"


def test_an_old_export_is_judged_as_of_its_last_event_and_says_so(tmp_path):
    events = [rollup("old", 400 * 24 * 60)]
    assert verdict(tmp_path, events, "drop orders.price") == "breaks"
    assert "judged as they were then" in read(tmp_path, events).notes[0]


def source(name, column=None):
    return {"type": "DATASET", "namespace": PG, "name": name} | ({"field": column} if column else {})


@pytest.mark.parametrize("place", ["job", "output", "dataset"])
def test_the_lineage_facet_needs_no_inputs(tmp_path, place):
    facet = {
        "inputs": [source(ORDERS), source(ORDERS, "status"), source(USERS), {"type": "JOB"}],
        "fields": {"total": {"inputs": [source(ORDERS, "price")]}},
    }
    told, job = {
        "job": (event(lineage={"entries": [source(TOTALS) | facet]}), JOB),
        "output": (event(outputs=[dataset(TOTALS, lineage=facet)]), JOB),
        "dataset": (
            {"eventTime": NOW.isoformat(), "producer": "spark", "dataset": dataset(TOTALS, lineage=facet)},
            f"spark.{PG}.{TOTALS}",
        ),
    }[place]
    columns = ("orders.price", "orders.status", "orders.note", "users.name")
    assert [verdict(tmp_path, [told], f"drop {each}", job) for each in columns] == [
        "breaks",
        "breaks",
        None,
        "unproven",
    ]


@pytest.mark.parametrize(("name", "expected"), [(None, "unproven"), ("rollup", "unproven"), ("another", None)])
def test_the_lineage_facet_of_a_job_that_writes_nothing(tmp_path, name, expected):
    entry = {"type": "JOB", "namespace": name and "etl", "name": name, "inputs": [source(ORDERS)]}
    assert verdict(tmp_path, [event(lineage={"entries": [entry]})], "drop orders.note") == expected


def test_a_producers_own_facet_named_lineage_spoils_nothing(tmp_path):
    assert verdict(tmp_path, [rollup(lineage={"entries": "some"})], "drop orders.price") == "breaks"


def test_a_deleted_facet_is_forgotten_in_any_order_and_an_absent_one_is_not(tmp_path):
    def told(minutes_ago, **flag):
        owners = {"owners": [{"name": "team:growth"}], **flag}
        each = event(minutes_ago=minutes_ago, inputs=[dataset(USERS, schema=schema("id") | flag, ownership=owners)])
        each["job"]["facets"]["ownership"] = owners
        return each

    def facts(*events):
        return {fact for node in read(tmp_path, events).nodes for fact in (node.owner, len(node.declared_columns))}

    silent = event(inputs=[dataset(USERS)]) | {"job": {"namespace": "etl", "name": "rollup"}}
    assert facts(told(9), silent) == {"growth", 0, 1}
    assert facts(told(9), told(5, _deleted=True)) == facts(told(5, _deleted=True), told(9)) == {None, 0}


def test_a_job_event_needs_no_run_and_the_producer_names_the_tool(tmp_path):
    static = rollup() | {"job": {"namespace": "etl", "name": "rollup"}, "producer": "https://x.test/integration/flink"}
    del static["run"], static["eventType"]
    assert verdict(tmp_path, [static], "drop orders.price", "flink.etl.rollup") == "breaks"


TWO = [rollup(), event(job="other", inputs=[dataset(USERS)])]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(TWO),
        json.dumps(TWO, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        "\n".join(json.dumps(each, indent=1) for each in TWO),
        gzip.compress(lines(TWO).encode("utf-16")),
        json.dumps([TWO[0] | {"padding": "x" * 200_000}, TWO[1]]),
    ],
    ids=["array", "spread", "in turn", "gzip", "large"],
)
def test_forms_of_file(tmp_path, content):
    found = scanned(tmp_path, {"events": content}, "openlineage")
    assert ([node.name for node in found.nodes if node.is_job], found.notes) == (["other", "rollup"], [])


@pytest.mark.parametrize("bad", ['{"eventTime": "20', "text", '{"eventTime": "x", "job": 1}', '{"a":' * 5000])
def test_one_bad_line_hides_no_other(tmp_path, bad):
    found = scanned(tmp_path, {"e.jsonl": f"{lines(TWO[:1])}{bad}\n{lines(TWO[1:])}"}, "openlineage")
    assert [(node.name, node.first_line) for node in found.nodes if node.is_job] == [("other", 3), ("rollup", 1)]
    assert "e.jsonl" in found.notes[0] and "line 2" in found.notes[0]


def test_a_cut_archive_gives_what_it_holds(tmp_path):
    packed = gzip.compress(lines(rollup(f"r{n}") for n in range(400)).encode())
    found = scanned(tmp_path, {"e.gz": packed[:-100]}, "openlineage")
    assert JOB in [node.id for node in found.nodes] and "damaged" in found.notes[0]


def test_our_own_models_and_tasks_count_once(tmp_path):
    reads = {"inputs": [dataset(ORDERS)]}
    events = [
        event(job="shop.analytics.shop.users", tool="DBT", outputs=[dataset(USERS)], **reads),
        event(job="test.shop.unique_orders_id", tool="DBT", **reads),
        event(job="model.other.copy", tool="DBT", outputs=[dataset("shop.other.copy")], **reads),
        event(job="daily.send", tool="AIRFLOW", **reads),
        rollup() | {"job": event(job="daily.python", tool="AIRFLOW")["job"]},
    ]
    models = [replace(each, id=f"model.shop.{each.name}") for each in TABLES]
    silent = Node(id="airflow.daily.python", name="daily.python", tool="airflow", type="task")
    tasks = [task("daily", "send", f"select price from {ORDERS}"), silent]
    world = World(join(models, [*tasks, *read(tmp_path, events).nodes]), Scopes())
    found = {key: each for key, each in verdicts(ask(world, "drop orders.price")).items() if key[:6] != "table."}
    assert found == {"airflow.daily.send": "breaks", silent.id: "breaks", "dbt.etl.model.other.copy": "unproven"}


@pytest.fixture
def served(tmp_path):
    store = SqlStore.under(tmp_path)
    app = create_app(Service(lambda: store), OwnAccess(Keys(["read"], ["publish"])), 20_000)
    return store, TestClient(app, headers={"Authorization": "Bearer publish", "Content-Type": "application/json"})


def test_the_store_comes_to_the_same_and_ages(served, monkeypatch):
    (store, client), production = served, Environment.named()
    for each in [*reversed(HISTORY), *HISTORY]:
        assert client.post("/api/v1/lineage", json=each).json() == {"events": 1}

    def answer(column):
        world = World(join(TABLES, store.consumers(production)), Scopes())
        return verdicts(ask(world, f"drop orders.{column}")).get(JOB)

    assert (answer("price"), answer("note")) == ("breaks", None)
    runs = store.latest_runs(production)[JOB], store.successful_runs(production, [JOB])[JOB]
    assert [(run.run_id, run.state) for run in runs] == [("bad", "failed"), ("good", "success")]
    monkeypatch.setattr("foreshock._store.rows.now", lambda: datetime.now(timezone.utc) + timedelta(40))
    assert answer("note") == "unproven"
    assert store.forget(JOB) == [JOB]
    client.post("/api/v1/lineage", json=[rollup("again", 100)])
    assert store.latest_runs(production)[JOB].run_id == "again"


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (json.dumps(rollup()), {"Authorization": "Bearer read"}, 403),
        (json.dumps([rollup(), {"eventTime": NOW.isoformat()}]), {}, 400),
        (json.dumps(rollup() | {"eventTime": "today"}), {}, 400),
        (b"not gzip", {"Content-Encoding": "gzip"}, 400),
        (gzip.compress(b" " * 30_000, mtime=0), {"Content-Encoding": "gzip"}, 413),
    ],
    ids=["read key", "no job", "no time", "not gzip", "large unpacked"],
)
def test_refusals_store_nothing(served, body, headers, status):
    store, client = served
    assert client.post("/api/v1/lineage", content=body, headers=headers).status_code == status
    assert store.consumers(Environment.named()) == []


@contextmanager
def serving(folder, **variables):
    command = [sys.executable, "-m", "foreshock", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def test_the_official_client_sends_from_many_threads(tmp_path):
    from openlineage.client import OpenLineageClient, event_v2
    from openlineage.client.transport.http import HttpConfig, HttpTransport

    run = event_v2.Run("0190c2f0-0000-7000-8000-000000000001")
    variables = {"FORESHOCK_API_KEY": "a-long-key", "FORESHOCK_STORE": f"sqlite:///{tmp_path}/store.db"}

    def send(number):
        reads = [event_v2.InputDataset(PG, f"shop.raw.t{number}")]
        job, kind = event_v2.Job("etl", "load"), event_v2.RunState.RUNNING
        client.emit(event_v2.RunEvent(eventTime=NOW.isoformat(), eventType=kind, run=run, job=job, inputs=reads))

    with serving(tmp_path, **variables) as url, ThreadPoolExecutor(6) as pool:
        settings = {"url": url, "compression": "gzip", "auth": {"type": "api_key", "apiKey": "a-long-key"}}
        client = OpenLineageClient(transport=HttpTransport(HttpConfig.from_dict(settings | {"timeout": 60})))
        list(pool.map(send, range(12)))
    (job,) = SqlStore(variables["FORESHOCK_STORE"]).consumers(Environment.named())
    assert sorted(job.parents) == sorted(f"shop.raw.t{number}" for number in range(12))


@pytest.mark.parametrize("with_sql", [True, False])
def test_an_export_reads_back_with_the_same_breaks(tmp_path, with_sql):
    inner = f"select id, price from {ORDERS} where status = 1"
    sql = f"select sum(o.price) as total from inner_ o join {USERS} u on u.id = o.id"
    totals = {"relation": ("shop", "marts", "totals"), "dialect": "postgres"}
    models = [
        model("inner_", inner, parents=("orders",), materialization="ephemeral", dialect="postgres"),
        model("totals", sql, parents=("inner_", "users"), **totals),
    ]
    if with_sql:
        whole = Query(sql.replace("inner_", f"({inner})"))
        models = [replace(models[1], queries=(whole,), parents=("orders", "users"))]
    world = World(join([*TABLES, *models], []), Scopes())
    events = list(Export(world, DatasetNames("postgres", "db"), "ours", NOW).events())
    (output,) = events[-1]["outputs"]
    facet = output["facets"]["columnLineage"]
    assert (output["namespace"], output["name"], "sql" in events[-1]["job"]["facets"]) == (PG, TOTALS, with_sql)
    assert facet["fields"] == {
        "total": {"inputFields": [field(ORDERS, "price") | {"transformations": [{"type": "DIRECT"}]}]}
    }
    assert {(each["name"], each["field"], each["transformations"][0].get("subtype")) for each in facet["dataset"]} == {
        (ORDERS, "status", "FILTER"),
        (ORDERS, "id", "JOIN"),
        (USERS, "id", "JOIN"),
    }
    asked = ("orders.price", "orders.status", "users.id", "orders.note", "users.name")
    found = [verdict(tmp_path, events, f"drop {column}", "dbt.ours.totals") for column in asked]
    assert found == ["breaks", "breaks", "breaks", None, None]


@pytest.mark.parametrize(
    ("adapter", "host", "relation", "expected"),
    [
        ("redshift", "main.eu-west-1", ("a", "b", "c"), ("redshift://main.eu-west-1:5439", "a.b.c")),
        ("snowflake", "org-account", ("a", "b", "c"), ("snowflake://org-account", "A.B.C")),
        ("bigquery", None, ("a", "b", "c"), ("bigquery", "a.b.c")),
        ("postgres", "db:6543", ("s3://lake/x/y",), ("s3://lake", "x/y")),
        ("postgres", None, ("file:///data/x",), ("file", "/data/x")),
    ],
)
def test_exported_names(adapter, host, relation, expected):
    assert tuple(DatasetNames(adapter, host).of(replace(TABLES[0], relation=relation)).values()) == expected
