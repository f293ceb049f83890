import subprocess
import sys

import pytest

from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

PROTO3 = 'syntax = "proto3";\n'


def read(folder, files, name=None, **options):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    name = name or next(iter(files))
    return read_contract(Source(folder / name, name, **options))


def fields_of(inventory, record):
    return next(each for each in inventory.records if each.name == record).shape.fields


ORDER = """\ufeffsyntax = "proto3";
package shop.v1;
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/api/annotations.proto"; // import "only/a/comment.proto";
import "google/type/money.proto";
import "shop/common/address.proto";
message Order {
  option (google.api.resource) = { type: "a;b" pattern: ["x", "y"] };
  reserved 20, 21;
  // What the customer sees.
  string order_id = 1 [(buf.validate.field).string = {in: ["a", "b"]}, json_name = "id", (x) = 1];
  optional int32 rank = 2 [deprecated = true];
  google.protobuf.Timestamp placed_at = 3 [(google.api.field_behavior) = REQUIRED];
  google.protobuf.Int64Value cents = 4;
  map<string, Line> lines = 5;
  repeated Order parts = 6;
  oneof payment { string card = 7; }
  State state = 8;
  common.Address address = 9;
  google.type.Money total = 10;
  message Line { uint32 count = 1; }
  enum State { OPEN = 0; PAID = 4; }
}
service Orders { rpc Get(elsewhere.Request) returns (Order) { option (google.api.http) = {get: "/v1/{id}"}; } }
""".replace("\n", "\r\n")
ADDRESS = PROTO3 + "package shop.common; message Address { string city = 1; } message Unused {}"


def test_a_file_as_services_write_it(tmp_path):
    inventory = read(tmp_path, {"proto/shop/v1/order.proto": ORDER, "proto/shop/common/address.proto": ADDRESS})
    fields = fields_of(inventory, "Order")
    assert [record.name for record in inventory.records] == ["Order", "Order.Line", "Order.State", "Address"]
    first = fields["order_id"]
    assert (first.description, first.stored_names, first.line) == ("What the customer sees.", ("id",), 12)
    assert [name for name, field in fields.items() if field.shape.nullable] == [
        "rank", "placed_at", "cents", "card", "total",
    ]  # fmt: skip
    assert fields["rank"].stability == "deprecated"
    assert (fields["placed_at"].shape.kind, fields["cents"].shape.maximum) == ("timestamp", 2**63 - 1)
    assert fields["lines"].shape.item.fields["count"].shape.minimum == 0
    assert fields["parts"].shape.item.fields is fields
    assert fields["state"].shape.values == {"OPEN": 0, "PAID": 4}
    assert fields["address"].shape.fields["city"].file == "proto/shop/common/address.proto"
    assert fields["total"].shape.remote == "google.type.Money"
    assert [note.split("`")[1] for note in inventory.notes] == [
        "google/api/annotations.proto",
        "google/type/money.proto",
    ]
    assert len(inventory.files) == 2


def test_imports_by_buf_modules_and_import_paths(tmp_path):
    files = {
        "api/a.proto": PROTO3 + 'import "b.proto"; import "c.proto"; message A { B b = 1; C c = 2; }',
        "buf.yaml": "version: v2\nmodules: [{path: api}, {path: lib}]",
        "lib/b.proto": PROTO3 + "message B {}",
        "far/c.proto": PROTO3 + "message C {}",
    }
    inventory = read(tmp_path, files, import_paths=(tmp_path / "far",))
    assert [record.name for record in inventory.records] == ["A", "B", "C"]


def test_a_folder_of_every_syntax(tmp_path):
    files = {
        "p/v1.proto": "package v1; message M { required int32 a = 1; optional int32 b = 2 [default = 7];"
        " extensions 9; } extend M { optional string c = 9; }",
        "p/v2.proto": 'edition = "2023"; package v2; message M { int32 a = 1 [features.field_presence'
        " = LEGACY_REQUIRED]; int32 b = 2; int32 c = 3 [features.field_presence = IMPLICIT]; }",
        "p/v3.proto": 'edition = "2024"; package v3; export message N { int32 a = 1; }',
    }
    inventory = read(tmp_path, files, "p")
    presence = {
        record.name: [(field.required, field.shape.nullable) for field in record.shape.fields.values()]
        for record in inventory.records
    }
    assert presence == {
        "v1.M": [(True, False), (False, True), (False, True)],
        "v2.M": [(True, False), (False, True), (False, False)],
        "N": [(False, True)],
    }
    assert fields_of(inventory, "v1.M")["b"].default == "7"


def test_a_descriptor_set_and_a_message_moved_to_an_import_are_no_change(tmp_path):
    whole = read(tmp_path, {"one.proto": PROTO3 + "message A { B b = 1; } message B { sint64 long_name = 300; }"})
    files = {
        "a.proto": PROTO3 + 'import "b.proto"; message A { B b = 1; }',
        "b.proto": PROTO3 + "message B { sint64 long_name = 300; }",
    }
    assert compare(whole, read(tmp_path, files)) == []
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "-oset.pb", *files], cwd=tmp_path, check=True)
    assert compare(whole, read(tmp_path, {}, "set.pb")) == []


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.proto", PROTO3 + "message A {\n  string a = 1\n}", 'a.proto:4: Expected ";"'),
        ("a.proto", PROTO3 + "message A {\n  strng a = 1;\n}", 'a.proto:3: "strng" is not defined'),
        ("a.proto", PROTO3 + 'import "b.proto";\nmessage A { B b = 1; }', "a.proto:3: the type `B` .* `b.proto`"),
        ("a.proto", PROTO3 + "// Cut off here", "a.proto:1: it defines no message"),
        ("a.desc", "\n\x7fcut", "a.desc:1: it is not a readable Protobuf descriptor set"),
    ],
)
def test_damaged_files(tmp_path, name, text, said):
    with pytest.raises(ContractError, match=said):
        read(tmp_path, {name: text})


ANY = 'import "google/protobuf/any.proto";'
CHANGES = {
    "Renamed": ("string a = 1;", "string b = 1;", {("renamed", "high")}),
    "Renumbered": ("string a = 1;", "string a = 2;", {("number_changed", "high")}),
    "Reserved": ("string a = 1;", 'reserved 1; reserved "a";', {("removed", "high")}),
    "Replaced": ("string a = 1;", "string b = 2;", {("removed", "high"), ("added", "low")}),
    "JsonName": ("string a = 1;", 'string a = 1 [json_name = "b"];', {("renamed", "high")}),
    "Widened": ("int32 a = 1;", "int64 a = 1;", {("type_widened", "medium")}),
    "Narrowed": ("int64 a = 1;", "int32 a = 1;", {("type_narrowed", "high")}),
    "Zigzag": ("int32 a = 1;", "sint32 a = 1;", {("meaning_changed", "high")}),
    "Float": ("float a = 1;", "double a = 1;", {("type_widened", "medium")}),
    "Double": ("double a = 1;", "float a = 1;", {("type_narrowed", "high")}),
    "Fixed": ("fixed32 a = 1;", "fixed64 a = 1;", {("type_widened", "medium")}),
    "Fraction": ("int32 a = 1;", "double a = 1;", {("type_widened", "medium")}),
    "SameBits": ("fixed32 a = 1;", "float a = 1;", {("type_changed", "high")}),
    "Anything": ("bytes a = 1;", "google.protobuf.Any a = 1;", {("type_changed", "high")}),
    "Presence": ("int32 a = 1;", "optional int32 a = 1;", {("nullable_changed", "high")}),
    "Packed": ("repeated int32 a = 1;", "repeated int32 a = 1 [packed = false];", set()),
    "Value": ("enum E { X = 0; } E a = 1;", "enum E { X = 0; Y = 1; } E a = 1;", {("enum_value_added", "medium")}),
    "Unused": ("enum E { X = 0; Y = 1; }", "enum E { X = 0; }", {("enum_value_removed", "high")}),
    "ValueNumber": (
        "enum E { X = 0; Y = 1; } E a = 1;",
        "enum E { X = 0; Y = 2; } E a = 1;",
        {("number_changed", "high")},
    ),
}


def test_changes(tmp_path):
    old, new = (
        read(
            tmp_path,
            {f"{side}.proto": PROTO3 + ANY + "".join(f"message {n} {{{c[side]}}}" for n, c in CHANGES.items())},
        )
        for side in (0, 1)
    )
    found = {name: set() for name in CHANGES}
    for change in compare(old, new):
        found[change.record.partition(".")[0]].add((change.kind, change.risk))
    assert found == {name: case[2] for name, case in CHANGES.items()}
