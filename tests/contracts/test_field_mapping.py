import pytest

from foreshock._contracts.inventory import Field, Shape
from foreshock._contracts.mapping import Landing, map_fields


def shape(fields):
    if isinstance(fields, list):
        return Shape("array", item=shape(fields[0]))
    if fields is None:
        return Shape("string")
    return Shape("object", fields={name: Field(name, shape(inner)) for name, inner in fields.items()})


def mapped(fields, columns, others=(), **more):
    tables = [Landing(name, name, tuple(own.split())) for name, own in (("orders", columns), *others)]
    return map_fields(fields if isinstance(fields, Shape) else shape(fields), tables[0], tables[1:], **more)


def pairs(links):
    return {".".join(link.path): link.column or link.table for link in links}


@pytest.mark.parametrize(
    ("field", "column"),
    [
        ("customerId", "customer_id"),
        ("customerId", "CUSTOMERID"),
        ("customerID", "CUSTOMER_ID"),
        ("HTTPStatus", "http_status"),
        ("addressLine1", "address_line1"),
        ("addressLine1", "address_line_1"),
        ("unit-price", "unit_price"),
        ("@type", "type"),
        ("3dSecure", "_3d_secure"),
        ("_id", "_id"),
    ],
)
def test_a_field_is_found_under_each_loaders_spelling(field, column):
    assert pairs(mapped({field: None, "other": None}, column).links) == {field: column}


@pytest.mark.parametrize("column", ["ship_to__zip_code", "ship_to_zip_code", "ship_to.zip_code", "SHIPTO__ZIPCODE"])
def test_nested_fields_are_flattened(column):
    mapping = mapped({"shipTo": {"zipCode": None, "city": None}, "billTo": {"city": None}}, f"{column} _loaded_at")
    assert pairs(mapping.links) == {"shipTo.zipCode": column}
    assert mapping.unmatched_fields() == [("shipTo", "city"), ("billTo",)]
    assert mapping.unmatched_columns == [("orders", "_loaded_at")]


def test_a_name_that_fits_two_fields_is_not_guessed():
    fields = {"customerId": None, "customer": {"id": None}}
    mapping = mapped(fields, "customer_id")
    assert (mapping.links, set(pairs(mapping.ambiguous))) == ([], {"customerId", "customer.id"})
    both = {"customerId": "customer_id", "customer.id": "customer__id"}
    assert pairs(mapped(fields, "customer_id customer__id").links) == both
    stated = mapped(fields, "customer_id", overrides={"Customer.ID": "CUSTOMER_ID", "gone": "x"})
    assert (pairs(stated.links), stated.ambiguous) == ({"customer.id": "customer_id"}, [])
    assert stated.stale_overrides == {"gone": "field"}


def test_an_array_lands_in_a_child_table_or_in_json():
    fields = {"lines": [{"unitPrice": None}], "tags": [None], "notes": [{"text": None}]}
    others = [("orders__lines", "unit_price"), ("orders_tags", "value"), ("orders_archive", "unit_price")]
    mapping = mapped(fields, "notes", others)
    assert [(e.table, e.column) for e in mapping.landings(("lines", "unitPrice"))] == [("orders__lines", "unit_price")]
    assert [(e.table, e.column) for e in mapping.landings(("tags",))] == [
        ("orders_tags", None),
        ("orders_tags", "value"),
    ]
    assert [(e.column, e.inside) for e in mapping.landings(("notes", "text"))] == [("notes", ("text",))]


def test_a_dense_recursive_contract_is_never_expanded():
    node = Shape("object")
    node.fields = {name: Field(name, node) for name in ("a", "a_a", "a_a_a", *(f"f{n}" for n in range(200)))}
    mapping = mapped(node, f"f1__f2__f3__f4__f5__f6 {'_'.join('a' * 60)}")
    assert pairs(mapping.links) == {"f1.f2.f3.f4.f5.f6": "f1__f2__f3__f4__f5__f6"}
    assert len(mapping.ambiguous) == 8
