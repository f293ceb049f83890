"""The JSON Schema of foreshock.yml, from the types that read it. A field's docstring is its description."""

import ast
import inspect
import json
from importlib.resources import files
from itertools import pairwise

import msgspec
from msgspec import inspect as types

from foreshock._config import Config
from foreshock._config.contracts import ContractEntry
from foreshock._config.policy import Rule

SCHEMA = files("foreshock") / "foreshock.schema.json"
_TEXT = ["string", "number", "boolean"]  # The loader takes 2024 and NO for text, where text is wanted.


def _given(key):
    return {"required": [key], "properties": {key: {"not": {"enum": [None, "", []]}}}}


# What `__post_init__` checks, which no type says.
_CONDITIONS = {
    Rule: {"anyOf": [_given("tag"), _given("group"), _given("access")]},
    ContractEntry: {"oneOf": [_given("source"), _given("model")]},
}


def schema_text():
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "foreshock.yml"}
    return json.dumps(head | _or_empty(_schema(types.type_info(Config))), indent=2) + "\n"


def _schema(kind):
    match kind:
        case types.Metadata():
            return _schema(kind.type) | kind.extra_json_schema
        case types.UnionType():
            (only,) = (each for each in kind.types if not isinstance(each, types.NoneType))
            return _schema(only)
        case types.StructType():
            return _struct(kind)
        case types.VarTupleType():
            item = _schema(kind.item_type)
            return {"anyOf": [{"type": "array", "items": _or_empty(item)}, *_options(item)]}
        case types.DictType():
            names = {"propertyNames": {"minLength": 1}} if "minLength" in _schema(kind.key_type) else {}
            return {"type": "object", **names, "additionalProperties": _or_empty(_schema(kind.value_type))}
        case types.LiteralType():
            return {"enum": list(kind.values)}
        case types.EnumType():
            return {"enum": [each.value for each in kind.cls]}
        case types.StrType():
            return _stated(type=_TEXT, pattern=kind.pattern, minLength=kind.min_length)
        case types.IntType():
            return _stated(type="integer", minimum=kind.ge, exclusiveMinimum=kind.gt, maximum=kind.le)
        case types.BoolType():
            return {"type": "boolean"}
    raise TypeError(f"Say here how {kind} looks in JSON Schema.")


def _struct(kind):
    said, properties = _docstrings(kind.cls), {}
    for field in kind.fields:
        shape = _schema(field.type)
        description = said.get(field.name) or getattr(field.type, "cls", None).__doc__
        assert description, f"Give {kind.cls.__name__}.{field.name} a docstring: editors show it."
        default = msgspec.to_builtins(field.default) if isinstance(field.default, (str, int)) else None
        about = _stated(description=description, default=default)
        properties[field.encode_name] = (shape if field.required else _or_empty(shape)) | about
    required = [field.encode_name for field in kind.fields if field.required]
    whole = _stated(type="object", properties=properties, required=required or None, additionalProperties=False)
    whole |= _CONDITIONS[kind.cls] if hasattr(kind.cls, "__post_init__") else {}
    if shorthand := getattr(kind.cls, "shorthand", None):
        (field,) = (each for each in kind.fields if each.name == shorthand)
        return {"anyOf": [whole, _schema(field.type) | {"description": f"Stands for `{shorthand}`."}]}
    return whole


def _docstrings(cls):
    (definition,) = ast.parse(inspect.getsource(cls)).body
    return {
        field.target.id: " ".join(after.value.value.split())
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def _or_empty(shape):
    """A key with no value counts as absent."""
    if list(shape) == ["enum"]:
        return {"enum": [*shape["enum"], None]}
    if "type" in shape and not shape.keys() & {"anyOf", "oneOf"}:
        return shape | {"type": [*(shape["type"] if isinstance(shape["type"], list) else [shape["type"]]), "null"]}
    return {"anyOf": [*_options(shape), {"type": "null"}]}


def _options(shape):
    return shape["anyOf"] if list(shape) == ["anyOf"] else [shape]


def _stated(**keywords):
    return {key: value for key, value in keywords.items() if value is not None}
