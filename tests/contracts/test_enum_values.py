"""Who does not know a value that is added, and who still counts on one that is removed."""

import pytest

from foreshock._estate import Node
from foreshock._estate.facts import AcceptedValues
from foreshock._impact.enums import add_value_findings
from foreshock._impact.propagation import Propagation, Settings
from foreshock._project.loading import Project
from support.demo import built_demo
from support.estates import estate, model, source, verdicts, world

RAW = source("raw", "n int, status text, other text, payload json")
CASE = "case {} when 'a' then 1 when 'b' then 2 end"


def outcome_of(*nodes, column="status", dialect="duckdb", **values):
    today = world(RAW, *nodes, dialect=dialect)
    outcome = Propagation(today, today.estate, Settings()).run({})
    add_value_findings(outcome, "raw", column, **values or {"added": ["new"]})
    return outcome


def accepts(*values, otherwise="fails"):
    accepted = AcceptedValues("select s from m", values, otherwise)
    return Node(id="t", name="t", tool="dbt", type="test", parents=("m",), accepted=accepted)


@pytest.mark.parametrize(
    ("value", "says"),
    [
        (CASE.format("status"), "becomes null"),
        (CASE.format("lower(trim(cast(status as text)))"), "becomes null"),
        ("case when status = 'a' then 1 when 'b' = status and n > 1 then 2 else 0 end", "goes to its ELSE"),
        ("case when status in ('a', 'b') then 'open' else 'shut' end", "goes to its ELSE"),
        ("case when status in ('a', 'b') then 0 else 1 end", "goes to its ELSE"),
        ("case when status not in ('a', 'b') then 1 end", "like any other"),
        ("if(status = 'a', 1, if(status = 'b', 2, 3))", "goes to its ELSE"),
        ("case when upper(status) in ('a', 'new') then 1 else 2 end", "not `NEW`"),
        ("case when status = 'a' then 1 else 0 end", None),
        ("case when status = 'a' and n = 1 then 1 when status = 'a' then 2 end", None),
        ("case when status = 'a' then 1 when other = 'b' then 2 end", None),
        ("case when status in ('a', 'b') then 1 when status = 'new' then 2 end", None),
        ("case when status in ('a', 'b') then 1 when status like 'ne%' then 2 end", None),
        ("case when upper(status) in ('A', 'NEW') then 1 end", None),
        ("case status when 'a' then 'A' when 'b' then 'B' else status end", None),
        (f"case when status = 'a' then {CASE.format('status')} end", None),
        (CASE.format("other"), None),
        (CASE.format("left(status, 1)"), None),
    ],
)
def test_a_case_that_lists_values_must_know_the_new_one(value, says):
    outcome = outcome_of(model("m", f"select {value} as x from raw"))
    assert verdicts(outcome) == ({"m": "drifts"} if says else {})
    assert not says or says in outcome.affected("m").evidence[0].message


@pytest.mark.parametrize("rest", ["else 0", "else false", "else cast(0.0 as real)", "else null", ""])
def test_a_flag_for_some_values_gets_a_note_and_one_for_all_drifts(rest):
    flag = model("m", f"select case when status in ('a', 'b') then 1 {rest} end as x from raw")
    some = outcome_of(flag, added=["new"], known=["a", "b", "c"])
    assert verdicts(some) == {}
    assert "but not `new`" in some.asides["m"][0].message
    assert verdicts(outcome_of(flag, added=["new"], known=["a", "b"])) == {"m": "drifts"}


def test_the_value_is_followed_and_what_the_case_gives_drifts_on():
    outcome = outcome_of(
        model("stg", "select n, status as state from raw union all select n, other from raw"),
        model("wide", "select * from stg"),
        model("m", "select n,\n  decode(state, 'a', 1, 'b', 2) as rank\nfrom wide"),
        model("hit", "select sum(rank) as total from m"),
        model("spared", "select n from m"),
        dialect="redshift",
    )
    assert verdicts(outcome) == {"m": "drifts", "hit": "drifts"}
    (evidence,) = outcome.affected("m").evidence
    assert (evidence.line, evidence.code[slice(*evidence.span)]) == (2, "decode")
    assert outcome.findings["hit"].via == ("raw", "stg", "wide", "m")


@pytest.mark.parametrize(
    ("sql", "fails"),
    [
        ("select status as s from raw", True),
        ("select coalesce(nullif(status, ''), 'a') as s from raw where status <> 'b'", True),
        ("select status as s from raw where status = 'a' or n = 1", True),
        ("select y.status as s from raw x join raw y using (n) where x.status = 'a'", True),
        ("select case when status = 'x' then 'a' else status end as s from raw", True),
        ("select upper(status) as s from raw where n = 1 and lower(status) in ('a', 'b')", False),
        ("with r as (select * from raw where status = 'a') select status as s from r", False),
        ("select case when status = 'a' then status else 'b' end as s from raw", False),
        ("select case when status = 'new' then 'a' else status end as s from raw", False),
        ("select first_value(other) over (order by status) as s from raw", False),
    ],
)
def test_accepted_values_breaks_only_if_the_value_arrives(sql, fails):
    import duckdb

    raw = "with raw as (select 1 as n, 'new' as status, 'a' as other union all select 1, 'a', 'a')"
    assert (("new",) in duckdb.sql(f"{raw} select lower(s) from ({sql})").fetchall()) == fails
    assert verdicts(outcome_of(model("m", sql), accepts("a", "b"))) == ({"t": "breaks"} if fails else {})


def test_a_test_that_warns_or_knows_the_value_does_not_break():
    staging = model("m", "select upper(status) as s from raw")
    assert verdicts(outcome_of(staging, accepts("A", otherwise="warns"))) == {"t": "drifts"}
    assert verdicts(outcome_of(staging, accepts("A", "NEW"))) == {}


def test_a_reader_that_is_mended_in_the_same_change_is_spared():
    before = world(RAW, model("m", f"select {CASE.format('status')} as x from raw"))
    after = estate(RAW, model("m", "select case status when 'a' then 1 when 'new' then 3 end as x from raw"))
    outcome = Propagation(before, after, Settings(edited=["m"])).run({})
    add_value_findings(outcome, "raw", "status", added=["new"])
    assert not outcome.findings


def test_a_value_at_a_json_path():
    nodes = (
        model("stg", "select payload->'order' as o, payload->>'status' as top from raw"),
        model("m", f"""select o->>'status' as s, {CASE.format("top")} as x from stg"""),
        model("c", f"select {CASE.format('s')} as x from m"),
        accepts("a"),
    )
    outcome = outcome_of(*nodes, column="payload", path=("order", "status"), added=["new"])
    assert verdicts(outcome) == {"c": "drifts", "t": "breaks"}


def test_a_filter_that_lacks_the_value_is_a_note():
    outcome = outcome_of(model("m", "select n from raw where status in ('a', 'b')"))
    assert not outcome.findings
    assert outcome.aside_notes() == ["m.sql:1: this list has `a` and `b` but not `new`."]


def test_a_removed_value_points_at_its_literals():
    outcome = outcome_of(
        model("m", "select status as s from raw"),
        model("hit", "select count(*) as n from m\nwhere upper(s) in ('A', 'OLD')"),
        model("spared", "select n from raw where status = 'a' and other = 'old'"),
        accepts("a", "old"),
        removed=["old"],
    )
    assert verdicts(outcome) == {"hit": "drifts"}
    (evidence,) = outcome.affected("hit").evidence
    assert (evidence.line, evidence.code[slice(*evidence.span)]) == (2, "OLD")
    assert "still accepts `old`" in outcome.aside_notes()[0]


def test_dbts_own_test_is_read_from_the_manifest(tmp_path_factory):
    today, _ = Project(built_demo(tmp_path_factory).root).current()
    outcome = Propagation(today, today.estate, Settings()).run({})
    add_value_findings(outcome, today.estate.find("shop.orders").id, "status", added=["ON_HOLD", "PLACED"])
    (test,) = outcome.report().affected_nodes
    assert (str(test.verdict), test.evidence[0].code.strip()) == ("breaks", "- accepted_values:")
    assert "does not accept `on_hold`, and" in test.evidence[0].message
