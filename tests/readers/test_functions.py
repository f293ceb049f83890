import pytest

from foreshock import LineageClient
from readers.handmade import model, write
from support.dbt import dbt_version


def test_a_function_that_names_a_changed_column_is_unproven_and_so_are_its_callers(tmp_path):
    rates = model("rates", "select 1 as currency, 2 as rate, 3 as note")
    body = "select amount *\n  (select max(rate) from {{ ref('rates') }})"
    function = model("in_euros", body, kind="function") | {"original_file_path": "functions/in_euros.sql"}
    caller = model("sales", "select in_euros(1) as euros") | {"depends_on": {"nodes": [function["unique_id"]]}}
    write(tmp_path, rates, function, caller)
    client = LineageClient(project_dir=tmp_path)

    found = client.impact_analysis("rates", "rate", change="drop").affected_nodes
    assert [(node.name, node.verdict) for node in found] == [("in_euros", "unproven"), ("sales", "unproven")]
    assert (found[0].evidence[0].file, found[0].evidence[0].line) == ("functions/in_euros.sql", 2)
    assert client.impact_analysis("rates", "note", change="drop").affected_nodes == []


@pytest.mark.slow
def test_the_hook_warns_of_such_a_function(make_project, postgres):
    if dbt_version() < (1, 11):
        pytest.skip("functions came with dbt 1.11")
    signature = "{name: in_euros, arguments: [{name: amount, data_type: int}], returns: {data_type: int}}"
    files = {
        "models/rates.sql": "{{ config(materialized='table') }} select 1 as currency, 2 as rate",
        "functions/in_euros.sql": "select amount * (select max(rate) from {{ ref('rates') }})",
        "functions/schema.yml": f"functions: [{signature}]",
        "models/sales.sql": "select {{ function('in_euros') }}(1) as euros",
    }
    project = make_project(files, warehouse=postgres.database())
    assert "nothing breaks" in project.dbt("build").ok().output
    project.edit("models/rates.sql", ", 2 as rate", "")
    assert "functions/in_euros.sql:1: it names `rate`" in project.dbt("run", "-s", "rates").ok().output
