"""Real edits: one estate against another."""

import pytest
from msgspec.structs import replace

from foreshock._impact import compare
from support.estates import estate, model, source, verdicts, world

RAW = source("raw", "id, status, total")
STAGED = "select id, status, total * 2 as total from raw"
READERS = {"by_status": "select status from staged", "by_total": "select total from staged"}


def edit(sql, readers=None, facts=None, **options):
    def nodes(staged, readers):
        return RAW, model("staged", staged, **facts or {}), *(model(*reader) for reader in readers.items())

    return compare(world(*nodes(STAGED, READERS)), estate(*nodes(sql, READERS | (readers or {}))), **options)


def changes(outcome):
    return [(change.table, str(change.kind), change.column, change.to) for change in outcome.changes]


def test_layout_comments_and_ctes_change_nothing():
    sql = "-- tidy\nWITH base AS (SELECT * FROM raw)\nSELECT b.ID, b.status, (b.total * 2) AS total FROM base b"
    assert verdicts(edit(sql)) == {}


def test_a_changed_expression_drifts_only_its_readers():
    outcome = edit("select id, status, total * 3 as total from raw")
    assert verdicts(outcome) == {"by_total": "drifts"}
    assert changes(outcome) == [("staged", "logic", "total", None)]


def test_a_changed_filter_drifts_all_readers():
    assert verdicts(edit(f"{STAGED} where id > 0")) == {"by_status": "drifts", "by_total": "drifts"}


def test_a_rename_is_one_change_and_passes_with_its_fix():
    renamed = "select id, status as state, total * 2 as total from raw"
    outcome = edit(renamed)
    assert changes(outcome) == [("staged", "rename", "status", "state")]
    assert verdicts(outcome) == {"by_status": "breaks"}
    assert outcome.findings["by_status"].causes == {"staged"}
    assert "`state`" in outcome.affected("by_status").evidence[0].help
    assert verdicts(edit(renamed, {"by_status": "select state as status from staged"})) == {}


def test_adding_a_column_and_using_it():
    added, used = (
        "select id, status, total * 2 as total, 1 as one from raw",
        {"by_total": "select total, one from staged"},
    )
    assert "breaks" not in verdicts(edit(added, used)).values()
    ignoring = {"on_schema_change": "ignore"}
    assert verdicts(edit(added, used, ignoring))["by_total"] == "breaks"
    assert "breaks" not in verdicts(edit(added, used, ignoring, full_refresh=True)).values()


def test_an_edit_that_fails_by_itself():
    outcome = edit("select id, stauts as status, total from raw")
    assert verdicts(outcome) == {"staged": "breaks", "by_status": "blocked", "by_total": "blocked"}
    assert outcome.affected("staged").depth == 0


def test_an_edit_that_cannot_be_read_proves_nothing():
    assert set(verdicts(edit("select from (")).values()) == {"unproven"}
    assert set(verdicts(edit("select * from elsewhere")).values()) == {"unproven"}


def test_the_sides_of_a_self_join_differ():
    sql = "select {}.total from raw a join raw b on a.id = b.status"
    nodes = [(RAW, model("m", sql.format(side)), model("r", "select total from m")) for side in "ab"]
    assert verdicts(compare(world(*nodes[0]), estate(*nodes[1]))) == {"r": "drifts"}


def test_two_targets_name_their_tables_differently():
    def nodes(schema, factor):
        staged = model("staged", f"select total * {factor} as total from raw", relation=(schema, "staged"))
        return RAW, staged, model("r", f"select total, '{schema}' as env from {schema}.staged", logic="same")

    assert verdicts(compare(world(*nodes("prod", 2)), estate(*nodes("dev", 2)))) == {}
    assert verdicts(compare(world(*nodes("prod", 2)), estate(*nodes("dev", 3)))) == {"r": "drifts"}


def test_a_source_that_lost_a_column_and_a_model_that_is_gone():
    staged, reader = model("staged", STAGED), model("r", "select id from staged", parents=("staged",))
    before = world(RAW, staged, reader)
    assert verdicts(compare(before, estate(source("raw", "id, total"), staged, reader)))["staged"] == "breaks"
    assert verdicts(compare(before, estate(RAW, reader))) == {"r": "breaks"}


@pytest.mark.parametrize(("current", "expected"), [(True, "breaks"), (False, "unproven")])
def test_a_name_missing_from_an_old_catalog_proves_nothing(current, expected):
    raw = replace(RAW, columns_current=current)
    before = world(raw, model("m", "select id from raw"), live=False)
    assert verdicts(compare(before, estate(raw, model("m", "select id, fresh from raw")))) == {"m": expected}
