# ruff: noqa: E501 (a plan's lines are kept as Spark prints them)
import gzip
import sys

import msgspec
import pytest

from support.estates import ask, model, verdicts
from support.scanning import beside, scanned, table
from support.spark_logs import described, log, packed, project, query, scan, step, summary, write

ORDERS = table("orders", "id, customer, amount, status, tags, day, note")
CUSTOMERS = table("customers", "id, name, tier")
JOB = "spark.score"
PAID = step("Filter", "Condition : (status#3 = paid)", scan("orders", "id#1, amount#2, status#3"))
COPY = query(write("id, due", project("id#1, (amount#2 * 2) AS due#4", PAID)))


def read(root, content, name="local-1", **entry):
    return scanned(root, content if isinstance(content, dict) else {name: content}, "spark", **entry)


def verdict(root, found, question):
    return verdicts(ask(beside(root, found, ORDERS, CUSTOMERS), question)).get(JOB)


def traced(root, *plans):
    """By written column, what feeds it, and under `rows` what decides them."""
    from foreshock._readers.scanning.files import File
    from foreshock._readers.spark import READER

    (root / "local-1").write_text(log(query(*plans)))
    (statement,) = (each.statement for each in READER.read(File(root / "local-1", "local-1")).statements)
    assert not statement.gaps
    parts = {**dict(statement.columns), "rows": statement.rows}
    return {
        name: " ".join(f"{each.table[-1]}.{each.column[0]}" for each in reads if each.column)
        for name, reads in parts.items()
    }


def aggregate(keys, functions, attributes, results, child):
    details = f"Keys [1]: [{keys}] | Functions [1]: [{functions}] | Aggregate Attributes [1]: [{attributes}]"
    return step("HashAggregate", f"{details} | Results [2]: [{results}]", child)


JOINED = step(
    "SortMergeJoin",
    "Left keys [1]: [customer#1] | Right keys [1]: [id#3] | Join type: Inner | Join condition: None",
    step("Sort", "Arguments: [customer#1 ASC NULLS FIRST], false, 0", scan("orders", "customer#1, amount#2")),
    scan("customers", "id#3, tier#4"),
)
PARTIAL = aggregate("tier#4", "partial_sum(amount#2)", "sum#7L", "tier#4, sum#8L", JOINED)
DISTINCT = aggregate("day#1, id#2", "", "", "day#1, id#2", scan("orders", "day#1, id#2"))
DISTINCT = aggregate("day#1", "partial_count(distinct id#2)", "count(id#2)#5L", "day#1, count#6L", DISTINCT)
RANK = "rank(amount#2) windowspecdefinition(day#3, amount#2 ASC NULLS FIRST) AS place#5"

PLANS = {
    "join and aggregate": (
        write("tier, total", aggregate("tier#4", "sum(amount#2)", "sum(amount#2)#6L", "tier#4, sum(amount#2)#6L AS total#9L", PARTIAL)),
        {"tier": "customers.tier", "total": "orders.amount", "rows": "customers.id customers.tier orders.customer"},
    ),
    "count distinct": (
        aggregate("day#1", "count(distinct id#2)", "count(id#2)#5L", "day#1, count(id#2)#5L AS n#7L", DISTINCT),
        {"day": "orders.day", "n": "orders.id", "rows": "orders.day"},
    ),
    "window": (
        project("id#1, place#5", step("Window", f"Arguments: [{RANK}], [day#3], [amount#2 ASC NULLS FIRST]", scan("orders", "id#1, amount#2, day#3"))),
        {"id": "orders.id", "place": "orders.amount orders.day", "rows": ""},
    ),
    "union, under the first branch's ids": (
        project("upper(status#2) AS word#9", step("Union", "", scan("orders", "id#1, status#2"), scan("customers", "id#3, name#4"))),
        {"word": "customers.name orders.status", "rows": ""},
    ),
    "explode": (
        step("Generate", "Input [2]: [id#1, tags#2] | Arguments: explode(tags#2), [id#1], false, [tag#3]", scan("orders", "id#1, tags#2")),
        {"id": "orders.id", "tag": "orders.tags", "rows": "orders.tags"},
    ),
    "rollup": (
        step("Expand", "Arguments: [[id#1, day#2, 0], [id#1, null, 1]], [id#1, day#3, spark_grouping_id#4L]", scan("orders", "id#1, day#2")),
        {"id": "orders.id", "day": "orders.day", "spark_grouping_id": "", "rows": ""},
    ),
    "subquery": (
        described(project("id#1, Subquery subquery#7, [id=#1] AS top#8", scan("orders", "id#1")), s7=scan("customers", "tier#5")),
        {"id": "orders.id", "top": "customers.tier", "rows": ""},
    ),
    "cache": (
        step("InMemoryTableScan", "Output [1]: [amount#12]", step("InMemoryRelation", "Arguments: [id#11, amount#12, status#13], StorageLevel(disk)", PAID)),
        {"amount": "orders.amount", "rows": "orders.status"},
    ),
    "python function": (
        project("pythonUDF0#6 AS score#7", step("BatchEvalPython", "Arguments: [score(amount#2)#5], [pythonUDF0#6]", scan("orders", "id#1, amount#2"))),
        {"score": "orders.amount", "rows": ""},
    ),
    "the job's own code": (
        step("MapInPandas", "Arguments: fit(id#1, amount#2)#4, [score#5], false", scan("orders", "id#1, amount#2")),
        {"score": "orders.amount orders.id", "rows": "orders.amount orders.id"},
    ),
    "top rows": (
        step("TakeOrderedAndProject", "Arguments: 3, [amount#2 DESC NULLS LAST], [id#1]", scan("orders", "id#1, amount#2")),
        {"id": "orders.id", "rows": "orders.amount"},
    ),
    "partition filter": (
        project("id#1", scan("orders", "id#1, day#2", "PartitionFilters: [isnotnull(day#2)] | ")),
        {"id": "orders.id", "rows": "orders.day"},
    ),
    "strings that look like syntax": (
        project("split(note#2, [, -1) AS parts#3, id#1, order#1 AS label#4", scan("orders", "id#1, note#2")),
        {"parts": "orders.note", "id": "orders.id", "label": "", "rows": ""},
    ),
    "filter sent over JDBC": (
        step("Scan JDBCRelation(analytics.orders) [numPartitions=1] ", "Output [1]: [id#1] | PushedFilters: [*EqualTo(status,paid)] | ReadSchema: struct<id:int>"),
        {"id": "orders.id", "rows": "orders.status"},
    ),
    "Iceberg": (
        step("BatchScan lake.analytics.orders", "Output [1]: [id#1] | lake.analytics.orders (branch=null) [filters=day = 'it', groupedBy=]"),
        {"id": "orders.id", "rows": "orders.day"},
    ),
    "Hive": (
        step("Scan hive analytics.orders", "Output [2]: [id#1, day#2] | Arguments: [id#1, day#2], HiveTableRelation [`analytics`.`orders`, Data Cols: [id#1]], [(day#2 = 1)]"),
        {"id": "orders.id", "day": "orders.day", "rows": "orders.day"},
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", PLANS)
def test_columns_are_followed_through_each_kind_of_operator(tmp_path, case):
    plan, expected = PLANS[case]
    assert traced(tmp_path, plan) == expected


def test_a_dropped_column_breaks_only_the_job_that_reads_it(tmp_path):
    found = read(tmp_path, log(COPY))
    (job,) = ask(beside(tmp_path, found, ORDERS), "drop orders.status").report().affected_nodes[:1]
    assert (job.id, job.tool, job.verdict) == (JOB, "spark", "breaks")
    assert [(each.file, each.line, each.code) for each in job.evidence] == [("local-1", 4, None)]
    assert "query 0" in job.evidence[0].message
    assert verdict(tmp_path, found, "drop orders.note") is None


def test_new_values_reach_only_the_readers_of_what_they_feed(tmp_path):
    create = step(
        "CreateDataSourceTableAsSelectCommand", "Arguments: `spark_catalog`.`ml`.`dues`, Overwrite, [id, due]"
    )
    command = step("Execute CreateDataSourceTableAsSelectCommand", "Output: []", create)
    found = read(tmp_path, log(query(command, write("id, due", project("id#1, (amount#2 * 2) AS due#4", PAID)))))
    assert (found.nodes[0].creates, found.nodes[0].doubt) == (("ml.dues",), None)
    stored = msgspec.structs.replace(table("dues", "id, due"), type="source", relation=("shop", "ml", "dues"))
    readers = [
        model(name, f"select {name} from ml.dues", parents=("dues",), dialect="duckdb") for name in ("id", "due")
    ]
    reached = verdicts(ask(beside(tmp_path, found, ORDERS, stored, *readers), "logic orders.amount"))
    assert (reached.get("due"), reached.get("id")) == ("drifts", None)


def test_a_jdbc_write_is_read_from_its_logical_plan_and_keeps_no_option(tmp_path):
    relation = step("LogicalRelation", "Arguments: parquet, [id#1, amount#2, note#3], `analytics`.`orders`, false")
    options = "Map(url -> jdbc:postgresql://db/shop?password=hunter2, dbtable -> ops.dues, password -> hunter2)"
    save = step(
        "SaveIntoDataSourceCommand",
        f"Arguments: org.apache.spark.sql.execution.datasources.jdbc.JdbcRelationProvider@1, {options}, Append",
        step("Project", "Arguments: [(amount#2 + 1) AS due#4]", relation),
    )
    found = read(tmp_path, log(query(step("Execute SaveIntoDataSourceCommand", "Output: []", save))))
    assert (found.nodes[0].writes, found.nodes[0].creates) == (("ops.dues",), ())
    assert [verdict(tmp_path, found, f"drop orders.{name}") for name in ("amount", "note")] == ["breaks", None]
    assert b"hunter2" not in msgspec.json.encode(found.nodes)


def test_a_query_sent_over_jdbc_is_bound_as_sql(tmp_path):
    sql = "select id, amount\nfrom analytics.orders\nwhere status = 'paid'"
    name = f"Scan JDBCRelation(({sql}) SPARK_GEN_SUBQ_0) [numPartitions=1] "
    found = read(tmp_path, log(query(step(name, "Output [1]: [id#1] | ReadSchema: struct<id:int>"))))
    assert found.nodes[0].parents == ("analytics.orders",)
    verdicts_by_column = [verdict(tmp_path, found, f"drop orders.{each}") for each in ("amount", "status", "note")]
    assert verdicts_by_column == ["breaks", "breaks", None]


def test_a_column_that_is_fetched_and_never_used_must_exist(tmp_path):
    found = read(tmp_path, log(query(project("id#1", scan("orders", "id#1, note#2")))))
    assert verdict(tmp_path, found, "drop orders.note") == "breaks"
    assert verdict(tmp_path, found, "logic orders.note") is None


def test_registering_a_view_reads_nothing(tmp_path):
    relation = step("LogicalRelation", "Arguments: parquet, [id#1, note#3], `analytics`.`orders`, false")
    found = read(tmp_path, log(query(step("Execute CreateViewCommand", "Output: []", relation), number=5), COPY))
    assert verdict(tmp_path, found, "drop orders.note") is None


@pytest.mark.parametrize(
    ("schema", "for_cut", "for_unread"),
    [
        ("struct<id:int,amount:int>", "breaks", None),
        ("struct<id:int,amo...", "unproven", "unproven"),
        ("struct<id:int>", "unproven", "unproven"),
    ],
)
def test_a_shortened_list_is_unproven_unless_the_event_gives_it_whole(tmp_path, schema, for_cut, for_unread):
    text = "FileScan parquet analytics.orders[id#1,... 1 more fields] Batched: true, ReadSchema: struct<id..."
    plan = summary("Scan parquet analytics.orders", text, ReadSchema=schema, Location="InMemoryFileIndex[s3://lake/o]")
    found = read(
        tmp_path,
        log(
            query(summary("Project", "Project [id#1, ... 1 more fields]", plan)),
            query(scan("customers", "id#5"), number=1),
        ),
    )
    assert verdict(tmp_path, found, "drop customers.name") is None
    answers = [verdict(tmp_path, found, f"drop orders.{name}") for name in ("id", "amount", "note")]
    assert answers == ["breaks", for_cut, for_unread]


@pytest.mark.parametrize(
    ("paths", "parents", "is_doubted"),
    [
        ("[s3a://lake/orders]", ('"s3://lake/orders"',), False),
        ("[s3a://lake/orders/day=1, ... 29 entries]", ('"s3://lake/orders"',), False),
        ("[s3a://lake/orders, ... 1 entries]", ('"s3://lake/orders"',), True),
        ("(1 paths)[s3a://lake/ord...", (), True),
    ],
)
def test_a_path_is_a_table_and_a_cut_one_is_reported(tmp_path, paths, parents, is_doubted):
    found = read(
        tmp_path, log(query(step("Scan parquet ", f"Output [1]: [id#1] | Location: InMemoryFileIndex {paths}")))
    )
    assert (found.nodes[0].parents, bool(found.nodes[0].doubt), bool(found.notes)) == (parents, is_doubted, is_doubted)


def test_paths_that_the_description_cuts_come_from_the_summary(tmp_path):
    start, end = query(
        step("Scan parquet ", "Output [1]: [id#1] | Location: InMemoryFileIndex [s3://a/x, ... 1 entries]")
    )
    whole = "InMemoryFileIndex(2 paths)[s3://a/x, s3://a/y]"
    start["sparkPlanInfo"] = summary("Scan parquet ", "FileScan parquet [id#1] Batched: true", Location=whole)
    (job,) = read(tmp_path, log([start, end])).nodes
    assert (job.parents, job.doubt) == (('"s3://a/x"', '"s3://a/y"'), None)


def test_the_latest_complete_run_counts(tmp_path):
    other = query(scan("orders", "note#1"))
    runs = {
        "local-1": log(other, time=1_000),
        "local-2": log(COPY, time=2_000, settings={"spark.foreshock.owner": "ml", "spark.key": "hunter2"}),
        "local-3": log(query(scan("orders", "note#1"), error="out of memory"), time=3_000),
        "local-4": log(time=4_000),
        "local-5.inprogress": log(other, time=5_000, ends=False)[:-9],
    }
    found = read(tmp_path, runs, owner="platform")
    (job,) = found.nodes
    assert (job.owner, job.doubt, found.notes) == ("ml", None, [])
    assert job.attributes == {
        "run_id": "local-2000",
        "run_state": "success",
        "run_time": "1970-01-01T00:01:02+00:00",
        "observed_on": "1970-01-01",
    }
    assert verdict(tmp_path, found, "drop orders.note") is None
    assert b"hunter2" not in msgspec.json.encode(found.nodes)


def rolled(text, *names):
    lines = text.splitlines(keepends=True)
    parts = ["".join(lines[:3]), "".join(lines[3:])]
    return {f"eventlog_v2_local-1/{name}": part for name, part in zip(names, parts, strict=True)}


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        (rolled(log(COPY), "events_1_local-1", "events_2_local-1"), None),
        (rolled(log(COPY), "events_1_local-1", "events_3_local-1"), "is missing"),
        (rolled(log(COPY), "events_4_local-1.compact", "events_5_local-1"), "compacted"),
        ({"local-1.inprogress": log(COPY)[:-9]}, "ends before"),
        ({"local-1.zstd.inprogress": packed(log(COPY), "zstd")[:-9]}, "ends before"),
    ],
)
def test_a_log_that_is_not_all_there_proves_breaks_but_not_safety(tmp_path, files, doubt):
    found = read(tmp_path, files)
    assert verdict(tmp_path, found, "drop orders.amount") == "breaks"
    assert verdict(tmp_path, found, "drop orders.note") == ("unproven" if doubt else None)
    assert not doubt or doubt in found.nodes[0].doubt.reason


@pytest.mark.parametrize("form", ["zstd", "lz4", "lzf", "snappy", "gzip", "windows"])
def test_every_form_reads_like_the_plain_one(tmp_path, form):
    text = log(COPY)
    others = {"gzip": gzip.compress(text.encode()), "windows": "\ufeff" + text.replace("\n", "\r\n")}
    plain = read(tmp_path / "plain", text, name="nightly")
    assert plain.nodes
    assert read(tmp_path / form, others.get(form) or packed(text, form), name="nightly").nodes == plain.nodes


def test_lzf_repeats_bytes_that_overlap():
    from foreshock._readers.spark.compression import _lzf_unpacked

    assert _lzf_unpacked(b"\x01ab\x60\x01\xe0\x01\x00") == b"abababa" + b"a" * 10


def test_a_damaged_log_is_named_and_other_files_are_not_ours(tmp_path):
    files = {
        "local-1": log(COPY),
        "local-2": log(COPY, name="other").replace('"executionId":0', '"executionId":', 1),
        "local-3.lz4": packed(log(COPY), "lz4").replace(b"LZ4Block", b"LZ4Blokk").replace(b"LZ4Blokk", b"LZ4Block", 1),
        "events.json": '{"Event": "click"}\n',
        "dump.zst": packed("id,name\n", "zstd"),
    }
    found = read(tmp_path, files)
    assert [job.id for job in found.nodes] == [JOB]
    first, second = found.notes
    assert "local-2" in first and "line 4" in first
    assert "local-3.lz4" in second and "damaged" in second


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    content = packed(log(COPY), "zstd")
    monkeypatch.setitem(sys.modules, "zstandard", None)
    (note,) = read(tmp_path, content, name="nightly.zstd").notes
    assert "`zstandard`" in note and "`spark` extra" in note
