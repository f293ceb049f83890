"""The offline walk on estates that are harder than the demo."""

from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from foreshock._estate import Doubt, Estate, Node, Query, Use
from foreshock._estate.facts import Building, Mention
from foreshock._estate.joining import join
from foreshock._explorer import snapshot_shapes
from foreshock._explorer.page import page as html
from foreshock._explorer.snapshot import Snapshot
from foreshock._impact import World, what_if
from foreshock._project import Project
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from foreshock.models import ChangeKind
from readers import handmade
from support.estates import columns, estate, model, source, world
from support.offline import ask, differences, engine_answer, every_question, opened

CHANGES = ["drop", "rename", "logic"]
UNKNOWN = Doubt("it is a Python model", "judge it by hand")
HOSTILE = "</script><img src=x onerror=alert(1)><!--"


@pytest.fixture
def show(offline_page, tmp_path):
    def show(subject, query=""):
        file = tmp_path / "lineage.html"
        file.write_text(html({"mode": "offline", "snapshot": Snapshot(subject).packed()}, HOSTILE), "utf-8")
        return opened(offline_page, file, query)

    return show


def task(name, sql):
    facts = {"dialect": "postgres", "queries": (Query(sql),), "source_code": sql}
    return with_tables(Node(id=name, name=name, tool="airflow", type="task", file="dag.py", **facts), Scopes())


def awkward():
    tables = estate(
        source("orders", "id, status, total, note"),
        source("people", "id, person, address struct<city text, zip text>"),
        source("unknown"),
        source("export", "id, status"),
        model("left_side", "select * from orders where total > 0"),
        model("right_side", "select * from orders"),
        model("both_sides", "select * from left_side union all select * from right_side"),
        model("lopsided", "select * from left_side union all select 1, 2, 3, 4"),
        model("after_union", "select status, count(*) from both_sides group by 1"),
        model("twice", "select l.*, r.note as other from left_side l join right_side r using (id)"),
        model("unique_rows", "select distinct * from right_side"),
        model("below_unique", "select id from unique_rows"),
        model("trimmed", "select * exclude (note) rename (status as state) from right_side"),
        model("shadowed", "select id from left_side l where exists (select 1 from right_side r where note > 0)"),
        model("unused", "with a as (select id, note from orders) select id from a"),
        model("inline", "select id, status from orders", materialization="ephemeral"),
        model("around_inline", "select id from inline"),
        model("below_inline", "select id from around_inline"),
        model("appending", "select * from orders", on_schema_change="append_new_columns"),
        model("syncing", "select * from orders", on_schema_change="sync_all_columns"),
        model("below_syncing", "select * from syncing union all select * from appending"),
        model("keyed", "select * from orders", on_schema_change="ignore", uses=(Use("keyed", "id", "unique_key"),)),
        model("promised", "select * from right_side", contract=True, declared_columns=columns("id,status,total,note")),
        model("python", "", queries=(), parents=("left_side",), doubt=UNKNOWN),
        model("below_python", "select p.a, o.status from python p, right_side o"),
        model("inspecting", "select id from orders", inspects=("orders",)),
        model("mentioning", "select id from orders", mentions=(Mention(("note",), UNKNOWN),)),
        model("two_sided", "select id from orders", mentions=(Mention(("id", "note"), UNKNOWN, is_deployed=True),)),
        model("below_two_sided", "select id from two_sided"),
        model("unreadable", "select from from orders"),
        model("open", "select u.*, o.status from unknown u join orders o on o.id = u.order_id"),
        model("below_open", "select status, anything from open"),
        model("homes", "select * from people"),
        model("cities", "select address.city as city, address from homes"),
        model("exported", "select id from export where status > 0"),
        model("copied", "select status from copy", parents=("copy",)),
        source("copy"),
        Node(id="chart", name="chart", tool="dbt", type="exposure", parents=("right_side",), doubt=UNKNOWN),
        Node(
            id="test.check",
            name="check",
            tool="dbt",
            type="test",
            parents=("twice",),
            uses=(Use("twice", "note", "t"),),
        ),
    )
    tasks = [
        task("exporting", "insert into export (id, status) select id, status from right_side"),
        task("copying", "create table copy as select * from left_side"),
        task("circling", "update export set status = e.id from exported e where e.id = export.id"),
    ]
    return World(join(tables.nodes.values(), tasks), Scopes())


def stored():
    """Tables that keep their rows, of every kind, above and below each other and on both sides of a task."""

    def incremental(name, sql, rule="ignore", **building):
        return model(name, sql, materialization="incremental", on_schema_change=rule, building=Building(**building))

    tables = estate(
        replace(source("rates", "id, rate"), type="seed"),
        source("orders", "id, status, total, note"),
        incremental("history", "select * from orders"),
        incremental("priced", "select id, rate * 2 as price from rates", selector="path:my models/$priced.sql,tag:x"),
        model("joined", "select h.*, price from history h join priced using (id) where status > 0"),
        incremental("failing", "select * from joined", "fail"),
        model("below_failing", "select id, note from failing"),
        incremental("counted", "select note, count(*) as n from below_failing group by 1", in_batches=True),
        incremental("syncing", "select * from joined", "sync_all_columns"),
        incremental("appending", "select * from joined", "append_new_columns"),
        incremental("meeting", "select * from syncing union all select * from appending"),
        incremental("protected", "select * from joined", "append_new_columns", full_refresh=False),
        incremental("below_protected", "select id, total from protected"),
        model("versions", "select * from joined", type="snapshot", on_schema_change="append_new_columns"),
        incremental("below_versions", "select id, price from versions"),
        model("managed", "select * from failing", materialization="materialized_view"),
        model("custom", "select id, total from managed", materialization="insert_by_period"),
        model("python", "", queries=(), parents=("custom",), doubt=UNKNOWN),
        incremental("below_python", "select a from python"),
        source("export", "id, status"),
        incremental("exported", "select * from export"),
        *(model(f"reader_{number}", "select total from joined") for number in range(11)),
        Node(id="chart", name="chart", tool="dbt", type="exposure", parents=("meeting",), doubt=UNKNOWN),
        Node(
            id="test.shop.id",
            name="id",
            tool="dbt",
            type="test",
            parents=("meeting",),
            uses=(Use("meeting", "id", "t"),),
        ),
        Node(id="test.finance.id", name="theirs", tool="dbt_project", type="test", parents=("meeting",)),
        dialect="postgres",
    )
    tasks = [task("exporting", "insert into export (id, status) select id, status from syncing")]
    return World(join(tables.nodes.values(), tasks), Scopes())


def test_a_consumer_that_only_warns_is_marked(show):
    readers = (model(name, "select id from orders", is_advisory=name == "peek") for name in ("peek", "mart"))
    subject = world(source("orders", "id, status"), *readers)
    page = show(subject, "?node=orders&mode=impact&column=id&change=drop")
    assert differences(page, subject, every_question(subject, ["drop"])) == []
    page.wait_for_selector(".entry")
    marked = [each for each in page.locator(".entry").all_inner_texts() if "only a warning" in each]
    assert len(marked) == 1 and marked[0].startswith("peek")


def engine_cases():
    """Each of the binder's cases in a schema of its own, with a star below it."""
    files = sorted(Path(__file__).parents[1].glob("engine/cases/*.yml"))
    cases = [(case, dialect) for file in files for case in yaml.safe_load(file.read_text()) for dialect in case["in"]]
    nodes = []
    for number, (case, dialect) in enumerate(cases):
        spell = str.upper if dialect == "snowflake" else str
        tables = [source(name, listed and spell(listed)) for name, listed in case["tables"].items()]
        readers = [model("subject", case["sql"]), model("below", "select * from subject")]
        home = f"case{number}"
        for node in estate(*tables, *readers, dialect=dialect).nodes.values():
            parents = tuple(f"{home}.{parent}" for parent in node.parents)
            place = {"relation": (home, node.id), "search_path": (home,)}
            nodes.append(replace(node, id=f"{home}.{node.id}", parents=parents, **place))
    return World(Estate(nodes), Scopes())


@pytest.mark.parametrize("make", [awkward, stored, engine_cases])
def test_every_answer_is_the_engines(show, make):
    subject = make()
    assert differences(show(subject), subject, every_question(subject, CHANGES)) == []


def test_models_that_are_rendered_again_get_the_engines_answers(show, tmp_path):
    names = "adapter.get_columns_in_relation(ref('raw')) | map(attribute='name')"
    codes = {
        "listed": (f"{{{{ {names} | reject('eq', 'note') | join(', ') }}}}", "id, status"),
        "filled": (f"id, {{{{ 'status' if 'status' in {names} else 'null' }}}} as status", "id, status as status"),
        "unlike": (f"{{{{ {names} | first }}}}", "note"),
    }
    inspecting = [
        handmade.model(name, f"select {code} from {{{{ ref('raw') }}}}", compiled=f"select {sql} from lake.dev.raw")
        for name, (code, sql) in codes.items()
    ]
    below = [handmade.model(f"below_{name}", f"select * from {{{{ ref('{name}') }}}}") for name in codes]
    handmade.write(tmp_path, handmade.model("raw", "select 1 as id, 'a' as status, 'b' as note"), *inspecting, *below)
    subject, _ = Project(tmp_path).current()
    assert what_if(subject, "raw", "status", ChangeKind.DROP).findings["model.shop.below_filled"].verdict == "drifts"
    assert differences(show(subject), subject, every_question(subject, CHANGES)) == []


def test_a_new_name_that_is_in_use_is_judged_rightly_or_left_unproven(show):
    subject = awkward()
    renames = [
        {"node": "orders", "column": column, "change": "rename", "to": to}
        for column in ("id", "status", "note")
        for to in ("other", "State", "order_id", "a")
    ]
    doubted = set()
    for question, answer in zip(renames, ask(show(subject), "impact", [[each] for each in renames]), strict=True):
        ours = {node["id"]: node["verdict"] for node in answer["affected_nodes"]}
        theirs = {node.id: node.verdict for node in engine_answer(subject, question).affected_nodes}
        differing = {each for each in {*ours, *theirs} if ours.get(each) != theirs.get(each)}
        assert {ours.get(each) for each in differing} <= {"unproven"}, question
        doubted |= differing
    assert "twice" in doubted


def test_changes_that_meet_unlabelled_are_unproven_and_say_why(show, monkeypatch):
    monkeypatch.setattr(snapshot_shapes, "_MOST_MEETINGS", 0)
    question = {"node": "orders", "column": "note", "change": "drop", "to": None}
    [answer] = ask(show(awkward()), "impact", [[question]])
    union = next(node for node in answer["affected_nodes"] if node["id"] == "both_sides")
    assert union["verdict"] == "unproven"
    assert "cannot follow" in union["evidence"][0]["message"] and "foreshock impact" in union["evidence"][0]["help"]


def test_markup_in_names_and_sql_stays_text(show):
    sql = f"""select id as "{HOSTILE}" from orders -- {HOSTILE}"""
    hostile = replace(model("hostile", sql, description=HOSTILE), name=HOSTILE)
    page = show(world(source("orders", "id"), hostile), "?node=hostile&inspect=hostile")
    details = page.get_by_role("region", name="Details")
    details.get_by_text("SQL", exact=True).click()
    details.get_by_text(sql).wait_for()
    assert HOSTILE in page.inner_text("[data-node=hostile]")
    assert page.locator("img").count() == 0
