"""`foreshock upstream`, `downstream` and `graph`."""

import json
import re

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._estate import Doubt, Node, Use
from foreshock._report.diagram import Arrow, Box
from foreshock._report.dot import render_dot
from foreshock._report.mermaid import render_mermaid
from foreshock._walk.tables import Limits
from foreshock._walk.tracing import trace_column
from foreshock.models import Verdict
from readers import handmade
from support.demo import built_demo
from support.estates import model, source, world

MODELS = {
    "base": ("select id, cents / 100 as amount, status from erp.orders", "view"),
    "paid": ("select id, amount * 2 as twice from {{ ref('base') }} where status = 'paid'", "incremental"),
    "total": ("select sum(twice) as revenue from {{ ref('paid') }}", "table"),
}


def run(root, *arguments, code=0):
    result = CliRunner().invoke(main, [*arguments, "--project-dir", str(root)])
    assert result.exit_code == code, result.output
    return result


def answer(root, *arguments):
    return json.loads(run(root, *arguments, "--json").stdout)


def write(root, compiled=True):
    entries = (handmade.model(n, sql, compiled=compiled, materialized=kind) for n, (sql, kind) in MODELS.items())
    handmade.write(root, *entries)
    return root


def trace(nodes, column, way):
    estate = world(source("t", "a, b, c"), source("u", "a, d"), *nodes)
    table, name = column.split(".")
    return trace_column(estate, estate.estate.nodes[table], name, way, Limits())


@pytest.mark.parametrize(
    ("sql", "expressions"),
    [
        ("select a as x, b from t", ["a as x"]),
        ("with s as (select a + 1 as y, b * 2 as z from t) select y * y as x from s", ["a + 1 as y", "y * y as x"]),
        ("with s as (select coalesce(a, b) x, c from t) select * from s", ["coalesce(a, b) x"]),
        ("select case -- why\n  when a is distinct from b\n  then 'a  b' end as x from t",
         ["case when a is distinct from b then 'a  b' end as x"]),
        ("select extract(year from a) as x from t", ["extract(year from a) as x"]),
        ("select distinct on (b) a + 1 as x from t", ["a + 1 as x"]),
        ("select (select max(d) from u) as x from t", ["(select max(d) from u) as x"]),
        ("select count(*) as x, 1 as y from t", ["count(*) as x"]),
        ("select 'p' as x from t union all select 'q' as x from u", ["'p' as x", "'q' as x"]),
        ("with p as (select 'p' as x), q as (select 'q' as x) select q.x from p, q", ["'q' as x"]),
        ("select a + 1 as x from t union all select d + 2 from u", ["a + 1 as x", "d + 2"]),
        ("with s as (select a as x from t) select x from s", ["a as x"]),
        ("select v.x from (select x from (values (1)) w (x) union all select -d from u) v", ["x", "-d"]),
        ("select sum(a) over (partition by b order by c) as x from t",
         ["sum(a) over (partition by b order by c) as x"]),
    ],
)  # fmt: skip
def test_a_step_quotes_what_makes_its_column_and_nothing_else(sql, expressions):
    assert trace([model("m", sql)], "m.x", "upstream").columns[0].expressions == expressions


def test_values_are_told_from_rows():
    sql = "select b as x from t left join u on u.a = t.a left join u v on v.d = 1 where c > 0 order by 1"
    steps = trace([model("m", sql)], "m.x", "upstream").steps
    found = {(f"{s.source.node}.{s.source.column}", s.role): s.expressions for s in steps}
    assert found["t.b", "value"] == ["b as x"]
    assert found["t.a", "rows"] == found["u.a", "rows"] == ["on u.a = t.a"]
    assert found["t.c", "rows"] == ["where c > 0"]
    assert [name for name, role in found if role == "value"] == ["t.b"]


def test_a_name_in_a_subquery_is_shown_with_its_clause():
    walk = trace([model("m", "select a from t where b in (select d from u)")], "u.d", "downstream")
    assert [step.expressions for step in walk.steps] == [["where b in (select d from u)"]]


def test_a_config_key_decides_rows():
    node = model("m", "select a from t", uses=(Use("m", "a", "unique_key"),))
    walk = trace([node], "t.a", "downstream")
    assert [step.expressions for step in walk.steps if step.role == "rows"] == [["unique_key"]]


@pytest.mark.parametrize(
    ("sql", "end"),
    [
        ("select a as x from t", ("t", "a", "source")),
        ("select y as x from erp.orders", ("erp.orders", "y", "external")),
        ("select * from erp.orders", ("erp.orders", "x", "external")),
        ("select 1 as x", ("m", "x", "computed")),
        ("select from from", ("m", "x", "unproven")),
    ],
)
def test_every_path_says_why_it_ends(sql, end):
    last = trace([model("m", sql)], "m.x", "upstream").columns[-1]
    assert (last.node, last.column, last.end) == end


def test_a_column_taken_on_trust_passes_through_stars():
    walk = trace([source("o"), model("m", "select * from o"), model("n", "select * from m")], "o.x", "downstream")
    assert [node.id for node in walk.nodes] == ["m", "n"]
    assert "taken on trust" in walk.notes[0]


def test_a_reader_in_doubt_is_never_left_out():
    chart = Node(id="chart", name="chart", tool="dbt", type="exposure", parents=("m",), doubt=Doubt("hidden", "ask"))
    walk = trace([model("m", "select a from t"), model("other", "select b from t"), chart], "t.a", "downstream")
    assert [node.id for node in walk.nodes] == ["m", "chart"]
    assert [(each.node, each.reason) for each in walk.unproven] == [("chart", "hidden")]


@pytest.mark.parametrize("compiled", [True, None])
@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("upstream total", ["paid", "base"]),
        ("upstream total --depth 1", ["paid"]),
        ("downstream base --mat TABLE", ["total"]),
        ("downstream base --mat table --mat incremental --dialect postgres", ["paid", "total"]),
        ("graph --format dot", ["base", "paid", "total"]),
        ("graph paid --direction up --format mermaid", ["paid", "base"]),
    ],
)
def test_tables_need_no_sql(tmp_path, compiled, arguments, names):
    found = answer(write(tmp_path, compiled), *arguments.split())
    assert ([node["name"] for node in found["nodes"]], found["notes"]) == (names, [])


def test_columns_and_impact_need_sql_even_once_the_manifest_is_cached(tmp_path):
    run(write(tmp_path, None), "upstream", "total")
    for arguments in (["upstream", "total", "-c", "revenue"], ["graph", "total", "-c", "revenue"], ["impact", "base"]):
        assert "Run `dbt compile`" in run(tmp_path, *arguments, code=2).stderr


def test_the_tree_and_its_alias(tmp_path):
    text = run(write(tmp_path), "upstream", "total", "--column", "revenue").stdout
    assert text == run(tmp_path, "col-upstream", "total", "--column", "revenue").stdout
    wanted = ["sum(twice) as revenue", "amount * 2 as twice", "erp.orders.cents  [external]", "where status = 'paid'"]
    assert re.search(".*".join(map(re.escape, wanted)), text, re.DOTALL), text
    cut = answer(tmp_path, "col-downstream", "base", "--column", "amount", "--depth", "1")["columns"]
    assert [(each["column"], each["end"]) for each in cut] == [("amount", None), ("twice", "depth")]


def test_the_dialect_decides_how_sql_is_read(tmp_path):
    handmade.write(tmp_path, handmade.model("m", 'select "a" as x from erp.t'))
    for dialect, end in (("postgres", "external"), ("bigquery", "computed"), ("postgres", "external")):
        assert answer(tmp_path, "upstream", "m", "-c", "x", "--dialect", dialect)["columns"][-1]["end"] == end


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("upstream totl", "Nearest: total"),
        ("upstream total -c revenu", "Nearest: revenue"),
        ("upstream total --mat tabel", "Nearest: table"),
        ("upstream total --dialect snowflak", "Nearest: snowflake"),
        ("col-upstream total", "--column"),
        ("graph --column a", "need a TABLE"),
    ],
)
def test_bad_input(tmp_path, arguments, message):
    assert message in run(write(tmp_path), *arguments.split(), code=2).stderr


def test_the_project_may_be_named_before_the_command(tmp_path):
    result = CliRunner().invoke(main, ["--project-dir", str(write(tmp_path)), "upstream", "paid"])
    assert "base" in result.stdout


def test_a_filtered_graph_keeps_its_paths(tmp_path):
    run(write(tmp_path), "graph", "--mat", "view,table", "--out", str(tmp_path / "g.mmd"))
    drawn = (tmp_path / "g.mmd").read_text().split("\n  ")
    assert drawn == ["flowchart LR", 'n0["base<br>view"]', 'n1["total<br>table"]', "n0 -.-> n1\n"]


def test_the_page_opens_at_the_column(tmp_path):
    html = run(write(tmp_path), "graph", "paid", "-c", "TWICE", "--out", "-").stdout
    boot = json.loads(re.search(r'id="boot">(.*?)</script>', html)[1])
    assert boot["start"] == "node=model.shop.paid&mode=columns&column=twice"


def test_names_stay_text_in_diagrams():
    name = 'a"]; <b>`#\\N&_ direction TB\nend'
    boxes, arrows = [Box(name, name, Verdict.BREAKS, name), Box("end", "end")], [Arrow(name, "end", name)]
    labels = re.findall(r'"([^"]*)"', render_mermaid(boxes, arrows))
    spelled = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels]
    flat = name.replace("\n", " ")
    assert spelled == [flat, f"{flat}<br>breaks", "end", flat]
    assert not re.search(r"[]<`&\\]|direction ", labels[0])
    assert 'label="a\\"]; <b>`#\\\\N&amp;_ direction TB end"' in render_dot(boxes, arrows)


def test_a_path_leads_through_a_task_in_the_demo(tmp_path_factory, copy_project):
    root = copy_project(built_demo(tmp_path_factory)).root
    found = answer(root, "upstream", "stg_page_views", "--column", "utm_source")
    assert ("task", "load_page_views.identify_visitors") in {(node["type"], node["name"]) for node in found["nodes"]}
    assert "external" in {each["end"] for each in found["columns"]}


@pytest.mark.parametrize("command", ["upstream", "col-downstream", "graph"])
def test_a_second_column_is_refused_and_not_passed_over(tmp_path, command):
    assert "takes one --column" in run(tmp_path, command, "paid", "-c", "id", "-c", "twice", code=2).stderr
