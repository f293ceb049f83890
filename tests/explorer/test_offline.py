"""The offline file, in Chromium with the network off, against the engine."""

import json
import os
import re
import subprocess

import msgspec
import pytest

from foreshock._explorer import describe
from foreshock._explorer.highlights import highlights
from foreshock._project import Project
from foreshock._walk.edges import ColumnRef
from foreshock._walk.paths import Paths
from support.offline import ask, build_app, differences, every_question, opened


def plain(answer):
    return json.loads(msgspec.json.encode(answer))


@pytest.fixture(scope="module")
def file(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("offline") / "new folder" / "lineage.html"
    done = build_app(demo.root, "--out", path, "--json", cwd=path.parent.parent)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["file"] == str(path)
    return path


@pytest.fixture(scope="module")
def world(demo):
    return Project(demo.root).with_contracts()[0]


def test_the_demo_is_under_two_megabytes(file):
    assert file.stat().st_size < 2_000_000


def test_every_change_to_every_column_gets_the_engines_verdicts(offline_page, file, world):
    page = opened(offline_page, file)
    changes = page.evaluate("window.foreshock.source.changes")
    assert changes == ["drop", "rename", "logic"]
    questions = every_question(world, changes)
    assert len(questions) > 500
    assert differences(page, world, questions) == []


def test_paths_and_highlights_of_every_column_are_the_servers(offline_page, file, world):
    page, paths = opened(offline_page, file), Paths(world)
    overview = describe.overview(world)
    assert ask(page, "overview", [[]]) == [plain(overview)]
    columns = [ColumnRef(node.id, each.name) for node in overview.nodes for each in paths.columns.of(node.id).values()]
    walks = [
        ([each], way, depth) for each in columns for way, depth in (("both", 99), ("upstream", 1), ("downstream", 2))
    ]
    for walk, edges in zip(walks, ask(page, "paths", plain(walks)), strict=True):
        assert sorted(edges, key=json.dumps) == sorted(plain(paths.around(*walk)), key=json.dumps), walk

    near = [(each, paths.around([each], "both", 2)) for each in columns]
    looks = {(end.node, (each,)): None for each, edges in near for e in edges for end in (e.source, e.target)}
    lines = [detail["highlights"] for detail in ask(page, "detail", plain(list(looks)))]
    assert any(lines)
    assert lines == [plain(highlights(paths, *look)) for look in looks]


def test_columns_are_found_by_name_and_table(offline_page, file):
    page = opened(offline_page, file)
    [found, nothing] = ask(page, "searchColumns", [["stg_orders.STATUS"], ["  "]])
    assert found[0] == {"node": "model.outfitter.stg_orders", "column": "status"}
    assert nothing == []


def test_stale_artifacts_get_a_banner_and_the_name_is_safe_for_any_branch(offline_page, demo, copy_project, tmp_path):
    project = copy_project(demo)
    model = next(project.root.rglob("models/**/stg_orders.sql"))
    model.write_text(model.read_text() + "\n-- edited\n")
    subprocess.run(["git", "init", "-q", "-b", "fix/a<b>$(c)"], cwd=project.root, check=True)
    done = build_app("--project-dir", project.root, cwd=tmp_path)
    [written] = tmp_path.glob("*.html")
    assert re.fullmatch(r"outfitter-lineage-fix-a-b-c-\d{8}-\d{6}\.html", written.name)
    assert written.name in done.stdout and "stg_orders.sql changed since" in done.stdout
    assert "stg_orders.sql changed since" in opened(offline_page, written).inner_text(".banner")


def test_without_git_the_name_has_no_branch(demo, tmp_path):
    done = build_app(demo.root, "--json", cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert re.fullmatch(r"outfitter-lineage-\d{8}-\d{6}\.html", os.path.basename(json.loads(done.stdout)["file"]))


def test_bad_input_is_named_and_leaves_nothing(demo, tmp_path):
    (tmp_path / "file").write_text("kept")
    unwritable = build_app(demo.root, "--out", "file/lineage.html", cwd=tmp_path)
    assert unwritable.returncode == 2 and "Cannot write" in unwritable.stderr and "lineage.html" in unwritable.stderr
    no_project = build_app(cwd=tmp_path)
    assert no_project.returncode == 2 and "is not a dbt project" in no_project.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["file"]
