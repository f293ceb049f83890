"""What each keyword may hold. Only the schemas that are walked are checked, which costs far less than a metaschema."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from foreshock._contracts.formats.schemas.references import Part

TYPES = ("object", "array", "string", "integer", "number", "boolean", "null", "file")
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
CHOICES = ("oneOf", "anyOf")
MEANINGS = {
    **dict.fromkeys(("unit", "units", "x-unit", "x-units", "x-unit-of-measure", "x-currency"), "unit"),
    **dict.fromkeys(("timezone", "timeZone", "x-timezone", "x-time-zone", "x-timeZone", "x-tz"), "time zone"),
    **dict.fromkeys(("logicalType", "x-logical-type", "x-logicalType", "contentMediaType"), "logical type"),
}
CONDITIONS = ("not", "contains", "propertyNames", "dependentRequired", "dependencies")


def is_number(value: Any) -> bool:
    return type(value) is int or (isinstance(value, float) and not math.isnan(value))


def _is(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str | int) for name in value)


_SCHEMA = "a schema, such as `{type: string}`"
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    key: (test, wanted)
    for keys, test, wanted in (
        ("properties patternProperties dependentSchemas dependentRequired dependencies", _is(dict), "a mapping"),
        ("$defs definitions", _is(dict), "a mapping"),
        ("allOf anyOf oneOf", lambda value: isinstance(value, list) and bool(value), "a list of one or more schemas"),
        ("enum x-extensible-enum prefixItems", _is(list), "a list"),
        ("required", _is_names, "a list of the properties' names"),
        ("items", _is(dict, bool, list), _SCHEMA),
        ("additionalProperties unevaluatedProperties additionalItems unevaluatedItems", _is(dict, bool), _SCHEMA),
        ("not if then else contains propertyNames", _is(dict, bool), _SCHEMA),
        ("minimum maximum multipleOf", is_number, "a number"),
        ("exclusiveMinimum exclusiveMaximum", lambda value: isinstance(value, bool) or is_number(value), "a number"),
        (
            "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains",
            lambda value: is_number(value) and 0 <= value < math.inf,
            "a whole number",
        ),
        ("nullable writeOnly uniqueItems", _is(bool), "true or false"),
        ("format pattern contentEncoding", _is(str, int), "text"),
    )
    for key in keys.split()
}
SHAPING = frozenset((*_RULES, *MEANINGS, "type", "const", "x-nullable")) - {
    "$defs", "definitions", "allOf", "writeOnly",
}  # fmt: skip
"""A schema with none of these says nothing of its own about the values."""


def check(part: Part) -> None:
    for key, value in part.value.items():
        if key in _RULES and not _RULES[key][0](value):
            raise part.wrong(key, _RULES[key][1])
    if part.value.get("type", "object") == "object" and "$ref" not in part.value:
        part.refuse_slip_of("properties")
    if "type" in part.value:
        if isinstance(part.value["type"], dict) or not (named := types_of(part.value)):
            raise part.wrong("type", "a type's name, or a list of them")
        for name in named:
            if name not in TYPES:
                raise part.fault("type", f"`{str(name)[:60]}` is not a type. The types are {', '.join(TYPES[:-1])}")


def types_of(schema: dict[str, Any]) -> list[str]:
    """In a list, YAML's unquoted null is taken for the type."""
    named = schema["type"]
    if isinstance(named, list):
        return ["null" if name is None else name for name in named]
    return [] if named is None else [named]
