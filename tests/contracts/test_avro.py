import json

import fastavro
import pytest
import yaml

from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError


def read(folder, name, schema=None):
    if schema is not None:
        (folder / name).write_text(schema if isinstance(schema, str) else json.dumps(schema, indent=1))
    return read_contract(Source(folder / name, name))


def record(name, *fields, **more):
    return {"type": "record", "name": name, "namespace": "shop", "fields": list(fields), **more}


def field(kind, name="a", **more):
    return {"name": name, "type": kind, **more}


def logical(name, kind="long", **more):
    return {"type": kind, "logicalType": name, **more}


def enum(*symbols):
    return {"type": "enum", "name": "State", "symbols": list(symbols), "default": symbols[0]}


ADDRESS = record("Address", field("string", "city", doc="Where."))
REST = (field(["null", "Order"], "parent", default=None), field({"type": "map", "values": ["int", "string"]}, "tags"))
WHOLE = record("Order", field(ADDRESS, "address"), *REST)
REFERRING = record("Order", field("Address", "address"), *REST)


def test_a_schema_is_one_unnamed_record(tmp_path):
    [order] = read(tmp_path, "order.avsc", WHOLE).records
    address, parent, tags = order.shape.fields.values()
    assert order.name == ""
    assert (address.required, address.line, address.shape.fields["city"].description) == (True, 7, "Where.")
    assert (parent.required, parent.shape.nullable, parent.default) == (False, True, "null")
    assert parent.shape.fields is order.shape.fields
    assert [option.kind for option in tags.shape.item.options] == ["integer", "string"]


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("beside.avsc", REFERRING),
        ("list.json", [REFERRING, ADDRESS]),
        ("saved.yml", yaml.safe_dump(WHOLE)),
        ("shop.avpr", {"protocol": "Shop", "types": [ADDRESS, REFERRING], "messages": {}}),
        ("commented.avsc", f"/* A licence,\n on two lines. */\n{json.dumps(WHOLE)} // The end."),
        ("data.avro", None),
    ],
)
def test_other_forms_are_no_change(tmp_path, name, schema):
    (tmp_path / "a_damaged.avsc").write_text("{")
    (tmp_path / "address.avsc").write_text(json.dumps(ADDRESS))
    with (tmp_path / "data.avro").open("wb") as file:
        fastavro.writer(file, WHOLE, [])
    assert compare(read(tmp_path, "whole.avsc", WHOLE), read(tmp_path, name, schema)) == []


def test_a_folder_names_its_records(tmp_path):
    (tmp_path / "order.avsc").write_text(json.dumps(REFERRING))
    (tmp_path / "address.avsc").write_text(json.dumps(ADDRESS))
    assert [each.name for each in read(tmp_path, ".").records] == ["Address", "Order"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (field("int"), field({"type": "int"}), set()),
        (field(["null", "int"]), field(["int", "null"]), set()),
        (field("int"), field("long"), {("type_widened", "medium")}),
        (field("double"), field("float"), {("type_narrowed", "high")}),
        (field("int"), field(["int", "string"]), {("type_widened", "medium")}),
        (field(logical("timestamp-millis")), field(logical("timestamp-micros")), {("meaning_changed", "high")}),
        (field(logical("timestamp-millis")), field(logical("local-timestamp-millis")), {("meaning_changed", "high")}),
        (
            field(logical("decimal", "bytes", precision=9, scale=2)),
            field(logical("decimal", "bytes", precision=12, scale=2)),
            {("type_widened", "medium")},
        ),
        (field(enum("A", "B")), field(enum("A")), {("enum_value_removed", "high")}),
        (field(enum("A", "B")), field(enum("A", "C", "B")), {("enum_value_added", "medium")}),
        (field("int"), field("int", "b", aliases=["a"]), {("aliased", "medium")}),
    ],
)
def test_changes(tmp_path, old, new, expected):
    changes = compare(read(tmp_path, "old.avsc", record("R", old)), read(tmp_path, "new.avsc", record("R", new)))
    assert {(change.kind, change.risk) for change in changes} == expected


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        (record("R", field("strng")), ":8: `strng` is not an Avro type"),
        (record("R", field("int"), field("long")), ":11: `R` has two fields named `a`"),
        (record("R", field("int", default="x")), ":9: it is not valid Avro: Default value"),
        (record("R", field([None, "int"])), ':9: .* needs quotes: "null"'),
        (record("R", field({"type": "array"})), ":8: `items` is missing"),
        (record("R", field(enum("A", "A"))), ":11: it is not valid Avro"),
        (record("R", field(logical("decimal", "bytes", precision=2, scale=3))), ":10: it is not valid Avro"),
        (record("R", {"name": "a"}), ":6: `type` is missing"),
        ({"type": "record", "name": "R"}, ":1: `fields` is missing"),
        ({"type": "record", "name": "R", "fields": {}}, ":4: `fields` must be a list"),
        ([], ":1: it holds no Avro schema"),
    ],
)
def test_damaged_files(tmp_path, schema, said):
    with pytest.raises(ContractError, match=f"a.avsc{said}"):
        read(tmp_path, "a.avsc", schema)


def test_a_bare_type_that_becomes_nullable(tmp_path):
    [change] = compare(read(tmp_path, "old.avsc", ["int"]), read(tmp_path, "new.avsc", ["int", "null"]))
    assert change.kind == "nullable_changed"


def test_a_lost_definition_is_not_taken_from_the_other_version(tmp_path):
    read(tmp_path, "old.avsc", WHOLE)
    with pytest.raises(ContractError, match="`Address` is not an Avro type"):
        read(tmp_path, "new.avsc", REFERRING)
