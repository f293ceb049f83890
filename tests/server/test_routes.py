"""The routes, in process."""

import msgspec
import pytest
from fastapi.testclient import TestClient

from foreshock._server import Caller, Keys, OwnAccess, Service, create_app
from foreshock._store import open_store
from foreshock._store.calls import NAMES, call_named
from support.served import AIRFLOW, DROP, SECRET, fill

IN_AIRFLOW = {"environment": msgspec.to_builtins(AIRFLOW)}


class Limited(OwnAccess):
    async def identify(self, request):
        return Caller(sees_dag=lambda dag_id: dag_id == "report")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    store = fill(open_store(url=f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"))
    return Service(lambda: store)


def client(service, access=None, **options):
    return TestClient(create_app(service, access or OwnAccess(), **options), base_url="http://localhost/api/v1")


@pytest.mark.parametrize(
    ("query", "depths"),
    [
        ("node=orders&depth=1", {"orders": 0, "secret_dag.secret_task": 1}),
        ("dag=report", {"report.send": 0, "ops.export": -1, "secret_dag.secret_task": -2}),
        ("node=ops.export&direction=downstream", {"ops.export": 0, "report.send": 1}),
        ("node=report.send&limit=2", {"report.send": 0, "ops.export": -1}),
    ],
)
def test_lineage(service, query, depths):
    found = client(service).get(f"/lineage?{query}").json()
    assert {node["name"]: node["depth"] for node in found["nodes"]} == depths
    assert (len(found["edges"]), found["omitted"]) == (len(depths) - 1, int("limit" in query))


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("q=ORD", [("table", "orders", None)]),
        ("q=export.stat", [("column", "ops.export", "status")]),
        ("q=send&kind=consumer", [("consumer", "report.send", None)]),
    ],
)
def test_search(service, query, found):
    matches = client(service).get(f"/search?{query}").json()["matches"]
    assert [(each["kind"], each["node"]["name"], each["column"]) for each in matches] == found


@pytest.mark.parametrize("path", ["/impact", "/impact?table=orders&colum=id", "/lineage", "/search?q=+"])
def test_bad_questions_are_refused(service, path):
    assert client(service).get(path).json()["code"] == "bad_input"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/impact?table=orders&column=status&change=drop", None),
        ("/impact?table=orders&column=status&change=logic", None),
        ("/impact?table=ops.sekret_table", None),
        ("/lineage?node=orders&depth=9", None),
        ("/lineage?dag=sekret_dag", None),
        ("/search?q=ecre", None),
        ("/search?q=export", None),
        ("/breaks", None),
        *((f"/store/{name}", IN_AIRFLOW) for name in ("consumers", "producers", "latest_runs", "open_breaks")),
    ],
)
def test_nothing_of_a_hidden_dag_leaks(service, path, body):
    everyone, limited = (
        client(service, access).request("POST" if body else "GET", path, json=body) for access in (None, Limited())
    )
    assert "secret" in everyone.text
    assert "secret" not in limited.text and limited.status_code < 500


def test_hidden_consumers_still_count(service):
    everyone, limited = (
        client(service, access).get("/impact", params=DROP).json()["affected_nodes"] for access in (None, Limited())
    )
    assert [node["verdict"] for node in limited] == [node["verdict"] for node in everyone]
    assert (everyone[0]["id"], limited[0]["name"], limited[0]["verdict"]) == (SECRET, "(hidden)", "breaks")
    assert limited[-1]["name"] == "report.send" and limited[0]["id"] in limited[-1]["via"]
    assert client(service, Limited()).get("/lineage", params={"node": SECRET}).status_code == 404


def test_only_a_publish_key_writes(service):
    keyed = client(service, OwnAccess(Keys(["r"], ["p"])))
    assert {keyed.get(path, headers={"Authorization": "Bearer x"}).status_code for path in ("/docs", "/no")} == {401}
    assert keyed.get("/docs", auth=("anyone", "r")).status_code == 200
    writes = {"record", "publish", "report_run", "forget", "update_breaks", "swap_notices"}
    for key, expected in (("r", writes), ("p", set())):
        replies = {n: keyed.post(f"/store/{n}", json={}, headers={"Authorization": f"Bearer {key}"}) for n in NAMES}
        assert {name for name, reply in replies.items() if reply.status_code == 403} == expected


def test_other_sites_pages_are_refused_without_a_key(service):
    assert client(service).get("/health", headers={"Host": "localhost.example.com"}).status_code == 403
    assert client(service).get("/health", headers={"Host": "[::1]:8765"}).status_code == 200
    assert (
        client(service).post("/store/version", content="{}", headers={"Content-Type": "text/plain"}).status_code == 415
    )


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(100, 200), (101, 413)])
def test_body_size(service, chunked, size, status):
    body = b"{}".ljust(size)
    sent = {"content": iter([body]) if chunked else body, "headers": {"Content-Type": "application/json"}}
    assert client(service, most_body_bytes=100).post("/store/version", **sent).status_code == status


def test_a_crash_tells_no_secret(caplog):
    def crash():
        raise RuntimeError("postgresql://me:" + "hunter2@db with " + "the-key")

    reply = client(Service(crash), OwnAccess(Keys(["the-key"]))).get("/breaks", auth=("", "the-key"))
    assert reply.status_code == 500 and "postgresql://me:***@db with ***" in caplog.text
    assert "hunter2" not in reply.text and "the-key" not in caplog.text


def test_docs_describe_every_route_and_load_nothing(service):
    document, page = client(service).get("/openapi.json").json(), client(service).get("/docs").text
    private = {path for path, verbs in document["paths"].items() if all("x-internal" in it for it in verbs.values())}
    assert {path.split("/")[3] for path in private} == {"explorer", "store"}
    assert {path for path in document["paths"] if path not in page} == private and "/api/v1/impact" in page
    assert all(call_named(name).arguments.__name__ in document["components"]["schemas"] for name in NAMES)
    assert "<script" not in page and "://" not in page
