import pytest
from msgspec.structs import replace

from foreshock._estate import Node, Query
from foreshock._estate.addresses import dataset, identify
from foreshock._estate.aliases import alias_nodes, carrying
from foreshock._estate.joining import join
from foreshock._estate.names import spelled
from foreshock._gate.outline import publish_outline
from foreshock._impact import World
from foreshock._project import StoredProject
from foreshock._readers.dbt.artifacts import Resource
from foreshock._readers.dbt.locations import external_locations
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from foreshock._store import Environment, open_store
from foreshock.errors import UnknownNameError
from foreshock.models import ChangeKind
from support.estates import ask, verdicts
from support.scanning import table

ORDERS = replace(table("orders", "id, status text"), id="model.orders")
RAW = replace(table("raw_orders", "id, status text"), type="source", relation=("shop", "raw", "orders"))


def job(sql, name="j", **facts):
    node = Node(id=f"spark.{name}", name=name, tool="spark", type="job", dialect="spark", queries=(Query(sql),))
    return with_tables(replace(node, **facts), Scopes())


def dropping_status(*jobs, aliases=None):
    estate = join([ORDERS, RAW, *alias_nodes(aliases or {})], jobs)
    return verdicts(ask(World(estate, Scopes()), "drop orders.status"))


@pytest.mark.parametrize(
    "names",
    [
        ['Shop."Mart".ORDERS', "postgres://me:pw@host:5432/shop/mart/orders", ("postgres://a:1", "shop.mart.orders")],
        ["`p-1.mart.orders`", "bigquery://p-1/mart/orders", ("bigquery", "p-1.mart.orders")],
        ["mart.orders", ("arn:aws:glue:eu-west-1:1", "table/mart/orders"), ("hive://host:9083", "mart.orders")],
        ["s3://b/k.v2", "S3A://key:secret@b//k.v2/", "s3://b/k.v2/day=1/*.parquet", ("s3://b", "/k.v2")],
        ["gs://b/k", "gcs://b/k/", ("gs://b", "k")],
        ["abfss://c@a.dfs.core.windows.net/k", "wasbs://c@a.blob.core.windows.net/k?sig=1"],
        ["dbfs:/mnt/k", "/dbfs/mnt/k/", ("dbfs", "/mnt/k")],
        ["/data/a b", "file:/data/x/../a%20b/", "file://localhost/data/a b", ("file", "/data/a b")],
        ["kafka://a:9092,b:9092/shop.orders", "kafka://shop.orders", ("kafka://a:9092", "shop.orders")],
    ],
)
def test_the_names_of_one_table(names):
    [name] = {identify(each) if isinstance(each, str) else dataset(*each) for each in names}
    assert name
    assert identify(spelled(name)) == name


def test_tables_that_only_look_alike():
    names = ["s3://a/orders", "s3://b/orders", "gs://a/orders", "s3://a/orders/x", "s3://a/orders_*", "/orders"]
    names += ["./orders", "kafka://orders", "abfss://c@a/orders", "abfss://d@a/orders"]
    reader = Node(id="spark.j", name="j", tool="spark", type="job", parents=tuple(names))
    assert len(set(join([ORDERS], [reader]).parents("spark.j")) - {ORDERS.id}) == len(names)


@pytest.mark.parametrize("written", ["parquet.`s3a://lake/o.v1/`", "reporting.orders_v", "DB.reporting.orders_v"])
@pytest.mark.parametrize("key", ["orders", "analytics.orders", "postgres://host/shop/analytics/orders"])
def test_an_alias_holds_in_sql(written, key):
    reader = job(f"select status from {written}", search_path=("other",))
    aliases = {key: ["s3://lake/o.v1", "reporting.orders_v"]}
    assert dropping_status(reader) == {}
    assert dropping_status(reader, aliases=aliases) == {"spark.j": "breaks"}
    assert dropping_status(*carrying([reader], aliases)) == {"spark.j": "breaks"}


def test_an_alias_finds_its_table_whichever_side_it_stands_on():
    estate = join([ORDERS, *alias_nodes({"s3://lake/o": ["orders"]})], [])
    assert (estate.find("s3a://lake/o/").id, list(estate.nodes)) == (ORDERS.id, [ORDERS.id])
    with pytest.raises(UnknownNameError):
        estate.find("s3://lake/other")


def test_an_alias_settles_a_short_name_and_claims_no_other():
    jobs = job("select status from orders"), job("select status from archive.orders", "archived")
    assert dropping_status(*jobs, aliases={"analytics.orders": ["orders"]}) == {"spark.j": "breaks"}
    assert dropping_status(*jobs, aliases={"raw.orders": ["orders"]}) == {}


@pytest.mark.parametrize("question", ["drop orders.status", "drop raw_orders.status", "drop orders"])
def test_a_name_that_fits_two_tables_is_a_doubt_and_no_guess(question):
    world = World(join([ORDERS, RAW], [job("select status from orders")]), Scopes())
    assert verdicts(ask(world, question)) == {"spark.j": "unproven"}
    assert verdicts(ask(world, "drop orders.id")) == {}


def test_a_source_that_is_a_models_table_gives_way():
    estate = join([replace(RAW, relation=ORDERS.relation), ORDERS], [job("select 1 from orders")])
    assert estate.parents("spark.j") == [ORDERS.id]


def test_a_server_with_only_the_store_has_the_aliases(tmp_path):
    store, place = open_store(tmp_path), Environment("shop", "shop", "analytics", "prod")
    store.record(place, [ORDERS], "run", is_production=True)
    publish_outline(
        store, "production", place, [ORDERS, *alias_nodes({"orders": ["old.o"]}, "shop")], lambda node: node
    )
    store.publish(Environment.named(), "jobs", [job("select status from old.o")])
    report = StoredProject(store).what_if("old.o", "status", ChangeKind.DROP, None, None)
    assert [(node.id, node.verdict) for node in report.affected_nodes] == [("spark.j", "breaks")]


def test_a_schema_may_be_named_like_a_tool():
    writer = job("insert into spark.copy select status from analytics.orders", "writer")
    reader = replace(job("select status from analytics.orders"), tool="analytics")
    found = dropping_status(writer, reader, job("select status from spark.copy", "below"))
    assert (found["spark.j"], found["spark.below"]) == ("breaks", "blocked")


def test_two_known_tables_stay_two():
    assert dropping_status(job("select status from raw.orders"), aliases={"orders": ["raw.orders"]}) == {}


def test_a_job_that_knows_a_tables_folder_joins_its_writer_and_its_reader():
    same = ((("lake", "copy"), ("s3://lake/copy",)),)
    writer = job("insert into lake.copy select status from analytics.orders", same_tables=same)
    reader = job("select status from parquet.`s3://lake/copy`", "reader")
    assert dropping_status(writer, reader)["spark.reader"] == "blocked"
    assert "spark.reader" not in dropping_status(replace(writer, same_tables=()), reader)


@pytest.mark.parametrize(
    ("facts", "found"),
    [
        ({"external": {"location": "s3://lake/orders/"}}, ["s3://lake/orders"]),
        ({"external": {"location": "@raw.stage/orders"}}, []),
        ({"source_meta": {"external_location": "s3://lake/{name}/*.parquet"}}, ["s3://lake/orders"]),
        ({"meta": {"external_location": "read_csv('data/o.csv', header=true)"}}, ["file://./data/o.csv"]),
        ({"config": {"location_root": "dbfs:/mnt"}}, ["dbfs:///mnt/orders"]),
        ({"config": {"location": "EU"}}, []),
    ],
)
def test_a_dbt_tables_external_location(facts, found):
    assert external_locations(Resource(name="orders", **facts)) == tuple((each,) for each in found)
