import pytest
from jinja2 import Environment

from foreshock._estate import Estate, Node, Query, Use
from foreshock._impact import World
from foreshock._sql import Scopes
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


def rendered(template):
    macros = {"flag": lambda name="status": f"case\n when {name} > 0 then 1 end", "config": lambda **_: "", "ref": str}
    return Environment(extensions=["jinja2.ext.do"]).from_string(template).render(macros)


TEMPLATES = {
    "the body of a loop": "select\n{% for n in [1, 2] %}\n status as s{{ n }}, --<\n{% endfor %}\nid from raw",
    "a loop's list": "select\n{% for c in ['id', 'status'] %} {#<#}\n {{ c }} as {{ c }}2,\n{% endfor %}\n1 from raw",
    "a set list": """{% set unused = ['status'] %}
        {% set wanted = ['id',
          'status'] %} {#<#}
        select
        {% for c in wanted %}
          max({{ c }}) as most_{{ c }},
        {% endfor %}
        1 from raw""",
    "an appended name": "{% set cs = [] %}\n{% do cs.append('status') %} {#<#}\nselect\n{{ cs | join(',') }}\nfrom raw",
    "a set block": "{% set test %}\n status > 0 --<\n{% endset %}\nselect id\nfrom raw\nwhere {{ test }}",
    "a macro in a set block": "{% set f %}\n{{ flag('status') }} {#<#}\n{% endset %}\nselect id,\n{{ f }}\nfrom raw",
    "a config block": "{{ config(meta={'a': {'b': 'status'}}) }}\nselect\n{{ flag('status') }} {#<#}\nfrom raw",
    "comments": "{# select\n status\n#}\n-- status\nselect\n status --<\nfrom raw",
    "a macro call of many lines": "select\n{{ flag(\n  name='status') }} as a, {#<#}\n 1 as status_2\nfrom raw",
    "a repeated line": """with a as (select 1 as status), b as (select
          {{ 1 }},
          status
          {{ '' }} from a)
        select
          {{ 1 }},
          status {#<#}
          {{ '' }} from raw""",
    "a branch that did not run": "select\n{% if false %}\n status\n{% else %}\n status + 1 --<\n{% endif %}\nfrom raw",
    "trimmed white space": "select id,\n{%- if true -%}\n\n status --<\n{{ '\\n' }}{%- endif %} from raw",
    "a qualifier from Jinja": "select\n 1 as status,\n {{ 'r' }}.status as s --<\nfrom {{ ref('raw') }} r",
}


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_the_marked_line_is_found(template):
    [marked] = (number for number, line in enumerate(template.split("\n"), 1) if "--<" in line or "{#<#}" in line)
    [found] = evidence(template, rendered(template))
    assert (found.line, found.code[slice(*found.span)], found.compiled) == (marked, "status", False)


def test_a_macros_name_is_not_taken_for_the_same_name_elsewhere():
    template = "select\n {{ flag('id') }} as a,\n {{ flag() }} as b,\n 1 as status\nfrom raw"
    [found] = evidence(template, rendered(template))
    assert (found.line, found.compiled) == (3, True)


def test_the_first_of_two_macros_in_a_row():
    template = "select\n {{ flag() }}\n {{ ref(', 1 as one') }}\nfrom raw"
    [found] = evidence(template, rendered(template))
    assert (found.line, found.compiled) == (2, True)


def test_white_space_that_dbt_changes():
    template = "\ufeff\nwith\n  a as (select\n status from raw)\nselect 1 as status from a"
    [found] = evidence(template, "with a as (select\r\n status from raw)\r\nselect 1 as status from a")
    assert (found.line, found.code, found.compiled) == (4, " status from raw)", False)
