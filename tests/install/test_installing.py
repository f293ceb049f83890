"""Outside the checkout, from the wheel and from a git URL. The tab's own tests run on such an install too."""

import subprocess
import tarfile

import click
import pytest

from foreshock._cli import main
from support import REPO, DbtProject
from support.dbt import environment
from support.installs import EXCLUDES, Virtualenv, release, uv

pytestmark = pytest.mark.slow

MODELS = {
    "models/orders.sql": "select 1 as id, 'paid' as status",
    "models/paid.sql": "select id from {{ ref('orders') }} where status = 'paid'",
}


@pytest.fixture
def built(tmp_path_factory):
    return release(tmp_path_factory)


def test_the_sdist_leaves_out_what_npm_installed(built):
    with tarfile.open(built.sdist) as sdist:
        assert not [name for name in sdist.getnames() if "node_modules" in name]


@pytest.mark.parametrize("python", ["3.10", "3.14"])
def test_all_extras_resolve_together(python, tmp_path):
    everything = ["pyproject.toml", "--extra", "all", "--excludes", EXCLUDES]
    uv("pip", "compile", *everything, "--python-version", python, "-o", tmp_path / "pins.txt", cwd=REPO)
    pins = (tmp_path / "pins.txt").read_text()
    assert "apache-airflow==3." in pins and "dbt-core==1." in pins


@pytest.mark.parametrize(("dbt", "source"), [("dbt-core==1.9.*", "wheel"), ("dbt-core", "git_url")])
def test_the_hook_stops_a_breaking_run(built, tmp_path, monkeypatch, dbt, source):
    venv = Virtualenv(tmp_path / "venv", dbt, "dbt-duckdb").add(getattr(built, source))
    monkeypatch.setenv("FORESHOCK_TEST_DBT", str(venv.program("dbt")))
    project = DbtProject.create(tmp_path / "shop", MODELS, package=False)
    assert foreshock(venv, project, "init", "--yes").returncode == 0
    assert ("subdirectory: dbt_package" in project.read("packages.yml")) == (source == "git_url")
    project.dbt("deps").ok()
    assert project.dbt("run").ok().judged

    answer = foreshock(venv, project, "impact", "orders", "--column", "status", "--change", "drop")
    assert "models/paid.sql:1" in answer.stdout
    run = project.edit("models/orders.sql", "as status", "as state").dbt("run")
    assert run.stopped and "models/paid.sql:1" in run.output


@pytest.mark.parametrize("airflow", ["apache-airflow==2.11.*", "apache-airflow==3.1.*"])
def test_an_older_airflow_keeps_its_pins_and_finds_the_plugin(built, tmp_path, airflow):
    venv = Virtualenv(tmp_path / "venv", airflow).add(built.wheel)
    env = environment({"AIRFLOW_HOME": str(tmp_path)})
    assert "foreshock_airflow" in subprocess.check_output(
        [venv.program("airflow"), "plugins", "-o", "json"], env=env, text=True
    )


def test_without_extras_each_command_runs_or_names_the_extra(built, tmp_path, make_project):
    venv = Virtualenv(tmp_path / "venv").add(built.wheel)
    project = make_project({**MODELS, "a.proto": 'syntax = "proto3"; message A { int32 id = 1; }'})
    project.dbt("run").ok()
    project.save_state()
    commands = {
        **dict.fromkeys(("doctor", "schema", "unused", "check", "status", "alerts", "graph", "export"), ""),
        **dict.fromkeys(("impact", "audit", "upstream", "downstream"), "orders"),
        **dict.fromkeys(("col-upstream", "col-downstream"), "orders -c status"),
        "init": "--dry-run",
        "completion": "bash",
        "diff": "--state state",
        "build-app": "",
        "scan": "models",
        "db": "upgrade",
        "accept": "orders",
        "comment": "",
        "forget": "nothing",
    }
    extras = {"serve": "server", "mcp": "mcp", "airflow sync": "airflow", "contract diff a.proto a.proto": "protobuf"}
    assert {*commands, *(line.split()[0] for line in extras)} == set(main.list_commands(click.Context(main)))
    for name, arguments in commands.items():
        done = foreshock(venv, project, name, *arguments.split())
        assert "Traceback" not in done.stderr and "No module" not in done.stderr, done.stderr
        assert done.returncode == {"audit": 1, "accept": 2, "comment": 2, "forget": 2}.get(name, 0), (name, done.stderr)
    for line, extra in extras.items():
        done = foreshock(venv, project, *line.split())
        assert done.returncode == 2 and extra in done.stderr.lower() and "install" in done.stderr.lower(), done.stderr


def foreshock(venv, project, *arguments):
    command, env = [venv.program("foreshock"), *arguments], environment({"DBT_PROFILES_DIR": str(project.root)})
    return subprocess.run(
        command, cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
    )
