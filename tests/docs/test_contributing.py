"""CONTRIBUTING.md's examples, taken from the page."""

import json
import os
import shutil
import subprocess
import sys

import yaml

from engine import test_cases as cases
from support.manual import BLOCKS, REPO

EXAMPLES = {block.language: block for block in BLOCKS if block.page.name == "CONTRIBUTING.md"}


def test_the_engine_case_holds():
    [case] = yaml.safe_load(EXAMPLES["yaml"].text)
    for dialect in case["in"]:
        cases.test_verdict(case, dialect)


def patched(text, diff):
    before, after = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    assert text.count(before) == 1
    return text.replace(before, after)


def test_the_reader_needs_one_module_and_one_line(project, tmp_path):
    package = shutil.copytree(REPO / "shared/foreshock", tmp_path / "shared/foreshock", ignore=lambda *_: ["web"])
    (tmp_path / EXAMPLES["python"].file).write_text(EXAMPLES["python"].text)
    registry = package / "_readers/scanning/reader.py"
    registry.write_text(patched(registry.read_text(), EXAMPLES["diff"].text))
    project.write({"foreshock.yml": "scan: [reports]\n", "reports/open.json": EXAMPLES["json"].text})

    question = "impact fct_orders --column status --change drop --json"
    env = os.environ | {"PYTHONPATH": str(package.parent)}
    done = subprocess.run([sys.executable, "-m", "foreshock", *question.split()], env=env, capture_output=True)

    assert done.stdout, done.stderr
    [report] = [node for node in json.loads(done.stdout)["affected_nodes"] if node["tool"] == "reports"]
    assert (report["name"], report["verdict"]) == ("Open orders", "breaks")
    assert report["evidence"][0]["file"] == "reports/open.json"
