"""The hook's decision on a run that never starts, as Airflow's sensor asks for it."""

import json

import pytest


@pytest.mark.every_dbt
def test_preview_names_the_break_and_builds_nothing(make_project, tmp_path):
    project = make_project(
        {
            "models/orders.sql": "{{ config(materialized='table') }} select 1 as id, 'new' as status",
            "models/totals.sql": "{{ config(materialized='table') }} select status from {{ ref('orders') }}",
        }
    )
    project.dbt("run").ok()
    project.edit("models/orders.sql", "as status", "as state")
    answer = tmp_path / "answer.json"
    request = {"file": str(answer), "command": "build", "select": ["orders"], "exclude": [], "full_refresh": False}
    project.dbt("run-operation", "foreshock.preview", "--args", json.dumps({"request": request})).ok()
    assert [node["name"] for node in json.loads(answer.read_text())["decision"]["stops"]] == ["totals"]
    assert project.warehouse.sql(project.root, "select status from dev.orders") == [("new",)]
