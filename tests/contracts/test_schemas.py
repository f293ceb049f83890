import json
import re
from pathlib import Path

import pytest
import yaml

from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

CASES = yaml.safe_load((Path(__file__).parent / "schema_cases.yml").read_text())
TEXT = {"type": "string"}


def read(folder, content, name="a.json"):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return read_contract(Source(folder / name, name))


def described(shape):
    words = [shape.kind + "?" * shape.nullable, "|".join(sorted(map(described, shape.options)))]
    fields = [f"{name}{'!' * each.required}:{described(each.shape)}" for name, each in sorted(shape.fields.items())]
    words += [fields and "{" + " ".join(fields) + "}", shape.item and f"<{described(shape.item)}>"]
    facts = {name: getattr(shape, name) for name in ("minimum", "maximum", "precision", "length", "remote")}
    facts |= {"values": ",".join(sorted(shape.values or ())), **shape.meaning, **shape.limits}
    return " ".join(filter(None, [*words, *(f"{key}={value}" for key, value in facts.items() if value)]))


def ref(name, folder="components/schemas"):
    return {"$ref": f"#/{folder}/{name}"}


def body(schema):
    return {"content": {"application/json": {"schema": schema}}}


@pytest.mark.parametrize("expected", CASES["types"])
def test_each_spelling_of_a_type_reads_alike(tmp_path, expected):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/text.yml").write_text("type: string")
    (tmp_path / "parts/all.json").write_text('{"a/b": {"$ref": "text.yml"}}')
    for schema in CASES["types"][expected]:
        (record,) = read(
            tmp_path, {"properties": {"x": schema}, "$defs": {"Text": {"$anchor": "text", **TEXT}}}
        ).records
        assert described(record.shape.fields["x"].shape) == expected, schema


@pytest.mark.parametrize("expected", CASES["faults"])
def test_an_invalid_schema_is_refused(tmp_path, expected):
    with pytest.raises(ContractError, match=re.escape(f"a.yml:{expected}")):
        read(tmp_path, CASES["faults"][expected], "a.yml")


def test_an_id_names_a_local_file_and_other_addresses_are_only_noted(tmp_path):
    (tmp_path / "b.json").write_text('{"properties": {\n"c": {"type": "string", "deprecated": true}}}')
    properties = {"b": {"$ref": "https://example.com/s/b.json"}, "far": {"$ref": "../far.json"}}
    inventory = read(tmp_path, {"$id": "https://example.com/s/a.json", "properties": properties})
    field = inventory.records[0].shape.fields["b"].shape.fields["c"]
    assert (field.file, field.line, field.stability) == ("b.json", 2, "deprecated")
    assert inventory.notes == ["The remote reference https://example.com/far.json was not fetched."]
    assert [Path(file).name for file in inventory.files] == ["a.json", "b.json"]


def test_cycles_and_long_chains_end(tmp_path):
    chain = {f"N{n}": {"properties": {"next": ref(f"N{(n + 1) % 1500}", "$defs")}} for n in range(1500)}
    pets = {name: {"allOf": [ref("Pet", "$defs"), {"properties": {name: TEXT}}]} for name in ("Cat", "Dog")}
    pets["Pet"] = {"properties": {"id": TEXT}, "oneOf": [ref(name, "$defs") for name in pets]}
    shapes = {record.name: record.shape for record in read(tmp_path, {"$defs": chain | pets}).records}
    assert shapes["N1499"].fields["next"].shape is shapes["N0"]
    assert described(shapes["Cat"]) == "object {Cat:string id:string}"
    assert set(shapes["Pet"].options) == {shapes["Cat"], shapes["Dog"]}


def test_unions_that_multiply_are_refused(tmp_path):
    choices = [{"oneOf": [{"properties": {f"{side}{n}": TEXT}} for side in "abcdefghij"]} for n in range(9)]
    with pytest.raises(ContractError, match="limit of 5,000 alternatives"):
        read(tmp_path, {"allOf": choices})


def test_openapi_records_know_where_they_are_sent(tmp_path):
    thing = {"properties": {"id": TEXT, "password": {"writeOnly": True}}}
    post = {"requestBody": body(ref("Draft")), "responses": {"201": body(ref("Order")), "404": body(thing)}}
    paths = {
        "/v1.0/orders/{id}": {"post": post},
        "/orders": {"get": {"responses": {"200": body({"type": "array", "items": ref("Order")})}}},
    }
    api = {"openapi": "3.1.0", "paths": paths, "webhooks": {"order.paid": {"post": {"requestBody": body(thing)}}}}
    api["components"] = {"schemas": dict.fromkeys(("Order", "Draft", "Unused"), thing)}
    found = {each.name: (each.places, each.is_input, list(each.shape.fields)) for each in read(tmp_path, api).records}
    assert found == {
        "Order": (("GET /orders 200", "POST /v1.0/orders/{} 201"), False, ["id"]),
        "Draft": (("POST /v1.0/orders/{} request",), True, ["id", "password"]),
        "Unused": ((), False, ["id"]),
        "post_v1_0_orders_id_404": (("POST /v1.0/orders/{} 404",), False, ["id"]),
        "order_paid": (("POST webhook order.paid",), False, ["id"]),
    }


def test_swagger_is_read(tmp_path):
    put = {"parameters": [{"in": "body", "schema": ref("In", "definitions")}], "responses": {"200": {"schema": TEXT}}}
    api = {"swagger": "2.0", "paths": {"/a": {"put": put}}, "definitions": {"In": {"properties": {"a": TEXT}}}}
    assert [(each.name, each.is_input) for each in read(tmp_path, api).records] == [("In", True), ("put_a", False)]


def test_a_specification_may_be_split_anywhere(tmp_path):
    (tmp_path / "get.json").write_text(json.dumps({"responses": {"200": body({"$ref": "all.yml#/Order"})}}))
    (tmp_path / "all.yml").write_text("Order: {properties: {id: {type: string}}}")
    api = {"openapi": "3.0.3", "paths": {"/a": {"get": {"$ref": "get.json"}}}}
    (record,) = read(tmp_path, api | {"components": {"schemas": {"$ref": "all.yml"}}}).records
    assert (record.name, record.places, record.file) == ("Order", ("GET /a 200",), "all.yml")


def test_moving_a_definition_is_no_change(tmp_path):
    order = {"properties": {"id": TEXT}, "required": ["id"]}
    (tmp_path / "order.json").write_text(json.dumps(order))

    def api(schema, status=TEXT, **components):
        responses = {"200": body({"type": "array", "items": schema}), "201": body(schema)}
        post = {"parameters": [{"in": "query", "schema": status}], "requestBody": body(schema), "responses": responses}
        return read(
            tmp_path, {"openapi": "3.1.0", "paths": {"/a": {"post": post}}, "components": {"schemas": components}}
        )

    forms = [api(order), api({"$ref": "order.json"}), api(ref("Order"), ref("Status"), Order=order, Status=TEXT)]
    assert [change for old in forms for new in forms for change in compare(old, new)] == []
    for old in forms:
        found = {change.path for change in compare(old, api({"properties": {"n": {}}})) if change.kind == "removed"}
        assert found == {("id",)}


def orders_api(secrets, is_returned):
    hidden = dict.fromkeys(secrets, TEXT | {"writeOnly": True})
    schemas = {"Order": {"properties": {"card": ref("Card"), **hidden}}, "Card": {"properties": {"id": TEXT, **hidden}}}
    post = {"requestBody": body(ref("Order")), "responses": {"201": body(ref("Order")) if is_returned else {}}}
    return {"openapi": "3.1.0", "paths": {"/a": {"post": post}}, "components": {"schemas": schemas}}


@pytest.mark.parametrize(("was_returned", "is_returned"), [(False, False), (False, True), (True, True)])
def test_a_request_is_compared_with_a_request(tmp_path, was_returned, is_returned):
    old = read(tmp_path, orders_api(["pin"], was_returned))
    assert compare(old, read(tmp_path, orders_api(["pin"], is_returned))) == []
    changes = compare(old, read(tmp_path, orders_api([], is_returned)))
    assert [(each.field, each.risk) for each in changes] == [("Card.pin", "high"), ("Order.pin", "high")]


@pytest.mark.parametrize("key", ["paths", "requestBody", "responses", "content", "schema", "components", "properties"])
def test_a_misspelt_key_is_not_every_field_removed(tmp_path, key):
    text = json.dumps(orders_api([], is_returned=True)).replace(f'"{key}"', f'"{key[:2]}{key[3:]}"')
    with pytest.raises(ContractError, match=f"a.json:1: unknown key .* Did you mean `{key}`"):
        read(tmp_path, text)


@pytest.mark.parametrize("key", ["minProperties", "maxProperties", "x-properties", "propertyOrder"])
def test_a_like_keyword_is_no_slip(tmp_path, key):
    assert list(read(tmp_path, {"properties": {"a": {"type": "object", key: 1}}}).records[0].shape.fields) == ["a"]
