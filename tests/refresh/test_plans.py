"""The refresh plan, on small estates."""

import pytest
from msgspec.structs import replace

from foreshock._estate import Doubt, Node, Use
from foreshock._estate.facts import Building
from foreshock._estate.joining import join
from foreshock._impact import World, compare, what_if
from foreshock._refresh import plan_for, report_with_plan
from foreshock._report import render_text
from foreshock._sql import Scopes
from foreshock.errors import ForeshockError
from foreshock.models import ChangeKind
from support.estates import ask, estate, model, source, world
from support.served import task

RAW = source("raw", "id, amount, status", building=Building(selector="source:app.raw"))
STAGED = model("stg", "select id, amount, status from raw", materialization="view")


def inc(name, sql, rule="ignore", **building):
    return model(name, sql, materialization="incremental", on_schema_change=rule, building=Building(**building))


def snapshot(name, sql):
    return model(name, sql, type="snapshot", materialization="snapshot", on_schema_change="append_new_columns")


def plan(question, *nodes, **options):
    return plan_for(ask(world(RAW, STAGED, *nodes, **options), question))


def drops(found):
    return [f"{drop.position} {drop.id}" for drop in found.drop]


def edited(nodes, *edits):
    new = {node.id: node for node in edits}
    after = estate(*({node.id: node for node in nodes} | new).values())
    return plan_for(compare(World(estate(*nodes), Scopes(), live=False), after))


CHAIN = (
    inc("a", "select id, amount, status from stg"),
    model("eph", "select * from a", materialization="ephemeral"),
    inc("b", "select id, amount, status from eph"),
    model("mid", "select * from b", materialization="table"),
    inc("c", "select id, amount from mid"),
    inc("paid", "select id from mid where status = 1"),
    model("last", "select * from c", materialization="view"),
    Node(id="test.t", name="t", tool="dbt", type="test", parents=("c",), uses=(Use("c", "id", "unique test"),)),
    Node(id="board", name="board", tool="dbt", type="exposure", parents=("last",), doubt=Doubt("unknown", "ask")),
)


def test_adding_a_column_that_is_there_points_to_additive():
    with pytest.raises(ForeshockError, match="--additive"):
        what_if(world(RAW, STAGED), "stg", "status", ChangeKind.ADD)


def test_another_projects_tests_are_not_among_those_that_run_again():
    theirs = Node(id="test.finance.t", name="t", tool="dbt_project", type="test", parents=("c",))
    assert plan("reads b", *CHAIN, theirs).tests == ["test.t"]


def test_a_whole_model_lists_both_directions_and_keeps_upstream_out_of_the_commands():
    found = plan("reads b", *CHAIN)
    assert drops(found) == ["upstream a", "target b", "downstream c", "downstream paid"]
    assert "history" in found.drop[0].warnings[0]
    assert (found.rebuilds, found.tests, found.exposures) == (["mid", "last"], ["test.t"], ["board"])
    assert found.commands == ["dbt run --select b mid c paid --full-refresh", "dbt build --select b+"]
    assert found == plan("logic b", *CHAIN)


@pytest.mark.parametrize(
    ("columns", "expected"), [("amount", "a b c"), ("status", "a b paid"), ("amount status", "a b c paid")]
)
def test_columns_prune_to_values_and_rows_and_depth_cuts_nothing(columns, expected):
    report = report_with_plan(what_if(world(RAW, STAGED, *CHAIN), "stg", columns.split()), depth=1)
    assert [drop.id for drop in report.refresh.drop] == expected.split()
    assert [node.id for node in report.affected_nodes] == ["a"]


def test_a_column_that_is_only_named_needs_no_refresh():
    unused = inc("a", "with x as (select id, amount from stg) select id from x")
    assert plan("reads stg.amount", unused).commands == ["dbt build --select stg+"]


@pytest.mark.parametrize(
    ("column", "expected"),
    [("amount", "filtered valued"), ("name", "filtered joined"), ("one", "filtered joined valued")],
)
def test_upstream_is_what_gives_the_values_or_filters_them(column, expected):
    found = plan(
        f"logic t.{column}",
        inc("valued", "select id, amount from stg"),
        inc("joined", "select id, status as name from stg"),
        inc("filtered", "select id, status from stg"),
        model("v", "select * from valued", materialization="view"),
        model("t", "select amount, name, 1 as one from v join joined using (id) join filtered f on f.id = v.id "
              "where status = 1"),
    )  # fmt: skip
    assert drops(found) == [f"upstream {name}" for name in expected.split()]


def test_doubt_keeps_a_model_on_the_list_in_both_directions():
    python = model("py", "", queries=(), parents=("a",), doubt=Doubt("it is Python", "look"), materialization="table")
    nodes = (inc("a", "select id, amount from stg"), python, inc("b", "select id from py"))
    assert drops(plan("logic a.amount", *nodes)) == ["target a", "downstream b"]
    assert drops(plan("logic b.id", *nodes)) == ["upstream a", "target b"]


def test_no_sql_is_bound_upstream_when_no_incremental_model_is_there():
    known = {"columns": RAW.columns}
    here = world(RAW, replace(STAGED, **known), model("t", "select * from stg", **known))
    assert plan_for(ask(here, "logic t.amount")).commands == ["dbt build --select t+"]
    assert not here.is_bound("stg")


def test_a_break_is_mended_first_and_what_it_blocks_stays():
    found = plan("drop stg.status", inc("a", "select id, status from stg"), inc("b", "select id from a"))
    assert drops(found) == ["downstream a", "downstream b"]
    assert found.warnings == ["Mend a first, or the commands will fail there."]


@pytest.mark.parametrize("rule", ["ignore", "fail", "append_new_columns", "sync_all_columns"])
@pytest.mark.parametrize("question", ["drop stg.status", "rename stg.status to state"])
def test_a_full_refresh_lets_a_lost_column_through_to_its_readers(rule, question):
    found = plan(question, inc("a", "select * from stg", rule), model("reader", "select status from a"))
    assert drops(found) == ["downstream a"]
    assert [warning.split(" first")[0] for warning in found.warnings] == ["Mend reader"]


ADDING = (
    inc("takes", "select * from stg", "append_new_columns"),
    inc("syncs", "select * from takes", "sync_all_columns"),
    inc("ignores", "select * from takes"),
    inc("lists", "select id from stg"),
    inc("dedupes", "select distinct * from stg", "sync_all_columns"),
)


def test_an_added_column_is_absorbed_and_no_absorber_gets_a_full_refresh():
    found = plan("add stg.note", *ADDING)
    assert (drops(found), found.absorbs) == (["downstream dedupes", "downstream ignores"], ["takes", "syncs"])
    assert "not backfilled" in found.warnings[0]
    assert found.commands == [
        "dbt run --select stg dedupes --full-refresh",
        "dbt run --select takes",
        "dbt run --select ignores --full-refresh",
        "dbt build --select stg+",
    ]


@pytest.mark.parametrize(
    ("column", "dropped", "absorbs"),
    [
        (None, "lists ignores", "dedupes takes syncs"),
        ("note", "dedupes ignores", "takes syncs"),
        ("status", "dedupes ignores", "takes syncs"),
    ],
)
def test_additive_takes_a_column_that_is_new_or_already_written_or_none(column, dropped, absorbs):
    found = plan_for(what_if(world(RAW, STAGED, *ADDING), "stg", column, additive=True), additive=True)
    assert ([drop.id for drop in found.drop], found.absorbs) == (dropped.split(), absorbs.split())


def test_history_gets_a_warning_and_an_ordinary_run_in_its_turn():
    nodes = (
        snapshot("snap", "select id, amount from stg"),
        inc("kept", "select id, amount from snap", full_refresh=False),
        inc("a", "select id, amount from kept"),
        inc("always", "select id, amount from a", full_refresh=True),
    )
    found = plan("logic stg.amount", *nodes)
    assert (drops(found), found.rebuilds) == (["downstream a"], ["stg", "always"])
    assert [warning.split()[0] for warning in found.warnings] == ["snap", "kept"]
    assert found.commands[1:4] == [
        "dbt snapshot --select snap",
        "dbt run --select kept",
        "dbt run --select a --full-refresh",
    ]
    above = plan("logic a.amount", *nodes)
    assert drops(above) == ["target a"]
    assert [warning.split()[1] for warning in above.warnings] == ["snap", "kept"]


def test_an_incremental_model_that_the_column_passes_by_keeps_its_rows():
    nodes = (inc("ids", "select id from stg"), inc("a", "select amount from stg join ids using (id)"))
    assert plan("logic stg.amount", *nodes).commands[0] == "dbt run --select stg a --full-refresh"


def test_sources_and_seeds_as_targets():
    assert plan("logic raw.amount", CHAIN[0]).commands == [
        "dbt run --select stg a --full-refresh",
        "dbt build --select source:app.raw+",
    ]
    seed = replace(source("rates", "id, rate"), type="seed")
    assert plan("logic rates.rate", seed, inc("a", "select rate from rates")).commands[:2] == [
        "dbt seed --select rates --full-refresh",
        "dbt run --select a --full-refresh",
    ]
    assert plan("add rates.day", seed).commands[0] == "dbt seed --select rates --full-refresh"


@pytest.mark.parametrize("kind", ["materialized_view", "dynamic_table"])
def test_what_the_warehouse_keeps_fresh_is_defined_anew_but_never_dropped(kind):
    managed = model("mv", "select * from stg", materialization=kind)
    assert plan("logic stg.amount", managed).commands == ["dbt build --select stg+"]
    for question, selected in (("logic mv", "mv"), ("add stg.note", "stg mv")):
        found = plan(question, managed)
        assert (found.drop, found.commands[0]) == ([], f"dbt run --select {selected} --full-refresh")


def test_microbatch_and_unknown_materializations_are_explained():
    found = plan(
        "logic stg",
        inc("a", "select id from stg", in_batches=True),
        model("b", "select id from stg", materialization="vault"),
    )
    assert "`begin`" in found.drop[0].warnings[0]
    assert "`vault`" in found.warnings[0]


def test_a_job_between_two_models_splits_the_commands():
    job = task("load", "copy", "insert into landed select id, amount from a where id not in (select id from landed)")
    nodes = (RAW, STAGED, CHAIN[0], source("landed", "id, amount"), inc("b", "select amount from landed"))
    here = World(join(estate(*nodes).nodes.values(), [job]), Scopes())
    found = plan_for(ask(here, "logic stg.amount"))
    assert found.commands[:2] == ["dbt run --select stg a --full-refresh", "dbt run --select b --full-refresh"]
    assert "load.copy" in found.warnings[0]


@pytest.mark.parametrize(
    ("dialect", "name", "expected"),
    [
        ("snowflake", 'analytics.dbt."Orders"', '"ANALYTICS"."DBT"."Orders"'),
        ("postgres", '"db".Mart."Or""der.s; --"', '"db"."mart"."Or""der.s; --"'),
        ("bigquery", "`my-project`.`Mart`.`Orders`", "`my-project`.`Mart`.`Orders`"),
        ("databricks", "`main`.mart.orders", "`main`.`mart`.`orders`"),
        ("athena", '"awsdatacatalog"."mart"."orders"', "`mart`.`orders`"),
        ("sqlserver", '"db"."dbo"."a]b"', "[db].[dbo].[a]]b]"),
    ],
)
def test_ddl_is_quoted_as_the_warehouse_stores_the_name(dialect, name, expected):
    found = plan("logic a", inc("a", "select id from stg", sql_name=name), dialect=dialect)
    assert found.drop[0].ddl == f"DROP TABLE {expected};"


@pytest.mark.parametrize(
    ("dialect", "named"), [("postgres", "views late and v"), ("redshift", "view v"), ("duckdb", "")]
)
def test_views_that_would_refuse_the_drop_are_named(dialect, named):
    late = model("late", "select id from a", materialization="view", building=Building(is_bound=False))
    found = plan("logic a", *CHAIN[:2], model("v", "select id from eph", materialization="view"), late, dialect=dialect)
    assert [warning.split(" depend")[0] for warning in found.drop[0].warnings] == [f"the {named}"] * bool(named)


def test_selectors_are_quoted_for_the_shell():
    found = plan("logic a", inc("a", "select id from stg", selector="shop.my?$dir.a,file:a.sql"))
    assert found.commands[1] == "dbt build --select 'shop.my?$dir.a+,file:a.sql+'"


def test_a_diff_plans_for_all_its_changes_and_for_no_mere_comment():
    nodes = (RAW, STAGED, *CHAIN)
    assert edited(nodes, inc("a", "select id, amount, status from stg -- why")).commands == []
    found = edited(
        nodes,
        inc("b", "select id, amount * 2 as amount, status from eph"),
        inc("c", "select id, amount, 1 as extra from mid"),
        inc("fresh", "select id from stg"),
    )
    assert drops(found) == ["upstream a", "target b", "target c"]
    assert found.commands == ["dbt run --select b mid c --full-refresh", "dbt build --select fresh+ b+"]


def test_a_column_that_an_incremental_model_would_ignore_needs_its_refresh():
    nodes = (RAW, STAGED, inc("a", "select id from stg"), inc("b", "select * from a", "sync_all_columns"))
    found = edited(nodes, inc("a", "select id, amount from stg"))
    assert (drops(found), found.absorbs) == (["target a"], ["b"])


def test_several_columns_are_dropped_together():
    here = world(RAW, STAGED, model("x", "select amount from stg"), model("y", "select status from stg"))
    report = what_if(here, "stg", ["amount", "STATUS", "status"], ChangeKind.DROP).report()
    assert [change.column for change in report.changes] == ["amount", "status"]
    assert {node.id: node.verdict for node in report.affected_nodes} == {"x": "breaks", "y": "breaks"}
    with pytest.raises(ForeshockError, match="one rename at a time"):
        what_if(here, "stg", ["amount", "status"], ChangeKind.RENAME, "x")
    with pytest.raises(ForeshockError, match="cannot go with `drop`"):
        what_if(here, "stg", "amount", ChangeKind.DROP, additive=True)


def test_text_never_folds_a_needed_drop():
    many = [inc(f"m{number}", "select id from stg") for number in range(20)]
    report = report_with_plan(ask(world(RAW, STAGED, *many), "logic stg"))
    text = render_text(report)
    assert all(line in text for line in [*(drop.ddl for drop in report.refresh.drop), *report.refresh.commands])
    assert "20 incremental models need a full refresh" in text
