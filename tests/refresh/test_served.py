"""The plan over the REST API."""

import pytest
from fastapi.testclient import TestClient

from foreshock import LineageClient
from foreshock._server import Caller, OwnAccess, Service, create_app
from foreshock._store import open_store
from foreshock._store.link import Link
from support.estates import columns, model, source
from support.served import AIRFLOW, DBT, task


class SeesNoDag(OwnAccess):
    async def identify(self, request):
        return Caller(sees_dag=lambda dag_id: False)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    def table(name, sql, **facts):
        return model(name, sql, relation=("shop", "prod", name), columns=columns("id, a, b"), dialect="duckdb", **facts)

    kept = {"materialization": "incremental", "on_schema_change": "append_new_columns"}
    nodes = [
        table("orders", "select 1 as id, 1 as a, 1 as b", materialization="table"),
        table("by_a", "select id, a, 0 as b from shop.prod.orders", parents=("orders",), **kept),
        table("by_b", "select id, 0 as a, b from shop.prod.orders", parents=("orders",), **kept),
        source("landed", "id, a, b"),
        table("copied", "select * from landed", parents=("landed",), **kept),
    ]
    store = open_store(url=f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db")
    store.record(DBT, nodes, "run", is_production=True)
    job = task("secret_dag", "copy", "insert into landed select id, a, b from shop.prod.orders")
    store.publish(AIRFLOW, "airflow.secret_dag", [job], "1")
    return Service(lambda: store)


def ask(monkeypatch, service, access, *question, **options):
    monkeypatch.setattr(Link, "_client", lambda _: TestClient(create_app(service, access)))
    return LineageClient(url="http://localhost").impact_analysis(*question, **options)


def test_the_remote_client_sends_several_columns_and_additive(monkeypatch, service):
    def plan(*question, **options):
        return ask(monkeypatch, service, OwnAccess(), "orders", *question, **options).refresh

    assert [drop.id for drop in plan("a").drop] == ["by_a", "copied"]
    assert [drop.id for drop in plan(["a", "b"], 1).drop] == ["by_a", "by_b", "copied"]
    assert plan(additive=True).absorbs == ["by_a", "by_b", "copied"]
    assert plan(change="add") == plan(additive=True)


def test_a_hidden_task_is_in_the_plan_without_its_name(monkeypatch, service):
    everyone, limited = (ask(monkeypatch, service, each, "orders").refresh for each in (OwnAccess(), SeesNoDag()))
    assert "secret_dag.copy" in everyone.warnings[0]
    assert "secret" not in repr(limited)
    assert (limited.drop, limited.commands) == (everyone.drop, everyone.commands)
