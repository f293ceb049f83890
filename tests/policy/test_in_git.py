"""From a breaking branch, through the report and `accept`, to an empty `status`. Real git, real dbt."""

import json
import shutil
import subprocess

from foreshock._gate.accepted import stored_accepted
from foreshock._store import open_store

FILES = {
    ".gitignore": "target\nlogs\ndbt_packages\n*.duckdb\n*.db*\n.user.yml\n",
    "models/orders.sql": "{{ config(materialized='table') }} select 1 as id, 'paid' as status",
    "models/paid.sql": """
        {{ config(materialized='table', meta={'owner': 'finance'}) }}
        select id from {{ ref('orders') }}
        where status = 'paid'
    """,
}


def test_from_a_breaking_branch_to_an_empty_status(make_project):
    project = make_project(FILES)
    shared = {"FORESHOCK_STORE": f"sqlite:///{project.root}/shared.db"}

    def git(*arguments):
        who = ["-c", "user.name=Analytics", "-c", "user.email=analytics@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *who, *arguments], cwd=project.root, text=True)

    def status(env=None):
        output = project.foreshock("status", "--json", env=env).ok().output
        answer = json.loads(output[output.index("{") :])
        broken = [each["node"]["name"] for each in answer["open_breaks"]]
        return broken, [each["name"] for each in answer["to_migrate"]]

    project.dbt("run", "--target", "prod", env=shared).ok()
    state = project.save_state("target/main")
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "Start")
    git("switch", "-c", "rename")
    project.edit("models/orders.sql", "status", "state")
    git("commit", "-am", "Rename status")

    report = project.foreshock("check", "--base", "main", "--format", "markdown")
    assert report.code == 1
    assert all(word in report.output for word in ("status", "state", "paid", "finance"))

    why = ["--reason", "Finance moves next sprint", "--until", "2999-01-01"]
    assert "rename orders.status to state" in project.foreshock("accept", "--state", state, *why).ok().output
    assert git("status", "--short") == "?? foreshock-accepted.yml\n"
    git("add", ".")
    git("commit", "-m", "Accept the rename")
    git("switch", "main")
    git("merge", "rename")

    run = project.dbt("run", "--target", "prod", "--select", "orders", env=shared).ok()
    assert "accepted: Finance moves next sprint" in run.output
    assert project.columns("orders", "prod") == ["id", "state"]
    assert [each.to for each in stored_accepted(open_store(url=shared["FORESHOCK_STORE"]), "production")] == ["state"]
    assert "Finance moves next sprint" in project.foreshock("check", "--state", state, env=shared).ok().output
    assert status(shared) == (["paid"], ["paid"])

    project.edit("models/paid.sql", "status", "state")
    git("commit", "-am", "Follow the rename")
    shutil.rmtree(project.root / ".foreshock")
    assert status() == ([], [])  # With no store, and stale artifacts.
