"""`foreshock doctor`."""

import json
import os
import sys
import textwrap

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._store import Environment, open_store
from readers.handmade import model, put, read, write, write_catalog

MODELS = [
    model("stg", "select 1 as id, 2 as email"),
    model("orders", "select id from {{ ref('stg') }}"),
    model("garbled", "select id\nfrom {{ ref('stg') }} where ("),
    model("wrong", "select\nnope from {{ ref('stg') }}"),
    model(
        "live",
        "select id\n{% if target.name == 'prod' %}, email{% endif %} from {{ ref('stg') }}",
        compiled='select id\n from "lake"."dev"."stg"',
    ),
]


@pytest.fixture(autouse=True)
def no_python_behind_dbt(tmp_path, monkeypatch):
    """Importing dbt takes seconds, so only one test does."""
    put(tmp_path / "bin/dbt", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def doctor(root, *arguments):
    return CliRunner().invoke(main, ["doctor", *arguments, "--project-dir", str(root)])


def examine(root):
    result = doctor(root, "--json")
    assert result.exit_code == 0, result.output
    answer = json.loads(result.stdout)
    return {check["name"]: (check["status"], check["message"]) for check in answer["checks"]}, answer["coverage"]


def test_names_that_fit_no_table_come_with_an_alias_that_mends_them(tmp_path):
    write(tmp_path, *MODELS[:2])
    reads = "{'s3a://lake/orders/': id, mart.ordrs: id, crm.tickets: id}"
    put(tmp_path / "outside/job.yml", f"consumers:\n- name: j\n  reads: {reads}\n")
    put(tmp_path / "outside/bad.yml", "consumers:\n- name: k\n  reads: [")
    put(tmp_path / "foreshock.yml", "scan: outside\n")
    answer = json.loads(doctor(tmp_path, "--json").stdout)
    found = {each["name"]: (each["named_by"], len(each["candidates"])) for each in answer["unmatched"]}
    assert found == {
        "mart.ordrs": (["custom.j"], 1),
        "s3://lake/orders": (["custom.j"], 1),
        "crm.tickets": (["custom.j"], 0),
    }
    assert [each["file"] for each in answer["unreadable"]] == ["outside/bad.yml"]
    text = doctor(tmp_path).stdout
    assert "outside/bad.yml: line 3: not valid YAML" in text
    advice = text[text.index("    aliases:") :].partition("\n\n")[0]
    put(tmp_path / "foreshock.yml", f"scan: outside\n{textwrap.dedent(advice)}\n")
    assert [each["name"] for each in json.loads(doctor(tmp_path, "--json").stdout)["unmatched"]] == ["crm.tickets"]


def test_an_alias_between_two_models_is_refused(tmp_path):
    write(tmp_path, *MODELS[:2])
    put(tmp_path / "foreshock.yml", "aliases: {orders: dev.stg}")
    status, message = examine(tmp_path)[0]["aliases"]
    assert (status, "different tables" in message) == ("warning", True)


def test_what_is_not_proven_is_listed_by_reason_with_its_line(tmp_path):
    write(tmp_path, *MODELS)
    _, coverage = examine(tmp_path)
    assert (coverage["proven"], coverage["total"], coverage["share"]) == (2, 5, 0.4)
    places = {
        (node["file"], node["line"]): cause["reason"] for cause in coverage["unproven"] for node in cause["nodes"]
    }
    assert len(places) == 3
    assert "cannot read" in places["models/garbled.sql", 2]
    assert "does not fit" in places["models/wrong.sql", 2]
    assert "`target.name`" in places["models/live.sql", 2]
    text = doctor(tmp_path).stdout
    assert "Proven: 2 of 5 nodes (40%)" in text
    assert "models/live.sql:2  only for `email`" in text


def test_a_hook_that_names_no_column_is_no_gap(tmp_path):
    write(tmp_path, model("stg", "select 1 as id", **{"post-hook": "call tidy_up()"}))
    assert examine(tmp_path)[1]["share"] == 1


def test_a_sound_set_up(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    put(tmp_path / "dbt_packages/foreshock/dbt_project.yml", "name: foreshock\n")
    write(tmp_path, *MODELS[:2])
    write_catalog(tmp_path, {"model.shop.stg": ["id", "email"]})
    open_store(tmp_path).record(Environment("shop", "lake", "dev", "dev"), read(tmp_path).values(), "1")
    checks, coverage = examine(tmp_path)
    del checks["sqlglot"]  # either build may be installed
    assert {status for status, _ in checks.values()} == {"ok"}, checks
    assert coverage["share"] == 1


def test_each_fault_is_told_with_its_remedy_and_hides_no_other(tmp_path):
    write(tmp_path, *MODELS[:2], model("late", "select 1", compiled=None), adapter_type="exotic")
    put(tmp_path / "models/stg.sql", "select 2 as id")
    put(tmp_path / "foreshock.yml", "producton: live\n")
    put(tmp_path / ".foreshock/store.db", "no database " * 100)
    put(tmp_path / "bin/python", "#!/bin/sh\necho 'No module named dbt_foreshock' >&2; exit 1\n").chmod(0o755)
    put(tmp_path / "bin/dbt", f"#!{tmp_path}/bin/python\n")
    checks, coverage = examine(tmp_path)
    expected = {
        "compiled": ("warning", "late. Run `dbt compile`"),
        "fresh": ("failed", "models/stg.sql changed"),
        "catalog": ("warning", "dbt docs generate"),
        "dialect": ("warning", "exotic"),
        "dbt package": ("warning", "dbt deps"),
        "dbt plugin": ("failed", "No module named dbt_foreshock"),
        "foreshock.yml": ("failed", "producton"),
        "store": ("failed", "Move it aside"),
        "baseline": ("skipped", "store"),
    }
    for name, (status, words) in expected.items():
        assert (checks[name][0], words in checks[name][1]) == (status, True), checks[name]
    assert (coverage["proven"], coverage["total"]) == (2, 3)


@pytest.mark.parametrize("manifest", [None, '{"metadata": {'])
def test_without_a_manifest_the_other_checks_still_run(tmp_path, manifest):
    put(tmp_path / "dbt_project.yml", "name: shop\n")
    if manifest:
        put(tmp_path / "target/manifest.json", manifest)
    checks, coverage = examine(tmp_path)
    assert [checks[name][0] for name in ("manifest", "fresh", "store")] == ["failed", "skipped", "ok"]
    assert "dbt compile" in checks["manifest"][1]
    assert coverage is None
    assert "1 check failed" in doctor(tmp_path).stdout


def test_a_folder_that_is_no_project_is_bad_input(tmp_path):
    assert doctor(tmp_path).exit_code == 2


def test_a_python_model_is_proven_unless_its_frame_escapes(tmp_path):
    def python(name, last_line):
        code = f"def model(dbt, session):\n    frame = dbt.ref('stg').df()\n    {last_line}\n"
        facts = {"language": "python", "original_file_path": f"models/{name}.py"}
        return model(name, code) | facts | {"depends_on": {"nodes": ["model.shop.stg"]}}

    write(tmp_path, MODELS[0], python("plain", "return frame[['id']]"), python("hidden", "return score(frame)"))
    gaps = [(node["file"], node["line"]) for cause in examine(tmp_path)[1]["unproven"] for node in cause["nodes"]]
    assert ("models/hidden.py", 3) in gaps
    assert {file for file, _ in gaps} == {"models/hidden.py"}
