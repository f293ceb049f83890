"""`foreshock impact` and LineageClient."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from foreshock import ForeshockError, LineageClient
from foreshock._cli import main
from foreshock._store import Environment, open_store
from readers.handmade import model, put, read, seed, write

STG = "select 1 as id, 'paid' as status"
ORDERS = "select id\nfrom {{ ref('stg') }}\nwhere status = 'paid'"
TOTALS = "select count(id) as n from {{ ref('orders') }}"
DROP = ["stg", "--column", "status", "--change", "drop"]


def shop(root, orders=ORDERS, *, compiled=True, schema="dev", **options):
    codes = {"stg": STG, "orders": orders, "totals": TOTALS}
    return write(
        root, *(model(name, code, compiled=compiled, schema=schema) for name, code in codes.items()), **options
    )


def impact(root, *arguments):
    return CliRunner().invoke(main, ["impact", *arguments, "--project-dir", str(root)])


def verdicts(client, table="stg", column="status", **options):
    report = client.impact_analysis(table, column, change="drop", **options)
    return {node.name: node.verdict for node in report.affected_nodes}


def test_json_has_the_promised_fields(tmp_path):
    shop(tmp_path)
    result = impact(tmp_path, *DROP, "--json")
    orders, totals = json.loads(result.stdout)["affected_nodes"]
    assert result.exit_code == 0
    assert (orders["id"], orders["verdict"], orders["depth"]) == ("model.shop.orders", "breaks", 1)
    assert (orders["evidence"][0]["file"], orders["evidence"][0]["line"]) == ("models/orders.sql", 3)
    assert (totals["verdict"], totals["via"]) == ("blocked", ["model.shop.stg", "model.shop.orders"])


def test_text_is_plain_in_a_log(tmp_path):
    shop(tmp_path)
    output = impact(tmp_path, *DROP).output
    assert "--> models/orders.sql:3\n 3 | where status = 'paid'\n   |       ^^^^^^" in output
    assert "\x1b" not in output
    assert "note:" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stgg"], "Nearest: stg"),
        (["stg", "--column", "statis"], "status"),
        (["stg", "--column", "status", "--change", "rename"], "to"),
        (["stg", "--change", "explode"], "drop"),
        (["stg", "--depth", "0"], "--depth"),
    ],
)
def test_bad_questions_exit_2(tmp_path, arguments, message):
    shop(tmp_path)
    result = impact(tmp_path, *arguments)
    assert result.exit_code == 2
    assert message in result.output
    assert "Traceback" not in result.output


def test_a_missing_project_or_manifest_exits_2(tmp_path):
    assert "is not a folder" in impact(tmp_path / "absent", "stg").output
    assert "is not a dbt project" in impact(tmp_path, "stg").output
    assert not list(tmp_path.iterdir())
    put(tmp_path / "dbt_project.yml", "name: shop")
    result = impact(tmp_path, "stg")
    assert result.exit_code == 2
    assert "manifest.json does not exist. Run `dbt compile`" in result.output


@pytest.mark.parametrize("options", [{"change": "explode"}, {"depth": -1}, {"depth": "2"}])
def test_the_client_rejects_bad_arguments(tmp_path, options):
    shop(tmp_path)
    with pytest.raises(ForeshockError):
        LineageClient(tmp_path).impact_analysis("stg", "status", **options)


def test_one_client_notices_new_artifacts(tmp_path):
    shop(tmp_path)
    client = LineageClient(project_dir=tmp_path)
    assert verdicts(client) == {"orders": "breaks", "totals": "blocked"}
    assert verdicts(client, depth=1) == {"orders": "breaks"}
    shop(tmp_path, ORDERS.replace("status", "'paid'"))
    assert verdicts(client) == {}


def test_one_client_notices_a_seeds_new_header(tmp_path):
    write(tmp_path, seed("people"))
    put(tmp_path / "seeds/people.csv", "id,name\n")
    client = LineageClient(tmp_path)
    assert verdicts(client, "people", "name") == {}
    put(tmp_path / "seeds/people.csv", "id\n")
    with pytest.raises(ForeshockError):
        verdicts(client, "people", "name")


def test_stale_artifacts_are_noted(tmp_path):
    shop(tmp_path)
    impact(tmp_path, *DROP)
    put(tmp_path / "models/orders.sql", "select 1")
    assert "note: models/orders.sql changed since the manifest was written" in impact(tmp_path, *DROP).output


def test_where_the_artifacts_are(tmp_path, monkeypatch):
    put(tmp_path / "dbt_project.yml", "name: shop\ntarget-path: \"{{ env_var('OUT', 'build') }}\"")
    shop(tmp_path, target="build")
    shop(tmp_path, "select id from {{ ref('stg') }}", target="other", files=False)
    assert "orders" in verdicts(LineageClient(tmp_path / "models"))
    monkeypatch.setenv("DBT_TARGET_PATH", "other")
    assert verdicts(LineageClient(tmp_path)) == {}


def test_a_manifest_without_sql_is_never_an_all_clear(tmp_path):
    shop(tmp_path, compiled=None)
    result = impact(tmp_path, *DROP)
    assert result.exit_code == 2
    assert "Run `dbt compile`" in result.output

    write(tmp_path, model("stg", STG), model("orders", ORDERS, compiled=None))
    assert verdicts(LineageClient(tmp_path)) == {"orders": "unproven"}


def test_unchanged_models_take_their_sql_from_the_baseline(tmp_path):
    shop(tmp_path, schema="prod")
    recorded = [replace(node, source_code="") for node in read(tmp_path).values()]
    shop(tmp_path, compiled=None)
    client = LineageClient(tmp_path)
    with pytest.raises(ForeshockError):
        verdicts(client)
    open_store(tmp_path).record(Environment("shop", "lake", "prod", "prod"), recorded, "run")
    assert verdicts(client) == {"orders": "breaks", "totals": "blocked"}
    shop(tmp_path, ORDERS + " and true", compiled=None)
    assert verdicts(client)["orders"] == "unproven"


def test_a_damaged_cache_is_rebuilt(tmp_path):
    shop(tmp_path)
    expected = impact(tmp_path, *DROP).output
    put(tmp_path / ".foreshock/cache.db", os.urandom(5000))
    assert impact(tmp_path, *DROP).output == expected


def test_a_warm_question_loads_no_heavy_library(tmp_path):
    shop(tmp_path)
    script = "import sys\nfrom foreshock._cli import main\ntry: main()\nfinally: print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "impact", *DROP, "--json"]
    cold, warm = (subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True) for _ in "12")
    assert warm.stdout == cold.stdout
    assert "sqlglot" in cold.stderr.split()
    assert not {"sqlglot", "sqlalchemy", "rich", "yaml", "foreshock._readers.dbt"} & set(warm.stderr.split())
