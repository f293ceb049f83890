import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import create_engine, inspect
from sqlalchemy.pool import NullPool

from foreshock._store import StoreError, schema, tables
from foreshock._store.address import Address
from foreshock._store.rows import encode
from foreshock._store.sql_store import SqlStore
from support.stores import AIRFLOW, DAG, DEV, model, task


@contextmanager
def connected(url):
    with create_engine(Address(url).url, poolclass=NullPool).begin() as connection:
        yield connection


def layout(url):
    with connected(url) as connection:
        seen = inspect(connection)
        parts = (seen.get_pk_constraint, seen.get_foreign_keys, seen.get_indexes)
        return {
            name: (sorted(map(repr, seen.get_columns(name))), [part(name) for part in parts])
            for name in seen.get_table_names()
        }


def test_the_migrations_build_the_same_tables_as_a_new_store_has(url):
    new = layout(url)
    with connected(url) as connection:
        tables.metadata.drop_all(connection)
        connection.exec_driver_sql(f"drop table {tables.VERSION_TABLE}")
        schema.migrate(connection, "head")
        assert schema.revision(connection) == schema.NEWEST
    assert layout(url) == new


def test_airflows_own_version_table_is_left_alone(empty_url):
    with connected(empty_url) as connection:
        connection.exec_driver_sql("create table alembic_version as select 'airflows' as version_num")
        schema.migrate(connection, "0001")
    assert SqlStore(empty_url).database.upgrade() == "0001"
    with connected(empty_url) as connection:
        assert connection.exec_driver_sql("select * from alembic_version").all() == [("airflows",)]
    assert all(name.startswith("foreshock_") for name in layout(empty_url).keys() - {"alembic_version"})


@pytest.mark.parametrize("is_stamped", [True, False])
def test_an_old_sqlite_store_is_migrated_once_by_readers_that_arrive_together(tmp_path, is_stamped):
    url = f"sqlite:///{tmp_path}/store.db"
    with connected(url) as connection:
        schema.migrate(connection, "0001")
        row = (AIRFLOW.key, DAG, "id", encode(task()), "2020-01-01 00:00:00.000000")
        connection.exec_driver_sql("insert into foreshock_consumers values (?, ?, ?, ?, ?)", row)
        if not is_stamped:
            connection.exec_driver_sql(f"drop table {tables.VERSION_TABLE}")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: SqlStore(url, 60).consumers(AIRFLOW), range(8))) == [[task()]] * 8
    assert SqlStore(url).producers(AIRFLOW) == {DAG: ""}


def test_a_migration_that_fails_changes_nothing(empty_url):
    with connected(empty_url) as connection:
        schema.migrate(connection, "0001")
        connection.exec_driver_sql("create table foreshock_history (in_the_way text)")
    before = layout(empty_url)
    with pytest.raises(StoreError, match="already exists"):
        SqlStore(empty_url).database.upgrade()
    assert layout(empty_url) == before


@pytest.mark.parametrize("revision", [None, "0001"])
def test_postgresql_is_migrated_only_on_request(postgres_url, revision):
    url = postgres_url
    if revision:
        with connected(url) as connection:
            schema.migrate(connection, revision)
    store, before = SqlStore(url, 60), layout(url)
    for call in (store.version, lambda: store.record(DEV, [model("a")], "run")):
        with pytest.raises(StoreError, match="foreshock db upgrade"):
            call()
    assert layout(url) == before
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: store.database.upgrade(), range(3))).count(schema.NEWEST) == 2
    assert store.baseline(DEV) == {}


def test_a_store_from_a_newer_version_is_refused_and_untouched(url):
    store = SqlStore(url)
    store.record(DEV, [model("a")], "run")
    with connected(url) as connection:
        connection.exec_driver_sql(f"update {tables.VERSION_TABLE} set version_num = '9999'")
    for call in (store.version, store.database.upgrade, lambda: store.record(DEV, [model("b")], "run")):
        with pytest.raises(StoreError, match="newer Foreshock"):
            call()
    with connected(url) as connection:
        assert schema.revision(connection) == "9999"
        assert connection.exec_driver_sql("select node_id from foreshock_builds").all() == [("a",)]


def test_everyday_use_imports_no_more_than_it_needs(tmp_path):
    script = """if True:
        import pathlib, sys
        from foreshock._store import Environment, open_store
        assert "sqlalchemy" not in sys.modules
        store = open_store(pathlib.Path(sys.argv[1]))
        store.publish(Environment.named(), "dag", []), store.open_breaks(Environment.named())
        assert not {"alembic", "sqlglot", "httpx"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert Path(tmp_path, ".foreshock/store.db").exists()
