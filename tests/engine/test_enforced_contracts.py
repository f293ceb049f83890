"""A model's predicted columns against its enforced contract, and one contract against the next."""

from itertools import product

import pytest
from msgspec.structs import replace

from foreshock._estate.facts import Deprecation
from foreshock._impact import compare
from foreshock._policy.breaches import contract_breaches
from foreshock._report import render_text
from support.estates import ask, columns, estate, model, source, verdicts, world

RAW = source("raw", "id int, code varchar(50), total numeric(12, 2)")
SQL, PROMISE = "select id, code, total from raw", "id int, code varchar(50), total numeric(12, 2)"
TYPES = (
    "smallint", "int", "bigint", "numeric(12, 2)", "numeric(10, 4)", "real", "double precision", "text", "varchar(5)",
    "boolean", "date", "timestamp", "timestamptz",
)  # fmt: skip


def promised(sql=SQL, promise=PROMISE, **facts):
    facts = {"contract": True, "declared_columns": columns(promise), "logic": sql + promise} | facts
    return model("orders", sql, **facts)


def edited(new):
    reader = model("report", "select id, code from orders")
    return compare(world(RAW, promised(), reader), estate(RAW, new, reader))


def said(outcome):
    return [each.message for each in outcome.affected("orders").evidence]


def driver_name(engine, kind):
    """What dbt compares: DESCRIBE on DuckDB, and psycopg2's name for the type on PostgreSQL."""
    query = f"select cast(null as {kind}) as a"
    if engine.dialect == "duckdb":
        return engine.cursor.execute(f"describe ({query})").fetchone()[1]
    from psycopg2.extensions import string_types

    engine.cursor.execute(query)
    return string_types[engine.cursor.description[0].type_code].name


@pytest.mark.parametrize("database", ["duckdb_engine", "postgres_engine"])
def test_types_differ_exactly_when_they_do_for_dbt(database, request):
    engine = request.getfixturevalue(database)
    names = {kind: driver_name(engine, kind) for kind in TYPES}
    for given, declared in product(TYPES, TYPES):
        node = promised(f"select cast(id as {given}) as a from raw", f"a {declared}")
        faults = world(RAW, node, dialect=engine.dialect).faults("orders")
        assert bool(faults) == (names[given] != names[declared]), (given, declared)


def test_expected_and_actual_are_shown():
    assert said(edited(promised("select cast(id as bigint) as id, code as sku, total from raw"))) == [
        "its contract expects `code varchar(50)`, and its query would not return that column",
        "its query would return `sku varchar(50)`, which its contract does not list",
        "its contract expects `id int`, and its query would return `id bigint`",
    ]


def test_an_edit_to_the_contract_alone_is_compared_too():
    outcome = edited(promised(promise=f"{PROMISE}, note text"))
    assert verdicts(outcome) == {"orders": "breaks", "report": "blocked"}


def test_a_wider_input_breaks_the_contract_that_passes_it_on():
    assert verdicts(ask(world(RAW, promised()), "retype raw.id to bigint")) == {"orders": "breaks"}


def test_an_inferred_width_raises_no_alarm():
    summed = promised("select sum(id) as id from raw", "id hugeint")
    assert "breaks" not in verdicts(ask(world(RAW, summed), "retype raw.id to bigint")).values()


@pytest.mark.parametrize(("kind", "expected"), [("table", {"report": "drifts"}), ("view", {})])
def test_a_size_narrowed_in_yaml_reaches_the_readers_of_a_table(kind, expected):
    raw, reader = source("raw", "code text"), model("report", "select code from orders")
    old, new = (promised("select code from raw", f"code varchar({n})", materialization=kind) for n in (50, 20))
    outcome = compare(world(raw, old, reader, dialect="postgres"), estate(raw, new, reader, dialect="postgres"))
    assert verdicts(outcome) == expected
    assert [(str(each.kind), each.to) for each in outcome.changes] == [("retype", "varchar(20)")] * len(expected)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (promised(promise=PROMISE.replace("id int", "id INTEGER") + ", note text"), []),
        (promised(promise=PROMISE.replace("id int", "id text")), [("contract-type-changed", True)]),
        (promised(promise=PROMISE.replace("50", "20")), [("contract-type-narrowed", True)]),
        (promised(promise=PROMISE.replace("12, 2", "10, 2")), [("contract-type-narrowed", True)]),
        (promised(promise=PROMISE.replace("id int", "id bigint")), [("contract-type-widened", False)]),
        (promised(promise=PROMISE.replace("id int, ", "")), [("contract-column-removed", True)]),
        (promised(contract=False), [("contract-not-enforced", True)]),
        (model("other", SQL), [("contracted-model-removed", True)]),
    ],
)
def test_breaches(new, expected):
    found = contract_breaches([promised()], estate(RAW, new, dialect="postgres"))
    assert [(each.rule, each.fails) for each in found] == expected


def test_what_was_deprecated_is_left_to_its_window():
    old = promised(deprecations=(Deprecation(), Deprecation("id")))
    assert contract_breaches([old], estate(RAW)) == []
    assert contract_breaches([old], estate(RAW, replace(old, declared_columns=old.declared_columns[1:]))) == []


def test_a_mismatch_is_shown_where_the_column_is_returned():
    sql = "with c as (\nselect id,\ncode, total from raw)\nselect\nid::text as id,\ncode, total from c\norder by id, 2"
    assert [each.line for each in edited(promised(sql)).affected("orders").evidence] == [5]


def test_a_version_is_named_as_one():
    old = replace(promised(), id="model.shop.orders.v1")
    assert [each.name for each in contract_breaches([old], estate(RAW))] == ["orders.v1"]
    text = render_text(compare(world(RAW, old), estate(RAW, replace(old, declared_columns=(), logic="x"))).report())
    assert "model orders.v1" in text
