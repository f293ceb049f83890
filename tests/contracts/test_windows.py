"""Deprecation windows, on artifacts that are written without dbt."""

import json
import subprocess
from datetime import date

import pytest
import yaml
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._estate.facts import Deprecation
from foreshock._gate.marks import record_marks, stored_marks
from foreshock._policy.acceptance import as_of
from foreshock._policy.marks import Marks
from foreshock._readers.dbt.deprecations import column_mark
from foreshock._sql.nulls import gives_null
from foreshock._store import open_store
from readers.handmade import model, put, write
from support.dbt import DbtProject

OLD, BOTH, NEW = (
    f"select 1 as id, {names}" for names in ("'a' as status", "'a' as status, 'a' as state", "'a' as state")
)
BELOW = {
    "wide": "select * from {{ ref('orders') }}",
    "paid": "select id\nfrom {{ ref('wide') }}\nwhere status = 'a'",
}
MIGRATED = {"paid": BELOW["paid"].replace("status", "state")}
MARK = {"deprecated": True, "replacement": "state", "deprecated_on": "2030-01-01"}
CONTRACT = """table: orders
version: {version}
deprecation_policy: {{removal_notice_minimum_days: 10}}
fields:
  - {{name: id, type: int}}
  - {{name: state, type: string}}
"""
FIELD = "  - {name: status, type: string, deprecated_in: 1.9, removal_target: 1.10, deprecated_on: 2030-01-01}\n"


class Shop:
    """`merge` makes the project as it is the earlier side."""

    def __init__(self, root):
        self.root, self.earlier = root / "now", root / "then"

    def edit(self, orders=BOTH, mark=None, files=None, more=None, **models):
        self._last = orders, mark, files or {}, more or {}, models
        self._write(self.root)
        return self

    def merge(self):
        self._write(self.earlier)
        return self

    def _write(self, root):
        orders, mark, files, more, models = self._last
        for old in (*root.glob("models/*"), *root.glob("jobs/*")):
            old.unlink()
        entries = {name: model(name, sql) for name, sql in {"orders": orders, **BELOW, **models}.items() if sql}
        if mark:
            column = {"name": "status", "config": {"meta": mark}}
            put(root / "models/schema.yml", yaml.safe_dump({"models": [{"name": "orders", "columns": [column]}]}))
            entries["orders"] |= {"columns": {"status": column}, "patch_path": "shop://models/schema.yml"}
        for name, facts in {"paid": {"meta": {"owner": "sales"}}, **more}.items():
            entries.get(name, {}).update(facts)
        for name, text in files.items():
            put(root / name, text)
        write(root, *entries.values())

    def run(self, *arguments, day="2030-01-10"):
        result = CliRunner().invoke(main, [*arguments, "--project-dir", str(self.root), "--no-compile", "--today", day])
        assert result.exit_code in (0, 1), result.output
        return result

    def check(self, *arguments, day="2030-01-10"):
        return self.run("check", "--state", str(self.earlier / "target"), *arguments, day=day)

    def objections(self, day="2030-01-10", fails=True):
        result = self.check("--json", day=day)
        found = json.loads(result.stdout)["objections"]
        assert result.exit_code == 1 or not any(each["fails"] and not each["accepted"] for each in found)
        return sorted(f"{each['rule']} {each['name']}" for each in found if each["fails"] is fails)

    def audit(self, *arguments):
        result = self.run("audit", "orders", *(arguments or ("--column", "status")), "--json")
        found = json.loads(result.stdout)
        assert result.exit_code == bool(found["entries"])
        return found


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_a_rename_goes_through_its_stages_and_each_early_step_is_refused(shop):
    shop.edit(OLD).merge()
    assert shop.edit(NEW).check().exit_code == 1 and not shop.objections()
    assert shop.edit(OLD, MARK).objections() == ["replacement-not-written orders"]
    assert shop.edit(BOTH).check().exit_code == 0
    shop.merge().edit(BOTH, MARK)
    assert shop.check().exit_code == 0 and shop.objections(fails=False) == ["deprecated-read paid"]
    shop.merge()
    assert shop.edit(BOTH, MARK, late="select status from {{ ref('wide') }}").objections() == ["new-reader late"]
    assert shop.edit(NEW).objections() == ["removed-too-early orders", "still-read orders"]
    assert shop.objections("2030-01-31") == ["still-read orders"]

    audit = shop.edit(BOTH, MARK).audit()
    (entry,) = audit["entries"]
    assert (entry["name"], entry["owner_team"], entry["via"]) == ("paid", "sales", ["wide"])
    assert (entry["evidence"][0]["file"], entry["evidence"][0]["line"]) == ("models/paid.sql", 3)
    assert (audit["replacement"], audit["removable_on"], audit["days_left"]) == ("state", "2030-01-31", 21)
    assert not shop.edit(BOTH, MARK, **MIGRATED).audit()["entries"]

    shop.merge()
    backdated = MARK | {"deprecated_on": "2020-01-01"}
    assert shop.edit(NEW, backdated, **MIGRATED).objections("2030-01-30") == ["removed-too-early orders"]
    assert shop.edit(NEW, **MIGRATED).check(day="2030-01-30").exit_code == 1
    assert shop.check(day="2030-01-31").exit_code == 0


@pytest.mark.parametrize(
    ("edits", "refused"),
    [
        ({"late": "select * from {{ ref('wide') }}"}, []),
        ({"late": "select * exclude (status) from {{ ref('wide') }}"}, []),
        ({"late": "select id, status as state from {{ ref('wide') }}"}, []),
        ({"late": "select status as state from {{ ref('wide') }} where status = 'a'"}, ["new-reader late"]),
        ({"wide": "select *, upper(status) as loud from {{ ref('orders') }}"}, ["new-reader wide"]),
        ({"paid": BELOW["paid"] + " and id > 0"}, []),
        ({"paid": None, "settled": BELOW["paid"]}, []),
        ({"orders": "select 1 as id, 'a' as status, cast(null as text) as state"}, ["replacement-not-written orders"]),
        (
            {"orders": "select 1 as id, null as status, 'a' as state"},
            ["removed-too-early orders", "still-read orders"],
        ),
    ],
)
def test_what_the_window_refuses(shop, edits, refused):
    shop.edit(BOTH, MARK).merge()
    assert shop.edit(mark=MARK, **edits).objections() == refused


def test_a_reader_that_also_passes_it_on_hides_nobody(shop):
    shop.edit(wide="select *, upper(status) as loud from {{ ref('orders') }}")
    assert [each["name"] for each in shop.audit()["entries"]] == ["paid", "wide"]
    assert [each["name"] for each in shop.audit("--format", "json")["entries"]] == ["wide"]


def test_a_scanned_file_that_starts_to_read_it_is_a_new_reader(shop):
    files = {"foreshock.yml": "scan: [jobs]", "jobs/old.sql": "select status from lake.dev.orders"}
    files["jobs/edited.sql"] = "select id from lake.dev.orders"
    shop.edit(BOTH, MARK, files).merge()
    reading = "select id, status from lake.dev.wide"
    shop.edit(BOTH, MARK, files | {"jobs/edited.sql": reading, "jobs/old.sql": reading + " limit 1"})
    (refusal,) = shop.objections()
    assert refusal.startswith("new-reader") and "edited" in refusal


def test_without_a_start_removal_says_what_to_add_until_production_has_seen_the_mark(shop):
    shop.edit(BOTH, {"deprecated": True}, **MIGRATED).merge().edit(NEW, **MIGRATED)
    assert "add `deprecated_on: YYYY-MM-DD`" in shop.check(day="2040-01-01").output
    store, marks = open_store(shop.root), {"model.shop.orders": {"status": Deprecation("status")}}
    for day, seen in [(1, marks), (2, {}), (3, marks), (4, marks)]:
        with as_of(date(2030, 1, day)):
            record_marks(store, "shop", Marks({key: dict(own) for key, own in seen.items()}))
    assert shop.objections("2030-02-01") == ["removed-too-early orders"]
    assert shop.objections("2030-02-02") == []


def test_a_removal_date_and_dbts_own_date_hold(shop):
    shop.edit(BOTH, MARK | {"removal_date": "2030-06-01"}, **MIGRATED).merge().edit(NEW, **MIGRATED)
    assert (shop.objections("2030-05-31"), shop.objections("2030-06-01")) == (["removed-too-early orders"], [])
    dated = {"paid": {"deprecation_date": "2030-01-15T00:00:00+01:00"}}
    shop.edit(more=dated).merge()
    assert shop.edit(more=dated, late="select * from {{ ref('paid') }}").objections() == ["new-reader late"]
    shop.edit(paid=None)
    assert (shop.objections("2030-01-14"), shop.objections("2030-01-15")) == (["removed-too-early paid"], [])


def test_a_contract_beside_the_project_gives_notice_and_a_version(shop):
    def contract(version, field=""):
        return {"data_contract.yml": CONTRACT.format(version=version) + field}

    shop.edit(BOTH, files=contract("1.9", FIELD), **MIGRATED).merge()
    assert shop.edit(NEW, files=contract("1.9"), **MIGRATED).objections("2030-01-11") == ["removed-too-early orders"]
    shop.edit(NEW, files=contract("1.10"), **MIGRATED)
    assert (shop.objections("2030-01-10"), shop.objections("2030-01-11")) == (["removed-too-early orders"], [])
    assert shop.edit(BOTH, files=contract("1.10"), **MIGRATED).objections() == ["removed-too-early orders"]


def test_contract_diff_applies_the_notice(tmp_path):
    old = put(tmp_path / "old.yml", CONTRACT.format(version="1.9") + FIELD)
    new = put(tmp_path / "new.yml", CONTRACT.format(version="1.10"))

    def rules(day):
        result = CliRunner().invoke(main, ["contract", "diff", str(old), str(new), "--json", "--today", day])
        return result.exit_code, [each["rule"] for each in json.loads(result.stdout).get("objections", ())]

    assert (rules("2030-01-10"), rules("2030-01-11")) == ((1, ["removed-too-early"]), (0, []))


def test_a_snapshot_may_not_stop_writing_a_column_by_deleting_its_mark(shop):
    snapshot = {"orders": {"config": {"materialized": "snapshot"}}}
    shop.edit(BOTH, MARK, more=snapshot, **MIGRATED).merge().edit(NEW, more=snapshot, **MIGRATED)
    assert (shop.objections(), shop.objections("2030-03-01")) == (["removed-too-early orders"], [])


def test_a_bad_date_names_its_line_and_hides_nothing(shop):
    shop.edit(BOTH, MARK).merge().edit(BOTH, MARK | {"deprecated_on": "01/02/2030"}, late=BELOW["paid"] + " limit 1")
    assert shop.objections() == ["bad-mark orders", "new-reader late"]
    lines = (shop.root / "models/schema.yml").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "01/02/2030" in text)
    assert f"models/schema.yml:{line}" in shop.check().output


def test_an_objection_is_in_every_form_and_is_waived_until_a_day(shop):
    settings = {"foreshock.yml": "alerts: {slack: {channel: '#data'}}"}
    shop.edit(BOTH, MARK, settings, **MIGRATED).merge().edit(NEW, None, settings, **MIGRATED)
    for form in ("text", "markdown"):
        assert "keep it until 2030-01-31" in shop.check("--format", form).stdout
    (result,) = json.loads(shop.check("--format", "sarif").stdout)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("removed-too-early", "error")
    assert "orders is refused by the rule removed-too-early" in shop.check("--dry-run").stdout
    accept = ("accept", "--state", str(shop.earlier / "target"), "--reason", "Personal data", "--until", "2030-01-12")
    shop.run(*accept)
    assert shop.check().exit_code == 1
    shop.run(*accept, "--waive", "removed-too-early")
    assert (shop.check(day="2030-01-12").exit_code, shop.check(day="2030-01-13").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("meta", "read"),
    [
        ("{deprecated: true, replaced_by: b, removal_date: 2030-02-01}", ("b", None, date(2030, 2, 1))),
        ("{deprecated: {replacement: b, on: 2030-01-01}}", ("b", date(2030, 1, 1), None)),
        ("{Deprecation: {Removal-Date: '2030-2-1 00:00:00'}}", ("", None, date(2030, 2, 1))),
        ("{deprecated: 2030-01-01}", ("", date(2030, 1, 1), None)),
        ("{deprecatedOn: 2030-01-01}", ("", date(2030, 1, 1), None)),
        ("{deprecated: 'false', removal_date: 2030-02-01}", None),
        ("{deprecated: yes, replacement: none, sunset_date: 2030/02/01}", ("", None, date(2030, 2, 1))),
        ("{replacement: b}", None),
    ],
)
def test_spellings_of_a_mark(meta, read):
    mark = column_mark("a", yaml.safe_load(meta))
    assert (mark and (mark.replacement, mark.deprecated_on, mark.removal_on)) == read


@pytest.mark.parametrize(
    ("sql", "is_null"),
    [
        ("with a as (select null::text as b) select b as c from a", True),
        ("select * replace (null as c) from t", True),
        ("select null as c union all select null", True),
        ("select null as c union all select 'x'", False),
        ("select coalesce(null, 'x') as c", False),
    ],
)
def test_a_constant_null(sql, is_null):
    assert gives_null(sql, "duckdb", "c") is is_null


@pytest.mark.slow
def test_the_window_with_dbt_git_and_the_hook(tmp_path):
    def git(*arguments):
        author = ["-c", "user.name=Data team", "-c", "user.email=data@example.com"]
        subprocess.run(["git", *author, *arguments], cwd=project.root, check=True, capture_output=True)

    def refused(*arguments):
        report = tmp_path / "check.json"
        result = project.foreshock("check", f"--output=json={report}", *arguments)
        assert result.code in (0, 1), result.output
        return [each["rule"] for each in json.loads(report.read_text())["objections"] if each["fails"]]

    column = {"name": "status", "config": {"meta": {"deprecated": True, "replacement": "state"}}}
    files = {f"models/{name}.sql": sql for name, sql in {"orders": BOTH, **BELOW}.items()}
    files["models/schema.yml"] = yaml.safe_dump({"models": [{"name": "orders", "columns": [column]}]})
    project = DbtProject.create(tmp_path / "shop", files)
    project.dbt("run").ok()
    assert not stored_marks(open_store(project.root), "shop")
    project.dbt("run", "--target", "prod").ok()
    seen = stored_marks(open_store(project.root), "shop").get("model.shop.orders", "status").seen_on
    git("init", "-q")
    git("add", "models", "dbt_project.yml", "packages.yml")
    git("commit", "-qm", "Deprecate status")

    project.write({"models/orders.sql": NEW, "models/paid.sql": MIGRATED["paid"], "models/schema.yml": "version: 2"})
    last, first = (str(date.fromordinal(seen.toordinal() + days)) for days in (29, 30))
    assert refused("--base", "HEAD", "--today", last) == ["removed-too-early"]
    project.dbt("compile", "--target", "prod").ok()
    assert (refused("--today", last), refused("--today", first)) == (["removed-too-early"], [])
