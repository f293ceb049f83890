import os
import shutil
import subprocess

import pytest

from support.dbt import REPO, environment
from support.demo import built_demo


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The built demo as a clone has it, with the folders that the manual's examples name."""
    project = built_demo(tmp_path_factory).copy(tmp_path_factory.mktemp("manual") / "analytics")
    project.write({".gitignore": "target\nlogs\ndbt_packages\nprod-artifacts\n*.duckdb\n"}).save_state("prod-artifacts")
    shutil.copytree(REPO / "examples/consumers/notebooks", project.root / "notebooks")
    git = ["git", "-C", project.root, "-c", "user.name=Data Platform", "-c", "user.email=data@example.com"]
    for words in ("init -q", "add .", "commit -q --no-gpg-sign -m Start", "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run([*git, *words.split()], check=True)
    return project


@pytest.fixture
def project(checkout, tmp_path, monkeypatch):
    """This test's own copy, as the working folder, with no setting of the developer's."""
    project = checkout.copy(tmp_path / "analytics")
    shutil.copytree(REPO / "examples/consumers/looker", tmp_path / "looker")
    project.write({"../app/export.py": 'QUERY = "select order_id from fct_orders"\n'})
    for name in set(os.environ) - set(environment()):
        monkeypatch.delenv(name)
    for name, value in environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project.root)
    return project
