"""The page and its routes, in process."""

import base64
import hashlib
import json
import re

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from msgspec.structs import replace

from foreshock._explorer.page import page
from foreshock._server import Caller, OwnAccess, Service, create_app
from foreshock._store import TaskRun, open_store
from foreshock.errors import ForeshockError
from support.estates import columns
from support.served import AIRFLOW, DBT, DROP, SECRET, fill

STATUS = json.dumps([{"node": "orders", "column": "status"}])


class Limited(OwnAccess):
    async def identify(self, request):
        return Caller(sees_dag=lambda dag_id: dag_id == "report")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    store = fill(open_store(url=f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"))
    orders = store.baseline(DBT)["orders"].node
    store.record(DBT, [replace(orders, columns=columns("id text, status, note"))], "second", is_production=True)
    store.report_run(AIRFLOW, TaskRun(node_id=SECRET, run_id="secret_run", state="success", built=("orders",)))
    return Service(lambda: store)


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    (tmp_path / "explorer.js").write_text('let a = "</SCRIPT><!--\0";' + " " * 60_000)
    (tmp_path / "explorer.css").write_text("a {}")
    (tmp_path / "NOTICES.txt").write_text("Copyright </template><b>")
    monkeypatch.setenv("_FORESHOCK_EXPLORER_BUNDLE", str(tmp_path))
    return tmp_path


def ask(service, path, access=None, **params):
    client = TestClient(create_app(service, access or OwnAccess()), base_url="http://localhost/api/v1")
    return client.get(path, params=params)


def test_the_page_works_under_a_prefix(service, bundle):
    host = FastAPI()
    host.mount("/team/foreshock", create_app(service, OwnAccess(), airflow="../"))
    client = TestClient(host, base_url="http://localhost")
    reply = client.get("/team/foreshock?node=orders")
    boot = json.loads(re.search(r'id="boot">(.*?)</script>', reply.text)[1])
    assert boot["airflow"] == "../" and client.get(reply.url.join(f"{boot['api']}/explorer/overview")).json()["nodes"]
    assert reply.headers["content-security-policy"] == "frame-ancestors 'self'"
    assert reply.headers["content-encoding"] == "gzip"


def test_text_cannot_leave_its_place_in_the_page(bundle):
    boot = {"mode": "offline", "snapshot": "</script><script>alert(1)</script><!--"}
    html = page(boot, "</title><b>")
    data, script = re.findall(r"<script[^>]*>(.*?)</script>", html, re.DOTALL | re.IGNORECASE)
    assert json.loads(data) == boot and "<b>" not in html and "<!--" not in html and "\0" not in html
    assert f"script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}';" in html
    assert "connect-src 'none'" in html


def test_a_missing_bundle_is_named(bundle):
    (bundle / "explorer.js").unlink()
    with pytest.raises(ForeshockError, match=r"explorer\.js"):
        page({}, "")


def test_detail_has_history_and_the_latest_run(service):
    found = ask(service, "/explorer/detail", node="orders", chosen=STATUS).json()
    steps = [(each["run_id"], each["added"], each["retyped"]) for each in found["history"]]
    assert steps == [("second", ["note"], ["id"]), ("run", ["id", "status"], [])]
    assert (found["latest_run"]["run_id"], found["latest_run"]["dag_id"]) == ("secret_run", "secret_dag")
    assert found["highlights"] == [{"line": 1, "role": "value"}]


def test_a_break_holds_the_dags_below_it(service):
    (found,) = ask(service, "/explorer/breaks").json()
    assert (found["node"]["id"], found["dags"]) == (SECRET, ["report", "secret_dag"])


@pytest.mark.parametrize(
    ("path", "params"),
    [
        ("overview", {}),
        ("breaks", {}),
        ("paths", {"chosen": STATUS, "depth": 9}),
        ("paths", {"chosen": json.dumps([{"node": "airflow.report.send", "column": "status"}]), "depth": 9}),
        ("paths", {"chosen": json.dumps([{"node": SECRET, "column": "secret_column"}])}),
        ("detail", {"node": "orders"}),
    ],
)
def test_nothing_of_a_hidden_dag_leaks(service, path, params):
    everyone, limited = (ask(service, f"/explorer/{path}", access, **params) for access in (None, Limited()))
    assert "secret" in everyone.text
    assert "secret" not in limited.text and limited.status_code == 200


def test_a_hidden_node_keeps_its_stand_in_from_one_answer_to_the_next(service):
    nodes = ask(service, "/explorer/overview", Limited()).json()["nodes"]
    (hidden,) = (node["id"] for node in nodes if node["parents"] == ["orders"])
    assert ask(service, "/impact", Limited(), **DROP).json()["affected_nodes"][0]["id"] == hidden
    assert ask(service, "/explorer/paths", Limited(), chosen=STATUS).json()[0]["to"]["node"] == hidden
    assert "may not see" in ask(service, "/explorer/detail", Limited(), node=hidden).json()["doubt"]
    assert ask(service, "/explorer/detail", Limited(), node=SECRET).status_code == 404


@pytest.mark.parametrize("params", [{}, {"chosen": "orders"}, {"chosen": "[1]"}, {"chosen": "[]", "depth": -1}])
def test_bad_questions_are_refused(service, params):
    assert ask(service, "/explorer/paths", **params).json()["code"] == "bad_input"
