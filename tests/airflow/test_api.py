"""The API inside Airflow's own app."""

import gzip
import json

import pytest

from foreshock._store import open_store
from foreshock_airflow._compat import AIRFLOW_3
from support.events import rollup
from support.served import DROP, SECRET, fill

pytestmark = pytest.mark.skipif(not AIRFLOW_3, reason="Airflow 2 has no API server")
API = "/foreshock/api/v1"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from airflow.api_fastapi.app import create_app
    from fastapi.testclient import TestClient

    url = f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"
    fill(open_store(url=url))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AIRFLOW__FORESHOCK__STORE", url)
        patch.setenv("AIRFLOW__FORESHOCK__API_KEYS", "publish:p-key, read: r-key, roleless")
        yield TestClient(create_app("core"))


def token(role):
    from airflow.api_fastapi.app import get_auth_manager
    from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser

    return get_auth_manager().generate_jwt(SimpleAuthManagerUser(username="someone", role=role))


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.mark.parametrize("path", ["/foreshock/docs", "/foreshock/openapi.json", f"{API}/health", f"{API}/breaks"])
def test_every_route_needs_a_login_or_a_key(client, path):
    for headers in ({}, bearer("roleless"), bearer("a.b.c")):
        assert client.get(path, headers=headers).status_code == 401
    for headers in (bearer("r-key"), bearer(token("viewer")), {"Cookie": f"_token={token('viewer')}"}):
        assert client.get(path, headers=headers).status_code == 200
    assert client.get(path, headers=bearer(token(None))).status_code == 403


def test_only_a_publish_key_writes(client):
    secrets = (token("admin"), "r-key", "p-key")
    replies = [client.post(f"{API}/store/forget", json={"node_id": "x"}, headers=bearer(each)) for each in secrets]
    assert [reply.status_code for reply in replies] == [403, 403, 200]


def test_openlineage_events_arrive_with_a_publish_key(client):
    body = gzip.compress(json.dumps(rollup(orders="elsewhere.orders")).encode())
    sent = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    replies = [client.post(f"{API}/lineage", content=body, headers=sent | bearer(key)) for key in ("r-key", "p-key")]
    assert [reply.status_code for reply in replies] == [403, 200]
    asked = {"table": "elsewhere.orders", "column": "price", "change": "drop"}
    first = client.get(f"{API}/impact", params=asked, headers=bearer("r-key")).json()["affected_nodes"][0]
    assert (first["id"], first["verdict"]) == ("spark.etl.rollup", "breaks")


@pytest.mark.parametrize("is_parsed", [False, True])
def test_dag_permissions(client, monkeypatch, request, is_parsed):
    from airflow.api_fastapi.app import get_auth_manager

    def first():
        reply = client.get(f"{API}/impact", params=DROP, headers=bearer(token("viewer")))
        return reply.json()["affected_nodes"][0], reply.text

    if is_parsed:
        request.getfixturevalue("parsed_dag")
    assert first()[0]["id"] == SECRET
    # Airflow's simple manager has roles alone, so this stands in for one with permissions by DAG.
    manager = type(get_auth_manager())
    monkeypatch.setattr(manager, "is_authorized_dag", lambda self, *, details, **_: details.id == "report")
    node, text = first()
    assert (node["name"], node["verdict"]) == ("(hidden)", "breaks")
    assert "secret" not in text and "report.send" in text


@pytest.fixture
def parsed_dag():
    from airflow.models.dag import DagModel
    from airflow.models.dagbundle import DagBundleModel
    from airflow.utils.session import create_session

    with create_session() as session:
        session.add(DagBundleModel(name="api"))
        session.flush()
        session.add(DagModel(dag_id="secret_dag", bundle_name="api"))
    yield
    with create_session() as session:
        session.query(DagModel).filter_by(bundle_name="api").delete()
        session.query(DagBundleModel).filter_by(name="api").delete()
