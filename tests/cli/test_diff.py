"""`foreshock diff`."""

import json

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from readers.handmade import macro, model, seed, write, write_catalog

BASE = "select 1 as a, 2 as b"
CODE = "select a, 'x' as kind from {{ ref('base') }}"


def diff(root, old, new, compiled=True):
    write(root, model("base", BASE, schema="prod", compiled=compiled), *old, target="state", files=False)
    write(root, model("base", BASE, compiled=compiled), *new)
    result = CliRunner().invoke(main, ["diff", "--state", str(root / "state"), "--project-dir", str(root), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def changes(found):
    return [(each["what"], each["old"], each["new"]) for entry in found["changed"] for each in entry["changes"]]


SQL = ("sql", None, None)


@pytest.mark.parametrize("compiled", [True, None])
@pytest.mark.parametrize(
    ("code", "config", "wanted"),
    [
        (CODE, {}, []),
        ("-- it's tidy\r\nSELECT\n  a,\n  'x' AS kind {# why #}\nFROM {{ ref('base') }}\n", {}, []),
        (CODE.replace("'x'", "'X'"), {}, [SQL]),
        (CODE + " {% if false %} limit 1 {% endif %}", {}, [SQL]),
        ("{{ config(materialized='view') }}\n" + CODE, {"materialized": "view"},
         [("materialization", "table", "view")]),
        (CODE, {"materialized": "incremental", "on_schema_change": "fail"},
         [("materialization", "table", "incremental"), ("on_schema_change", "ignore", "fail")]),
        (CODE, {"unique_key": "a"}, [("config", None, None)]),
        (CODE, {"tags": ["daily"]}, []),
        ("select 1 as a, 'x' as kind", {}, [SQL, ("parents", "base", None)]),
    ],
)  # fmt: skip
def test_each_change_is_told_as_what_it_is(tmp_path, compiled, code, config, wanted):
    sql = code.replace("{{ config(materialized='view') }}", "").replace("{# why #}", "").split("{%")[0]
    new = model("m", code, compiled=compiled and model("m", sql)["compiled_code"], **config)
    assert changes(diff(tmp_path, [model("m", CODE, schema="prod", compiled=compiled)], [new], compiled)) == wanted


def test_dates_and_catalogs_of_two_targets_are_no_change(tmp_path):
    code = "select '{{ run_started_at }}' as day"
    write_catalog(tmp_path, {"model.shop.m": ["day", "left_over"]}, target="state")
    write_catalog(tmp_path, {"model.shop.m": ["day"]})
    old, new = (model("m", code, compiled=f"select '{day}' as day") for day in ("2024-01-01", "2025-06-06"))
    assert changes(diff(tmp_path, [old], [new])) == []


def test_columns_come_from_the_sql_and_not_from_the_last_build(tmp_path):
    for target in ("state", "target"):
        write_catalog(tmp_path, {"model.shop.m": ["a", "kind"]}, target=target)
    found = diff(tmp_path, [model("m", CODE, schema="prod")], [model("m", "select * from {{ ref('base') }}")])
    assert changes(found) == [SQL, ("columns", "kind", None), ("columns", None, "b")]


def test_without_sql_only_documented_columns_are_compared(tmp_path):
    new = model("m", "select b from {{ ref('base') }}", compiled=None) | {"columns": {"b": {"name": "b"}}}
    found = diff(tmp_path, [model("m", CODE, compiled=None)], [new], None)
    assert changes(found) == [SQL, ("documented_columns", None, "b")]
    assert "dbt compile" in found["notes"][0]


@pytest.mark.parametrize(("body", "wanted"), [("1 + 2", [SQL]), ("1+1", [])])
def test_a_macro_counts_when_it_gives_other_sql(tmp_path, body, wanted):
    old, new = (
        [macro("n", b), model("m", "select {{ n() }} as a", compiled=f"select {b} as a")] for b in ("1 + 1", body)
    )
    assert changes(diff(tmp_path, old, new)) == wanted


@pytest.mark.parametrize(("value", "wanted"), [("2", [SQL]), (" 1", [])])
def test_a_var_counts_when_it_gives_other_sql(tmp_path, value, wanted):
    code = "select {{ var('n') }} as a from {{ ref('base') }}"
    old = model("m", code, schema="prod", compiled='select 1 as a from "lake"."prod"."base"')
    new = model("m", code, compiled=f'select {value} as a\nfrom "lake"."dev"."base"')
    assert changes(diff(tmp_path, [old], [new])) == wanted


def test_a_seed_edited_together_with_its_settings(tmp_path):
    old, new = ({"checksum": {"name": "sha256", "checksum": each}} for each in "ab")
    found = diff(tmp_path, [seed("s") | old], [seed("s", delimiter=";") | new])
    assert changes(found) == [("data", None, None), ("config", None, None)]


def test_added_and_removed(tmp_path):
    found = diff(tmp_path, [model("gone", CODE)], [model("fresh", CODE)])
    assert [[entry["name"] for entry in found[kind]] for kind in ("added", "removed")] == [["fresh"], ["gone"]]
