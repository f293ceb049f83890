import json

import pytest
from click.testing import CliRunner

from foreshock._cli.commands import main
from foreshock._store import Environment
from support.stores import AIRFLOW, DAG, DEV, PROD, TASK, broken, model, task


def foreshock(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == code, result.output
    return json.loads(result.output) if "--json" in arguments else result.output


@pytest.fixture
def project(store, tmp_path, monkeypatch):
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "models").mkdir()
    monkeypatch.chdir(tmp_path / "models")
    return store


@pytest.fixture
def troubled(project):
    project.publish(AIRFLOW, DAG, [task("select status from orders"), task(id=f"{DAG}.mail")])
    project.update_breaks(DEV, [broken("model.shop.log")], [], "dev run")
    project.update_breaks(PROD, [broken(TASK, "finance\x1b[2J")], [], "dbt run")
    project.update_breaks(AIRFLOW, [broken(TASK)], [], "sensor run")
    return project


def test_status_says_what_is_broken_since_when_and_whose_it_is(troubled):
    first, second = foreshock("status", "--json")["open_breaks"]
    assert first["node"]["id"] == TASK
    assert (first["dag_id"], first["run_id"], first["is_production"]) == ("finance", "dbt run", True)
    assert (second["node"]["id"], second["environment"]["target"]) == ("model.shop.log", "dev")
    assert len(foreshock("status", "--production", "--json")["open_breaks"]) == 1
    text, since = foreshock("status"), troubled.open_breaks(PROD)[TASK].since
    for words in (
        "task finance.export",
        "dags/finance.py:7",
        r"owner: finance\x1b[2J",
        "dag: finance",
        "2 open breaks",
    ):
        assert words in text
    assert f"since: {since:%Y-%m-%d %H:%M} UTC" in text


def test_status_tells_an_empty_store_from_a_healthy_one(project, tmp_path):
    assert "Nothing is recorded" in foreshock("status")
    assert not (tmp_path / ".foreshock").exists()
    project.record(PROD, [model("a")], "run")
    assert foreshock("status") == "No open breaks.\n"


def test_outside_a_project_the_store_must_be_named(troubled, tmp_path_factory, monkeypatch):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    assert "FORESHOCK_STORE" in foreshock("status", "--project-dir", elsewhere, code=2)
    monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{troubled.database.address}")
    assert TASK in foreshock("status", "--project-dir", elsewhere)


def test_forget_removes_a_task_or_a_dag_with_its_breaks(troubled):
    assert f"Nearest: {TASK}." in foreshock("forget", "finance.export", code=2)
    assert foreshock("forget", TASK, "--json") == {"forgotten": [TASK]}
    assert [each["node"]["id"] for each in foreshock("status", "--json")["open_breaks"]] == ["model.shop.log"]
    assert foreshock("forget", DAG) == f"Forgot {DAG}.mail.\n"
    assert (troubled.consumers(AIRFLOW), troubled.producers(AIRFLOW)) == ([], {})


def test_db_upgrade_makes_postgresql_ready(postgres_url, monkeypatch):
    monkeypatch.setenv("FORESHOCK_STORE", postgres_url.replace("@", ":hunter2@"))
    said = foreshock("status", code=2), foreshock("db", "upgrade"), foreshock("db", "upgrade"), foreshock("status")
    for words, text in zip(("foreshock db upgrade", "created", "up to date", "Nothing is recorded"), said, strict=True):
        assert words in text
        assert "hunter2" not in text


def test_forgetting_a_models_break_keeps_it_in_its_projects_outline(troubled):
    outlines = Environment.named("production outlines")
    troubled.publish(outlines, "shop", [model("model.shop.log")])
    assert foreshock("forget", "model.shop.log") == "Forgot model.shop.log.\n"
    assert troubled.open_breaks(DEV) == {}
    assert troubled.consumers(outlines) == [model("model.shop.log")]
