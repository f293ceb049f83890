"""Protobuf's scalar and well-known types.

Two types that write one value differently differ in `encoding`. Width is no part of it: a wider type is a widening.
"""

from __future__ import annotations

from dataclasses import replace

from foreshock._contracts.inventory import Shape

_ENCODINGS = {"int": "", "uint": "", "sint": "zigzag", "fixed": "fixed width", "sfixed": "fixed width"}
_WRAPPED = {
    "DoubleValue": "double", "FloatValue": "float", "Int64Value": "int64", "UInt64Value": "uint64",
    "Int32Value": "int32", "UInt32Value": "uint32", "BoolValue": "bool", "StringValue": "string", "BytesValue": "bytes",
}  # fmt: skip


def _integer(family: str, bits: int) -> Shape:
    least = 0 if family in ("uint", "fixed") else -(2 ** (bits - 1))
    meaning = {"encoding": _ENCODINGS[family]} if _ENCODINGS[family] else {}
    return Shape("integer", f"{family}{bits}", minimum=least, maximum=least + 2**bits - 1, meaning=meaning)


def _wrapper(name: str, inner: Shape) -> Shape:
    return replace(inner, spelled=name, meaning={"encoding": f"wrapped {inner.meaning.get('encoding', 'value')}"})


SCALARS = {
    shape.spelled: shape
    for shape in (
        *(_integer(family, bits) for family in _ENCODINGS for bits in (32, 64)),
        Shape("float", "float", precision=32),
        Shape("float", "double", precision=64),
        Shape("boolean", "bool"),
        Shape("string", "string"),
        Shape("bytes", "bytes"),
    )
}
WELL_KNOWN = {
    f"google.protobuf.{shape.spelled}": shape
    for shape in (
        *(_wrapper(name, SCALARS[inner]) for name, inner in _WRAPPED.items()),
        Shape("timestamp", "Timestamp", meaning={"time zone": "UTC"}),
        Shape("duration", "Duration"),
        Shape("string", "FieldMask", meaning={"encoding": "field mask"}),
        Shape("map", "Struct", key=SCALARS["string"], item=Shape("any", "Value"), meaning={"encoding": "Struct"}),
        Shape("array", "ListValue", item=Shape("any", "Value"), meaning={"encoding": "ListValue"}),
        Shape("any", "Value", meaning={"encoding": "Value"}),
        Shape("any", "Any", meaning={"encoding": "Any"}),
        Shape("object", "Empty"),
    )
}
