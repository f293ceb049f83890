import json

import pytest

from foreshock import ForeshockError
from readers.handmade import metadata, model, put, read, seed, write, write_catalog

ORDERS = model("orders", "select 1 as id")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cut short"),
        (b'{"metadata": {"dbt_schema', "cut short"),
        (b"\x89PNG\xff\x00", "cut short or is not JSON"),
        (b"[]", "not laid out"),
        (b'{"metadata": {}, "nodes": {}}', "not a dbt manifest"),
        (json.dumps({"metadata": metadata("run-results/v6")}), "not a dbt manifest"),
        (json.dumps({"metadata": metadata("manifest/v9"), "nodes": {}}), "v9, which is not supported"),
        (json.dumps({"metadata": metadata("manifest/v13"), "nodes": []}), "v13, which is not supported"),
        (json.dumps({"metadata": metadata(), "nodes": {"model.a.b": 3}}), "not laid out"),
    ],
)
def test_a_bad_manifest_is_named_with_its_fault(tmp_path, content, cause):
    put(tmp_path / "target/manifest.json", content)
    with pytest.raises(ForeshockError, match=rf"manifest\.json .*{cause}"):
        read(tmp_path)


@pytest.mark.parametrize("content", ["{", "{}", json.dumps({"metadata": metadata(), "nodes": {}})])
def test_a_bad_catalog_is_named(tmp_path, content):
    write(tmp_path, ORDERS)
    put(tmp_path / "target/catalog.json", content)
    with pytest.raises(ForeshockError, match=r"catalog\.json .*dbt docs generate"):
        read(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_by_windows_tools(tmp_path, encoding):
    path = write(tmp_path, ORDERS | {"meta": {"limit": float("inf")}})
    expected = read(tmp_path)
    put(path, path.read_text().encode(encoding))
    assert read(tmp_path) == expected


@pytest.mark.parametrize("version", [10, 11, 12, 20])
def test_nulls_and_absent_fields(tmp_path, version):
    nulls = dict.fromkeys(["config", "depends_on", "columns", "tags", "meta", "checksum", "extra_ctes", "patch_path"])
    bare = {"unique_id": "model.shop.bare", "name": "bare", "schema": "dev", "compiled_code": "select 1"}
    write(tmp_path, ORDERS | nulls, bare, schema=f"manifest/v{version}")
    nodes = read(tmp_path)
    assert nodes["orders"].queries[0].sql == "select 1 as id"
    assert nodes["bare"].relation == ("dev", "bare")


@pytest.mark.parametrize(
    ("catalog", "current"),
    [
        ({"generated_at": "2026-01-02T00:00:00.123456789Z"}, True),
        ({"generated_at": "2026-01-01T12:30:00+02:00"}, False),
        ({"generated_at": "2026-01-01T00:00:00Z", "invocation_id": "same"}, True),
        ({}, False),
    ],
)
def test_a_catalog_older_than_the_manifest_is_not_current(tmp_path, catalog, current):
    write(tmp_path, ORDERS, generated_at="2026-01-01T12:00:00Z", invocation_id="same")
    write_catalog(tmp_path, {"model.shop.orders": ["id"]}, **catalog)
    assert read(tmp_path)["orders"].columns_current is current


def test_a_packages_files_are_relative_to_the_project(tmp_path):
    put(tmp_path / "dbt_project.yml", "name: shop\npackages-install-path: vendor\n")
    paths = {"original_file_path": "models\\orders.sql", "patch_path": "shop://models/over.yml"}
    write(tmp_path, ORDERS | {"package_name": "erp", **paths}, files=False)
    orders = read(tmp_path)["orders"]
    assert (orders.file, orders.config_file) == ("vendor/erp/models/orders.sql", "models/over.yml")


@pytest.mark.parametrize(
    ("adapter", "config", "content", "expected"),
    [
        ("duckdb", {}, b'\xef\xbb\xbfid,"Name, full"\r\n1,a\r\n', ["id", "Name, full"]),
        ("duckdb", {}, b"id,name\r1,a\r", ["id", "name"]),
        ("duckdb", {"delimiter": "\t"}, b"id\tname", ["id", "name"]),
        ("duckdb", {}, b"id,id", ["id", "id_2"]),
        ("snowflake", {}, b"id, Name", ["ID", "NAME"]),
        ("snowflake", {"quote_columns": True}, b"id,Name", ["id", "Name"]),
        ("postgres", {"quote_columns": False}, b"id,Name", ["id", "name"]),
        ("duckdb", {}, "id,name".encode("utf-16"), None),
        ("duckdb", {}, b"\nid,name", None),
        ("duckdb", {}, b"", None),
    ],
)
def test_seed_headers(tmp_path, adapter, config, content, expected):
    write(tmp_path, seed("people", **config), adapter_type=adapter)
    put(tmp_path / "seeds/people.csv", content)
    columns = read(tmp_path)["people"].columns
    assert (columns and [column.name for column in columns]) == expected


def test_a_seed_is_the_same_when_fusion_leaves_its_materialization_out(tmp_path):
    write(tmp_path / "core", seed("people") | {"unrendered_config": {}})
    write(tmp_path / "fusion", seed("people") | {"unrendered_config": {}, "config": {}})
    assert read(tmp_path / "fusion")["people"] == read(tmp_path / "core")["people"]


def test_todays_seed_file_does_not_describe_an_earlier_manifest(tmp_path):
    write(tmp_path, seed("people"))
    put(tmp_path / "seeds/people.csv", "id\n")
    assert read(tmp_path, earlier=True)["people"].columns is None
