"""What a change to a tied contract is to the columns, and to their readers."""

import json

import pytest
from msgspec.structs import replace

from foreshock._config.contracts import ContractEntry
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._impact import World, compare
from foreshock._policy.assessment import assess
from foreshock._project.field_tracing import trace
from foreshock._project.tie_versions import Versions
from foreshock._report import describe_change
from foreshock._sql import Scopes
from support.estates import estate, model, source, verdicts

TEXT, WHOLE = {"type": "string"}, {"type": "integer", "format": "int32"}
GONE = object()


def holding(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


ORDER = {
    "id": WHOLE,
    "customerId": WHOLE,
    "total": WHOLE,
    "note": TEXT,
    "status": {"type": "string", "enum": ["open", "paid"]},
    "address": holding(zipCode=TEXT, city=TEXT),
    "extra": holding(device=TEXT, campaign={"type": "boolean"}),
    "lines": {"type": "array", "items": holding(unitPrice=WHOLE)},
    "unloaded": {"type": "number"},
}
TABLES = {
    "orders": "id bigint, customer_id bigint, total int, note text, status text, address__zip_code text, extra json",
    "orders__lines": "unit_price int",
}
MODELS = {
    "customers": "select customer_id from orders",
    "loyal": "select customer_id from customers",
    "totals": "select total + 1 as total from orders",
    "notes": "select note from orders",
    "labels": "select case status when 'open' then 1 when 'paid' then 2 end as label from orders",
    "zips": "select address__zip_code as zip from orders",
    "devices": "select extra ->> 'device' as device from orders",
    "campaigns": "select extra ->> 'campaign' as campaign from orders",
    "prices": "select unit_price from orders__lines",
}


def project(tables=TABLES, models=MODELS):
    sources = [replace(source(name, own), id=f"source.shop.raw.{name}") for name, own in tables.items()]
    ids = {each.name: each.id for each in sources} | {name: name for name in models}
    readers = (model(name, sql, parents=(ids[sql.split(" from ")[-1].split()[0]],)) for name, sql in models.items())
    return estate(*sources, *readers)


@pytest.fixture
def traced(tmp_path):
    def read(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return read_contract(Source(tmp_path / name, name))

    def run(edits=None, mended=None, tables=TABLES, models=MODELS, files=None, earlier=None, **entry):
        later = {name: each for name, each in (ORDER | (edits or {})).items() if each is not GONE}
        about = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Order"}
        files = files or {"old.json": about | holding(**ORDER), "new.json": about | holding(**later)}
        tie = ContractEntry("api", **({} if "model" in entry else {"source": "orders"}) | {"owner": "Checkout"} | entry)
        versions = Versions(tie, *(read(*each) for each in files.items()), earlier and replace(tie, **earlier))
        before, after = World(project(tables, models), Scopes(), live=False), project(tables, models | (mended or {}))
        return trace([versions], before, after, lambda seeds: compare(before, after, seeds=seeds))

    return run


def changes(traced):
    return sorted(map(describe_change, traced.outcome.changes))


LOST_CUSTOMER = {"customers": "breaks", "loyal": "blocked"}
CASES = {
    "removed": ({"customerId": GONE}, ["drop orders.customer_id"], LOST_CUSTOMER),
    "renamed": (
        {"customerId": GONE, "customerUid": WHOLE},
        ["rename orders.customer_id to customer_uid"],
        LOST_CUSTOMER,
    ),
    "spelled like its column": ({"customerId": GONE, "customer_id": WHOLE}, [], {}),
    "moved, where the loader flattens with two underscores": (
        {"customerId": GONE, "customer": holding(id=WHOLE)},
        ["rename orders.customer_id to customer__id"],
        LOST_CUSTOMER,
    ),
    "removed with its object": ({"address": GONE}, ["drop orders.address__zip_code"], {"zips": "breaks"}),
    "in no column": ({"unloaded": GONE}, [], {}),
    "added": ({"giftWrap": {"type": "boolean"}}, ["add orders.gift_wrap"], {}),
    "retyped": ({"total": TEXT}, ["retype orders.total to varchar"], {"totals": "breaks"}),
    "widened": ({"total": WHOLE | {"format": "int64"}}, ["retype orders.total to bigint"], {"totals": "reshaped"}),
    "widened within its column's type": ({"customerId": WHOLE | {"format": "int64"}}, [], {}),
    "may be null": ({"note": {"type": ["string", "null"]}}, ["change the logic of orders.note"], {"notes": "drifts"}),
    "described": ({"note": TEXT | {"description": "Free text."}}, [], {}),
    "new enum value": (
        {"status": TEXT | {"enum": ["open", "paid", "held"]}},
        ["change the logic of orders.status"],
        {"labels": "drifts"},
    ),
    "removed within JSON": (
        {"extra": holding(campaign={"type": "boolean"})},
        ["drop orders.extra.device"],
        {"devices": "drifts"},
    ),
    "added within JSON": ({"extra": holding(**ORDER["extra"]["properties"], os=TEXT)}, [], {}),
    "removed in a child table": (
        {"lines": {"type": "array", "items": holding(sku=TEXT)}},
        ["add orders__lines.sku", "drop orders__lines.unit_price"],
        {"prices": "breaks"},
    ),
    "removed with its child table": ({"lines": GONE}, ["drop orders__lines"], {"prices": "breaks"}),
}


@pytest.mark.parametrize(("edits", "expected", "affected"), CASES.values(), ids=list(CASES))
def test_a_field_changes_its_column(traced, edits, expected, affected):
    found = traced(edits)
    assert (changes(found), verdicts(found.outcome)) == (expected, affected)
    assert found.fields


def test_each_of_several_changes_has_its_own_row(traced):
    cases = ("removed", "may be null", "new enum value", "removed within JSON", "removed with its child table")
    found = traced({name: each for case in (*cases, "in no column") for name, each in CASES[case][0].items()})
    rows = assess(found.outcome, fields=found.fields)
    assert {row.fields[0].field.path[-1]: (str(row.risk), {node.id for node in row.affected}) for row in rows} == {
        "customerId": ("high", {"customers", "loyal"}),
        "note": ("high", {"notes"}),
        "status": ("medium", {"labels"}),
        "device": ("high", {"devices"}),
        "lines": ("high", {"prices"}),
        "unloaded": ("high", set()),
    }
    assert {row.producer_owner for row in rows} == {"Checkout"}


def test_a_reader_that_is_mended_with_the_contract_is_not_affected(traced):
    found = traced(CASES["renamed"][0], {"customers": "select customer_uid as customer_id from orders"})
    assert verdicts(found.outcome) == {}


def test_a_reader_may_take_up_a_field_that_is_added(traced):
    found = traced({"line2": TEXT}, {"notes": "select note, line_2 from orders"})
    assert (verdicts(found.outcome), changes(found)) == (
        {"notes": "reshaped"},
        ["add notes.line_2", "add orders.line_2"],
    )


def test_a_json_path_that_is_gone_is_objected_to_until_it_is_mended(traced):
    edits = {"extra": holding(deviceKind=TEXT, campaign={"type": "boolean"})}
    assert [(e.rule, e.id, e.fails) for e in traced(edits).objections] == [("reads-removed-field", "devices", True)]
    assert not traced(edits, {"devices": "select extra ->> 'deviceKind' as device from orders"}).objections
    both = "select coalesce(extra ->> 'deviceKind', extra ->> 'device') as device from orders"
    assert not traced(edits, {"devices": both}).objections


def test_an_override_keeps_a_column_or_shows_that_it_goes(traced):
    assert changes(traced(CASES["renamed"][0], columns={"customerUid": "customer_id"})) == []
    tables = TABLES | {"orders": f"{TABLES['orders']}, weight double"}
    gone = traced({"unloaded": GONE}, tables=tables, earlier={"columns": {"unloaded": "weight"}})
    assert changes(gone) == ["drop orders.weight"]


def test_unknown_columns_are_those_that_readers_name(traced):
    models = {"staged": "select * from orders", "customers": "select customerid from staged"}
    found = traced({"customerId": GONE}, tables={"orders": None}, models=models)
    assert (changes(found), verdicts(found.outcome)["customers"]) == (["drop orders.customerid"], "breaks")


def test_a_change_to_one_of_two_fields_that_fit_a_column_is_a_warning(traced):
    files = {"old.json": holding(userId=TEXT, user=holding(id=TEXT)), "new.json": holding(user=holding(id=TEXT))}
    found = traced(files=files, tables={"orders": "user_id text"}, models={"users": "select user_id from orders"})
    assert (changes(found), [(each.rule, each.fails) for each in found.objections]) == (
        [],
        [("ambiguous-field", False)],
    )


def test_a_recursive_definition_changes_wherever_it_has_a_column(traced):
    parent = {"$ref": "#"}
    files = {"old.json": holding(name=TEXT, parent=parent), "new.json": holding(parent=parent)}
    found = traced(files=files, tables={"orders": "name text, parent__parent__name text"}, models={})
    assert changes(found) == ["drop orders.name", "drop orders.parent__parent__name"]


def test_the_tables_of_ddl_pair_with_a_whole_source(traced):
    old = "create table orders (id bigint, note text); create table orders__lines (unit_price int); "
    new = f"{old} alter table orders rename column note to remark; drop table orders__lines;"
    found = traced(files={"old.sql": old, "new.sql": new}, source="raw")
    assert changes(found) == ["drop orders__lines", "rename orders.note to remark"]
    assert verdicts(found.outcome) == {"notes": "breaks", "prices": "breaks"}


def test_a_contract_may_be_tied_to_a_model(traced):
    assert verdicts(traced({"customerId": GONE}, model="customers").outcome) == {"loyal": "breaks"}


def test_a_struct_is_renamed_with_its_fields(traced):
    tables = {"orders": "address struct<zipCode string, city string>"}
    models = {"zips": "select address.zipCode from orders", "cities": "select address.city from orders"}
    edits = {"address": GONE, "addresses": ORDER["address"]}
    found = traced(edits, {"zips": "select addresses.zipCode from orders"}, tables, models)
    assert (changes(found), verdicts(found.outcome)) == (["rename orders.address to addresses"], {"cities": "breaks"})


def test_a_loader_that_keeps_letter_case_keeps_it_in_new_names(traced):
    found = traced(CASES["renamed"][0], tables={"orders": '"customerId" int'}, models={})
    assert changes(found) == ["rename orders.customerId to customerUid"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Order", "Purchase", []),
        ("int32 total", "string amount", ["rename orders.total to amount", "retype orders.amount to varchar"]),
    ],
)
def test_what_protobuf_renames_is_followed(traced, old, new, expected):
    text = 'syntax = "proto3"; message Order { int32 total = 1; } message Refund { bool paid = 1; }'
    assert changes(traced(files={"old.proto": text, "new.proto": text.replace(old, new)})) == expected
