"""`foreshock check`."""

import json

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._store import Environment, open_store
from readers.handmade import model, put, read, relation, write, write_catalog

STG = "select 1 as id, 'paid' as status"
ORDERS = "select id from {{ ref('stg') }} where status = 'paid'"


def shop(root, stg=STG, orders=ORDERS, *, target="target", **options):
    write(root, model("stg", stg, **options), model("orders", orders, **options), target=target)


def check(root, *arguments, state="state"):
    against = ["--state", str(root / state)] if state else []
    return CliRunner().invoke(main, ["check", "--project-dir", str(root), "--no-compile", *against, *arguments])


def judged(root, *arguments, **options):
    result = check(root, "--json", *arguments, **options)
    assert result.exit_code in (0, 1), result.output
    report = json.loads(result.stdout)
    assert report["passed"] is (result.exit_code == 0)
    return result.exit_code, {node["name"]: node["verdict"] for node in report["affected_nodes"] if node["depth"]}


@pytest.fixture
def root(tmp_path):
    shop(tmp_path, target="state", schema="prod")
    return tmp_path


def test_another_target_is_no_change(root):
    shop(root)
    assert judged(root, "--fail-on", "reads") == (0, {})
    assert check(root).output == "No change found.\nCheck passed.\n"


def test_a_break_fails_and_its_fix_passes(root):
    shop(root, "select 1 as id, 'paid' as state")
    assert judged(root) == judged(root, state="state/manifest.json") == (1, {"orders": "breaks"})
    shop(root, "select 1 as id, 'paid' as state", ORDERS.replace("status", "state"))
    assert judged(root)[0] == 0


def test_the_threshold_means_that_verdict_or_graver(root):
    shop(root, STG.replace("paid", "new"))
    assert judged(root) == (0, {"orders": "drifts"})
    assert [judged(root, "--fail-on", verdict)[0] for verdict in ("blocked", "drifts", "reshaped")] == [0, 1, 1]


def test_a_catalog_of_the_old_tables_does_not_hide_an_edit(root):
    shop(root, "select 1 as id")
    manifest = json.loads((root / "target/manifest.json").read_text())
    manifest["metadata"]["invocation_id"] = "docs"
    put(root / "target/manifest.json", json.dumps(manifest))
    write_catalog(root, {"model.shop.stg": ["id", "status"]}, invocation_id="docs")
    assert judged(root) == (1, {"orders": "breaks"})


def test_a_changed_var_is_found_though_manifests_hold_no_vars(tmp_path):
    def project(column, **options):
        stg = model("stg", "select 1 as id, 1 as {{ var('c') }}", compiled=f"select 1 as id, 1 as {column}", **options)
        code = ORDERS + " and {{ var('on') }}"
        sql = f"select id from {relation('stg', options.get('schema', 'dev'))} where status = 'paid' and true"
        return stg, model("orders", code, compiled=sql, **options)

    write(tmp_path, *project("status", schema="prod"), target="state")
    write(tmp_path, *project("status"))
    assert "No change found" in check(tmp_path).output
    write(tmp_path, *project("state"))
    assert judged(tmp_path) == (1, {"orders": "breaks"})


@pytest.mark.parametrize(("day", "expected"), [("03", (1, {"stg": "breaks"})), ("01", (0, {}))])
def test_a_source_changes_only_with_a_later_catalog(tmp_path, day, expected):
    source = {"unique_id": "source.shop.raw.t", "name": "t", "source_name": "raw", "relation_name": relation("t")}
    stg = model("stg", f"select status from {relation('t')}") | {"depends_on": {"nodes": [source["unique_id"]]}}
    for target, columns, date in [("state", ["id", "status"], "02"), ("target", ["id"], day)]:
        write(tmp_path, source, stg, target=target)
        write_catalog(tmp_path, {source["unique_id"]: columns}, target=target, generated_at=f"2026-01-{date}T00:00:00Z")
    assert judged(tmp_path) == expected


def test_a_state_from_dbt_parse(tmp_path):
    shop(tmp_path, target="state", compiled=None)
    shop(tmp_path, "select 1 as id")
    assert judged(tmp_path) == (1, {"orders": "breaks"})

    write(tmp_path, model("stg", "select {{ columns() }}", compiled=None), model("orders", ORDERS), target="state")
    shop(tmp_path)
    result = check(tmp_path)
    assert result.exit_code == 2
    assert "no compiled SQL for stg" in result.output


def test_productions_baseline_is_the_default(root):
    store = open_store(root)
    store.record(Environment("shop", "lake", "prod", "prod"), read(root, "state").values(), "1")
    shop(root, "select 1 as id")
    store.record(Environment("shop", "lake", "dev", "dev"), read(root).values(), "2")
    assert judged(root, state=None) == (1, {"orders": "breaks"})


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (None, "No baseline"),
        ("absent", "absent/manifest.json does not exist"),
        ("target", "the project's own manifest"),
    ],
)
def test_with_nothing_to_compare_it_exits_2(root, state, message):
    shop(root)
    result = check(root, state=state)
    assert result.exit_code == 2
    assert message in result.output


def test_stale_or_uncompiled_artifacts_are_never_judged(root):
    shop(root)
    put(root / "models/stg.sql", "select 1 as id")
    stale = check(root)
    shop(root, "select 1 as id", compiled=None)
    for result in (stale, check(root)):
        assert result.exit_code == 2
        assert "Run `dbt compile`" in result.output


def test_dbt_compiles_an_edit_in_private(make_project):
    project = make_project({"models/stg.sql": STG, "models/orders.sql": ORDERS})
    project.dbt("run").ok()
    project.save_state()
    before = {path: path.read_bytes() for path in (project.root / "target").rglob("*.*") if path.is_file()}

    project.edit("models/stg.sql", "status", "state")
    run = project.foreshock("check")  # against what the dbt package recorded
    assert run.code == 1
    assert "models/orders.sql:1" in run.output
    assert {path: path.read_bytes() for path in before} == before

    project.write({"models/stg.sql": "select {{ broken"})
    run = project.foreshock("check", "--state", "state")
    assert run.code == 2
    assert "dbt could not compile" in run.output
    assert "models/stg.sql" in run.output.split("dbt said")[1]
