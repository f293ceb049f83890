"""`foreshock accept`, as the check and `status` see it."""

import os

import pytest

from foreshock._estate import Node, Query
from foreshock._store import Environment, open_store

NO_STATUS = "select 1 as id, 5 as amount"
RENAMED = "select 1 as id, 'paid' as state, 5 as amount"
READS_BOTH = "select id, amount from {{ ref('wide') }} where status = 'paid'"
MIGRATED = "select id from {{ ref('wide') }} where state = 'paid'"


@pytest.fixture
def accepted(shop):
    shop.edited(stg=NO_STATUS)
    assert shop.failing() == ["paid"]
    assert "breaks: model.shop.paid (owner: sales)" in shop.accept()
    return shop


def task(sql):
    names = {"id": "airflow.billing.export", "name": "billing.export", "tool": "airflow", "type": "task"}
    return Node(**names, owner="billing", dialect="duckdb", parents=("dev.totals",), queries=(Query(sql),))


def test_an_accepted_break_passes_with_what_it_blocks(accepted):
    assert f"Retired (until {accepted.soon})" in accepted.check("--fail-on", "drifts", code=0)
    assert "below" not in accepted.file.read_text()


def test_a_new_consumer_fails(accepted):
    late = "select status from {{ ref('stg') }}"
    accepted.deployed(late=late)
    accepted.edited(stg=NO_STATUS, late=late)
    assert accepted.failing() == ["late"]


def test_another_column_fails_only_those_who_read_it(accepted):
    accepted.edited(stg="select 1 as id")
    assert accepted.failing() == ["totals"]
    accepted.deployed(paid=READS_BOTH)
    accepted.edited(stg="select 1 as id", paid=READS_BOTH)
    assert accepted.failing("--fail-on", "blocked") == ["below", "paid", "totals"]


def test_the_same_column_of_another_table_fails(accepted):
    accepted.edited(wide="select id, amount from {{ ref('stg') }}")
    assert accepted.failing() == ["paid"]


def test_a_consumers_own_mistake_is_never_covered(accepted):
    accepted.edited(stg=NO_STATUS, paid="select id, typo from {{ ref('wide') }} where status = 'paid'")
    assert accepted.failing() == ["paid"]
    assert "Still failing: paid" in accepted.accept()


def test_an_edit_that_cannot_be_proven_can_be_accepted(shop):
    shop.edited(totals="select ((( from {{ ref('stg') }}")
    assert shop.failing("--fail-on", "unproven") == ["totals"]
    shop.accept("--fail-on", "unproven")
    assert shop.failing("--fail-on", "unproven") == []


def test_it_holds_through_its_last_day_and_can_be_renewed(accepted, monkeypatch):
    monkeypatch.setattr("foreshock._policy.acceptance.today", lambda: accepted.soon)
    assert accepted.failing() == []
    monkeypatch.undo()
    accepted.file.write_text(accepted.file.read_text().replace(str(accepted.soon), "2020-01-01"))
    assert "Accepted only until 2020-01-01, which has passed: paid" in accepted.check(code=1)
    assert "overdue since 2020-01-01" in accepted.run("status").output
    accepted.accept()
    assert accepted.failing() == []
    assert "overdue" not in accepted.run("status").output


def test_accepted_drift_does_not_cover_a_break(shop):
    shop.edited(stg="select 1 as id, 'paid' as status, 6 as amount")
    shop.accept("--fail-on", "drifts")
    assert shop.failing("--fail-on", "drifts") == []
    shop.edited(stg="select 1 as id, 'new' as status, 6 as amount")
    assert shop.failing("--fail-on", "drifts") == ["below", "paid", "wide"]
    shop.edited(stg="select 1 as id, 'paid' as status")
    assert shop.failing() == ["totals"]


def test_drift_is_not_hidden_below_an_accepted_break(shop):
    below = "select id, total from {{ ref('paid') }}, {{ ref('totals') }}"
    shop.deployed(below=below)
    shop.edited(stg="select 1 as id, 6 as amount", below=below)
    shop.accept()
    assert shop.failing("--fail-on", "blocked") == []
    assert "below" in shop.failing("--fail-on", "drifts")


def test_it_can_be_narrowed(shop):
    shop.edited(stg="select 1 as id")
    assert "Still failing: totals" in shop.accept("stg", "--column", "STATUS")
    assert shop.failing() == ["totals"]
    assert "Nearest: totals" in shop.accept("--consumer", "totls", code=2)
    assert "drop status, drop amount" in shop.accept("stg", "--column", "id", code=2)
    shop.accept("--consumer", "totals")
    assert shop.to_migrate() == [("finance", "totals", "amount", "breaks"), ("sales", "paid", "status", "breaks")]


@pytest.mark.parametrize("edits", [{}, {"stg": NO_STATUS}])
def test_a_named_change_need_not_be_made_yet(shop, edits):
    shop.edited(**edits)
    assert "has no column `statos`" in shop.accept("stg", "--column=statos", "--change=drop", found=False, code=2)
    shop.accept("stg", "--column=status", "--change=drop", found=False)
    assert shop.to_migrate() == [("sales", "paid", "status", "breaks")]
    shop.edited(stg=NO_STATUS)
    assert shop.failing() == []


def test_a_rename_covers_only_that_name_and_status_follows_it(shop):
    shop.edited(stg=RENAMED)
    assert "rename stg.status to state" in shop.accept()
    shop.edited(stg=NO_STATUS)
    assert shop.failing() == ["paid"]
    shop.edited(stg=RENAMED)
    assert shop.to_migrate() == [("sales", "paid", "status", "breaks")]
    shop.edited(stg=RENAMED, paid=MIGRATED)
    assert shop.to_migrate() == []
    shop.edited(stg=RENAMED, paid=None, below=None)
    assert "Nobody is left to migrate" in shop.run("status").output


@pytest.mark.parametrize(
    ("stg", "reader", "mended"),
    [
        ("select 1 as id, 'paid' as status, 'x' as amount", "sum(amount)", "sum(cast(amount as int))"),
        ("select 1 as id, 'paid' as status, 5 as amount, 1 as n", "n", "other.n"),
    ],
)
def test_status_follows_a_retype_and_an_addition(shop, stg, reader, mended):
    totals = "select {} as total from {{{{ ref('stg') }}}}, (select 1 as n) as other"
    shop.deployed(totals=totals.format(reader))
    shop.edited(stg=stg, totals=totals.format(reader))
    shop.accept()
    assert [row[1::2] for row in shop.to_migrate()] == [("totals", "breaks")]
    shop.edited(stg=stg, totals=totals.format(mended))
    assert shop.to_migrate() == []


def test_nobody_is_struck_off_unseen(accepted):
    (accepted.root / "models/paid.sql").write_text("select 1 as id")
    assert accepted.to_migrate() == [("sales", "paid", "status", "unproven")]
    assert "dbt compile" in accepted.run("status").output


def test_an_outside_consumer_is_listed_until_the_store_shows_it_has_migrated(shop, monkeypatch):
    url = f"sqlite:///{shop.root}/shared.db"
    store, renamed = open_store(url=url), "select sum(amount) as revenue from {{ ref('stg') }}"
    store.publish(Environment.named(), "airflow.billing", [task("select total from dev.totals")])
    monkeypatch.setenv("FORESHOCK_STORE", url)
    shop.edited(totals=renamed)
    shop.accept()
    assert shop.to_migrate() == [("billing", "billing.export", "total", "breaks")]
    shop.edited(totals=None)
    assert shop.to_migrate() == [("billing", "billing.export", "total", "blocked")]
    shop.edited(totals=renamed)
    store.publish(Environment.named(), "airflow.billing", [task("select revenue from dev.totals")])
    assert shop.to_migrate() == []
    monkeypatch.delenv("FORESHOCK_STORE")
    assert shop.to_migrate() == [("billing", "billing.export", "total", "unproven")]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\n  ").encode(),
    ],
)
def test_what_is_there_is_kept(accepted, saved):
    accepted.file.write_bytes(before := saved(accepted.file.read_text() + "# Agreed with sales, café\n"))
    accepted.edited(stg="select 1 as id")
    accepted.accept(reason="no: #1 'é' \"x\"\n- y")
    after = accepted.file.read_bytes()
    assert after.startswith(before)
    assert "no: #1 'é' \"x\" - y" in accepted.check(code=0)
    assert "Nothing to accept" in accepted.accept()
    assert accepted.file.read_bytes() == after


@pytest.mark.parametrize(
    ("old", "new"),
    [("until:", "untill:"), ("until: ", "until: 9"), ("- table", "<<<<<<< HEAD\n- table"), ("Retired", "''")],
)
def test_a_damaged_file_opens_nothing_and_is_left_alone(accepted, old, new):
    accepted.file.write_text(damaged := accepted.file.read_text().replace(old, new))
    for said in (accepted.check(code=2), accepted.accept(code=2), accepted.run("status", code=2).output):
        assert "foreshock-accepted.yml, line " in said
    assert accepted.file.read_text() == damaged


def test_a_failed_write_loses_nothing(accepted, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = accepted.file.read_bytes()
    accepted.edited(stg="select 1 as id")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in accepted.accept(code=2)
    assert (accepted.file.read_bytes(), list(accepted.root.glob(".*.tmp"))) == (before, [])


def test_a_request_needs_a_reason_and_a_future(shop):
    assert "--reason is empty" in shop.accept(reason=" ", code=2)
    assert "has passed" in shop.accept("--until", "2020-01-01", code=2)
    assert not shop.file.exists()
