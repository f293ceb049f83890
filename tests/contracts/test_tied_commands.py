"""`contract diff`, `contract map`, `check` and `doctor` over a project that ties contracts."""

import json
import re
import subprocess

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._config import read_config
from foreshock._project.contract_history import tied_versions
from foreshock.errors import ForeshockError
from support.demo import built_demo
from support.tied import ORDER, TEXT, TIES, schema, tied_project


@pytest.fixture
def project(tmp_path):
    return tied_project(tmp_path / "analytics")


def run(root, *arguments):
    return CliRunner().invoke(main, [*map(str, arguments), f"--project-dir={root}"])


def diff(root, *arguments, without="orderStatus", name="order.json"):
    """As in the service's own repository, where the file has another path."""
    old, new = root.parent / f"old/{name}", root.parent / f"new/{name}"
    for path, fields in ((old, ORDER), (new, {key: each for key, each in ORDER.items() if key != without})):
        path.parent.mkdir(exist_ok=True)
        path.write_text(schema("Order", fields))
    return run(root, "contract", "diff", old, new, *arguments)


def test_renaming_a_field_of_the_demo_reaches_a_dashboard(tmp_path_factory, tmp_path):
    root = built_demo(tmp_path_factory).root
    old, new = root / "contracts/orders_api.yml", tmp_path / "orders_api.yml"
    new.write_text(old.read_text().replace("shippingCents", "deliveryCents"))
    result = run(root, "contract", "diff", old, new, "--format=markdown")
    assert result.exit_code == 1
    row = next(line for line in result.stdout.splitlines() if line.startswith("| `Order.shippingCents`"))
    assert all(
        each in row for each in ("`orders.shipping_cents` to `delivery_cents`", "high", "Checkout", "stg_orders")
    )
    boxes = dict(re.findall(r'(n\d+)\["([\w.]+)', result.stdout))
    reached = {key for key, name in boxes.items() if name == "Order.shippingCents"}
    for _ in boxes:
        reached |= {end for start, end in re.findall(r"(n\d+) -\.?-> (n\d+)", result.stdout) if start in reached}
    assert {"shop.orders", "stg_orders", "revenue_dashboard"} <= {boxes[key] for key in reached}


def test_json_keeps_the_fields_as_its_changes(project):
    result = diff(project, "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["failing"]) == (1, ["model.shop.stg_orders"])
    assert [(e["field"].split(".")[-1], e["kind"], e["risk"]) for e in found["changes"]] == [
        ("orderStatus", "removed", "high")
    ]
    assert [(each["column"], each["kind"]) for each in found["column_changes"]] == [("order_status", "drop")]


def test_a_field_that_nobody_reads_passes_unless_its_risk_is_refused(project):
    assert diff(project, without="unloaded").exit_code == 0
    refused = diff(project, "--fail-on=high", without="unloaded")
    assert refused.exit_code == 1
    assert "risk-too-high" in refused.stdout


def test_a_file_that_is_not_tied_is_said_to_be_so(project):
    untied = diff(project, name="other.json")
    assert (untied.exit_code, "its readers are not checked" in untied.stdout) == (0, True)
    assert diff(project, "--notify", name="other.json").exit_code == 2
    assert diff(project, "--source=raw.orders", name="other.json").exit_code == 1


def test_an_accepted_break_passes(project):
    change = "raw.orders", "--column=order_status", "--change=drop"
    assert run(project, "accept", *change, "--reason=Agreed", "--until=2999-01-01").exit_code == 0
    assert diff(project).exit_code == 0


def test_the_owners_hear_of_it(project):
    (project / "foreshock.yml").write_text(f"{TIES}alerts: {{slack: '#data'}}\n")
    told = diff(project, "--dry-run").stdout.split("Check failed.")[1]
    assert all(each in told for each in ("#data", "stg_orders", "api/order.json against shop"))


def test_the_map_shows_what_matched_nothing(project):
    (project / "api/event.json").write_text(schema("Event", {"email": TEXT}))
    orders, events = json.loads(run(project, "contract", "map", "--json").stdout)["contracts"]
    assert {each["field"]: each["column"] for each in orders["mapped"]}["address.zip"] == "address__zip"
    assert orders["unmatched_fields"] == ["unloaded", "parent"]
    assert [each["json_path"] for each in events["mapped"]] == ["", "email"]
    assert (events["unmatched_columns"], events["unmatched_paths"]) == (["id"], ["body.device"])
    assert "api/event.json" not in run(project, "contract", "map", "raw.orders").stdout


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("raw.orders", "raw.ordrs", "failed", "Nearest: raw.orders"),
        ("payload: body", "payload: bdy", "warning", "`payload` names `bdy`"),
        ("raw.orders", "raw.orders, columns: {nope: id}", "warning", "the field `nope`"),
        ("api/order.json", "api/gone.json", "warning", "Nothing is at api/gone.json"),
    ],
)
def test_doctor_reports_a_broken_tie(project, old, new, status, words):
    from foreshock._project import Project
    from foreshock._project.health import CHECKS, Setup

    (project / "foreshock.yml").write_text(TIES.replace(old, new))
    found = dict(CHECKS)["contracts"](Setup(Project(project)))
    assert (found.status, words in found.message) == (status, True)


def test_check_says_that_artifacts_hold_no_contract(project, tmp_path):
    result = run(project, "check", "--state", tied_project(tmp_path / "earlier") / "target")
    assert (result.exit_code, "only `--base` knows" in result.stdout) == (0, True)


def test_the_earlier_version_and_its_tie_come_from_the_commit(project):
    for command in ("init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=project, check=True)
    (project / "api/order.json").unlink()
    (project / "api/moved.json").write_text(schema("Order", {"id": TEXT}))
    (project / "foreshock.yml").write_text(TIES.replace("order.json", "moved.json").replace("api/event", "../event"))
    (versions,), notes = tied_versions(project, read_config(project).contracts, "HEAD")
    assert [len(each.records[0].shape.fields) for each in (versions.old, versions.new)] == [len(ORDER), 1]
    assert notes == [
        "../event.json is not compared: it is not in this repository. Run `foreshock contract diff` in its own."
    ]
    (project / "api/moved.json").write_text('{"type": "object", "properties": ')
    with pytest.raises(ForeshockError, match=r"api/moved\.json:1"):
        tied_versions(project, read_config(project).contracts, "HEAD")


def test_new_values_alone_need_no_refresh(project, tmp_path):
    (tmp_path / "order.json").write_text(schema("Order", ORDER | {"orderStatus": {"enum": ["open"]}}))
    text = run(project, "contract", "diff", project / "api/order.json", tmp_path / "order.json").stdout
    assert "it lands in `raw.orders.order_status`" in text
    assert "model paid" in text
    assert "refresh:" not in text
    assert "change the logic" not in text
