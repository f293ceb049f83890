"""`foreshock unused`."""

import json

import pytest
from click.testing import CliRunner

from foreshock import LineageClient
from foreshock._cli import main
from foreshock._estate import Doubt, Mention, Node, Query, Use
from foreshock._impact.unused import unused_columns
from readers import handmade
from support.demo import built_demo
from support.estates import ask, columns, model, source, verdicts, world

END = model("last", "select a from m")
DOUBT = Doubt("it is hidden", "look")


def job(**facts):
    return Node(id="job", name="job", tool="airflow", type="task", parents=("t",), **facts)


def check(**facts):
    return Node(id="check", name="check", tool="dbt", type="test", parents=("t",), **facts)


@pytest.mark.parametrize(
    ("readers", "unused", "in_doubt"),
    [
        ([model("m", "select a from t")], "b c", 0),
        ([model("m", "select a from t where b > 0")], "c", 0),
        ([model("m", "select x.a from t x join t y using (c)")], "b", 0),
        ([model("m", "with x as (select a, b from t) select a from x")], "c", 0),
        ([model("m", "select * from t"), END], "b c", 0),
        ([model("m", "select * from t"), model("n", "select * from m"), model("o", "select c from n")], "a b", 0),
        ([model("m", "select * exclude (b) from t"), END], "c", 0),
        ([model("m", "select * from t")], "a b c", 0),
        ([model("m", "select distinct * from t"), END], "", 0),
        ([source("u", "a, b, c"), model("m", "select a from (select * from t union all select * from u)")], "", 0),
        ([model("m", "select y from t as x (z, y)")], "c", 0),
        ([model("m", "select to_json(t) as a from t"), END], "", 0),
        ([model("m", "select * from t", on_schema_change="ignore", columns=columns("a, b, c")), END], "", 0),
        ([model("m", "select * from t", contract=True, declared_columns=columns("a, b, c")), END], "", 0),
        ([model("m", "select * from t", uses=(Use("m", "b", "unique_key"),)), END], "c", 0),
        ([model("m", "select a from t"), check(uses=(Use("t", "b", "not_null test"),))], "c", 0),
        ([model("m", "select a from t"), check(queries=(Query("select * from t where b < 0"),))], "c", 0),
        ([job(queries=(Query("select * from t"),))], "", 0),
        ([job(queries=(Query("select b from t"),))], "a c", 0),
        ([model("m", "select a from t"), job(doubt=DOUBT)], "", 2),
        ([model("m", "select a from t"), model("n", "select ( from t")], "", 2),
        ([model("m", "select * from t"), model("n", "select a from m", doubt=DOUBT)], "", 2),
        ([model("m", "select a from t", mentions=(Mention(("b",), DOUBT, is_note=True),))], "c", 1),
        ([source("u"), model("m", "select * from t, u"), model("n", "select b from m")], "a c", 0),
    ],
)
def test_what_is_unused_is_safe_to_drop(readers, unused, in_doubt):
    estate = world(source("t", "a, b, c"), *readers)
    found = unused_columns(estate, "t")
    names = [column.name for table in found.unused for column in table.columns]
    assert (" ".join(names), found.in_doubt) == (unused, in_doubt)
    for name in names:
        assert set(verdicts(ask(estate, f"drop t.{name}")).values()) <= {"reshaped"}


def test_a_struct_is_read_through_its_field():
    estate = world(source("t", "a struct<x int, y int>, b struct<z int>"), model("m", "select a.x from t"))
    assert [column.name for column in unused_columns(estate, "t").unused[0].columns] == ["b"]


def run(root, *arguments):
    return CliRunner().invoke(main, ["unused", *arguments, "--project-dir", str(root)])


@pytest.fixture
def shop(tmp_path):
    codes = {"stg": "select 1 as id, 2 as note, 3 as spare", "mart": "select * from {{ ref('mid') }} order by id"}
    codes["mid"] = "select id, 4 as extra from {{ ref('stg') }} where note > 0"
    handmade.write(tmp_path, *(handmade.model(name, code) for name, code in codes.items()))
    return tmp_path


def test_final_tables_are_listed_apart(shop):
    found = json.loads(run(shop, "--json").stdout)
    assert {table["name"]: table["columns"] for table in found["unused"]} == {
        "mid": [{"name": "extra", "reaches": ["model.shop.mart"]}],
        "stg": [{"name": "spare", "reaches": []}],
    }
    assert [table["name"] for table in found["final"]] == ["mart"]
    text = run(shop).stdout
    assert "extra (`*` carries it into final mart)" in text
    assert text.endswith("2 unused, 2 in final tables, 0 left out for doubt\n")


def test_one_table(shop):
    assert [table["name"] for table in json.loads(run(shop, "stg", "--json").stdout)["unused"]] == ["stg"]
    result = run(shop, "stgg")
    assert (result.exit_code, "Nearest: stg" in result.stderr) == (2, True)


def test_all_that_is_listed_for_the_demo_is_safe_to_drop(tmp_path_factory, copy_project):
    root = copy_project(built_demo(tmp_path_factory)).root
    found, client = json.loads(run(root, "--json").stdout), LineageClient(project_dir=root)
    assert found["unused"]
    assert found["in_doubt"]
    for table in (*found["unused"], *found["final"]):
        for column in table["columns"]:
            report = client.impact_analysis(table["id"], column["name"], change="drop")
            assert {node.verdict for node in report.affected_nodes} <= {"reshaped"}, (table["id"], column)
