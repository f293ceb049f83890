"""Contracts in what-if questions and in walks."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._impact import what_if
from foreshock._project import Project
from foreshock._refresh import report_with_plan
from foreshock.models import ChangeKind
from readers.handmade import put
from support.tied import ORDER, TEXT, TIES, schema, tied_project


@pytest.fixture
def root(tmp_path):
    return tied_project(tmp_path)


def run(root, *arguments):
    return CliRunner().invoke(main, [*arguments, f"--project-dir={root}"])


def answer(root, *arguments):
    result = run(root, *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def verdicts(root, contract, field, change="drop"):
    report = answer(root, "impact", contract, "--column", field, "--change", change)
    return {node["name"]: node["verdict"] for node in report["affected_nodes"]}


@pytest.mark.parametrize(
    ("contract", "field", "expected"),
    [
        ("api/order.json", "orderStatus", {"stg_orders": "breaks", "paid": "blocked"}),
        ("order.json", "address.zip", {"zips": "breaks"}),
        ("order.json", "address", {"stg_orders": "breaks", "zips": "breaks", "paid": "blocked"}),
        ("order.json", "unloaded", {}),
    ],
)
def test_dropping_a_field_breaks_the_readers_of_its_columns(root, contract, field, expected):
    assert verdicts(root, contract, field) == expected


def test_a_field_in_a_payload_affects_only_those_who_take_it_out(root):
    found = verdicts(root, "event.json", "email")
    assert found["emails"] == "drifts"
    assert "devices" not in found
    steps = answer(root, "col-downstream", "event.json", "-c", "email")["steps"]
    assert [step["to"] for step in steps] == [{"node": "model.shop.emails", "column": "email"}]


def test_a_field_and_its_column_get_one_answer_and_contracts_sway_no_other(root):
    project = Project(root)
    plain, tied = project.current()[0], project.with_contracts()[0]
    assert len(tied.estate.nodes) == len(plain.estate.nodes) + 2
    for kind in (None, ChangeKind.DROP, ChangeKind.LOGIC):
        field, column = (project.what_if(*at, kind, None, None) for at in [("order.json", "id"), ("raw.orders", "id")])
        assert field.affected_nodes
        assert (field.affected_nodes, field.refresh) == (column.affected_nodes, column.refresh)
        for table in plain.estate.nodes:
            for name in (None, *(each.name for each in plain.table(table).columns)):
                one, other = (report_with_plan(what_if(world, table, name, kind)) for world in (plain, tied))
                assert one == other


def test_upstream_ends_at_the_field(root):
    assert [node["tool"] for node in answer(root, "upstream", "paid")["nodes"]] == ["dbt", "dbt", "contract"]
    last = answer(root, "col-upstream", "stg_orders", "-c", "city")["columns"][-1]
    assert (last["column"], last["end"]) == ("address.city", "contract")


def test_an_edit_is_noticed_in_any_of_a_contracts_files(root):
    put(root / "api/order.json", schema("Order", ORDER | {"address": {"$ref": "address.json"}}))
    put(root / "api/address.json", schema("Address", {"city": TEXT, "zip": TEXT}))
    project = Project(root)
    assert project.what_if("order.json", "address.zip", ChangeKind.DROP, None, None).affected_nodes
    put(root / "api/address.json", schema("Address", {"city": TEXT, "postcode": TEXT}))
    assert not project.what_if("order.json", "address.postcode", ChangeKind.DROP, None, None).affected_nodes
    assert "no field `address.zip`" in run(root, "impact", "order.json", "-c", "address.zip").output


def test_a_damaged_contract_is_a_note_until_it_is_mended(root):
    put(root / "api/order.json", schema("Order", {"id": {"$ref": "id.json"}}))
    assert "api/order.json:1" in " ".join(answer(root, "upstream", "paid")["notes"])
    assert answer(root, "upstream", "emails")["nodes"][-1]["tool"] == "contract"
    refused = run(root, "impact", "order.json")
    assert refused.exit_code == 2
    assert "id.json" in refused.output
    put(root / "api/id.json", json.dumps(TEXT))
    assert verdicts(root, "order.json", "id")["stg_orders"] == "breaks"


def test_a_record_that_lands_twice_is_one_node(root):
    put(root / "foreshock.yml", TIES + "  - {file: api/order.json, source: raw.events}\n")
    found = verdicts(root, "order.json", "id")
    assert found["stg_orders"] == found["stg_events"] == "breaks"


def test_a_warm_question_imports_nothing_of_contracts(root):
    verdicts(root, "order.json", "id")
    asking = "Project('.').what_if('order.json', 'id', None, None, None)"
    code = f"import sys; from foreshock._project import Project; {asking}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, check=True).stdout
    assert "foreshock._project.overlay" in modules
    assert "foreshock._contracts" not in modules
