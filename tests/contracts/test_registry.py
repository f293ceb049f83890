import json

import pytest

from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError


def read(folder, name, content=None):
    if content is not None:
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return read_contract(Source(folder / name, name))


def avro(name, **fields):
    return json.dumps({"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]})


def confluent(subject, schema, version=1, **more):
    return {"subject": subject, "version": version, "id": 7, "schema": schema, **more}


ORDER = avro("Order", id="long")


@pytest.mark.parametrize(
    "export",
    [
        confluent("orders-value", ORDER),
        {"schema": ORDER},
        [confluent("orders-value", ORDER, 10), confluent("orders-value", avro("Order"), 9)],
        {"SchemaArn": "arn:aws:glue:::schema/shop/orders", "DataFormat": "AVRO", "SchemaDefinition": ORDER},
        {"artifactId": "orders", "artifactType": "AVRO", "firstVersion": {"content": {"content": ORDER}}},
        f"name: projects/shop/schemas/orders\ntype: AVRO\ndefinition: |\n  {ORDER}\n",
    ],
)
def test_an_export_equals_its_schema(tmp_path, export):
    exported = read(tmp_path, "export", export)
    assert list(exported.records[0].shape.fields) == ["id"]
    assert compare(read(tmp_path, "plain.avsc", ORDER), exported) == []


@pytest.mark.parametrize(
    ("language", "name", "main", "part"),
    [
        ("AVRO", "Address", avro("Order", to="Address"), avro("Address", city="string")),
        (
            "JSON",
            "address.json",
            '{"type": "object", "properties": {"to": {"$ref": "address.json"}}}',
            '{"type": "object", "properties": {"city": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"type": "string"}}}',
        ),
        (
            "PROTOBUF",
            "address.proto",
            'syntax = "proto3"; import "address.proto"; message Order { Address to = 1; }',
            'syntax = "proto3"; message Address { string city = 1; }',
        ),
    ],
)
def test_a_reference_is_resolved_or_named(tmp_path, language, name, main, part):
    references = [{"name": name, "subject": "address", "version": 1}]
    alone = read(tmp_path, "order.json", confluent("orders", main, schemaType=language, references=references))
    assert alone.records[0].shape.fields["to"].shape.remote
    assert "version 1 of the subject `address`" in alone.notes[0]

    (tmp_path / "part.json").write_text(json.dumps(confluent("address", part, schemaType=language)))
    whole = read(tmp_path, "order.json")
    city = whole.records[0].shape.fields["to"].shape.fields["city"]
    assert (city.shape.kind, whole.notes) == ("string", [])


def test_a_folder_names_records_by_subject_and_hides_no_damaged_export(tmp_path):
    (tmp_path / "1.json").write_text(json.dumps(confluent("orders", ORDER)))
    (tmp_path / "2.json").write_text(json.dumps(confluent("refunds", avro("Refund", id="long"))))
    assert [record.name for record in read(tmp_path, ".").records] == ["orders", "refunds"]
    (tmp_path / "2.json").write_text('{"subject": "ref')
    with pytest.raises(ContractError, match=r"2\.json:1: it is not valid JSON"):
        read(tmp_path, ".")


@pytest.mark.parametrize(
    ("export", "said"),
    [
        (confluent("a", ORDER[:-9]), ":5: in the schema that it holds, line 1: it is not valid JSON"),
        (confluent("a", avro("A", id="lng")), ":5: `lng` is not an Avro type"),
        (confluent("a", "\nmessage A {", schemaType="PROTOBUF"), ":5: in the schema that it holds, line 2: "),
        (confluent("a", ORDER, schemaType="XSD"), ":6: `XSD` is not read"),
        (confluent("a", ""), ":5: this export holds no schema"),
        ([confluent("a", ORDER), {"error_code": 40401}], ":8: this entry is not a registry's export"),
    ],
)
def test_damaged_exports(tmp_path, export, said):
    with pytest.raises(ContractError, match=f"a.json{said}"):
        read(tmp_path, "a.json", export)


def test_a_second_subject_leaves_the_first_paired(tmp_path):
    old = read(tmp_path, "old.json", [confluent("orders", ORDER)])
    both = [confluent("orders", avro("Order", id="long", n="int")), confluent("refunds", avro("Refund", sum="int"))]
    changes = compare(old, read(tmp_path, "new.json", both))
    assert [(change.field, change.kind) for change in changes] == [("n", "added"), ("refunds", "added")]
