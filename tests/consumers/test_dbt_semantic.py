import json

import pytest

from foreshock._estate import Estate
from foreshock._impact import World
from foreshock._impact.coverage import coverage
from foreshock._impact.unused import unused_columns
from foreshock._readers.dbt import dbt_nodes, load_manifest
from foreshock._sql import Scopes
from support.estates import ask

SQL = {
    "orders": "select 1 as id, 1 as customer_id, 2 as amount, 3 as tax, 'a' status, current_date dated, 0 as spare",
    "customers": "select 1 as id, 'n' as region, 'x' as tier",
}
ORDERS, CUSTOMERS = "model.shop.orders", "model.shop.customers"


def resource(name, *parents, **more):
    return {"name": name, "package_name": "shop", "depends_on": {"nodes": list(parents)}, **more}


def world_of(root, **groups):
    models = {
        f"model.shop.{name}": resource(name, raw_code=sql, compiled_code=sql, relation_name=f"dev.{name}")
        for name, sql in SQL.items()
    }
    metadata = {"dbt_schema_version": "manifest/v12", "project_name": "shop", "adapter_type": "duckdb"}
    (root / "manifest.json").write_text(json.dumps({"metadata": metadata, "nodes": models, **groups}))
    return World(Estate(dbt_nodes(load_manifest(root / "manifest.json"), root), str(root)), Scopes())


def exposure(root, columns):
    board = resource("board", ORDERS, CUSTOMERS, config={"meta": {"columns": columns}})
    return world_of(root, exposures={"exposure.shop.board": board})


def verdicts(world, question):
    return {node.id.split(".")[2]: str(node.verdict) for node in ask(world, question).report().affected_nodes}


@pytest.mark.parametrize(
    ("columns", "question", "verdict"),
    [
        (["amount", "region"], "drop orders.amount", "breaks"),
        (["amount", "region"], "drop orders.tax", None),
        (["orders.amount"], "drop orders.tax", None),
        (["orders.amount"], "logic orders.amount", "drifts"),
        (["orders.amount"], "drop customers.tier", "unproven"),
        ({"Orders": ["id"], "customers": []}, "drop customers.id", None),
        ({"ref('orders')": "id, TAX", "customers": []}, "drop orders.tax", "breaks"),
        (["orders.*", "customers.id"], "drop orders.tax", "unproven"),
        (["amout", "region"], "drop orders.amount", "unproven"),
        (["ordres.amount", "region"], "drop orders.amount", "unproven"),
        (True, "drop orders.amount", "unproven"),
        ([], "drop orders.amount", "unproven"),
    ],
)
def test_an_exposure_is_judged_by_its_columns(tmp_path, columns, question, verdict):
    assert verdicts(exposure(tmp_path, columns), question).get("board") == verdict


def test_a_listed_column_that_does_not_exist_is_said(tmp_path):
    assert coverage(exposure(tmp_path, ["amount", "region"])).unproven == []
    [cause] = coverage(exposure(tmp_path, ["amout", "region"])).unproven
    assert "`amout` in meta.columns is not a column" in cause.nodes[0].detail


def newer_spec(root):
    def simple(name, expr, **more):
        how = {"semantic_model": "orders", "agg": "sum"}
        return resource(name, type_params={"expr": expr, "metric_aggregation_params": how}, **more)

    orders = resource(
        "orders",
        ORDERS,
        defaults={"agg_time_dimension": "dated"},
        entities=[{"name": "customer", "type": "foreign", "expr": "customer_id"}],
        dimensions=[{"name": "dated"}],
    )
    sides = {"base_metric": {"name": "tax"}, "conversion_metric": {"name": "revenue"}, "entity": "customer"}
    metrics = [
        simple("revenue", "amount"),
        simple("tax", None),
        simple("odd", "1", filter={"where_filters": [{"where_sql_template": "{{ Dimension('lost__x') }}"}]}),
        resource("running", type_params={"cumulative_type_params": {"metric": {"name": "revenue"}}}),
        resource("converts", type_params={"conversion_type_params": sides}),
    ]
    return world_of(
        root,
        semantic_models={"semantic_model.shop.orders": orders},
        metrics={f"metric.shop.{each['name']}": each for each in metrics},
    )


@pytest.mark.parametrize(
    ("column", "broken"),
    [
        ("amount", {"revenue", "running", "converts"}),
        ("tax", {"tax", "converts"}),
        ("customer_id", {"converts", "orders"}),
    ],
)
def test_metrics_of_the_newer_spec(tmp_path, column, broken):
    assert verdicts(newer_spec(tmp_path), f"drop orders.{column}") == dict.fromkeys(broken, "breaks") | {
        "odd": "unproven"
    }


LAYER = """\
models:
  - name: days
    time_spine: {standard_granularity_column: dated}
    columns: [{name: dated, granularity: day}]
semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: dated}
    entities:
      - {name: sale, type: primary, expr: id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: dated, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
    measures:
      - name: revenue
        agg: sum
        expr: amount
      - {name: tax, agg: sum, create_metric: true}
      - {name: sales, agg: count_distinct, expr: tax}
  - name: customers
    model: ref('customers')
    entities: [{name: customer, type: primary, expr: id}]
    dimensions: [{name: region, type: categorical}, {name: tier, type: categorical}]
metrics:
  - {name: revenue, label: a, type: simple, type_params: {measure: revenue}}
  - name: northern
    label: b
    type: simple
    type_params: {measure: revenue}
    filter: "{{ Dimension('customer__region') }} = 'n'"
  - {name: rate, label: c, type: ratio, type_params: {numerator: tax, denominator: revenue}}
  - name: paid_rate
    label: d
    type: derived
    type_params:
      expr: rate
      metrics: [{name: rate, filter: "{{ Dimension('sale__status') }} = 'paid'"}]
  - {name: running, label: e, type: cumulative, type_params: {measure: tax}}
  - name: converts
    label: f
    type: conversion
    type_params:
      conversion_type_params: {base_measure: sales, conversion_measure: sales, entity: customer}
saved_queries:
  - name: by_tier
    query_params: {metrics: [revenue], group_by: ["Dimension('customer__tier')"]}
  - name: daily
    query_params:
      metrics: [tax]
      group_by: ["TimeDimension('metric_time', 'day')"]
      where: ["{{ Entity('sale') }} > 0"]
exposures:
  - name: board
    type: dashboard
    owner: {name: BI team}
    depends_on: ["ref('orders')"]
    config: {meta: {columns: [status]}}
"""
NEEDED_BY = {
    "orders.amount": "revenue northern rate paid_rate by_tier",
    "orders.tax": "tax rate paid_rate running converts daily",
    "orders.status": "paid_rate board",
    "orders.customer_id": "northern converts by_tier",
    "orders.id": "daily",
    "orders.dated": "revenue northern rate paid_rate tax running converts daily",
    "customers.id": "northern by_tier",
    "customers.tier": "by_tier",
}


@pytest.mark.slow
def test_with_real_dbt(make_project):
    files = {f"models/{name}.sql": sql for name, sql in (SQL | {"days": "select current_date as dated"}).items()}
    project = make_project(files | {"models/layer.yml": LAYER})
    project.dbt("run").ok()
    nodes = dbt_nodes(load_manifest(project.root / "target/manifest.json"), project.root)
    world = World(Estate(nodes, str(project.root)), Scopes())
    for column, needers in NEEDED_BY.items():
        expected = dict.fromkeys([*needers.split(), column.partition(".")[0]], "breaks")
        assert verdicts(world, f"drop {column}") == expected, column
    [evidence] = ask(world, "drop orders.amount").affected("saved_query.shop.by_tier").evidence
    assert (evidence.file, evidence.line, evidence.code.strip()) == ("models/layer.yml", 18, "expr: amount")
    assert [column.name for each in unused_columns(world).unused for column in each.columns] == ["spare"]

    project.edit("models/orders.sql", "2 as amount", "2 as total")
    run = project.dbt("run")
    assert run.stopped
    assert "by_tier" in run.output
    project.edit("models/layer.yml", "expr: amount", "expr: total")
    project.dbt("run").ok()
