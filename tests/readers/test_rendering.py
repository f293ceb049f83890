"""Templates rendered without dbt: what they may do, and when they are trusted."""

import pytest

from foreshock import LineageClient
from foreshock._estate import Column
from foreshock._estate.templates import Occasion
from foreshock._impact.constant_tests import returns_rows
from foreshock._project.revision import templates_in
from readers.handmade import macro, model, relation, write

RAW = model("raw", "select 1 as id, 'a' as status, 2 as total")
COLUMNS = "adapter.get_columns_in_relation(ref('raw'))"
FROM = " from {{ ref('raw') }}"


def render(root, code):
    write(root, RAW, model("reader", code + FROM))
    templates = templates_in(root, root / "target/manifest.json")()
    return templates.render("model.shop.reader", lambda _: (Column("id", "INTEGER"),), Occasion())


def ask(root, nodes, column, change="drop"):
    write(root, RAW, *nodes)
    report = LineageClient(project_dir=root).impact_analysis("raw", column, change=change)
    return {node.name: node for node in report.affected_nodes}


@pytest.mark.parametrize(
    ("code", "obstacle"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "more than 1,000,000 steps"),
        ("{% set s = namespace(t='a') %}{% for a in range(99) %}{% set s.t = s.t ~ s.t %}{% endfor %}", "too large"),
        ("{{ 'a' * 10 ** 12 }}", "too large"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}", "recursion"),
        ("{{ adapter.execute('select 1') }}", "runs a query"),
        ("{{ adapter.list_schemas('lake') }}", "uses `adapter.list_schemas`"),
        ("{% if selected_resources %}{% endif %}", "uses `selected_resources`"),
        ("{{ var('unset') }}", "needs the var `unset`"),
        ("{{ modules.re.enum }}", "uses `re.enum`"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{% if %}", "fails outside dbt"),
    ],
)
def test_what_only_dbt_could_do_or_nobody_should_is_an_obstacle(tmp_path, code, obstacle):
    assert obstacle in render(tmp_path, code).obstacle


def test_a_relation_and_its_columns_behave_as_dbts_do(tmp_path):
    code = (
        "{% set raw = ref('raw') %}{% set id = adapter.get_columns_in_relation(raw)[0] %}"
        "{{ raw is mapping }} {{ raw.include(database=false) }} {{ id.quoted }} {{ id.is_number() }} "
        "{{ adapter.get_relation('lake', 'dev', 'raw') == raw }} {{ adapter.get_relation('lake', 'dev', 'other') }}"
    )
    assert render(tmp_path, code).sql == f'True "dev"."raw" "id" True True None from {relation("raw")}'


def test_a_new_column_of_unknown_type_is_unproven_where_the_type_decides(tmp_path):
    code = "select {% for c in " + COLUMNS + " if c.is_number() %}{{ c.name }}, {% endfor %}1 as one" + FROM
    numbers = model("numbers", code, compiled=f"select id, total, 1 as one from {relation('raw')}")
    typed = model("raw", "select cast(1 as int) as id, cast('a' as text) as status, cast(2 as int) as total")
    assert ask(tmp_path, [typed, numbers], "status") == {}
    added = ask(tmp_path, [typed, numbers], "fee", "add")["numbers"]
    assert added.verdict == "unproven"
    assert "the new column's type" in added.evidence[0].message


def test_a_list_of_columns_compiled_before_the_table_existed_needs_them_known(tmp_path):
    code = "select {{ " + COLUMNS + " | map(attribute='name') | join(', ') or '*' }}" + FROM
    listed = model("listed", code, compiled=f"select * from {relation('raw')}")
    assert ask(tmp_path, [listed], "status")["listed"].verdict == "reshaped"
    unknown = model("raw", "select * from elsewhere.orders")
    assert ask(tmp_path, [unknown, listed], "status")["listed"].verdict == "unproven"


def test_nulls_compiled_before_the_table_existed_hide_no_drift(tmp_path):
    code = "select {{ 'status' if 'status' in " + COLUMNS + " | map(attribute='name') else 'null' }} as status" + FROM
    filled = model("filled", code, compiled=f"select null as status from {relation('raw')}")
    assert ask(tmp_path, [filled], "status", "logic")["filled"].verdict == "drifts"
    assert ask(tmp_path, [filled], "total", "logic") == {}


@pytest.mark.parametrize(("body", "dropped"), [("total > 0", "breaks"), ("total > {{ dbt_version }}", "unproven")])
def test_the_other_side_of_is_incremental_is_rendered(tmp_path, body, dropped):
    code = "select id" + FROM + " {% if is_incremental() %} where {{ recent() }} {% endif %}"
    history = model("history", code, compiled=f"select id from {relation('raw')} ", materialized="incremental")
    dbts = macro("is_incremental", "") | {"unique_id": "macro.dbt.is_incremental", "package_name": "dbt"}
    nodes = [history, macro("recent", body), dbts]
    assert ask(tmp_path, nodes, "total")["history"].verdict == dropped
    assert ask(tmp_path, nodes, "total", "logic")["history"].verdict == "drifts"
    assert ask(tmp_path, nodes, "status") == {}


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        ("with t as (select 'A' as name union all select 'B') select * from t where name = 'B'", True),
        ("with t as (select -1 as place) select * from t where not (place < 0 and true)", False),
        ("select * from orders", None),
        ("select 1 where lower('A') = 'a'", None),
        ("attach ':memory:' as other", None),
    ],
)
def test_only_a_query_of_constants_is_answered(sql, answer):
    assert returns_rows(sql) is answer
