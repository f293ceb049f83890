"""How many statements the hook asks dbt to send. tests/hook/test_adapters.py counts them in the real adapters."""

import re
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from dbt_foreshock._catalog import Catalog, Table
from dbt_foreshock._warehouse import Warehouse


class Dbt:
    """Sources t0, t1... in a Snowflake database. `rows` answer every query."""

    def __init__(self, count, quoted=False, rows=None):
        self.sent, self._rows = [], rows
        self.adapter = SimpleNamespace(type=lambda: "snowflake")
        policy = SimpleNamespace(database=False, schema=False, identifier=quoted)
        place = {"database": "lake", "schema": "raw", "resource_type": "source", "type": None, "quote_policy": policy}
        sources = {f"t{number}": SimpleNamespace(identifier=f"t{number}", **place) for number in range(count)}
        self.manifest = SimpleNamespace(nodes={}, sources=sources)

    def query(self, sql):
        self.sent.append(sql)
        named = re.findall(r"'(T\d+)'", sql) or map(str.upper, self.manifest.sources)
        return self._rows or [("RAW", name, "ID", "DATE", 0, 1) for name in named]

    def relation(self, node):
        return node

    def flag(self, name):
        return None

    def is_cached(self, *name):
        return None


@pytest.mark.parametrize("count", [10, 2500])
def test_a_walk_costs_one_statement_for_each_circle_however_long_it_is(count):
    dbt = Dbt(count)
    warehouse = Warehouse(dbt, iter([["t0", "t1"], dbt.manifest.sources]))
    assert all(warehouse.stored([each])[each].columns[0].name == "ID" for each in dbt.manifest.sources)
    assert len(dbt.sent) == 2
    assert "'T2'" not in dbt.sent[0]
    assert len(dbt.sent[1]) < 1000


@pytest.mark.parametrize(("quoted", "expected"), [(False, ["A", "B"]), (True, ["c"])])
def test_tables_that_differ_only_in_case_are_kept_apart(quoted, expected):
    rows = [("RAW", "t0", "c", "DATE", 0, 1), ("RAW", "T0", "B", "DATE", 0, 2), ("RAW", "T0", "A", "DATE", 0, 1)]
    found = Warehouse(Dbt(1, quoted, rows), iter(())).stored(["t0"])
    assert [column.name for column in found["t0"].columns] == expected


def deferring():
    """The model t0 is in production only."""
    dbt = Dbt(1, rows=[("PROD", "T0", "ID", "DATE", 0, 1)])
    own = dbt.manifest.nodes["t0"] = dbt.manifest.sources.pop("t0")
    vars(own).update(resource_type="model", is_refable=True, is_ephemeral_model=False)
    own.defer_relation = SimpleNamespace(**{**vars(own), "schema": "prod"})
    dbt.flag = lambda name: name == "defer"
    dbt.is_cached = lambda _database, schema, _name: False if schema == "raw" else None
    return dbt


def test_a_model_that_the_target_lacks_is_read_from_the_deferred_schema_with_no_listing():
    dbt = deferring()
    dbt.existing = lambda _database, schema, *_: None if schema == "raw" else pytest.fail("it listed production")
    found = Warehouse(dbt, iter(())).stored(["t0"])["t0"]
    assert (found.deferred, found.columns[0].name, len(dbt.sent)) == (True, "ID", 1)


def test_sparks_tree_gives_top_level_columns_but_not_those_of_delta():
    tree = "Schema: root\n |-- x y: long (nullable = true)\n |-- s: struct (nullable = true)\n"
    tree += " |    |-- f: integer (nullable = true)\n"
    dbt = Dbt(0, rows=[("raw", "plain", False, tree), ("raw", "delta", False, f"Provider: delta\n{tree}")])
    dbt.adapter.type, dbt.in_catalog = lambda: "spark", nullcontext
    catalog = Catalog(dbt)
    catalog.read([Table("", "raw", "plain"), Table("", "raw", "delta")])
    [columns] = catalog.answers.values()
    assert [(each.name, each.type) for each in columns] == [("x y", "long"), ("s", "")]


@pytest.mark.parametrize("dialect", ["redshift", "databricks", "trino"])
def test_a_table_that_the_information_schema_leaves_out_is_asked_for_by_itself(dialect):
    dbt = Dbt(2, rows=[("raw", "t0", "id", "date", 0, 1)])
    dbt.config = SimpleNamespace(credentials=SimpleNamespace(database="lake"))
    dbt.adapter.type, dbt.catalog = lambda: dialect, lambda _relations: None
    dbt.existing = lambda _database, _schema, name, _quoting: dbt.manifest.sources[name]
    dbt.adapter.get_columns_in_relation = lambda _relation: [SimpleNamespace(name="late", data_type="date")]
    found = Warehouse(dbt, iter(())).stored(["t0", "t1"])
    assert {key: stored.columns[0].name for key, stored in found.items()} == {"t0": "id", "t1": "late"}


def test_a_deferred_schema_that_cannot_be_read_is_told_of():
    def refuse(*_):
        raise RuntimeError("permission denied")

    dbt = deferring()
    dbt.query, dbt.recover = refuse, lambda: None
    dbt.existing = lambda _database, schema, *_: None if schema == "raw" else refuse()
    warehouse = Warehouse(dbt, iter(()))
    assert (warehouse.stored(["t0"]), len(warehouse.notes())) == ({}, 1)
    assert "lake.prod could not be read" in warehouse.notes()[0]
