"""Just past the limits that shorten an answer or make it coarser, where the others refuse a file."""

import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from cli.test_check_forms import STG, alert_map, review_of, sides
from consumers.test_metabase import card, entity, native
from foreshock._cli import main
from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._impact.locate import Locator, Remark
from foreshock._project import Project
from foreshock._report.sarif import render_sarif
from readers.handmade import model as dbt_model
from readers.handmade import put, relation, write
from support.estates import ask, model, source, verdicts, world
from support.events import ORDERS, dataset, event, rollup
from support.fuzzing import TABLES, capped, scan_of
from support.scanning import beside, scanned
from support.tied import ORDER, TEXT, schema, tied_project

QUERY = "select amount from analytics.orders"


@pytest.fixture(autouse=True)
def _cap():
    with capped():
        yield


def run(root, *arguments):
    result = CliRunner().invoke(main, [*arguments, f"--project-dir={root}"])
    assert result.exit_code == 0, result.output
    return result.output


def asked(root, name, text, question="drop orders.amount"):
    put(root / name, text)
    return ask(beside(root, scan_of(root), *TABLES), question).report()


def changes(root, old, new):
    for name, properties in (("old.json", old), ("new.json", new)):
        put(root / name, schema("Order", properties))
    return compare(*(read_contract(Source(root / name, name)) for name in ("old.json", "new.json")))


@pytest.mark.parametrize(
    ("name", "make", "most"),
    [
        ("log.csv", lambda n: "Title\n" * n + f"query_text\n{QUERY}", 7),
        ("log.jsonl", lambda n: " " * n + json.dumps({"query_text": QUERY}), (64 << 10) - 60),
    ],
)
def test_a_file_that_shows_its_kind_too_late_is_listed(tmp_path, name, make, most):
    assert asked(tmp_path, name, make(most)).affected_nodes
    assert not asked(tmp_path, name, make(most + (1 if most < 9 else 60))).affected_nodes
    write(tmp_path, dbt_model("a", "select 1 as id"))
    put(tmp_path / "foreshock.yml", f"scan: {name}")
    assert name in run(tmp_path, "scan")


def test_snippets_in_a_card(tmp_path):
    put(tmp_path / "snippet.yaml", entity("NativeQuerySnippet", "one", content="id"))
    for count, expected in ((100, []), (101, [True])):
        query = native(f"select {'{{snippet: one}} + ' * count}1 from analytics.orders")
        nodes = asked(tmp_path, "card.yaml", card("a", query)).affected_nodes
        assert ["more than 100 snippets" in each.evidence[0].message for each in nodes] == expected


@pytest.mark.slow
def test_the_sql_of_one_query_log(tmp_path):
    put(tmp_path / "log.csv", "query_text\n" + "".join(f"select 1 from t{n}_{'a' * 10**6}\n" for n in range(20)))
    found = scan_of(tmp_path)
    assert len(found.consumers) == 19
    assert "1 rare or old" in found.notes[0]


def test_passes_through_a_recursive_cte():
    names = [f"c{n}" for n in range(12)]
    first, moved = ", ".join(["fee", *["0"] * 11]), ", ".join(["0", *names[:-1]])
    sql = f"with recursive r({', '.join(names)}) as (select {first} from t union all select {moved} from r) from r"
    readers = [model(name, f"select {name} from m") for name in ("c10", "c11")]
    found = verdicts(ask(world(source("t", "fee"), model("m", sql), *readers), "logic t.fee"))
    assert found == {"m": "drifts", "c10": "drifts"}


@pytest.mark.parametrize(("count", "expected"), [(8, []), (9, ["unproven"])])
def test_forms_of_a_string(tmp_path, count, expected):
    branches = "".join(f"elif a == {n}: c = 'id + {n}'\n" for n in range(count - 2))
    code = f"if a: c = 'note'\n{branches}else: c = 'tax'\ncursor.execute(f'select {{c}} from analytics.orders')"
    assert [node.verdict for node in asked(tmp_path, "a.py", code).affected_nodes] == expected


@pytest.mark.parametrize(
    ("first", "pieces", "expected"), [("id", 3, []), ("id", 4, ["unproven"]), ("amount", 4, ["breaks"])]
)
@pytest.mark.parametrize("choice", ["'{}' if a else 'customer_id'", "'customer_id' if a else '{}'"])
def test_forms_that_multiply(tmp_path, first, pieces, expected, choice):
    columns = ", ".join(f"{{{choice.format(name)}}}" for name in [first, *["id"] * (pieces - 1)])
    found = asked(tmp_path, "a.py", f'cursor.execute(f"select {columns} from analytics.orders")')
    assert [node.verdict for node in found.affected_nodes] == expected


def test_forms_of_a_tables_name(tmp_path):
    def either(*names):
        return "".join(f"'{name}' if a == {n} else " for n, name in enumerate(names[:-1])) + repr(names[-1])

    schemas, tables = either("analytics_old", "analytics_new", "analytics"), either("orders_a", "orders_b", "orders")
    code = f"import pandas as pd\npd.read_sql_table({tables}, c, {schemas})[['amount']].to_csv('out')"
    assert [node.verdict for node in asked(tmp_path, "a.py", code).affected_nodes] == ["unproven"]


@pytest.mark.slow
def test_all_sql_for_the_frames_of_a_script(tmp_path):
    def found(outputs):
        start = (
            f"import pandas as pd\nf = pd.read_sql('select amount, id as {'a' * 500_000} from analytics.orders', c)\n"
        )
        code = start + "".join(f"f.head({n}).to_sql('t{n}', c)\n" for n in range(outputs))
        return {node.id: node.verdict for node in asked(tmp_path, "a.py", code).affected_nodes}

    assert len(found(2)) == 3
    assert found(9) == {"python.a.py": "breaks"}


@pytest.mark.parametrize(("size", "code"), [(99, "select fee from t"), ((32 << 20) + 1, None)])
def test_a_file_that_is_too_large_to_quote(tmp_path, size, code):
    put(tmp_path / "m.sql", "\nselect fee from t\n".ljust(size))
    reader = replace(model("m", "select fee from t"), source_code="")
    (found,) = Locator(str(tmp_path)).evidence([Remark(node=reader, message="Gone", name="fee")])
    assert (found.file, found.code) == ("m.sql", code)


def test_questions_of_the_offline_page(tmp_path):
    names = "adapter.get_columns_in_relation(ref('a')) | map(attribute='name') | join(', ')"
    code = "select {{ " + names + " }} from {{ ref('a') }}"
    reader = dbt_model("m", code, compiled=f"select id, fee from {relation('a')}")
    write(tmp_path, dbt_model("a", "select 1 as id, 2 as fee"), reader)
    estate = Project(tmp_path).with_contracts()[0]
    estate.rewriter = estate.rewriter.limited(1)
    found = [verdicts(ask(estate, f"drop a.{name}")) for name in ("fee", "id")]
    assert found == [{"model.shop.m": "reshaped"}, {"model.shop.m": "unproven"}]


def test_changes_after_the_most_findings_get_the_radius_of_their_table(tmp_path, monkeypatch):
    readers = {name: f"select {name} from {{{{ ref('stg') }}}}" for name in ("fee", "tax")}
    sides(tmp_path, {"stg": STG, **readers}, {"stg": STG.partition(", cast")[0], **readers})
    assert [len(radius) for _, radius in alert_map(tmp_path).values()] == [1, 1]
    monkeypatch.setattr("foreshock._impact.radius._MOST_FINDINGS_RETRACED", 0)
    assert [len(radius) for _, radius in alert_map(tmp_path).values()] == [2, 2]


@pytest.mark.parametrize(("added", "guesses"), [(50, 2), (51, 1)])
def test_guesses_at_renames(tmp_path, added, guesses):
    old = {"orderId": TEXT, "customer_name": TEXT} | {f"a{n}": {"type": "integer"} for n in range(48)}
    new = {"order_id": TEXT, "customer_names": TEXT} | {f"zz{n}": {"type": "boolean"} for n in range(added - 2)}
    assert sum(each.kind == "renamed" for each in changes(tmp_path, old, new)) == guesses


@pytest.mark.parametrize(("members", "is_paired"), [(200, True), (201, False)])
@pytest.mark.slow
def test_pairs_of_a_unions_members(tmp_path, members, is_paired):
    def union(count, last):
        return {"u": {"anyOf": [{"properties": {"id": TEXT, f"a{n}": TEXT, last: TEXT}} for n in range(count)]}}

    found = changes(tmp_path, union(200, "before"), union(members, "later"))
    assert any("before" in str(each.path) for each in found) is is_paired


@pytest.mark.parametrize("is_nested", [False, True])
def test_fields_of_a_tied_contract(tmp_path, is_nested):
    flat = {f"f{n}": TEXT for n in range(1001)}
    nested = {"deep": {"properties": {"lost": TEXT}}, "address": ORDER["address"]} if is_nested else {}
    put(tied_project(tmp_path) / "api/order.json", schema("Order", flat | nested))
    said = run(tmp_path, "impact", "order.json", "--column", "address.zip" if is_nested else "f1000", "--change=drop")
    assert ("over 1,000 fields" in said, "zips" in said) == (is_nested, is_nested)


@pytest.mark.parametrize(("later", "count"), [(49, 1), (50, 0)])
def test_different_events_of_a_run(tmp_path, later, count):
    events = [event("START", "run", 99, inputs=[dataset(ORDERS)])]
    events += [event("RUNNING", "run", n, inputs=[dataset(f"shop.raw.t{n}")]) for n in range(later)]
    found = scanned(tmp_path, {"a.jsonl": "\n".join(map(json.dumps, events))}, "openlineage")
    assert sum(node.parents.count(ORDERS) for node in found.consumers) == count


def test_failed_runs_do_not_crowd_out_the_last_complete_one(tmp_path):
    events = [rollup(minutes_ago=999), *(event("FAIL", f"r{n}", n) for n in range(401))]
    found = scanned(tmp_path, {"a.jsonl": "\n".join(map(json.dumps, events))}, "openlineage")
    assert [ORDERS in node.parents for node in found.consumers] == [True]


@pytest.mark.slow
def test_results_in_sarif():
    (found,) = render_sarif(review_of("a", 5001), lambda file, tool: file)["runs"]
    assert len(found["results"]) == 25_000
    assert "Left out for size: 5 more" in found["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]


@pytest.mark.parametrize(("count", "name", "is_noted"), [(500, "m", False), (501, "m", True), (300, "m" * 170, True)])
@pytest.mark.slow
def test_what_mermaid_draws(tmp_path, count, name, is_noted):
    readers = (dbt_model(f"{name}{n}", "select id from {{ ref('a') }}") for n in range(count))
    write(tmp_path, dbt_model("a", "select 1 as id"), *readers)
    said = run(tmp_path, "graph", "--format=mermaid")
    assert (said.count("-->"), "more than Mermaid draws" in said) == (count, is_noted)
