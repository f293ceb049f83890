import json
from types import SimpleNamespace

import pytest

from foreshock import LineageClient
from foreshock._config.owners import Contact
from foreshock._estate import Node
from foreshock._policy.owners import contact_of, reviewers_of
from foreshock._readers.codeowners import CodeOwners
from foreshock._readers.dbt import Manifest, dbt_nodes
from readers.handmade import metadata, model, put, read, write

GITHUB, GITLAB = ".github/CODEOWNERS", ".gitlab/CODEOWNERS"


@pytest.mark.parametrize(
    ("place", "rules", "owners"),
    [
        (GITHUB, "* @all\n*.sql @sql @org/b x@example.com", "@sql @org/b x@example.com"),
        (GITHUB, "*.sql @sql\n* @all", "@all"),
        (GITHUB, "* @all\n/dbt/models/", ""),
        (GITHUB, "models/ @a # not @b", "@a"),
        (GITHUB, "/dbt/models @a", "@a"),
        (GITHUB, "**/models @a", "@a"),
        (GITHUB, "dbt/** @a", "@a"),
        (GITHUB, "dbt/**/my\\ mart/?.sql @a", "@a"),
        (GITHUB, "dbt/models/* @a\n/models/ @b\nmodels/**/a.sql @c\nMODELS/ @d\na.sql/ @e\nmodel @f", ""),
        (GITHUB, "* @all\n!*.sql @a\n[ab].sql @b\n[Section] @c\n#* @d", "@all"),
        (GITLAB, "models/**/a.sql @a", "@a"),
        (GITLAB, "/dbt/models @a\n/dbt/models/* @b\n[!a].sql @c\n[z-a].sql @d", ""),
        (GITLAB, "[a-c].sql @a # and @b", "@a @b"),
        (GITLAB, "* @all\n[Data Models][2] @data\nmodels/\n^[SQL] @x\n*.sql @org/a/b", "@all @data @org/a/b"),
        (GITLAB, "[Data]\n* @a\n[Other]\n*.py @b\n[DATA]\n*.sql @c", "@c"),
        (GITLAB, "[Data]\n!a.sql\n* @a\n[Other]\n* @@maintainer", "@@maintainer"),
        ("CODEOWNERS", "[Data] @a\nmodels/", "@a"),
        ("docs/CODEOWNERS", "/dbt/models @a", "@a"),
    ],
)
def test_rules_are_those_of_the_code_host(tmp_path, place, rules, owners):
    put(tmp_path / ".git", "gitdir: elsewhere")
    put(tmp_path / place, rules)
    assert " ".join(CodeOwners(tmp_path / "dbt").of("models/my mart/a.sql")) == owners


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_first_place_wins_however_it_is_saved(tmp_path, encoding):
    put(tmp_path / "CODEOWNERS", "* @second")
    put(tmp_path / GITHUB, "*\t@first\r\n# café\r\n".encode(encoding))
    assert (CodeOwners(tmp_path).of("a.sql"), CodeOwners(tmp_path).of("../a.sql")) == (("@first",), ())


def test_answers_follow_an_edit_to_codeowners(tmp_path):
    select = "select id from {{ ref('a') }}"
    root = tmp_path / "dbt"
    write(root, model("a", "select 1 as id"), model("b", select), model("c", select, meta={"owner": "finance"}))
    put(tmp_path / ".git", "gitdir: elsewhere")

    def owners():
        report = LineageClient(project_dir=root).impact_analysis("a", "id", change="drop")
        return {node.name: node.owner_team for node in report.affected_nodes}

    assert owners() == {"b": None, "c": "finance"}
    put(tmp_path / GITHUB, "/dbt/models/ @org/data @steward")
    assert owners() == {"b": "@org/data, @steward", "c": "finance"}
    put(tmp_path / GITHUB, "* @org/all")
    assert owners() == {"b": "@org/all", "c": "finance"}


@pytest.mark.parametrize(
    ("group", "name"),
    [
        ({"owner": {"name": "Finance", "github": "org/finance"}}, "Finance"),
        ({"owner": {"email": "f@example.com"}, "config": {"meta": {"GitLab": ["@org/finance"]}}}, "f@example.com"),
        ({"owner": {"github": "@org/finance"}}, "money"),
    ],
)
def test_a_group_carries_handles(tmp_path, group, name):
    path = write(tmp_path, model("a", "select 1 as id", group="money"))
    put(path, json.dumps(json.loads(path.read_text()) | {"groups": {"g": {"name": "money", **group}}}))
    node = read(tmp_path)["a"]
    assert node.owner == name
    assert reviewers_of(node, {}) == reviewers_of(name.upper(), {}, [node]) == ("@org/finance",)


def test_a_group_carries_them_inside_dbt_too(tmp_path):
    from dbt.artifacts.resources import Owner

    group = SimpleNamespace(name="money", owner=Owner.from_dict({"name": "Finance", "github": "org/finance"}))
    held = SimpleNamespace(metadata=metadata(), nodes={"model.shop.a": model("a", "select 1", group="money")})
    held.groups = {"g": group}
    [node] = dbt_nodes(Manifest.from_dbt(held), tmp_path)
    assert (node.owner, node.owner_handles) == ("Finance", ("@org/finance",))


def test_contacts():
    listed = {"Finance": Contact(("org/books",), "#books"), "@org/data": Contact(jira="DATA"), "R, D": Contact(("rd",))}
    node = Node(id="a", name="a", tool="dbt", type="model", owner="finance", owner_handles=("@org/finance",))
    assert contact_of(node, listed) == Contact(("@org/books",), "#books")
    assert contact_of("@org/data, FINANCE", listed) == Contact(("@org/books", "@org/data"), "#books", "DATA")
    assert reviewers_of("R, D", listed) == ("@rd",)
    assert contact_of("growth, x@example.com, @@maintainer", listed) == contact_of(None, listed) == Contact()
