from foreshock.estate import Estate, Node, Query, Use
from foreshock.impact import World
from foreshock.sql import Scopes
from support.estates import ask, model, source, world

RAW = source("raw", "id, status")


def evidence(template, compiled):
    node = model("m", template, queries=(Query(compiled),))
    return ask(world(RAW, node), "drop raw.status").affected("m").evidence


def test_the_line_is_the_sources_not_the_compiled_one():
    template = (
        "{{ config(\n  materialized='table'\n) }}\n{# status #}\nselect id\nfrom {{ ref('raw') }}\n  where status > 0"
    )
    [found] = evidence(template, "\n\nselect id\nfrom raw\n  where status > 0")
    assert (found.file, found.line, found.code[slice(*found.span)], found.compiled) == ("m.sql", 7, "status", False)
    assert found.message == "`status` in WHERE would no longer exist in raw"


def test_a_name_passed_to_a_macro():
    [found] = evidence(
        "select\n  id,\n  {{ flag('status') }}\nfrom raw", "select\n  id,\n  case\n when status then 1 end\nfrom raw"
    )
    assert (found.line, found.code, found.compiled) == (3, "  {{ flag('status') }}", False)


def test_a_name_that_only_a_macro_writes():
    [found] = evidence("select\n  id,\n  {{ flag() }}\nfrom raw", "select\n  id,\n  status > 0\nfrom raw")
    assert (found.line, found.code, found.compiled) == (3, "  status > 0", True)


def test_a_column_test_is_found_under_its_own_model(tmp_path):
    entry = "  - name: {}\n    description: not raw\n    columns:\n      - name: status\n        tests: [unique]\n"
    (tmp_path / "schema.yml").write_text(
        "\ufeffmodels:\n" + entry.format("other") + entry.format("raw"), newline="\r\n"
    )
    facts = {
        "file": "schema.yml",
        "anchor": ("raw", "status", "unique"),
        "uses": (Use("raw", "status", "unique test"),),
    }
    test = Node(id="t", name="t", tool="dbt", type="test", parents=("raw",), **facts)
    [found] = ask(World(Estate([RAW, test], str(tmp_path)), Scopes()), "drop raw.status").affected("t").evidence
    assert (found.file, found.line) == ("schema.yml", 11)


def test_a_standing_fault_names_the_tables_that_were_searched():
    [found] = world(RAW, model("m", "with r as (select * from raw) select gone from r")).faults("m")
    assert found.message == "`gone` in SELECT is not a column of raw"
