"""Column paths and highlights, on estates written by hand."""

import pytest
from msgspec.structs import replace

from foreshock._estate import Query
from foreshock._estate.joining import join
from foreshock._explorer.describe import detail, overview
from foreshock._explorer.highlights import highlights, marks
from foreshock._impact import World
from foreshock._sql import Scopes
from foreshock._walk.edges import ColumnRef
from foreshock._walk.paths import Paths
from support.estates import model, source, world
from support.served import task

TOTALS = """with base as (
    select *
    from raw
),
priced as (
    select
        id,
        price
            * 2
            as doubled,
        price + tax as gross,
        1 as one,
        note
    from base
    where status = 1
)
select
    id,
    sum(doubled) as total,
    max(gross) as top,
    max(one) as one
from priced
group by 1"""


def shop():
    return world(
        source("raw", "id, price, tax, status, note, unused"),
        model("totals", TOTALS),
        model("report", "select total as revenue from totals where top > 0"),
        model("check", "select 1 from totals where total is null", type="test", relation=()),
    )


def ref(text):
    return ColumnRef(*text.split(":"))


def edges(world, chosen, direction, depth=9):
    found = Paths(world).around([ref(chosen)], direction, depth)
    return {f"{e.source.node}:{e.source.column} {e.role} {e.target.node}:{e.target.column or ''}" for e in found}


@pytest.mark.parametrize(
    ("chosen", "direction", "depth", "expected"),
    [
        ("raw:TAX", "downstream", 9, {"raw:tax value totals:top", "totals:top rows report:"}),
        ("raw:tax", "downstream", 1, {"raw:tax value totals:top"}),
        ("raw:status", "both", 9, {"raw:status rows totals:"}),
        ("raw:note", "downstream", 9, {"raw:note named totals:"}),
        ("raw:unused", "downstream", 9, set()),
        ("gone:id", "both", 9, set()),
        ("totals:total", "downstream", 9, {"totals:total value report:revenue"}),
        (
            "totals:total",
            "upstream",
            9,
            {"raw:price value totals:total", "raw:status rows totals:", "raw:id rows totals:"},
        ),
    ],
)
def test_paths(chosen, direction, depth, expected):
    assert edges(shop(), chosen, direction, depth) == expected


def test_paths_pass_through_unknown_columns():
    unknown = world(
        source("raw"),
        model("every", "select * from raw"),
        model("fewer", "select * exclude (price) from raw"),
        model("last", "select price as cost from every"),
    )
    through = {"raw:price value every:price", "every:price value last:cost"}
    assert edges(unknown, "last:cost", "upstream") == through
    assert edges(unknown, "raw:price", "downstream") == through | {"raw:price named fewer:"}
    assert [(each.line, each.role) for each in marks(unknown, "every").own["price"]] == [(1, "value")]
    assert not detail(unknown, "every").columns_complete


def test_paths_do_not_cross_in_a_task_that_writes_two_tables():
    sql = "create table d.s.a as select id as x from d.s.raw; create table d.s.b as select price as x from d.s.raw"
    raw = replace(source("raw", "id, price"), relation=("d", "s", "raw"))
    joined = World(join([raw], [task("one", "copy", sql), task("two", "read", "select x from d.s.b")]), Scopes())
    names = {node.id: node.name for node in joined.estate.nodes.values()}
    found = Paths(joined).around([ref("raw:price")], "downstream", 9)
    assert [(names[edge.target.node], edge.target.column) for edge in found] == [
        ("one.copy", "s.b.x"),
        ("s.b", "x"),
        ("two.read", "x"),
    ]


def test_an_unknown_table_has_the_columns_that_a_task_puts_into_it():
    joined = World(join([], [task("one", "fill", "insert into d.s.t (a, b) select x, y from d.s.raw")]), Scopes())
    found = {node.name: [each.name for each in detail(joined, node.id).columns] for node in overview(joined).nodes}
    assert found == {"one.fill": ["a", "b"], "s.t": ["a", "b"], "s.raw": ["x", "y"]}


@pytest.mark.parametrize(
    ("chosen", "lines"),
    [
        # Not line 11, where `price` goes into another column.
        ("totals:total", {2: "value", 8: "value", 10: "value", 19: "value"}),
        ("report:revenue", {2: "value", 8: "value", 10: "value", 19: "value"}),
        ("totals:one", {12: "value", 21: "value"}),
        ("raw:tax", {2: "value", 11: "value", 20: "value"}),
        ("raw:status", {2: "rows", 15: "rows"}),
        ("raw:id", {2: "value", 7: "value", 18: "value", 23: "rows"}),
        ("raw:note", {13: "named"}),
        ("raw:unused", {}),
    ],
)
def test_highlights_follow_ctes(chosen, lines):
    assert {each.line: each.role for each in highlights(Paths(shop()), "totals", [ref(chosen)])} == lines


def test_a_column_from_far_above_is_highlighted_under_its_new_name():
    assert [(each.line, each.role) for each in highlights(Paths(shop()), "report", [ref("raw:tax")])] == [(1, "rows")]


def test_highlights_point_into_the_source():
    written = "{{ config(\n  tags=['a']\n) }}\nselect\n  id,\n  {{ cents('price') }} as cost\nfrom {{ ref('raw') }}"
    compiled = model("m", "\nselect\n  id,\n  price / 100 as cost\nfrom raw")
    found = marks(world(source("raw", "id, price"), replace(compiled, source_code=written)), "m")
    assert found.sql == written
    assert {name: [each.line for each in lines] for name, lines in found.own.items()} == {"id": [5], "cost": [6]}


def test_queries_without_a_source_are_shown_in_turn():
    job = replace(model("j", "select id\nfrom raw", relation=()), source_code="")
    job = replace(job, queries=(*job.queries, Query("select\nprice from raw")))
    found = marks(world(source("raw", "id, price"), job), "j")
    assert [found.sql.split("\n")[each.line - 1] for each in found.inputs["raw", "price"]] == ["price from raw"]


def test_tests_are_in_the_detail_and_not_in_the_graph():
    assert [node.id for node in overview(shop()).nodes] == ["raw", "totals", "report"]
    assert [(each.name, each.columns) for each in detail(shop(), "totals").tests] == [("check", ["total"])]


def test_versions_of_a_model_are_told_apart():
    versions = (replace(model("m", "select 1", aliases=(f"m.v{n}",)), id=f"model.shop.m.v{n}") for n in (1, 2))
    found = overview(world(*versions))
    assert (found.project, [node.name for node in found.nodes]) == ("shop", ["m.v1", "m.v2"])


def test_an_empty_estate_says_what_to_do():
    assert "dbt compile" in overview(world()).notes[0] and not overview(shop()).notes


def test_unreadable_sql_is_a_doubt():
    assert "its SQL" in detail(world(model("m", "select from where (")), "m").doubt
