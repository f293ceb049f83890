"""`foreshock init`."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._config import Production, read_config
from foreshock._setup import installation
from foreshock._setup.edits import Edit, make, scalar
from foreshock.errors import ForeshockError
from readers.handmade import model, put, write

PACKAGE = Path(__file__).parents[2] / "dbt_package"
OURS = "- local: vendor/foreshock"
DAG = "from airflow.sdk import DAG\nwith DAG('d'):\n    cursor.execute('select id from mart.orders')\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A fresh clone, with Foreshock installed from a wheel and no Python behind dbt, which takes seconds to import."""
    put(tmp_path / "bin/dbt", "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DBT_PROFILES_DIR", raising=False)
    installed(monkeypatch, archive_info={}, url="file:///foreshock.whl")
    (tmp_path / "repo/.git").mkdir(parents=True)
    put(tmp_path / "repo/dbt/dbt_project.yml", "name: shop\nprofile: shop\n")
    put(tmp_path / "repo/dbt/models/orders.sql", "select 1 as id")
    return tmp_path / "repo/dbt"


def installed(monkeypatch, **record):
    monkeypatch.setattr(installation, "install_record", lambda: record)


def init(root, *arguments):
    return CliRunner().invoke(main, ["init", "--project-dir", str(root), *arguments])


def done(root):
    result = init(root, "--yes", "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def files(root):
    return {path: path.read_bytes() for path in root.parent.rglob("*") if path.is_file()}


def listed(root):
    return yaml.safe_load((root / "packages.yml").read_bytes())["packages"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"packages:\n  {OURS}\n"),
        ("\ufeff", f"\ufeffpackages:\n  {OURS}\n"),
        ("# none yet", f"# none yet\npackages:\n  {OURS}\n"),
        ("packages:", f"packages:\n  {OURS}\n"),
        ("packages: # none\n", f"packages: # none\n  {OURS}\n"),
        ("packages: []  # none\n", f"packages:  # none\n  {OURS}\n"),
        ("packages: null\r\n", f"packages:\r\n  {OURS}\r\n"),
        ("packages: [{local: a}]\n", "packages: [{local: a}, {local: vendor/foreshock}]\n"),
        ("packages:\n- local: a", f"packages:\n- local: a\n{OURS}\n"),
        ("\ufeffpackages:\r\n    - local: é # ü\r\n", f"\ufeffpackages:\r\n    - local: é # ü\r\n    {OURS}\r\n"),
        (
            "---\npackages:\n  # why\n  - package: a/b\n    version: ['>1',\n      '<2']\n    # or 3\n"
            "\n# end\nprojects: []\n",
            "---\npackages:\n  # why\n  - package: a/b\n    version: ['>1',\n      '<2']\n    # or 3\n"
            f"  {OURS}\n\n# end\nprojects: []\n",
        ),
        (
            "packages:\n  - git: >-\n      url\nprojects: []\n",
            f"packages:\n  - git: >-\n      url\n  {OURS}\nprojects: []\n",
        ),
    ],
)
def test_only_the_entry_is_added_and_only_once(root, before, after):
    (root / "packages.yml").write_bytes(before.encode())
    assert done(root)["written"]
    assert (root / "packages.yml").read_bytes().decode() == after
    first, again = files(root), done(root)
    assert (again["edits"], again["written"], files(root)) == ([], False, first)


@pytest.mark.parametrize(
    ("present", "chosen"),
    [
        ({}, "packages.yml"),
        ({"dependencies.yml": "projects: [{name: a}]\n"}, "dependencies.yml"),
        ({"dependencies.yml": "packages: []\n", "packages.yml": "# moved\n"}, "dependencies.yml"),
        ({"dependencies.yml": "projects: [{name: a}]\n", "packages.yml": ""}, "packages.yml"),
    ],
)
def test_the_file_that_the_project_uses_gets_it(root, present, chosen):
    for name, text in present.items():
        put(root / name, text)
    assert [each["file"] for each in done(root)["edits"] if "vendor" not in each["file"]] == [chosen]


@pytest.mark.parametrize("arguments", [[], ["--json"], ["--dry-run"], ["--dry-run", "--yes"]])
def test_nothing_is_written_without_consent(root, arguments):
    before, result = files(root), init(root, *arguments)
    assert result.exit_code == 0 and f"+  {OURS}" in result.output and files(root) == before
    assert "Nothing was written" in result.output or json.loads(result.stdout)["written"] is False


@pytest.mark.parametrize(("typed", "is_written"), [(b"y\n", True), (b"n\n", False), (b"\x04", False)])
@pytest.mark.slow
def test_a_terminal_is_asked(root, typed, is_written):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    subprocess.run([sys.executable, "-m", "foreshock", "init"], cwd=root, check=True, **terminal)
    assert b"Make these edits?" in os.read(ours, 1 << 16) and (root / "packages.yml").exists() == is_written
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize(
    ("url", "written"),
    [
        ("https://me:hunter2@example.com/tools.git", "https://example.com/tools.git"),
        ("https://hunter2@example.com:8443/tools.git", "https://example.com:8443/tools.git"),
        ("ssh://git@example.com/tools.git", "ssh://git@example.com/tools.git"),
    ],
)
def test_an_install_from_git_pins_its_commit_and_keeps_no_login(root, monkeypatch, url, written):
    installed(monkeypatch, url=url, vcs_info={"vcs": "git", "commit_id": "1234567"}, subdirectory="lineage")
    done(root)
    assert listed(root) == [{"git": written, "revision": "1234567", "subdirectory": "lineage/dbt_package"}]
    assert not done(root)["edits"]
    installed(monkeypatch, url=url, vcs_info={"vcs": "git", "commit_id": "89abcde"})
    assert "installed from commit 89abcde" in str(done(root)["warnings"]) and listed(root)[0]["revision"] == "1234567"


def test_an_install_by_path_says_when_others_will_not_find_it(root, monkeypatch):
    for checkout, path in [("my tools", str(root.parents[1] / "my tools")), ("repo/tools", "../tools")]:
        put(root.parents[1] / checkout / "dbt_package/dbt_project.yml", "name: foreshock\n")
        put(root / "packages.yml", "")
        installed(monkeypatch, url=(root.parents[1] / checkout).as_uri(), dir_info={})
        assert ("only on this machine" in str(done(root)["warnings"])) == os.path.isabs(path)
        assert listed(root) == [{"local": f"{path}/dbt_package"}]


def test_an_install_from_a_wheel_copies_the_package_over_no_other_file(root):
    put(root / "vendor/foreshock/macros/hooks.sql", "mine")
    before, refused = files(root), init(root, "--yes")
    assert refused.exit_code == 2 and "Delete vendor/foreshock" in refused.output and files(root) == before
    (root / "vendor/foreshock/macros/hooks.sql").unlink()
    done(root)
    shutil.rmtree(root / "vendor")  # As after an upgrade.
    done(root)
    for path in [PACKAGE / "dbt_project.yml", *PACKAGE.glob("macros/*")]:
        assert (root / "vendor/foreshock" / path.relative_to(PACKAGE)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "content",
    [b"packages: [", b"- local: a\n", b"packages: a\n", b"{projects: []}", b"# \xe9\n", "packages:".encode("utf-16")],
)
def test_a_list_that_cannot_be_edited_is_named_and_left(root, content):
    (root / "packages.yml").write_bytes(content)
    before, result = files(root), init(root, "--yes")
    assert result.exit_code == 2 and "packages.yml" in result.output and "Traceback" not in result.output
    assert files(root) == before


def test_a_file_that_changed_since_it_was_shown_is_left(root):
    put(root / "b.yml", "theirs")
    with pytest.raises(ForeshockError, match="has changed meanwhile"):
        make(root, [Edit("a.yml", "", None, b"ours"), Edit("b.yml", "", None, b"ours")])
    assert (root / "b.yml").read_text() == "theirs" and not (root / "a.yml").exists()


@pytest.mark.parametrize("text", ["no", "1e3", "a: b", "a #b", "*x", "é\n", "C:/a", "../a", "[a]", "it's"])
def test_text_stays_text_in_yaml(text):
    assert yaml.safe_load(f"[{scalar(text)}]") == [text] and "\n" not in scalar(text)


@pytest.mark.parametrize(
    ("schemas", "production", "warns"),
    [
        ({"dev": "mart", "prod": "mart"}, Production(), False),
        ({"dev": "mine", "prod": "mart"}, Production("prod", "mart"), False),
        ({"preprod": "a", "non_prod": "b", "Production": "mart"}, Production("Production", "mart"), False),
        ({"dev": "mine", "live": "{{ env_var('S', 'hunter2') }}"}, Production("live"), True),
        ({"dev": "mine"}, Production(), True),
        ({"prd_eu": "a", "prd_us": "b"}, Production(), True),
    ],
)
def test_production_is_named_only_when_it_is_plain_and_no_secret_is_shown(root, schemas, production, warns):
    outputs = {name: {"type": "postgres", "password": "hunter2", "schema": each} for name, each in schemas.items()}
    put(Path.home() / ".dbt/profiles.yml", yaml.safe_dump({"shop": {"outputs": outputs}}))
    put(root / "packages.yml", "packages:\n  - git: https://hunter2@example.com/a.git\n")
    answer = done(root)
    assert "hunter2" not in str(answer) and (root / "foreshock.yml").exists() == (production != Production())
    assert read_config(root).production == production
    assert ("where production is built" in str(answer["warnings"])) == warns


def test_what_lies_around_the_project_is_proposed_and_an_existing_config_is_left(root):
    put(root / "../reports/weekly/sales.sql", "select id from mart.orders")
    put(root / "../app/queries.sql", "select id from sessions")
    put(root / "../jobs/dags/daily.py", DAG)
    put(root / "../jobs/dags/sql/daily.sql", "select id from mart.orders")
    put(root / "../jobs/adhoc/count.sql", "select count(id) from orders")
    put(root / "../api/openapi.yml", "openapi: 3.1.0\n")
    put(root / "../app/package.json", '{"type": "module"}')
    answer = done(root)
    assert [entry.path for entry in read_config(root).scan] == ["../jobs/adhoc", "../reports"]
    text = (root / "foreshock.yml").read_text()
    assert "#   - file: ../api/openapi.yml" in text and "package.json" not in text and not read_config(root).contracts
    assert {"dbt deps", "foreshock impact orders", "foreshock airflow sync"} <= {
        step["command"] for step in answer["next_steps"]
    }
    assert "No Python is known" in str(answer["warnings"])
    put(root / "foreshock.yml", "scna: []\n")
    assert "scna" in str(done(root)["warnings"]) and (root / "foreshock.yml").read_text() == "scna: []\n"


def test_from_the_top_of_the_repository_the_error_names_the_project(root, monkeypatch):
    monkeypatch.chdir(root.parent)
    assert "Give --project-dir the project's folder, such as dbt." in init(".").output


def test_a_manifest_adds_the_names_that_files_do_not_show(root):
    write(root, model("orders", "select 1 as id"))
    manifest = json.loads((root / "target/manifest.json").read_text())
    manifest["sources"], next(iter(manifest["nodes"].values()))["alias"] = None, "sales"
    put(root / "target/manifest.json", json.dumps(manifest))
    put(root / "reports/weekly.sql", "select id from mart.sales")
    done(root)
    assert [entry.path for entry in read_config(root).scan] == ["reports"]


def test_another_package_in_a_folder_called_dbt_package_is_not_taken_for_ours(root):
    put(root / "packages.yml", "packages:\n  - git: https://example.com/tools.git\n    subdirectory: dbt_package\n")
    put(root / "dbt_packages/foreshock/dbt_project.yml", "name: foreshock\n")
    assert not done(root)["edits"]  # It is ours under another name.
    shutil.rmtree(root / "dbt_packages")
    assert done(root)["written"] and listed(root)[1:] == [{"local": "vendor/foreshock"}]


def test_a_token_on_the_edited_line_is_not_shown(root):
    put(
        root / "packages.yml", "packages: [{git: 'https://hunter2@example.com/a.git'}, {git: 'ssh://me:hunter2@b/c'}]\n"
    )
    output = init(root, "--yes").output
    assert "example.com/a.git" in output and "hunter2" not in output
    assert (root / "packages.yml").read_text().count("hunter2") == 2
