"""Changes that travel through several nodes."""

import pytest

from foreshock._estate import Doubt, Node, Query, Use
from foreshock.errors import ForeshockError, UnknownNameError
from support.estates import ask, columns, model, source, verdicts, world

RAW = source("raw", "id, status, total")
PASS_ON = model("staged", "select * from raw")
READER = model("report", "select id from staged where status > 0")


def test_a_star_hands_a_drop_on_and_a_break_blocks_what_is_below():
    nodes = RAW, PASS_ON, READER, model("below", "select id from report"), model("aside", "select total from staged")
    report = ask(world(*nodes), "drop raw.status").report()
    assert [(node.id, node.verdict, node.depth, node.via) for node in report.affected_nodes] == [
        ("staged", "reshaped", 1, ["raw"]),
        ("report", "breaks", 2, ["raw", "staged"]),
        ("below", "blocked", 3, ["raw", "staged", "report"]),
    ]


def test_depth_cuts_the_report_and_says_so():
    report = ask(world(RAW, PASS_ON, READER), "drop raw.status").report(depth=1)
    assert [node.id for node in report.affected_nodes] == ["staged"]
    assert report.notes == ["1 more affected node lies beyond depth 1."]


def test_a_broken_model_keeps_its_columns():
    nodes = RAW, model("staged", "select id, status from raw"), READER
    assert verdicts(ask(world(*nodes), "drop raw.status")) == {"staged": "breaks", "report": "blocked"}


def test_drift_follows_the_column_and_then_the_rows():
    renamed = model("staged", "select id, status + 1 as status, total from raw")
    nodes = RAW, renamed, READER, model("aside", "select total from staged"), model("n", "select count(*) from report")
    outcome = ask(world(*nodes), "logic raw.status")
    assert verdicts(outcome) == {"staged": "drifts", "report": "drifts", "n": "drifts"}
    assert outcome.affected("staged").columns == ["status"]


def test_unknown_columns_pass_through_stars():
    nodes = source("raw"), PASS_ON, READER, model("aside", "select total from staged")
    assert verdicts(ask(world(*nodes), "drop raw.status")) == {"staged": "reshaped", "report": "breaks"}
    assert verdicts(ask(world(*nodes), "logic raw.total")) == {"staged": "drifts", "aside": "drifts"}
    assert "taken on trust" in ask(world(*nodes), "drop raw.stats").notes[0]


def test_a_row_packed_in_one_model_is_read_in_the_next():
    nodes = RAW, model("packed", "select r as whole from raw r"), model("m", "select whole.status from packed")
    assert verdicts(ask(world(*nodes), "drop raw.status"))["m"] == "breaks"
    assert "m" not in verdicts(ask(world(*nodes), "drop raw.total"))


def test_an_inlined_model_fails_in_its_readers():
    inlined = model("staged", "select id,\n  status from raw", materialization="ephemeral")
    outcome = ask(world(RAW, inlined, READER, model("below", "select id from report")), "drop raw.status")
    assert verdicts(outcome) == {"staged": "breaks", "report": "breaks", "below": "blocked"}
    assert [(each.file, each.line) for each in outcome.affected("report").evidence] == [("staged.sql", 2)]


def test_doubt_is_never_silence():
    python = model("staged", "", queries=(), parents=("raw",), doubt=Doubt("it is a Python model", "read it"))
    outcome = ask(world(RAW, python, READER), "drop raw.total")
    assert verdicts(outcome) == {"staged": "unproven", "report": "unproven"}
    assert outcome.affected("staged").evidence[0].help == "read it"


def test_a_model_that_inspects_columns_is_unproven_only_when_they_change():
    nodes = RAW, model("staged", "select id, status, total from raw", inspects=("raw",))
    assert verdicts(ask(world(*nodes), "drop raw.total")) == {"staged": "unproven"}
    assert verdicts(ask(world(*nodes), "logic raw.total")) == {"staged": "drifts"}


@pytest.mark.parametrize(
    ("rule", "dropped", "added"),
    [
        ("ignore", {"staged": "breaks", "report": "blocked"}, "reshaped"),
        ("fail", {"staged": "breaks", "report": "blocked"}, "breaks"),
        ("append_new_columns", {"staged": "drifts", "report": "drifts"}, "reshaped"),
        ("sync_all_columns", {"staged": "reshaped", "report": "breaks"}, "reshaped"),
    ],
)
@pytest.mark.parametrize("known", [True, False])
def test_on_schema_change(rule, dropped, added, known):
    estate = world(RAW if known else source("raw"), model("staged", "select * from raw", on_schema_change=rule), READER)
    assert verdicts(ask(estate, "drop raw.status")) == dropped
    assert verdicts(ask(estate, "add raw.note"))["staged"] == added


@pytest.mark.parametrize(("rule", "expected"), [("ignore", "breaks"), ("sync_all_columns", "drifts")])
def test_a_stored_column_cannot_take_another_type(rule, expected):
    estate = world(RAW, model("staged", "select * from raw", on_schema_change=rule))
    assert verdicts(ask(estate, "retype raw.total to date")) == {"staged": expected}


def test_columns_that_only_config_or_hooks_name():
    queries = Query("select * from raw"), Query("create index i on staged (total)", "hook")
    keyed = model("staged", "select * from raw", queries=queries, uses=(Use("staged", "ID", "unique_key"),))
    estate = world(RAW, keyed, model("aside", "select status from staged"))
    assert verdicts(ask(estate, "drop raw.id"))["staged"] == "breaks"
    assert verdicts(ask(estate, "drop raw.total"))["staged"] == "breaks"
    assert verdicts(ask(estate, "logic raw.id")) == {"staged": "drifts", "aside": "drifts"}
    assert "unique_key" in ask(estate, "drop staged.id").notes[0]


def test_the_incremental_side_counts():
    queries = Query("select id from raw"), Query("select id from raw where total > 0", "increment")
    estate = world(RAW, model("staged", "select id from raw", queries=queries))
    assert verdicts(ask(estate, "drop raw.total")) == {"staged": "breaks"}
    assert verdicts(ask(estate, "logic raw.total")) == {"staged": "drifts"}


def test_a_contract_refuses_other_columns():
    promised = model("staged", "select * from raw", contract=True, declared_columns=columns("id, status, total"))
    for question in ("drop raw.total", "add raw.note", "retype raw.id to text"):
        assert verdicts(ask(world(RAW, promised), question)) == {"staged": "breaks"}


def test_tests_break_or_drift_but_have_no_shape():
    stated = Node(
        id="t1", name="t1", tool="dbt", type="test", parents=("raw",), uses=(Use("raw", "id", "unique test"),)
    )
    estate = world(RAW, stated, model("t2", "select * from raw where total < 0", type="test", relation=()))
    assert verdicts(ask(estate, "drop raw.id")) == {"t1": "breaks"}
    assert verdicts(ask(estate, "logic raw")) == {"t1": "drifts", "t2": "drifts"}


def test_an_exposure_without_columns():
    board = Node(
        id="b", name="b", tool="dbt", type="exposure", parents=("raw",), doubt=Doubt("no columns", "list them")
    )
    said = [
        verdicts(ask(world(RAW, board), each)).get("b")
        for each in ("drop raw.id", "add raw.x", "logic raw", "drop raw")
    ]
    assert said == ["unproven", None, "drifts", "breaks"]


def test_an_old_catalog_yields_to_the_sql():
    edited = model(
        "staged", "select id, status as state from raw", columns=columns("id, status"), columns_current=False
    )
    estate = world(RAW, edited, model("report", "select state from staged"), live=False)
    assert verdicts(ask(estate, "drop staged.state")) == {"report": "breaks"}


def test_older_breakage_is_not_blamed_on_the_change_nor_hides_it():
    estate = world(RAW, model("m", "select nonesuch, status from raw"))
    assert verdicts(ask(estate, "drop raw.total")) == {}
    assert verdicts(ask(estate, "drop raw.status")) == {"m": "breaks"}


@pytest.mark.parametrize(
    "sql",
    [
        "select " + "(" * 5000 + "id" + ")" * 5000 + " from raw",
        "select " + "case when true then " * 3000 + "id" + " end" * 3000 + " from raw",
        "select 'unterminated from raw",
        "call refresh_everything('raw')",
    ],
    ids=["brackets", "cases", "string", "procedure"],
)
def test_unreadable_sql_makes_that_one_node_unproven(sql):
    estate = world(RAW, model("odd", sql), model("plain", "select status from raw"))
    assert verdicts(ask(estate, "drop raw.status")) == {"odd": "unproven", "plain": "breaks"}


def test_long_sql_is_no_trouble():
    ctes = ", ".join(f"c{n} as (select * from {f'c{n - 1}' if n else 'raw'})" for n in range(600))
    unions = " union all ".join(["select id from raw"] * 1500)
    ors = " or ".join(["status = 1"] * 3000)
    chain = [model(f"m{n}", f"select * from {f'm{n - 1}' if n else 'raw'}") for n in range(1200)]
    nodes = (
        model("a", f"with {ctes} select id from c599"),
        model("b", unions),
        model("c", f"select id from raw where {ors}"),
    )
    said = verdicts(ask(world(RAW, *nodes, *chain), "drop raw.id"))
    assert [said[name] for name in ("a", "b", "c", "m1199")] == ["breaks", "breaks", "breaks", "reshaped"]


@pytest.mark.parametrize(
    ("question", "error", "words"),
    [
        ("drop rav.id", UnknownNameError, "Nearest: raw"),
        ("drop raw.stauts", UnknownNameError, "Nearest: status"),
        ("add raw.STATUS", ForeshockError, "already has"),
        ("rename raw.id to total", ForeshockError, "already has"),
        ("rename raw.id", ForeshockError, "the new name"),
        ("drop raw.id to x", ForeshockError, "only with"),
        ("add raw", ForeshockError, "which column"),
    ],
)
def test_bad_questions(question, error, words):
    with pytest.raises(error, match=words):
        ask(world(RAW), question)
