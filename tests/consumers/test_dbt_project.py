import json

import pytest

from foreshock._config.scan import ScanEntry
from foreshock._impact.unused import unused_columns
from foreshock._readers.scanning import Context
from foreshock._readers.scanning.scan import scan
from support.estates import ask, verdicts
from support.scanning import beside, scanned, table

ORDERS = table("orders", "id, status text, amount, note text")
SOURCE = "source.finance.shop.orders"


def model(name, code, parents, package="finance", **more):
    return {
        "name": name,
        "package_name": package,
        "original_file_path": f"models/{name}.sql",
        "relation_name": f'"shop"."finance"."{name}"',
        "raw_code": code,
        "config": {"materialized": "table", "meta": {"owner": "Finance"}},
        "depends_on": {"nodes": parents},
    } | more


def manifest(project="finance", **nodes):
    test = {"name": "not_null", "kwargs": {"column_name": "status", "model": "{{ source('shop', 'orders') }}"}}
    nodes = {f"model.{each['package_name']}.{name}": each for name, each in nodes.items()} | {
        "model.finance.orders": model("orders", "select * from {{ source('shop', 'orders') }}", [SOURCE]),
        "model.finance.ledger": model("ledger", "select amount from {{ ref('orders') }}", ["model.finance.orders"]),
        "test.finance.status": {"name": "t", "test_metadata": test, "depends_on": {"nodes": [SOURCE]}},
    }
    board = {"name": "board", "meta": {"columns": ["amount"]}, "depends_on": {"nodes": ["model.finance.ledger"]}}
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    content = {
        "metadata": {"dbt_schema_version": version, "project_name": project, "adapter_type": "postgres"},
        "nodes": nodes,
        "sources": {SOURCE: {"name": "orders", "source_name": "shop", "relation_name": "shop.analytics.orders"}},
        "exposures": {"exposure.finance.board": board},
    }
    return {"finance/target/manifest.json": json.dumps(content), "finance/dbt_project.yml": "name: finance"}


def joined(root, **nodes):
    files = manifest(**nodes)
    return beside(root, scanned(root, files, "dbt_project"), ORDERS)


def test_a_column_is_followed_through_its_models(tmp_path):
    outcome = ask(joined(tmp_path), "drop orders.amount")
    assert verdicts(outcome) == {
        "model.finance.orders": "reshaped",
        "model.finance.ledger": "breaks",
        "exposure.finance.board": "blocked",
    }
    ledger = outcome.affected("model.finance.ledger")
    assert (ledger.owner_team, ledger.evidence[0].file) == ("Finance", "finance/models/ledger.sql")
    assert verdicts(ask(joined(tmp_path), "drop orders.status"))["test.finance.status"] == "breaks"


def test_its_tables_are_not_ours(tmp_path):
    world = joined(tmp_path)
    assert world.estate.find("orders").id == "orders"
    unused = unused_columns(world)
    assert [each.id for each in (*unused.unused, *unused.final)] == ["orders"]


@pytest.mark.parametrize("code", ["", "select 1"], ids=["cross-project ref", "installed as a package"])
def test_a_ref_to_our_model(tmp_path, code):
    ours = model("sales", code, [], "shop", relation_name="shop.analytics.orders")
    files = manifest(
        sales=ours, notes=model("notes", "select note from {{ ref('shop', 'sales') }}", ["model.shop.sales"])
    )
    scanned(tmp_path, files, "dbt_project")
    found = scan(tmp_path, [ScanEntry("finance/target/manifest.json")], Context(project="shop"), ["dbt_project"])
    assert "model.shop.sales" not in {node.id for node in found.nodes}
    assert verdicts(ask(beside(tmp_path, found, ORDERS), "drop orders.note"))["model.finance.notes"] == "breaks"


def test_jinja_that_needs_dbt_is_in_doubt(tmp_path):
    world = joined(tmp_path, hard=model("hard", "select {{ cents() }} from {{ source('shop', 'orders') }}", [SOURCE]))
    assert verdicts(ask(world, "drop orders.note"))["model.finance.hard"] == "unproven"


def test_our_own_manifest_is_skipped_and_a_cut_one_named(tmp_path):
    files = manifest()
    found = scanned(tmp_path, files | {"cut.json": files["finance/target/manifest.json"][:200]}, "dbt_project")
    assert found.nodes
    assert [note.split()[0] for note in found.notes] == ["cut.json"]
    assert scan(tmp_path, [ScanEntry("finance")], Context(project="finance"), ["dbt_project"]).nodes == []
