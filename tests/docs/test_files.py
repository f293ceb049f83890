"""The files that the manual shows, each given to what would read it."""

import json
import shlex
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._config import read_config
from foreshock._policy.accepted_file import read_accepted
from support.manual import REPO, blocks


def answer(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def takes_options(words, *commands):
    found = [main.get_command(click.Context(main), name) for name in commands]
    known = {option for command in found for each in command.params for option in each.opts}
    return {word for word in words if word.startswith("-")} <= known


def openlineage(path):
    from openlineage.client.transport import get_default_factory

    transport = get_default_factory().create(yaml.safe_load(path.read_text())["transport"])
    return transport.endpoint.endswith("api/v1/lineage") and transport.config.auth.get_bearer() == "Bearer KEY"


def workflow(path):
    """GitHub's own loader cannot be had, so the step is held to action.yml."""
    given = yaml.safe_load(path.read_text())["jobs"]["check"]["steps"][-1]["with"]
    inputs = yaml.safe_load((REPO / "action.yml").read_text())["inputs"]
    return set(given) <= set(inputs) and takes_options(shlex.split(given["args"]), "check")


def pipeline(path):
    words = shlex.split(yaml.safe_load(path.read_text())["foreshock"]["script"][-1])
    return words[0] == "foreshock" and takes_options(words, words[1], "check")


def agent_settings(path):
    words = json.loads(path.read_text())["mcpServers"]["foreshock"]["args"]
    return takes_options(words, words[0])


LOADERS = {
    "foreshock.yml": lambda path: read_config(path.parent) != read_config(path.parent / "empty"),
    "foreshock-accepted.yml": lambda path: read_accepted(path.parent),
    "data_contract.yml": lambda path: answer("contract", "show", path)["fields"],
    "syncs.yml": lambda path: (found := answer("scan", path))["consumers"] and not found["unreadable"],
    "openlineage.yml": openlineage,
    ".github/workflows/foreshock.yml": workflow,
    ".gitlab-ci.yml": pipeline,
    ".mcp.json": agent_settings,
}
FOR_DBT = [block for block in blocks("file") if block.file.startswith(("models/", "packages.yml"))]
# tests/airflow/test_manual.py loads airflow.cfg.
OTHERS = [block for block in blocks("file") if block not in FOR_DBT and block.file != "airflow.cfg"]


@pytest.mark.parametrize("block", OTHERS, ids=str)
def test_a_file_loads(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / Path(block.file).name
    path.write_text(block.text)
    assert LOADERS[block.file](path)


@pytest.mark.slow
def test_dbt_reads_its_files_and_foreshock_what_they_say(project):
    project.write({block.file: block.text.replace("/path/to/foreshock", str(REPO)) for block in FOR_DBT})
    project.write({"models/orders.sql": "select status, status as state from {{ ref('stg_orders') }}"})
    project.dbt("compile", "--target", "prod").ok()
    assert answer("audit", "orders", "--column", "status")["replacement"] == "state"
    affected = answer("impact", "fct_orders", "--column", "status", "--change", "drop")["affected_nodes"]
    assert {node["name"]: node["verdict"] for node in affected}["margin_dashboard"] == "breaks"
