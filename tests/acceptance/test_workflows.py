"""Ways of running dbt in which a careless gate would raise a false alarm, or miss a break."""

import pytest

FILES = {
    "models/stg_orders.sql": "select 1 as order_id, 'placed' as status, 20 as amount",
    "models/orders.sql": "select * from {{ ref('stg_orders') }}",
    "models/open_orders.sql": "select order_id, amount\nfrom {{ ref('orders') }}\nwhere status = 'placed'",
    "models/revenue.sql": "select sum(amount) as revenue from {{ ref('open_orders') }}",
}


@pytest.fixture(scope="module")
def production(make_project):
    """Built in `prod` alone, so the schema `dev` is empty."""
    project = make_project(FILES, config={"models": {"+materialized": "table"}})
    project.dbt("run", "--target", "prod").ok()
    project.save_state("state")
    return project


def test_a_rename_with_its_fixes_passes_with_one_model_per_process(production, copy_project):
    project = copy_project(production)
    project.edit("models/stg_orders.sql", "as status", "as order_status")
    project.edit("models/open_orders.sql", "where status", "where order_status")

    for model in ("stg_orders", "orders", "open_orders", "revenue"):
        run = project.dbt("run", "--target", "prod", "-s", model).ok()
        assert run.names("success") == {model}
        assert run.judged

    assert project.columns("orders", schema="prod") == ["order_id", "order_status", "amount"]
    assert project.sql("select revenue from prod.revenue") == [(20,)]


def test_a_dropped_column_is_caught_in_an_empty_schema_under_defer(production, copy_project):
    project = copy_project(production)
    project.edit("models/orders.sql", "select *", "select order_id, amount")

    run = project.dbt("run", "-s", "orders", "--defer", "--state", "state")

    assert run.stopped
    assert "models/open_orders.sql:3" in run.output
    assert project.columns("orders") == []


def test_adding_a_column_and_using_it_passes_in_an_empty_schema_under_defer(production, copy_project):
    project = copy_project(production)
    project.edit("models/orders.sql", "select *", "select *, amount * 0.2 as tax")
    project.edit("models/open_orders.sql", "order_id, amount", "order_id, amount, tax")

    run = project.dbt("run", "-s", "orders", "open_orders", "--defer", "--state", "state").ok()

    assert run.judged
    assert project.columns("open_orders") == ["order_id", "amount", "tax"]
    assert project.columns("stg_orders") == []
