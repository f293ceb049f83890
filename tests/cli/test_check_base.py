"""`foreshock check --base`, in real git repositories."""

import json
import subprocess
import tempfile

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._project import base_commit, git
from foreshock.errors import ForeshockError
from readers.handmade import put
from support.dbt import DbtProject, environment

STG = "select 1 as id, 'paid' as status, {{ kit.fee() }}"
ORDERS = "select id from {{ ref('stg') }} where status = 'paid'"
FEE = "{% macro fee() %}2 as fee{% endmacro %}"


def run_git(folder, *arguments):
    who = ["-c", "user.name=Data", "-c", "user.email=data@example.com", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", *who, *arguments], cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files=()):
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run_git(folder, "init", "-b", "main")
    for name in files:
        put(folder / name, files[name])
    run_git(folder, "add", "-A")
    run_git(folder, "commit", "--allow-empty", "-m", "Work")
    return run_git(folder, "rev-parse", "HEAD")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".foreshock" not in path.parts}


def check(root, *arguments):
    return CliRunner().invoke(main, ["check", "--project-dir", str(root), *arguments])


@pytest.fixture
def repo(tmp_path):
    commit(tmp_path / "repo", {"shop/dbt_project.yml": "name: shop", ".gitignore": "dbt_packages\nprofiles.yml\n"})
    return tmp_path / "repo"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def test_a_branch_is_compared_with_where_it_began_and_nothing_is_touched(repo, scratch, tmp_path):
    fees = "select fee from {{ ref('stg') }}"
    models = {"models/stg.sql": STG, "models/orders.sql": ORDERS, "models/fees.sql": fees}
    shop = DbtProject.create(repo / "shop", models | {"packages.yml": "packages: [local: ../kit]"}, package=False)
    (shop.root / "dbt_packages").mkdir()
    (shop.root / "dbt_packages/kit").symlink_to(repo / "kit")
    commit(repo, {"kit/dbt_project.yml": "name: kit", "kit/macros/fee.sql": FEE})
    run_git(repo, "branch", "feature")
    commit(repo, {"shop/models/later.sql": "select 1 as id"})
    run_git(repo, "checkout", "feature")
    commit(repo, {"kit/macros/fee.sql": FEE.replace("2 as fee", "3 as tax")})
    shop.edit("models/stg.sql", "as status", "as state")  # and not committed
    before = contents(repo)

    result = check(shop.root, "--base", "main", "--json", f"--output=sarif={tmp_path}/out/check.sarif")

    assert result.exit_code == 1, result.output
    rows = {
        (each["change"]["kind"], each["change"]["column"]): [node["name"] for node in each["affected"]]
        for each in json.loads(result.stdout)["assessments"]
    }
    assert rows == {("rename", "status"): ["orders"], ("drop", "fee"): ["fees"], ("add", "tax"): []}
    results = json.loads((tmp_path / "out/check.sarif").read_text())["runs"][0]["results"]
    files = {each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results}
    assert files == {"shop/models/orders.sql", "shop/models/fees.sql"}
    assert contents(repo) == before
    assert not list(scratch.iterdir())


@pytest.mark.slow
def test_the_base_gets_its_own_packages_and_the_users_warehouse(repo, tmp_path):
    kit = tmp_path / "kit"
    first = commit(kit, {"dbt_project.yml": "name: kit", "macros/fee.sql": FEE})
    second = commit(kit, {"macros/fee.sql": FEE.replace("as fee", "as charge")})
    asks = "{% if execute %}{% do run_query('select * from only_here') %}{% endif %} select 1 as id"
    packages = f"packages: [{{git: 'file://{kit}', revision: '{first}'}}]"
    files = {"models/stg.sql": STG, "models/asks.sql": asks, "packages.yml": packages}
    shop = DbtProject.create(repo / "shop", files, package=False)
    commit(repo)
    shop.sql("create table only_here (id int)")
    shop.edit("packages.yml", first, second)
    shop.dbt("deps").ok()
    result = check(shop.root, "--base", "HEAD")
    assert "change: rename stg.fee to charge" in result.output


@pytest.mark.slow
def test_a_base_that_does_not_compile_is_named_and_cleared_away(repo, scratch):
    shop = DbtProject.create(repo / "shop", {"models/stg.sql": "select {{ broken"}, package=False)
    broken = commit(repo)
    shop.write({"models/stg.sql": "select 1 as id"})
    result = check(shop.root, "--base", "main")
    assert result.exit_code == 2
    assert f"compiles commit {broken[:7]}, and dbt could not compile" in result.output
    assert not list(scratch.iterdir())


@pytest.mark.slow
def test_a_new_project_is_all_additions(repo):
    new = DbtProject.create(repo / "new", {"models/stg.sql": "select 1 as id"}, name="new", package=False)
    result = check(new.root, "--base", "main")
    assert result.exit_code == 0
    assert "change: add stg" in result.output
    assert "has no dbt project here" in result.output


def laid_out(root, folder):
    return base_commit._Checkout(root, git.merge_base(root, "main"), folder).lay_out(None, ())


def test_a_project_that_moved_is_still_compared(repo, scratch):
    run_git(repo, "mv", "shop", "analytics")
    assert laid_out(repo / "analytics", scratch) == scratch / "repository/shop"


def test_the_base_has_its_own_local_packages_and_the_installed_others(repo, scratch, tmp_path):
    listed = "packages: [{package: a/hub, version: 1.0.0}, local: ../../outside, local: ../%s]"
    put(tmp_path / "outside/dbt_project.yml", "name: far")
    commit(repo, {"shop/packages.yml": listed % "old", "old/dbt_project.yml": "name: old"})
    run_git(repo, "rm", "-r", "old")
    put(repo / "shop/packages.yml", listed % "new")
    for folder in ("new", "shop/dbt_packages/new", "shop/dbt_packages/hub"):
        put(repo / folder / "dbt_project.yml", f"name: {folder.split('/')[-1]}")
    installed = {each.name: each.resolve() for each in (laid_out(repo / "shop", scratch) / "dbt_packages").iterdir()}
    hub = repo / "shop/dbt_packages/hub"
    assert installed == {"hub": hub, "far": tmp_path / "outside", "old": scratch / "repository/old"}


def test_the_export_is_whole_whatever_the_checkout_leaves_out(repo, scratch, tmp_path):
    commit(tmp_path / "kit", {"fee.sql": "then"})
    run_git(repo, "submodule", "add", str(tmp_path / "kit"), "shop/kit")
    base = commit(repo, {".gitattributes": "* export-ignore", "other/é a.sql": "kept"})
    commit(repo / "shop/kit", {"fee.sql": "now"})
    run_git(repo, "sparse-checkout", "set", "shop")
    before = contents(repo)
    git.export(repo, base, scratch)
    assert [(scratch / name).read_text() for name in ("other/é a.sql", "shop/kit/fee.sql")] == ["kept", "then"]
    assert contents(repo) == before


def test_a_merge_in_progress_brings_no_changes_of_its_own(repo):
    run_git(repo, "branch", "feature")
    tip = commit(repo, {"a": "a"})
    run_git(repo, "checkout", "feature")
    commit(repo, {"b": "b"})
    run_git(repo, "merge", "--no-commit", "main")
    assert git.merge_base(repo, "main") == tip


def test_a_shallow_clone_is_told_to_deepen(repo, tmp_path):
    run_git(repo, "checkout", "-b", "feature")
    commit(repo)
    run_git(tmp_path, "clone", "--depth=1", "--no-single-branch", repo.as_uri(), "clone")
    with pytest.raises(ForeshockError, match=r"no commit in common.*git fetch --unshallow"):
        git.merge_base(tmp_path / "clone", "origin/main")
    with pytest.raises(ForeshockError, match="Did you mean `origin/main`"):
        git.merge_base(tmp_path / "clone", "main")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--base", "origin/nope"], "git fetch origin nope:refs/remotes/origin/nope"),
        (["--base=--all"], "is not a git ref"),
        (["--base="], "is not a git ref"),
        (["--base=main", "--state=x"], "not both"),
        (["--base=main", "--no-compile"], "cannot go with"),
        (["--output=html=x"], "is not FORMAT=FILE"),
        (["--output=json=x", "--output=sarif=x"], "two formats"),
        (["--airflow-url=https://me:secret@airflow.example.com"], "no password"),
    ],
)
def test_bad_input_exits_2(repo, arguments, message):
    result = check(repo / "shop", *arguments)
    assert result.exit_code == 2
    assert message in result.output


def test_outside_a_repository_it_says_so(tmp_path):
    put(tmp_path / "dbt_project.yml", "name: shop")
    assert "needs a git repository" in check(tmp_path, "--base", "main").output
