import json
import subprocess

import pytest
from click.testing import CliRunner

from foreshock._cli.commands import main

API = """\
openapi: 3.1.0
info: {title: Shop, version: "1"}
paths: {}
components:
  schemas:
    Order:
      type: object
      required: [id]
      properties:
        id: {type: integer, format: int32, description: "The <b>key</b> | [red]\\e[2J"}
        billing: {$ref: "parts/address.yml"}
        buyer: {$ref: "#/components/schemas/Buyer"}
        tax: {$ref: "https://example.com/tax.json"}
    Buyer: {type: object, properties: {name: {type: string}}}
"""
ADDRESS = "type: object\nproperties: {city: {type: string}}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/address.yml").write_text(ADDRESS)
    (tmp_path / "api.yml").write_text(API)
    (tmp_path / "wider.yml").write_text(API.replace("int32", "int64"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line):
    return CliRunner().invoke(main, ["contract", *line.split()])


def changes(line):
    result = run(f"diff {line} --json")
    assert result.exit_code == 0, result.output
    return [(each["field"], each["kind"], each["risk"]) for each in json.loads(result.stdout)["changes"]]


def test_show_opens_another_record_only_when_one_is_chosen():
    fields = {each["path"]: each for each in json.loads(run("show api.yml --json").stdout)["fields"]}
    assert list(fields) == ["Order.id", "Order.billing", "Order.billing.city", "Order.buyer", "Order.tax", "Buyer.name"]
    assert (fields["Order.id"]["required"], fields["Order.buyer"]["type"]) == (True, "Buyer")
    assert fields["Order.tax"]["remote"] == "https://example.com/tax.json"
    assert "Order.buyer.name" in run("show api.yml --record order").stdout


def test_users_text_stays_text():
    assert "<b>key</b> | [red]\\x1b[2J" in run("show api.yml").stdout
    assert "&lt;b&gt;key&lt;/b&gt; &#124;" in run("show api.yml --format markdown").stdout


def test_each_form_of_a_diff():
    assert changes("api.yml wider.yml") == [("Order.id", "type_widened", "medium")]
    assert "1 change: 1 medium" in run("diff api.yml wider.yml").stdout
    assert "| medium | `Order.id` | widened" in run("diff api.yml wider.yml --format markdown").stdout
    assert "No field changed." in run("diff api.yml api.yml").stdout


@pytest.mark.parametrize(("risk", "code"), [("high", 0), ("medium", 1), ("low", 1)])
def test_fail_on(risk, code):
    assert run(f"diff api.yml wider.yml --fail-on {risk}").exit_code == code


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("diff api.yml", "OLD and NEW"),
        ("diff api.yml missing.yml", "missing.yml:1: there is no such file"),
        ("diff api.yml wider.yml --record Ordr", "Nearest: Order"),
        ("diff api.yml --base main", "git repository"),
        ("show api.yml --as xml", "not a format"),
        ("show api.yml --import-path nowhere", "nowhere is not a folder"),
    ],
)
def test_bad_input(line, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_base_reads_references_as_they_were(folder):
    identity = "-c user.name=data -c user.email=data@example.com"
    for line in ("init -q -b main", "add .", f"{identity} commit -qm First"):
        subprocess.run(["git", *line.split()], check=True)
    (folder / "parts/address.yml").write_text(ADDRESS.replace("string", "integer"))
    (folder / "wider.yml").rename("fresh.yml")
    assert changes("api.yml --base main") == [("Order.billing.city", "type_changed", "high")]
    assert changes("fresh.yml --base main") == [("Buyer", "added", "low"), ("Order", "added", "low")]
    assert changes("wider.yml --base main") == [("Buyer", "removed", "high"), ("Order", "removed", "high")]
    assert "neither here nor in main" in run("diff typo.yml --base main").stderr
