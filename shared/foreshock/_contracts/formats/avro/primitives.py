"""Avro's primitive and logical types."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from foreshock._contracts.inventory import Kind, Shape

PRIMITIVES = {
    shape.spelled: shape
    for shape in (
        Shape("null", "null", nullable=True),
        Shape("boolean", "boolean"),
        Shape("integer", "int", minimum=-(2**31), maximum=2**31 - 1),
        Shape("integer", "long", minimum=-(2**63), maximum=2**63 - 1),
        Shape("float", "float", precision=32),
        Shape("float", "double", precision=64),
        Shape("bytes", "bytes"),
        Shape("string", "string"),
    )
}
_UNITS = {"millis": "milliseconds", "micros": "microseconds", "nanos": "nanoseconds"}
_TIMES: dict[tuple[str, str], tuple[Kind, dict[str, str]]] = {
    ("date", "int"): ("date", {}),
    ("time-millis", "int"): ("time", {"unit": _UNITS["millis"]}),
    ("time-micros", "long"): ("time", {"unit": _UNITS["micros"]}),
    ("duration", "fixed"): ("duration", {}),
    **{
        (f"{prefix}timestamp-{suffix}", "long"): ("timestamp", {"unit": unit, "time zone": zone})
        for prefix, zone in (("", "UTC"), ("local-", "local"))
        for suffix, unit in _UNITS.items()
    },
}


def with_logical_type(shape: Shape, schema: dict[str, Any]) -> Shape:
    """One that Avro does not know, or Kafka Connect's name for one, still says what the values mean."""
    logical = schema.get("logicalType") or schema.get("connect.name")
    if not isinstance(logical, str):
        return shape
    if known := _TIMES.get((logical, schema["type"])):
        return Shape(known[0], logical, shape.name, meaning=dict(known[1]))
    if logical == "decimal" and shape.kind == "bytes" and "precision" in schema:
        precision, scale = int(schema["precision"]), int(schema.get("scale") or 0)
        spelled = f"decimal({precision}, {scale})"
        return Shape("decimal", spelled, shape.name, precision=precision, scale=scale, meaning=shape.meaning)
    return meaning_logical_type(shape, logical)


def meaning_logical_type(shape: Shape, logical: str) -> Shape:
    return replace(shape, spelled=f"{shape.spelled} ({logical})", meaning={**shape.meaning, "logical type": logical})
