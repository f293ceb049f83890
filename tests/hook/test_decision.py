"""The table of decisions, without dbt. The warehouse is a real DuckDB, in which the deployed SQL was run."""

import re
from datetime import datetime

import duckdb
import pytest
from msgspec.structs import replace

from dbt_foreshock import _messages as messages
from dbt_foreshock._setting import read_mode
from foreshock._estate import Column, Doubt, Estate, Mention, Node, Query, Use
from foreshock._gate import Concern, Memory, Run, Stored, decide
from foreshock._store import Build, Environment, OpenBreak

DEV = Environment("shop", "lake", "dev", "dev")
PROD = Environment("shop", "lake", "prod", "prod")
STAGING = "select id, status, amount from dev.raw"
NO_STATUS = "select id, amount from dev.raw"
RENAMED = "select id, status as state, amount from dev.raw"


def key(name):
    return f"{'source' if name == 'raw' else 'model'}.shop.{name}"


class Shop:
    """Models are built in the order given. `kinds` holds materializations, or an `on_schema_change`."""

    def __init__(self, kinds=None, dialect="duckdb", **deployed):
        self.kinds, self.dialect, self.deployed = kinds or {}, dialect, {"stg": STAGING, **deployed}
        self.compiled, self.extra = set(), []
        database = duckdb.connect()
        database.sql("create schema dev; create table dev.raw as select 1 as id, 'paid' as status, 5 as amount")
        for name, sql in self.deployed.items():
            database.sql(f"create table dev.{name} as {sql}")
        self.live = {
            key(name): Stored(
                tuple(Column(*row[:2]) for row in database.sql(f"describe dev.{name}").fetchall()),
                is_view=self.kinds.get(name) == "view",
            )
            for name in ("raw", *self.deployed)
            if self.kinds.get(name) != "ephemeral"
        }
        self.memory = Memory(DEV)

    def node(self, name, sql):
        kind = self.kinds.get(name, "table")
        rule = None if kind in ("table", "view", "ephemeral") else kind
        return Node(
            id=key(name),
            name=name,
            tool="dbt",
            type="model",
            file=f"{name}.sql",
            relation=("dev", name),
            parents=tuple(map(key, dict.fromkeys(re.findall(r"dev\.(\w+)", sql)))),
            materialization="incremental" if rule else kind,
            on_schema_change=rule,
            dialect=self.dialect,
            source_code=sql,
            logic=sql,
        )

    def recorded(self):
        for name, sql in self.deployed.items():
            stored = self.live.get(key(name))
            node = replace(self.node(name, sql), queries=(Query(sql),), columns=stored and stored.columns)
            self.memory.builds[node.id] = Build(node, "run", datetime.min)
        return self

    def stored(self, node_ids):
        return {each: self.live[each] for each in node_ids if each in self.live}

    def compile(self, node, columns_of):
        if node.type != "model":
            return node
        self.compiled.add(node.name)
        if "run_query" in node.source_code:
            return replace(node, doubt=Doubt("it queries the warehouse", "check it"))
        return replace(node, queries=(Query(node.source_code),))

    def run(self, select="stg", fresh="", **edits):
        raw = Node(id=key("raw"), name="raw", tool="dbt", type="source", relation=("dev", "raw"))
        models = [self.node(name, sql) for name, sql in {**self.deployed, **edits}.items() if sql]
        estate = Estate([raw, *models, *self.extra])
        selected = frozenset(node.id for node in estate.nodes.values() if node.name in select.split())
        self.decision = decide(Run(estate, selected, self, frozenset(map(key, fresh.split()))), self.memory)
        found = {"stops": self.decision.stops, "failing": self.decision.failing}
        for caution in self.decision.cautions:
            found[caution.concern] = [*found.get(caution.concern, ()), *caution.nodes]
        return {kind: " ".join(sorted(node.name for node in nodes)) for kind, nodes in found.items() if nodes}


@pytest.fixture(params=["first run", "with a baseline"])
def shop(request):
    return lambda *arguments, **sql: (
        Shop(*arguments, **sql) if request.param == "first run" else Shop(*arguments, **sql).recorded()
    )


def task(table="model.shop.stg", sql="select status from prod.stg"):
    return Node(
        id="task.load",
        name="load",
        tool="airflow",
        type="task",
        parents=(table,),
        queries=(Query(sql),),
        dialect="duckdb",
    )


@pytest.mark.parametrize("select", ["stg", "stg mart", "stg wide mart"])
def test_a_break_stops_the_run_whatever_is_selected(shop, select):
    project = shop(wide="select * from dev.stg", mart="select id from dev.wide where status = 'paid'")
    assert project.run(select, stg=NO_STATUS) == {"stops": "mart"}
    assert project.decision.exclude == ["stg+"]


def test_an_unchanged_model_compiles_no_reader(shop):
    project = shop(mart="select status from dev.stg")
    assert project.run() == {}
    assert project.compiled == {"stg"}


def test_harmless_edits_get_one_line(shop):
    project = shop(wide="select * from dev.stg", mart="select id from dev.wide")
    assert project.run(stg="select id, status, amount, 1 as extra from dev.raw") == {}
    assert project.run(stg=NO_STATUS) == {}
    assert (
        messages.going_ahead(project.decision, "fail")
        == "Foreshock: checked 1 relation (drop stg.status), nothing breaks."
    )


def test_a_fix_that_is_not_selected_warns_with_the_wider_selection(shop):
    project = shop(mart="select status from dev.stg")
    assert project.run(stg=RENAMED, mart="select state as status from dev.stg") == {Concern.FIX_NOT_SELECTED: "mart"}
    assert project.decision.cautions[0].select == ["stg+"]
    assert project.run("stg mart", stg=RENAMED, mart="select state as status from dev.stg") == {}


def test_a_rename_that_its_reader_undoes_drifts_nothing(shop):
    project = shop(mart="select id, status from dev.stg where status <> 'x'", top="select status from dev.mart")
    fixed = "select id, state as status from dev.stg where state <> 'x'"
    assert project.run("stg mart top", stg=RENAMED, mart=fixed) == {}
    assert project.run("stg mart top", stg=RENAMED, mart=fixed.replace("'x'", "'y'")) == (
        {Concern.DRIFTS: "mart top"} if project.memory.builds else {}
    )


def test_a_consumer_that_gave_up_the_column_has_its_fix_in_the_project(shop):
    project = shop(mart="select id, status from dev.stg")
    assert project.run(stg=NO_STATUS, mart="select id from dev.stg") == {Concern.FIX_NOT_SELECTED: "mart"}


def test_two_sides_of_a_union_can_be_run_one_at_a_time(shop):
    project = shop(other=STAGING, stacked="select * from dev.stg union all select * from dev.other")
    assert project.run(stg=NO_STATUS, other=NO_STATUS) == {Concern.FIX_NOT_SELECTED: "stacked"}
    assert project.decision.cautions[0].select == ["stg+", "other+"]
    assert project.run(stg=NO_STATUS) == {"stops": "stacked"}


@pytest.mark.parametrize("kind", ["table", "sync_all_columns"])
@pytest.mark.parametrize("select", ["stg", "stg wide"])
def test_an_edit_to_an_unselected_model_is_not_blamed_on_the_run(shop, kind, select):
    project = shop(
        {"middle": kind},
        middle="select * from dev.stg",
        wide="select * from dev.middle",
        mart="select status from dev.wide",
    )
    found = project.run(select, stg="select *, 1 as extra from dev.raw", middle="select id from dev.stg")
    assert "stops" not in found


def test_a_break_is_seen_behind_another_parent_that_is_not_built_yet(shop):
    join = "from dev.stg s join dev.other o on s.id = o.id"
    project = shop(other="select id from dev.raw", wide=f"select s.* {join}", mart="select status from dev.wide")
    found = project.run(stg=NO_STATUS, other="select id, 1 as tax from dev.raw", wide=f"select s.*, o.tax {join}")
    assert found["stops"] == "mart"


def test_a_model_that_fails_by_itself_is_reported_and_stops_nothing(shop):
    project = shop(mart="select status from dev.stg")
    project.live[key("raw")] = Stored((Column("id"), Column("amount")))
    assert project.run("stg mart") == {"failing": "stg"}


def test_a_star_passes_on_what_its_source_lost(shop):
    project = shop(stg="select * from dev.raw", mart="select status from dev.stg")
    project.live[key("raw")] = Stored((Column("id", "INTEGER"), Column("amount", "INTEGER")))
    assert project.run() == {"stops": "mart"}


def test_an_inlined_model_fails_in_its_readers(shop):
    project = shop({"paid": "ephemeral"}, paid="select id, status from dev.stg", mart="select id from dev.paid")
    assert project.run(stg=NO_STATUS) == {"stops": "mart"}
    assert project.run("stg paid mart", stg=NO_STATUS) == {"stops": "mart"}
    assert project.run("stg paid", stg=NO_STATUS, mart=None) == {}
    project.live[key("stg")] = Stored((Column("id", "INTEGER"),))
    assert project.run("mart") == {"failing": "mart"}


def test_a_python_model_is_a_change_only_when_its_code_is():
    project = Shop(mart="select status from dev.stg")
    project.deployed["stg"] += " -- run_query"
    build = project.recorded().memory.builds[key("stg")]
    project.memory.builds[key("stg")] = replace(build, node=replace(build.node, queries=()))
    assert project.run() == {}
    assert project.run(stg=f"{NO_STATUS} -- run_query") == {Concern.UNPROVEN: "mart"}


def test_a_typo_below_a_change_is_its_own_fault(shop):
    project = shop(mart="select status from dev.stg")
    assert project.run("stg mart", stg=RENAMED, mart="select stat from dev.stg") == {"failing": "mart"}


def test_selected_models_see_the_warehouse_as_the_run_leaves_it(shop):
    edits = {"stg": "select *, 1 as extra from dev.raw", "mart": "select extra from dev.wide"}
    models = {"wide": "select * from dev.stg", "mart": "select id from dev.wide"}
    project = shop(**models)
    assert project.run("stg mart", **edits) == {"failing": "mart"}
    assert "--select +mart" in project.decision.notes[0]
    assert shop({"wide": "view"}, **models).run("stg mart", **edits) == {}


def test_older_breakage_warns_and_does_not_hide_a_new_break(shop):
    project = shop(mart="select id, status from dev.stg")
    assert project.run(stg=NO_STATUS, mart="select gone from dev.stg") == {Concern.OLDER: "mart"}
    assert project.run(stg=NO_STATUS, mart="select gone, status from dev.stg") == {"stops": "mart"}


@pytest.mark.parametrize(
    ("rule", "fresh", "expected"),
    [
        ("ignore", "", {"failing": "stg"}),
        ("fail", "", {"failing": "stg"}),
        ("append_new_columns", "", {Concern.DRIFTS: "mart"}),
        ("sync_all_columns", "", {"stops": "mart"}),
        ("append_new_columns", "stg", {"stops": "mart"}),
    ],
)
def test_on_schema_change_applies_unless_the_table_is_refreshed(shop, rule, fresh, expected):
    assert shop({"stg": rule}, mart="select status from dev.stg").run(fresh=fresh, stg=NO_STATUS) == expected


def test_an_incremental_consumer_breaks_unless_it_is_refreshed(shop):
    project = shop({"log": "ignore"}, log="select * from dev.stg")
    assert project.run(stg=NO_STATUS) == {"stops": "log"}
    assert project.run("stg log", stg=NO_STATUS) == {"stops": "log"}
    assert project.run("stg log", fresh="stg log", stg=NO_STATUS) == {}


def test_only_a_selected_test_stops_the_run(shop):
    project = shop()
    uses = (Use(key("stg"), "status", "not_null test"),)
    project.extra = [Node(id="test.shop.t", name="t", tool="dbt", type="test", parents=(key("stg"),), uses=uses)]
    assert project.run(stg=NO_STATUS) == {Concern.TEST: "t"}
    assert project.run("stg t", stg=NO_STATUS) == {"stops": "t"}


def test_drift_is_seen_against_the_baseline():
    project = Shop(mart="select amount from dev.stg", ids="select id from dev.stg").recorded()
    assert project.run(stg="select id, status, amount * 2 as amount from dev.raw") == {Concern.DRIFTS: "mart"}


def test_a_consumer_that_cannot_be_compiled_is_unproven_only_below_a_change(shop):
    project = shop(mart="select status from dev.stg -- run_query")
    assert project.run("stg") == {}
    assert project.run(stg=NO_STATUS) == {Concern.UNPROVEN: "mart"}


@pytest.mark.parametrize("built", [True, False])
def test_a_first_run_takes_no_model_for_edited_because_it_cannot_be_compiled(built):
    project = Shop(spine="select id from dev.stg -- run_query", mart="select id, 1 as one from dev.spine")
    if not built:
        project.live = {key("raw"): project.live[key("raw")]}
    assert project.run("stg spine mart") == {}
    assert messages.going_ahead(project.decision, "fail") == (
        "Foreshock: checked 3 relations, nothing breaks. Edits are unproven until this run has recorded spine."
    )


def test_a_first_run_sees_no_change_in_a_model_with_a_unique_key():
    project = Shop({"stg": "ignore"}, mart="select id from dev.stg")
    project.extra = [replace(project.node("stg", STAGING), uses=(Use(key("stg"), "id", "unique_key"),))]
    assert project.run("stg mart") == {}
    assert project.decision.changes == []


def test_a_new_seed_with_stated_types_is_no_change():
    project = Shop()
    columns = (Column("code", "varchar"), Column("since"))
    project.extra = [Node(id="seed.shop.s", name="s", tool="dbt", type="seed", relation=("dev", "s"), columns=columns)]
    assert project.run("s") == {}
    assert project.decision.changes == []


def test_a_model_that_cannot_be_compiled_is_still_unproven_below_a_change():
    project = Shop(spine="select status from dev.stg -- run_query", mart="select status from dev.spine")
    assert project.run("stg spine mart", stg=NO_STATUS) == {Concern.UNPROVEN: "mart spine"}


def test_an_absent_model_has_the_columns_of_productions_record():
    project = Shop(mart="select status from dev.stg").recorded()
    project.memory.production_builds, project.memory.builds = project.memory.builds, {}
    del project.live[key("stg")], project.live[key("mart")]
    assert project.run(stg=NO_STATUS) == {"stops": "mart"}


@pytest.mark.parametrize(
    ("dialect", "edit", "expected"),
    [
        ("postgres", STAGING, {Concern.VIEW_DROPPED: "top wide"}),
        ("snowflake", "select *, 1 as extra from dev.raw", {Concern.VIEW_INVALID: "top wide"}),
        ("databricks", "select *, 1 as extra from dev.raw", {}),
        ("databricks", NO_STATUS, {Concern.VIEW_INVALID: "top wide"}),
        ("duckdb", NO_STATUS, {}),
    ],
)
def test_views_follow_their_warehouses_rule(dialect, edit, expected):
    views = {"wide": "view", "top": "view"}
    project = Shop(views, dialect, wide="select * from dev.stg", top="select id from dev.wide")
    if dialect == "snowflake":
        upper = {each: tuple(Column(c.name.upper()) for c in stored.columns) for each, stored in project.live.items()}
        project.live = {each: stored._replace(columns=upper[each]) for each, stored in project.live.items()}
    assert project.run(stg=edit) == expected
    assert [caution.select for caution in project.decision.cautions] == [["wide", "top"]] * bool(expected)


def test_a_selected_reader_of_a_dropped_view_stops_the_run():
    project = Shop({"wide": "view"}, "postgres", wide="select * from dev.stg", mart="select id from dev.wide")
    assert project.run("stg mart") == {"stops": "mart", Concern.VIEW_DROPPED: "wide"}
    assert project.run("stg wide mart") == {}


@pytest.mark.parametrize("table", ["model.shop.stg", "dev.stg"])
def test_an_outside_consumer_of_the_relation_stops_the_run(shop, table):
    project = shop()
    project.memory.consumers = [task(table, "select status from dev.stg")]
    assert project.run(stg=NO_STATUS) == {"stops": "load"}
    assert project.run(stg="select id, status from dev.raw") == {}


def test_an_advisory_consumer_only_warns(shop):
    project = shop()
    project.memory.consumers = [replace(task("dev.stg", "select status from dev.stg"), is_advisory=True)]
    assert project.run(stg=NO_STATUS) == {Concern.ADVISORY: "load"}
    assert "warning: will break, but never stop a run: load" in messages.going_ahead(project.decision, "fail")


def test_an_outside_consumer_further_down_only_warns(shop):
    project = shop(wide="select * from dev.stg")
    project.memory.consumers = [task("model.shop.wide", "select status from dev.wide")]
    assert project.run(stg=NO_STATUS) == {Concern.OUTSIDE_LATER: "load"}


@pytest.mark.parametrize("table", ["model.shop.stg", "prod.stg"])
def test_a_consumer_of_productions_copy_only_warns(shop, table):
    project = shop()
    project.memory.production, project.memory.production_consumers = PROD, [task(table)]
    assert project.run(stg=NO_STATUS) == {Concern.PRODUCTION: "load"}


def test_consumers_that_match_no_model_are_pointed_out(shop):
    project = shop()
    project.memory.consumers = [task("elsewhere.stg")]
    assert project.run(stg=NO_STATUS) == {}
    assert "production:" in project.decision.notes[0]


@pytest.mark.parametrize("table", ["model.shop.old", "dev.old"])
def test_readers_of_a_removed_model_are_blocked(table):
    project = Shop(old="select id from dev.stg").recorded()
    project.memory.consumers = [task(table, "select id from dev.old")]
    assert project.run(old=None) == {Concern.ABANDONED: "load"}


def test_an_open_break_is_repeated_until_it_is_mended(shop):
    project = shop(mart="select status from dev.stg")
    project.run(stg=NO_STATUS)
    project.memory.open_breaks = {key("mart"): OpenBreak(project.decision.stops[0], "run", datetime.min)}
    project.live[key("stg")] = Stored((Column("id", "INTEGER"), Column("amount", "INTEGER")))
    assert project.run(stg=NO_STATUS) == {Concern.OLDER: "mart"}
    assert project.decision.mended == {}
    project.run()
    assert project.decision.mended == {key("mart"): [key("stg")]}


@pytest.mark.parametrize(
    ("reads", "staging", "found"),
    [
        ("status", NO_STATUS, {Concern.OLDER: "load"}),
        ("status", STAGING, {}),
        ("amount", NO_STATUS, {}),
        ("never_there", NO_STATUS, {}),
    ],
)
def test_a_break_by_a_build_that_was_never_recorded_is_found_by_the_next(reads, staging, found):
    project = Shop().recorded()
    project.memory.consumers = [task(sql=f"select {reads} from dev.stg")]
    project.live[key("stg")] = Stored((Column("id", "INTEGER"), Column("amount", "INTEGER")))
    assert project.run(stg=staging) == found
    assert [node.name for node in project.decision.missed] == list(found.values())


@pytest.mark.parametrize(
    ("command_line", "environment", "project", "mode", "complains"),
    [
        (None, "", None, "fail", False),
        (None, " WARN ", "off", "warn", False),
        ("fail", "off", None, "fail", False),
        (None, "", False, "off", False),
        (None, "of", "off", "fail", True),
        (None, "", True, "fail", True),
        (None, "", 0, "fail", True),
    ],
)
def test_a_bad_mode_never_opens_the_gate(monkeypatch, command_line, environment, project, mode, complains):
    monkeypatch.setenv("FORESHOCK_ON_BREAK", environment)
    found, complaint = read_mode(command_line, project)
    assert (found, bool(complaint)) == (mode, complains)


def test_a_branch_that_did_not_run_is_noted_only_beside_a_change(shop):
    project = shop(mart="select id from dev.stg")
    branch = Mention(("status",), Doubt("that branch depends on a var", "check it"), is_note=True, at=(0,))
    plain = project.node
    project.node = lambda name, sql: replace(plain(name, sql), mentions=(branch,) if name == "mart" else ())
    assert project.run("stg mart") == {}
    assert project.decision.notes == []
    assert project.run(stg=NO_STATUS) == {}
    assert messages.going_ahead(project.decision, "fail").splitlines()[1:] == [
        "note: mart.sql:1: it names `status`, and that branch depends on a var."
    ]


def test_a_contract_changed_together_with_its_sql_earns_a_warning():
    class Contracted(Shop):
        def node(self, name, sql):
            declared = (Column("id", "text" if "text" in sql else "int"),)
            return replace(super().node(name, sql), contract=True, declared_columns=declared)

    shop = Contracted(stg="select id from dev.raw").recorded()
    assert shop.run() == {}
    assert shop.run(stg="select cast(id as text) as id from dev.raw") == {Concern.CONTRACT: "stg"}
    assert "changes `id` from `int` to `text`" in messages.going_ahead(shop.decision, "fail")


def test_sql_on_an_unknown_table_gets_its_note():
    shop, unknown = Shop(), Mention(("status",), Doubt("its table is not known", "name it"))
    script = Node(id="code.job", name="job.py", tool="python", type="script", file="job.py", unplaced=(unknown,))
    shop.memory.consumers = [script]
    assert shop.run(stg=NO_STATUS) == {}
    assert "note: job.py:1: job.py names `status`" in messages.going_ahead(shop.decision, "fail")
    shop.run(stg="select id, status from dev.raw")
    assert not shop.decision.notes
