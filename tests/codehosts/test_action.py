"""action.yml's own steps, as a runner would run them, in a shallow checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from foreshock._project.fetching import fetch_merge_base
from foreshock.errors import ForeshockError
from readers.handmade import model, put, write
from support import DbtProject
from support.code_hosts import TOKEN, GitHub, GitLab
from support.dbt import REPO, environment

ACTION = yaml.safe_load((REPO / "action.yml").read_text())
INSTALL, CHECK = ACTION["runs"]["steps"]
BIN = Path(sys.executable).parent


def git(folder, *arguments):
    settings = ["-c", "user.name=data", "-c", "user.email=data@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *settings, *arguments], cwd=folder, text=True).strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work")
    return git(folder, "rev-parse", "HEAD")


def shallow_checkout(origin, ref, folder):
    folder.mkdir()
    git(folder, "init", "-q")
    git(folder, "remote", "add", "origin", origin.as_uri())
    git(folder, "fetch", "-q", "--depth=1", "origin", ref)
    git(folder, "checkout", "-q", "FETCH_HEAD")
    return folder


def run(script, folder, env, programs=BIN):
    own = {name: value for name, value in environment().items() if not name.startswith(("GITHUB_", "GITLAB_", "CI_"))}
    env = {**own, **env, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "GITHUB_ACTION_PATH": str(REPO)}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    print(done.stdout, done.stderr)
    return done


def run_check_step(folder, env, **given):
    inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | {"token": TOKEN}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    passed = {name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", value)[1]] for name, value in CHECK["env"].items()}
    return run(CHECK["run"], folder, env | passed)


def outputs(folder):
    return {name: value for name, _, value in re.findall(r"(\w+)<<(\w+)\n(.*)\n\2\n", (folder / "outputs").read_text())}


@pytest.fixture
def origin(tmp_path):
    (tmp_path / "origin").mkdir()
    git(tmp_path / "origin", "init", "-q", "-b", "main")
    return tmp_path / "origin"


@pytest.fixture
def drifting(tmp_path):
    """A change that breaks nobody but needs a team's review, as artifacts."""
    report = model("report", "select amount from {{ ref('orders') }}")
    write(tmp_path / "shop", model("orders", "select 1 as amount"), report, target="state")
    write(tmp_path / "shop", model("orders", "select 2 as amount"), report)
    put(tmp_path / "shop/CODEOWNERS", "report.sql @org/finance\n")
    put(tmp_path / "shop/foreshock.yml", "policy: {review_above: 0}\n")
    return tmp_path / "shop"


def test_a_breaking_pull_request_fails_with_a_comment_and_a_reviewer(origin, tmp_path):
    files = {
        "models/orders.sql": "select 1 as id, 2 as amount",
        "models/report.sql": "select amount from {{ ref('orders') }}",
    }
    project = DbtProject.create(origin / "my $(dbt)", files, package=False)
    put(origin / ".github/CODEOWNERS", "* @author\n**/models/report.sql @analyst\n")
    commit(origin)
    git(origin, "checkout", "-q", "-b", "change")
    project.write({"models/orders.sql": "select 1 as id"})
    commit(origin)
    checkout = shallow_checkout(origin, "change", tmp_path / "checkout")
    with GitHub() as host:
        arguments = "--profiles-dir 'my $(dbt)' --vars '{a: $(touch spliced)}'"
        done = run_check_step(checkout, host.environment(tmp_path), project_dir="my $(dbt)", args=arguments)
    assert done.returncode == 1
    [comment], given = host.comments, outputs(tmp_path)
    assert comment["body"].startswith("<!-- foreshock:shop -->\n")
    assert comment["body"] == Path(given["markdown"]).read_text()
    assert comment["body"] in (tmp_path / "summary.md").read_text()
    assert host.reviewers == ["analyst"]
    assert (given["passed"], given.keys()) == ("false", ACTION["outputs"].keys())
    assert json.loads(Path(given["sarif"]).read_text())["runs"][0]["results"]
    assert not (checkout / "spliced").exists()


def test_a_teams_approval_passes_the_gate_even_with_a_forks_token(drifting, tmp_path):
    with GitHub() as host:
        host.teams["finance"], env = ["steward"], host.environment(tmp_path)
        assert run_check_step(drifting, env, args="--state state", request_reviews="false").returncode == 1
        assert (len(host.comments), host.reviewers) == (1, [])
        assert run_check_step(drifting, env, args="--state missing").returncode == 2
        assert "could not check" in host.comments[0]["body"]
        host.approve("steward")
        host.read_only = True
        done = run_check_step(drifting, env, args="--state state")
    assert (done.returncode, outputs(tmp_path)["passed"]) == (0, "true")
    assert "::warning title=Foreshock::The comment was not written." in done.stderr


def test_gitlab_gets_the_same(drifting, tmp_path):
    with GitLab() as host:
        host.teams["finance"] = ["steward"]
        env = host.environment(tmp_path) | {"FORESHOCK_COMMENT_TOKEN": TOKEN}
        done = run("foreshock comment --reports reports --state state --json", drifting, env)
    assert (done.returncode, json.loads(done.stdout)["requested"], host.reviewers) == (1, ["@org/finance"], ["steward"])
    assert host.comments[0]["body"] == (drifting / "reports/foreshock.md").read_text()


def test_a_shallow_checkout_is_deepened_until_its_base_is_found(origin, tmp_path):
    fork = commit(origin)
    git(origin, "checkout", "-q", "-b", "change")
    put(origin / "new", "")
    for _ in range(52):
        git(origin, "commit", "-q", "--allow-empty", "-m", "More")
    git(origin, "checkout", "-q", "main")
    tip = commit(origin)
    git(origin, "checkout", "-q", "-b", "merged")
    git(origin, "merge", "-q", "--no-ff", "-m", "Merge", "change")
    assert fetch_merge_base(shallow_checkout(origin, "change", tmp_path / "branch"), "main") == fork
    assert fetch_merge_base(shallow_checkout(origin, "change", tmp_path / "commit"), fork) == fork
    assert fetch_merge_base(shallow_checkout(origin, "merged", tmp_path / "merge"), "main") == tip
    with pytest.raises(ForeshockError, match="Check out the pull request"):
        fetch_merge_base(shallow_checkout(origin, "main", tmp_path / "base"), "main")
    git(cut_off := shallow_checkout(origin, "change", tmp_path / "cut off"), "remote", "remove", "origin")
    with pytest.raises(ForeshockError, match="fetch-depth: 0"):
        fetch_merge_base(cut_off, "main")


def test_no_expression_is_written_into_a_script():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.slow
def test_the_action_installs_foreshock_from_its_own_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    done = run(f"{INSTALL['run']}\npython -m foreshock comment --help", tmp_path, {}, tmp_path / "venv/bin")
    assert (done.returncode, "--request-reviews" in done.stdout) == (0, True)
