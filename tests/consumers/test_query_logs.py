import csv
import gzip
import io
import json
from datetime import date, timedelta

import pytest

from foreshock._readers.query_logs import READER, tally
from foreshock._readers.query_logs.shapes import Shaper
from foreshock._readers.scanning import File
from foreshock._sql import Scopes
from support.estates import ask
from support.scanning import beside, scanned, table

ORDERS = table("orders", "id int, status text, total numeric, note text")
QUERY = "select status, sum(total) from orders where id > {} group by 1"


def ago(days, time="10:00:00"):
    return f"{date.today() - timedelta(days)} {time}.000 -0800"


def run(number, text=QUERY, **more):
    known = {"QUERY_ID": f"q{number}", "QUERY_TEXT": text.format(number), "USER_NAME": "FINANCE", "START_TIME": ago(1)}
    return (
        known
        | {"DATABASE_NAME": "SHOP", "SCHEMA_NAME": "ANALYTICS", "EXECUTION_STATUS": "SUCCESS", "QUERY_TAG": ""}
        | more
    )


def as_csv(rows, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def counts(root, files, **entry):
    nodes = scanned(root, files, "query_logs", **entry).nodes
    return sorted((node.attributes["user"], int(node.attributes["count"])) for node in nodes)


@pytest.mark.parametrize(
    ("dialect", "value"),
    [
        *(("snowflake", each) for each in ("'it''s x31'", "'a\\' x31'", "$$'x31$$", "3131", "3.1e-31", "1 // x31\n")),
        *(("bigquery", each) for each in ('"x31"', "'''it's\nx31'''", '"""a"x31"""', "rb'x31'", "0x31", "1 # x31\n")),
        *(("postgres", each) for each in ("E'a\\' x31'", "$a$ $$ x31 $a$", "'\\' || 'x31'", "1 /* /* a */ x31 */")),
        *(("postgres", each) for each in ("U&'x31'", "1 -- it's x31\n", "coalesce(31, 31)", "array[1, 31]")),
    ],
)
def test_no_literal_or_comment_is_left(dialect, value):
    shape = Shaper(dialect).shape(f"select {value}, note from orders order by {value} + 1, 2")
    assert "31" not in shape.sql
    assert shape.sql.endswith(", 2")
    assert Scopes().get(shape.sql, dialect).tables == (("orders",),)


@pytest.mark.parametrize("cut", ["'x31", '"a = x31', "/* x31", "$$ x31"])
def test_a_query_that_was_cut_short_leaks_nothing(cut):
    assert "31" not in Shaper("snowflake").shape(f"select a from t where b = {cut}").sql


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("select a from t where b in (1)", "SELECT a\nFROM t WHERE b IN ( 7,8, -9 );", True),
        ("select a from t where b in ('x', 'y') limit 5", "/* c */ select a from t where b in ('z') limit 9", True),
        ("insert into t (a) values (1)", "insert into t (a) values (2), (3)", True),
        ("select a from t", "create or replace temp table x as select a from identifier('t')", True),
        ("select a from identifier('t')", "select a from identifier('u')", False),
        ("select a, b from t order by 1", "select a, b from t order by 2", False),
        ("select a, b from t group by rollup (a = 'x', 1)", "select a, b from t group by rollup (a = 'x', 2)", False),
        (f"select a from t where b in ({'1, ' * 99}c)", "select a from t where b in (1)", False),
        ("select a from t_2024", "select a from t_2025", False),
        ("select $1 from t", "select $2 from t", False),
        ('select "a" from t', 'select "A" from t', False),
    ],
)
def test_what_makes_two_queries_one_shape(one, other, is_same):
    shaper = Shaper("snowflake")
    assert (shaper.shape(one).key == shaper.shape(other).key) is is_same


ROWS = [run(1), run(2, QUERY.replace(" from", "\nfrom")), run(3, USER_NAME="SALES")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(ROWS)),
        (
            "a.CSV",
            "\ufeffQuery history\n\n"
            + as_csv(ROWS, delimiter=";").lower().replace("finance", "FINANCE").replace("sales", "SALES"),
        ),
        ("a.csv.gz", gzip.compress(as_csv(ROWS).encode())),
        ("a.jsonl", as_lines(ROWS)),
        ("a.json", json.dumps(ROWS, indent=2)),
    ],
)
def test_queries_are_grouped_by_shape_and_user(tmp_path, name, content):
    assert counts(tmp_path, {name: content}) == [("FINANCE", 2), ("SALES", 1)]


def test_a_logged_query_warns_with_its_count_and_last_use(tmp_path):
    rows = [run(1, SCHEMA_NAME="OTHER"), run(31313, START_TIME=ago(9)), run(31314, START_TIME=ago(2))]
    world = beside(tmp_path, scanned(tmp_path, {"a.csv": as_csv(rows)}, "query_logs"), ORDERS)
    (node,) = ask(world, "drop orders.status").report().affected_nodes
    assert (node.verdict, node.is_advisory, node.evidence[0].line) == ("breaks", True, 3)
    assert node.name == f"FINANCE (2 runs, last {ago(2)[:10]})"
    assert not ask(world, "drop orders.note").report().affected_nodes
    assert "3131" not in repr(READER.read(File(tmp_path / "a.csv", "a.csv")))


def test_dbt_failed_old_and_system_queries_are_left_out(tmp_path):
    rows = [
        run(1, QUERY + ' /* {{"app": "dbt", "node_id": "model.a.b"}} */'),
        run(2, QUERY_TAG='{"app": "dbt"}'),
        run(3, EXECUTION_STATUS="FAILED_WITH_ERROR"),
        run(4, START_TIME=ago(31)),
        run(5, "select * from information_schema.tables"),
        run(6, "alter user a set password = abc"),
        run(7, START_TIME=ago(30)),
    ]
    assert counts(tmp_path, {"a.csv": as_csv(rows)}) == [("FINANCE", 1)]
    assert counts(tmp_path, {}, expire_days=31) == [("FINANCE", 2)]
    assert "last 0 days" in scanned(tmp_path, {}, "query_logs", expire_days=0).notes[0]


def test_overlapping_exports_count_a_run_once(tmp_path):
    rows = [run(hour, START_TIME=ago(day, f"{hour}:00:00")) for day, hour in ((2, 10), (1, 11), (1, 12), (1, 13))]
    files = {"a.csv": as_csv(rows[:2] * 2), "b.jsonl": as_lines(rows[:3]), "c.csv": as_csv(rows[3:])}
    assert counts(tmp_path, files) == [("FINANCE", 4)]


def test_bigquery_jobs(tmp_path):
    def job(number, **more):
        text = 'select status from analytics.orders join shop-12.a.b using (id) where note = "x"'
        known = {"job_id": number, "user_email": "bi@example.com", "creation_time": ago(1), "project_id": "shop"}
        return known | {"query": text, "error_result": None} | more

    rows = [job(1), job(2, error_result={"reason": "invalidQuery"}), job(3, statement_type="SCRIPT")]
    rows += [job(4, labels=[{"key": "dbt_invocation_id", "value": "1"}]), job(5, creation_time=1_500_000_000_000)]
    (node,) = scanned(tmp_path, {"jobs.json": as_lines(rows)}, "query_logs").nodes
    assert (node.attributes["count"], node.parents) == ("1", ("shop.analytics.orders", '"shop-12".a.b'))


def test_pg_stat_statements_keeps_running_totals(tmp_path):
    pytest.importorskip("sqlglot", "30.8")  # Earlier, two parameters could pass for a dollar-quoted string.

    def export(calls):
        text = (
            "select extract($1 from at), date $2 from orders where at > now() - interval $3 and id in ($4, $5) limit $6"
        )
        return as_csv([{"rolname": "app", "datname": "shop", "calls": calls, "query": text}])

    (node,) = scanned(tmp_path, {"a.csv": export(40), "b.csv": export(55)}, "query_logs").nodes
    assert (node.attributes["count"], node.parents) == ("55", ("orders",))
    assert not Scopes().get(node.queries[0].sql, "postgres").error


def test_damage_is_told_and_other_files_are_not_taken(tmp_path):
    files = {"a.jsonl": as_lines(ROWS) + '{"QUERY_ID": "q', "searches.csv": "query,clicks\nselect a from b,3\n"}
    found = scanned(tmp_path, files, "query_logs")
    assert (len(found.nodes), found.notes) == (2, ["a.jsonl: 1 of its rows cannot be read (first on line 4)."])


def test_past_the_limit_the_most_used_shapes_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "MOST_SHAPES", 2)
    rows = [run(1), run(2), *(run(number, "select c{} from orders") for number in range(3, 12))]
    found = scanned(tmp_path, {"a.csv": as_csv(rows)}, "query_logs")
    assert sorted(node.attributes["count"] for node in found.nodes) == ["1", "2"]
    assert "8 rare or old queries were left out" in found.notes[0]
