import json
import random
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock._contracts.changes import FieldChangeKind
from foreshock._contracts.diff import compare
from foreshock._contracts.diff.rules import RISKS
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError, Field, Inventory, Record, Shape
from foreshock._contracts.listing import list_fields

HERE = Path(__file__).parent
CASES = yaml.safe_load((HERE / "diff_cases.yml").read_text())
TEXT, NUMBER = Shape("string"), Shape("integer")


def schema(short):
    if isinstance(short, str):
        return {"type": short}
    whole = dict(short)
    if names := short.get("properties"):
        whole["properties"] = {name.rstrip("!"): schema(each) for name, each in names.items()}
        whole |= {"type": "object", "required": [name[:-1] for name in names if name.endswith("!")]}
    if "items" in short:
        whole["items"] = schema(short["items"])
    if "oneOf" in short:
        whole["oneOf"] = list(map(schema, short["oneOf"]))
    return whole


def thing(*fields, **shapes):
    fields = (*fields, *(Field(name, shape) for name, shape in shapes.items()))
    return Shape("object", fields={field.name: field for field in fields})


def api(*records, format="OpenAPI", **shapes):
    return Inventory("api.yml", format, [*records, *(Record(name, shape) for name, shape in shapes.items())])


def told(old, new, record=None):
    return [f"{each.risk.value} {each.kind} {each.field}" for each in compare(old, new, record)]


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path):
    def read(side):
        (tmp_path / f"{side}.json").write_text(json.dumps(schema({"properties": CASES[name][side]})))
        return read_contract(Source(tmp_path / f"{side}.json", side), "json_schema")

    assert told(read("old"), read("new")) == CASES[name]["changes"]


def test_the_docs_give_every_kind_its_risk():
    page = (HERE / "../../docs/reference/contract-formats.md").read_text()
    rows = re.findall(r"^\| (high|medium|low) \| `(\w+)` \|", page, re.M)
    assert {kind: risk for risk, kind in rows} == {kind: risk.value for kind, risk in RISKS.items()}
    assert set(RISKS) == set(get_args(FieldChangeKind))


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ([Field("a", TEXT, number=1)], [Field("b", TEXT, number=1)], ["high renamed a"]),
        ([Field("a", TEXT, number=1)], [Field("a", TEXT, number=2)], ["high number_changed a"]),
        ([Field("a", TEXT, number=1)], [Field("a_2", TEXT, number=2)], ["high removed a", "low added a_2"]),
        ([Field("a", TEXT)], [Field("b", TEXT, aliases=("a",))], ["medium aliased a"]),
        ([Field("b", TEXT, aliases=("a",))], [Field("a", TEXT)], ["high renamed b"]),
        ([Field("a", TEXT)], [Field("a", TEXT, stored_names=("x",))], ["high renamed a"]),
        (
            [Field("a", TEXT)],
            [Field("b", TEXT, former_names=("a",)), Field("a", NUMBER)],
            ["high renamed a", "low added a"],
        ),
    ],
)
def test_a_certain_rename_is_no_guess(old, new, changes):
    sides = [api(**{"": thing(*fields)}) for fields in (old, new)]
    assert told(*sides) == changes
    assert not any(each.is_guess for each in compare(*sides))


def test_a_guess_says_so():
    (change,) = compare(api(R=thing(email=TEXT)), api(R=thing(email_address=TEXT)))
    assert (change.is_guess, change.to, "guess" in change.message) == (True, ("email_address",), True)


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (Shape("decimal", precision=10, scale=2), Shape("decimal", precision=12, scale=4), "type_widened"),
        (Shape("decimal", precision=10, scale=2), Shape("decimal", precision=10, scale=4), "type_narrowed"),
        (Shape("integer", maximum=2**31 - 1), Shape("decimal", precision=5), "type_narrowed"),
        (Shape("integer", maximum=2**31 - 1), Shape("decimal", precision=12, scale=2), "type_widened"),
        (Shape("decimal", precision=10, scale=2), Shape("float", precision=64), "type_changed"),
        (Shape("string", values={"A": 1}), Shape("string", values={"A": 2}), "number_changed"),
        (Shape("array", item=TEXT), Shape("array", item=replace(TEXT, nullable=True)), "nullable_changed"),
    ],
)
def test_types(old, new, kind):
    assert [each.kind for each in compare(api(R=thing(a=old)), api(R=thing(a=new)))] == [kind]


def orders(address, name="Address"):
    order = thing(billing=address, shipping=replace(address, nullable=True))
    return api(Order=order, **({name: address} if name else {}))


def test_a_listed_definition_tells_its_change_once_and_others_at_each_path():
    full, less = thing(city=TEXT, zip=TEXT), thing(zip=TEXT)
    at_paths = ["high removed Order.billing.city", "high removed Order.shipping.city"]
    assert told(orders(full), orders(less)) == ["high removed Address.city"]
    assert told(orders(full), orders(less, "Location")) == ["high removed Address.city"]
    assert told(orders(full), orders(less), "Order") == at_paths
    assert told(orders(full), orders(less, None)) == at_paths
    assert told(orders(full, None), orders(less)) == at_paths
    assert told(orders(full), orders(less, None), "Address") == ["high removed Address.city"]


@pytest.mark.parametrize(("old", "new"), [("Address", None), (None, "Address"), ("Address", "Location")])
def test_a_definition_that_is_moved_or_renamed_is_no_change(old, new):
    assert told(orders(thing(city=TEXT), old), orders(thing(city=TEXT), new)) == []


def test_a_named_enum_changes_at_the_fields_that_use_it():
    old, new = (Shape("string", values=dict.fromkeys(values)) for values in ("ab", "a"))
    sides = (api(Order=thing(status=each), Status=each) for each in (old, new))
    assert told(*sides) == ["high enum_value_removed Order.status"]
    assert told(api(Status=old), api(Status=new)) == ["high enum_value_removed Status"]


def test_a_place_that_sends_another_record_or_none():
    order, brief = thing(id=TEXT, total=NUMBER), thing(id=TEXT)
    old = api(Record("Order", order, places=("GET /a 200", "GET /b 200", "GET /c 200", "GET /c 404")))
    new = api(Record("Order", order, places=("GET /a 200",)), Record("Brief", brief, places=("GET /b 200",)))
    gone, removed = compare(old, new)
    assert (gone.kind, gone.message) == ("endpoint_removed", "is no longer sent at `GET /c 200`")
    assert removed.field == "Order.total"
    assert "GET /b 200" in removed.message


def test_a_body_that_becomes_an_array():
    order = thing(id=TEXT)
    old, new = (
        api(Record("Order", order, places=("GET / 200",), bodies={"GET / 200": body}))
        for body in (order, Shape("array", item=order))
    )
    assert told(old, new) == ["medium reshaped Order"]


def test_a_request_is_rated_as_a_response_is():
    old, new = (api(Record("In", shape, is_input=True)) for shape in (thing(a=TEXT, b=TEXT), thing(a=TEXT)))
    assert told(old, new) == told(old, new, "In") == ["high removed In.b"]
    assert compare(old, new)[0].message == "was removed (only sent to the service)"


def test_records_that_share_only_an_id_are_unrelated():
    old, new = api(Order=thing(id=TEXT, total=NUMBER)), api(User=thing(id=TEXT, email=TEXT))
    assert told(old, new) == ["high removed Order", "low added User"]


def test_a_table_is_found_by_its_name():
    old, new = (api(Record(name, thing(id=TEXT), is_table=True)) for name in ("orders", "sales"))
    assert told(old, new) == ["high renamed orders"]


def test_between_formats_absent_and_null_are_one():
    old = api(orders=thing(Field("id", TEXT, required=True), note=replace(TEXT, nullable=True)), format="SQL DDL")
    assert told(old, api(**{"": thing(id=TEXT, note=TEXT)})) == ["high required_changed orders.id"]


def test_recursion_is_cut():
    def tree(value):
        node = thing(value=value)
        node.fields["children"] = Field("children", Shape("array", item=node))
        return api(Root=thing(top=node))

    assert told(tree(TEXT), tree(NUMBER)) == ["high type_changed Root.top.value"]
    listed = {each.path: each.recursive for each in list_fields(tree(TEXT)).fields}
    assert listed == {"Root.top": False, "Root.top.value": False, "Root.top.children": True}


def nested(leaf, depth, *names):
    for _ in range(depth):
        leaf = thing(**dict.fromkeys(names, leaf))
    return api(Root=leaf)


def test_depth_needs_no_stack():
    (change,) = compare(nested(TEXT, 3000, "a"), nested(NUMBER, 3000, "a"))
    assert len(change.path) == 3000


def test_a_bomb_is_refused_even_against_itself():
    bomb = nested(TEXT, 40, "a", "b")
    with pytest.raises(ContractError, match=r"api\.yml:1: .*500,000"):
        compare(bomb, bomb)
    with pytest.raises(ContractError, match="500,000"):
        list_fields(bomb)


def test_one_record_of_a_dense_api_is_never_refused(monkeypatch):
    monkeypatch.setattr("foreshock._contracts.diff.comparison.MOST_REPEATS", 200)
    monkeypatch.setattr("foreshock._contracts.listing.MOST_REPEATS", 200)

    def dense(leaf):
        shapes = {f"R{number}": thing(id=leaf if number == 19 else TEXT) for number in range(20)}
        for shape in shapes.values():
            shape.fields.update({name: Field(name, other) for name, other in shapes.items()})
        return api(**shapes)

    assert told(dense(TEXT), dense(NUMBER)) == ["high type_changed R19.id"]
    assert "high type_changed R0.R19.id" in told(dense(TEXT), dense(NUMBER), "R0")
    assert "R0.R19.id" in [each.path for each in list_fields(dense(TEXT), "R0").fields]


def generated(seed, order=None):
    """Any graph, with cycles and sharing. `order` shuffles all whose order must not count."""
    draw = random.Random(seed)

    def mixed(items):
        return order.sample(list(items), len(items)) if order else list(items)

    kinds = ["object", "object", "object", "union", "union", "array", "map", "string", "integer", "any"]
    shapes = [Shape(draw.choice(kinds), nullable=draw.random() < 0.2) for _ in range(draw.randint(3, 12))]
    for shape in shapes:
        if shape.kind == "object":
            fields = [Field(name, draw.choice(shapes), draw.random() < 0.5) for name in "abc"[: draw.randint(0, 3)]]
            shape.fields.update((field.name, field) for field in mixed(fields))
        elif shape.kind == "union":
            shape.options += mixed(draw.sample(shapes, draw.randint(2, 3)))
        elif shape.kind in ("array", "map"):
            shape.item = draw.choice(shapes)
        elif draw.random() < 0.5:
            shape.values = dict.fromkeys(mixed(draw.sample("wxyz", 2)))
    return api(*mixed([Record(f"R{number}", each) for number, each in enumerate(draw.sample(shapes, 3))]))


@settings(max_examples=150, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 2**32))
def test_any_inventory_equals_itself_and_a_reordered_copy(seed, order):
    inventory = generated(seed)
    assert compare(inventory, inventory) == []
    assert compare(inventory, generated(seed, random.Random(order))) == []


def openapi(folder, body, **schemas):
    answer = {"description": "ok", "content": {"application/json": {"schema": body}}}
    paths = {"/orders": {"get": {"responses": {"200": answer}}}}
    document = {"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": paths}
    (folder / "api.json").write_text(json.dumps({**document, "components": {"schemas": schemas}}))
    return read_contract(Source(folder / "api.json", "api.json"))


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def holding(*names, **others):
    return {"type": "object", "properties": {**{name: {"type": "string"} for name in names}, **others}}


def test_every_spelling_of_one_body_is_the_same(tmp_path):
    order, many = holding("id", "note"), {"type": "array", "items": ref("Order")}
    spellings = [
        openapi(tmp_path, {"type": "array", "items": order}),
        openapi(tmp_path, many, Order=order),
        openapi(tmp_path, ref("Orders"), Orders=many, Order=order),
        openapi(tmp_path, many, Order={"allOf": [ref("Base"), holding("note")]}, Base=holding("id")),
    ]
    assert [told(old, new) for old in spellings for new in spellings] == [[]] * 16
    fewer = openapi(tmp_path, many, Order=holding("id"))
    assert [[each.path for each in compare(old, fewer)] for old in spellings] == [[("note",)]] * 4


def test_an_option_that_is_a_record_tells_its_change_once(tmp_path):
    old, new = (
        openapi(tmp_path, {"oneOf": [ref("Card"), ref("Bank")]}, Card=card, Bank=holding("iban"))
        for card in (holding("brand", "last4"), holding("brand"))
    )
    assert told(old, new) == ["high removed Card.last4"]


def test_a_move_out_of_a_record_that_nothing_else_uses_is_no_removal(tmp_path):
    old = openapi(tmp_path, ref("Order"), Order=holding(to=ref("Place")), Place=holding("city", "zip"))
    new = openapi(tmp_path, ref("Order"), Order=holding("city", to=ref("Place")), Place=holding("zip"))
    assert told(old, new) == ["medium reshaped Order.to.city"]


def test_an_option_listed_twice_is_one():
    twice, once = (Shape("union", options=[NUMBER, *(thing(a=TEXT) for _ in range(count))]) for count in (2, 1))
    assert told(api(R=thing(x=twice)), api(R=thing(x=once))) == []
