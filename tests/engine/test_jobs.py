"""Jobs from other tools: what they read and write, and changes that pass through them."""

import pytest

from foreshock._estate import Doubt, Node, Query
from foreshock._estate.joining import join
from foreshock._impact import World, compare
from foreshock._readers.jobs import with_tables
from foreshock._sql import Scopes
from support.estates import ask, columns, model, verdicts

ORDERS = model("orders", "select 1 as id, 1 as status, 1 as total", relation=("shop", "prod", "orders"))
EXPORT = Node(id="export", name="export", tool="dbt", type="source", relation=("shop", "ops", "export"))
READER = model("reader", "select id from shop.ops.export where status > 0", parents=("export",))


def task(name, sql="", **facts):
    facts = {"dialect": "postgres", "search_path": ("shop", "ops"), "queries": (Query(sql),) if sql else ()} | facts
    node = Node(id=f"airflow.{name}", name=name, tool="airflow", type="task", file="dag.py", source_code=sql, **facts)
    return with_tables(node, Scopes())


def joined(*tasks, tables=(ORDERS, EXPORT, READER)):
    return World(join(tables, tasks), Scopes())


@pytest.mark.parametrize(
    ("sql", "parents", "writes"),
    [
        ("select 1 from prod.orders join notes using (id)", ["shop.prod.orders", "shop.ops.notes"], []),
        ("create temp table t as select 1 from a; insert into b select * from t", ["shop.ops.a", "shop.ops.b"], ["b"]),
        ("drop table if exists b; create table b as select 1; update b set x = 1", [], ["b"]),
        ("create table b_new as select 1; alter table b_new rename to b", [], ["b_new", "b"]),
        ("set search_path to prod; select 1 from orders", ["shop.prod.orders"], []),
        ("insert into b select o.id from prod.orders o where {{ cut", ["shop.ops.b", "shop.prod.orders"], ["b"]),
    ],
)
def test_tables_of_a_script(sql, parents, writes):
    found = task("t", sql)
    assert (list(found.parents), [name.rpartition(".")[2] for name in found.writes]) == (parents, writes)


@pytest.mark.parametrize(
    "sql",
    [
        "insert into export (id, status) select id, status from prod.orders",
        "create temp table t as select * from prod.orders; insert into export (id, status) select id, status from t",
        "update export e set status = o.status from prod.orders o where o.id = e.id",
        "delete from export where id in (select o.id from prod.orders o where o.status = 0)",
        "merge into export e using prod.orders o on e.id = o.id when matched then update set status = o.status"
        " when not matched then insert (id) values (o.id)",
        "create table export as select id, status from prod.orders",
    ],
)
def test_a_column_is_followed_through_a_task_and_back_into_dbt(sql):
    world = joined(task("load", sql))
    assert verdicts(ask(world, "drop orders.status")) == {
        "airflow.load": "breaks",
        "export": "blocked",
        "reader": "blocked",
    }
    report = ask(world, "logic orders.status").report()
    assert [(node.id, node.verdict, node.depth) for node in report.affected_nodes] == [
        ("airflow.load", "drifts", 1),
        ("export", "drifts", 2),
        ("reader", "drifts", 3),
    ]
    assert verdicts(ask(world, "drop orders.total")) == verdicts(ask(world, "logic orders.total")) == {}


def test_a_created_table_takes_the_shape_of_its_query():
    world = joined(task("load", "create table export as select * from prod.orders"))
    assert verdicts(ask(world, "drop orders.status")) == {
        "airflow.load": "reshaped",
        "export": "reshaped",
        "reader": "breaks",
    }
    assert "reader" not in verdicts(ask(world, "drop orders.total"))


def test_a_writer_breaks_when_its_target_changes():
    stored = Node(
        id="b", name="b", tool="dbt", type="source", relation=("shop", "ops", "b"), columns=columns("x, y, z")
    )
    tasks = task("named", "insert into b (x) select 1"), task("by_place", "insert into b select * from prod.orders")
    world = joined(*tasks, tables=(ORDERS, stored))
    assert verdicts(ask(world, "drop b.x")) == {"airflow.named": "breaks", "airflow.by_place": "breaks"}
    assert verdicts(ask(world, "add orders.note"))["airflow.by_place"] == "breaks"


def test_every_writer_of_a_table_counts():
    updates = [
        task(name, f"update export set {name} = (select max(total) from prod.orders)") for name in ("a", "status", "z")
    ]
    assert verdicts(ask(joined(*updates), "logic orders.total"))["reader"] == "drifts"


def test_later_tasks_are_blocked_but_take_no_columns():
    world = joined(
        task("first", "select * from prod.orders where id > 0"), task("next", parents=("airflow.first", "airflow.gone"))
    )
    assert verdicts(ask(world, "drop orders.id")) == {"airflow.first": "breaks", "airflow.next": "blocked"}
    assert verdicts(ask(world, "drop orders.total")) == {"airflow.first": "reshaped"}


def test_a_task_that_names_only_tables():
    opaque = task("sync", parents=("prod.orders",), writes=("shop.ops.export",), doubt=Doubt("it has no SQL", "add it"))
    assert set(verdicts(ask(joined(opaque), "drop orders.total")).values()) == {"unproven"}
    assert verdicts(ask(joined(opaque), "logic orders")) == dict.fromkeys(
        ("airflow.sync", "export", "reader"), "drifts"
    )


def test_a_tasks_query_may_repeat_a_name():
    world = joined(task("t", "select id + 1, total + 2 from prod.orders"))
    assert verdicts(ask(world, "drop orders.status")) == {}
    assert verdicts(ask(world, "logic orders.total")) == {"airflow.t": "drifts"}


def test_another_schemas_table_is_not_ours():
    assert verdicts(ask(joined(task("t", "select status from orders")), "drop orders.status")) == {}


def test_evidence_points_into_the_dag_file():
    world = joined(task("t", "select id\nfrom prod.orders\nwhere status > 0", first_line=20))
    [evidence] = ask(world, "drop orders.status").affected("airflow.t").evidence
    assert (evidence.file, evidence.line) == ("dag.py", 22)


def test_readers_of_a_table_that_no_model_builds_any_longer_are_blocked():
    reader = task("t", "select id from prod.orders")
    assert verdicts(compare(joined(reader, tables=[ORDERS]), join([], [reader]))) == {"airflow.t": "blocked"}
