"""What the reader makes of the artifacts that real dbt writes."""

import os
import shutil

import pytest

from foreshock._cache import Cache
from foreshock._project.layout import read_layout
from foreshock._readers.dbt import NOT_COMPILED, load_manifest, stale_files
from readers.handmade import put, read


@pytest.fixture(scope="module")
def compiled(every_kind):
    return read(every_kind.root)


@pytest.fixture(scope="module")
def built(every_kind):
    return read(every_kind.root, "built")


def starting(nodes, prefix):
    (node,) = (node for name, node in nodes.items() if name.startswith(prefix))
    return node


def uses(node):
    return {(use.table.split(".", 2)[2], use.column) for use in node.uses}


def names(columns):
    return [column.name for column in columns]


def test_ephemeral_parents_are_not_in_their_readers_sql(compiled):
    assert compiled["plain_reader"].queries[0].sql == "-- ids\nselect id from __dbt__cte__paid_again"
    assert compiled["cte_reader"].queries[0].sql == "with own as (select id from __dbt__cte__paid) select * from own"
    assert compiled["paid_again"].queries[0].sql.strip() == "select id from __dbt__cte__paid"
    assert compiled["paid"].relation == ("__dbt__cte__paid",)


def test_a_node_reads_the_same_after_any_command(compiled, built):
    assert {name: node.logic for name, node in built.items()} == {name: node.logic for name, node in compiled.items()}
    assert built["stg_orders"].queries == compiled["stg_orders"].queries  # holds the time and the invocation id


def test_both_sides_of_is_incremental_equal_what_dbt_compiles(every_kind, compiled, built):
    def dbts(target):
        return load_manifest(every_kind.root / target / "manifest.json").nodes["model.shop.orders"].compiled_code

    assert dbts("built") != dbts("target")
    for nodes in (compiled, built):
        sides = {query.role: query.sql for query in nodes["orders"].queries}
        assert (sides["build"], sides["increment"]) == (dbts("built"), dbts("target"))


def test_config_and_hooks(compiled):
    orders = compiled["orders"]
    assert uses(orders) == {("orders", "id"), ("orders", "customer_id")}
    assert orders.queries[-1].sql == """select 1 from "warehouse"."dev"."regions" where code = 'n'"""
    assert "cents" in orders.mentions[0].names
    assert "id" not in orders.mentions[0].names
    assert orders.doubt is None


def test_snapshots(compiled, built):
    assert uses(built["history"]) == {("history", "id"), ("history", "status")}
    assert built["latest"].queries[0].sql == 'select * from "warehouse"."dev"."stg_orders"'
    assert set(names(built["latest"].managed_columns)) == set(names(compiled["latest"].columns)[-4:])


def test_tests_that_dbt_did_not_compile(compiled, built):
    assert uses(starting(built, "relationships")) == {("stg_orders", "customer_id"), ("customers.v1", "id")}
    assert starting(built, "unique").doubt is None
    assert built["no_refunds"].queries == compiled["no_refunds"].queries
    assert starting(built, "positive").doubt == NOT_COMPILED
    assert uses(starting(built, "positive")) == {("stg_orders", "id")}
    assert starting(compiled, "positive").doubt is None


def test_unit_tests_name_their_fixtures_columns(compiled):
    expected = {("customers.v2", "id"), ("stg_orders", "customer_id"), ("stg_orders", "status")}
    assert uses(starting(compiled, "customers.keeps_ids")) == expected


def test_seed_headers_give_the_columns_that_dbt_creates(compiled, built):
    for seed in ("regions", "raw_orders"):
        assert names(built[seed].columns) == names(compiled[seed].columns)


def test_owners_contracts_and_doubts(compiled):
    owners = [compiled[name].owner for name in ("orders", "stg_orders", "revenue", "erp.invoices")]
    assert owners == ["Finance team", "Platform team", "BI team", "ERP team"]
    assert starting(compiled, "unique").owner == "Platform team"
    assert compiled["customers.v2"].contract
    assert compiled["scores"].queries[0].places
    assert compiled["inspector"].inspects == ("seed.shop.raw_orders",)


def test_source_code_keeps_the_files_line_numbers(compiled):
    assert compiled["stg_orders"].source_code.split("\n")[2].startswith("select id")
    assert compiled["history"].source_code.split("\n")[4].startswith("select id")


def stale(root):
    sources = read_layout(root, Cache()).source_files(root)
    return stale_files(load_manifest(root / "target/manifest.json"), root, root / "target", sources)


@pytest.fixture
def twin(every_kind, tmp_path):
    return shutil.copytree(every_kind.root, tmp_path / "twin", ignore=shutil.ignore_patterns("*.duckdb", "logs"))


def test_a_fresh_checkout_with_other_line_endings_is_not_stale(twin):
    for path in [*twin.glob("[mst]*/*.[sy][qm]l"), twin / "dbt_project.yml", *twin.glob("seeds/*")]:
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert stale(twin) == []


@pytest.mark.parametrize("parse_cache", [True, False])
@pytest.mark.parametrize(
    ("path", "addition"),
    [
        ("models/orders.sql", "limit 1"),
        ("models/orders.sql", None),
        ("models/deep/new.sql", "select 1"),
        ("models/schema.yml", "# note"),
        ("models/schema.yml", None),
        ("models/new.yml", "version: 2"),
        ("macros/helpers.sql", "{% macro another() %}{% endmacro %}"),
        ("macros/helpers.sql", None),
        ("macros/new.sql", "{% macro another() %}{% endmacro %}"),
        ("seeds/raw_orders.csv", "2,2,new,1,2024-01-02"),
        ("snapshots/history.sql", "{% snapshot other %}select 1{% endsnapshot %}"),
        ("dbt_project.yml", "quoting: {}"),
    ],
)
def test_stale_files_are_found(twin, path, addition, parse_cache):
    if not parse_cache:
        os.unlink(twin / "target/partial_parse.msgpack")
    assert stale(twin) == []
    if addition is None:
        os.unlink(twin / path)
    else:
        (twin / path).parent.mkdir(exist_ok=True)
        with open(twin / path, "a") as file:
            file.write(f"\n{addition}\n")
    assert stale(twin) == [path]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("macros/helpers.sql", "max(", "min("), ("models/schema.yml", "unique", "not_null")],
)
def test_an_edit_is_found_though_the_file_keeps_its_time(twin, path, old, new):
    status = os.stat(twin / path)
    (twin / path).write_text((twin / path).read_text().replace(old, new))
    os.utime(twin / path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stale(twin) == [path]


def test_a_package_installed_since_is_found(twin):
    put(twin / "dbt_packages/erp/dbt_project.yml", "name: erp")
    assert stale(twin) == ["dbt_packages/erp"]
