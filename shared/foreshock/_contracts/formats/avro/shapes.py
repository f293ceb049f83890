"""From Avro's schemas to shapes. fastavro judges them piece by piece, so that a fault has its line."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from fastavro import parse_schema
from fastavro.schema import SchemaParseException

from foreshock._contracts.formats.avro.names import Definition, Names, define, is_named
from foreshock._contracts.formats.avro.primitives import PRIMITIVES, meaning_logical_type, with_logical_type
from foreshock._contracts.formats.embedded import Embedded
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import Field, Shape, Stability

_MOST_SPELLED = 120


class Shapes:
    def __init__(self, names: Names, remote: frozenset[str]) -> None:
        self._names = names
        self._remote = remote
        self._made: dict[int, Shape] = {}
        self._nullable: dict[int, Shape] = {}
        self.used: set[str] = set()
        """The named types that some other type refers to."""
        self.sources: list[Source] = []
        self._open: list[str] = []

    def of(self, schema: Any, holder: Any, key: str | int | None, source: Source, namespace: str) -> Shape:
        """`holder` and `key` say where the schema stands."""
        if isinstance(schema, str):
            return PRIMITIVES.get(schema) or self._reference(schema, holder, key, source, namespace)
        if not isinstance(schema, (dict, list)):
            found = 'null, which needs quotes: "null"' if schema is None else f"`{schema}`"
            raise source.fault(holder, key, f"a type is a name, a mapping or a list, but this is {found}")
        if is_named(schema):
            assert isinstance(schema, dict)
            return self.named(define(schema, source, namespace))
        if id(schema) not in self._made:
            make = self._union if isinstance(schema, list) else self._unnamed
            self._made[id(schema)] = make(schema, source, namespace)
        return self._made[id(schema)]

    def named(self, definition: Definition) -> Shape:
        schema, source = definition.schema, definition.source
        if id(schema) in self._made:
            return self._made[id(schema)]
        self.sources.append(source)
        name = definition.name
        if schema["type"] == "enum":
            symbols = _entries(schema, "symbols", source)
            _validate(schema, source, schema, "symbols")
            shape = Shape("string", f"enum {name}", name, values=dict.fromkeys(symbols))
        elif schema["type"] == "fixed":
            shape = _fixed(definition)
        else:
            shape = self._made[id(schema)] = Shape("object", name, name)
            self._fill(shape, definition)
        self._made[id(schema)] = shape
        return shape

    def _reference(self, name: str, holder: Any, key: str | int | None, source: Source, namespace: str) -> Shape:
        if definition := self._names.find(name, source, namespace):
            if definition.full_name not in self._open:
                self.used.add(definition.full_name)
            return self.named(definition)
        if remote := {name, f"{namespace}.{name}"} & self._remote:
            return Shape("any", name, remote=max(remote, key=len))
        if name in ("record", "enum", "fixed", "array", "map"):
            raise source.fault(holder, key, f'`{name}` needs a mapping of its own: "type": {{"type": "{name}", ...}}')
        cause = f"`{name}` is not an Avro type, and neither this file nor one beside it defines it"
        unreadable = self._names.unreadable
        raise source.fault(holder, key, f"{cause}. One could not be read: {unreadable[0]}" if unreadable else cause)

    def _fill(self, shape: Shape, definition: Definition) -> None:
        source = definition.source
        entries = _entries(definition.schema, "fields", source)
        self._open.append(definition.full_name)
        for index, entry in enumerate(entries):
            if not isinstance(entry, dict) or not isinstance(entry.get("name"), str) or not entry["name"]:
                raise source.fault(entries, index, "a field is a mapping with a `name` and a `type`")
            if entry["name"] in shape.fields:
                raise source.fault(entry, "name", f"`{definition.name}` has two fields named `{entry['name']}`")
            shape.fields[entry["name"]] = self._field(entry, source, definition.namespace)
        self._open.pop()

    def _field(self, entry: dict[str, Any], source: Source, namespace: str) -> Field:
        shape = self._under(entry, "type", source, namespace)
        if isinstance(logical := entry.get("logicalType"), str) and shape.spelled in PRIMITIVES:
            shape = meaning_logical_type(shape, logical)  # Avro ignores it here, but its author means it.
        _validate_default(entry, source)
        return Field(
            entry["name"],
            shape,
            required=not shape.nullable,
            description=description_of(entry),
            stability=stability_of(entry),
            aliases=aliases_of(entry, source),
            default=json.dumps(entry["default"], sort_keys=True, ensure_ascii=False) if "default" in entry else None,
            file=source.name,
            line=source.line_of(entry, "name"),
        )

    def _under(self, schema: dict[str, Any], key: str, source: Source, namespace: str) -> Shape:
        if key not in schema:
            raise source.fault(schema, None, f"`{key}` is missing")
        return self.of(schema[key], schema, key, source, namespace)

    def _unnamed(self, schema: Any, source: Source, namespace: str) -> Shape:
        kind = schema.get("type")
        if kind == "array":
            item = self._under(schema, "items", source, namespace)
            return Shape("array", f"array<{item.spelled[:_MOST_SPELLED]}>", item=item)
        if kind == "map":
            item = self._under(schema, "values", source, namespace)
            return Shape("map", f"map<{item.spelled[:_MOST_SPELLED]}>", key=PRIMITIVES["string"], item=item)
        shape = self._under(schema, "type", source, namespace)
        if not isinstance(kind, str) or kind not in PRIMITIVES:
            return shape
        _validate(schema, source, schema, "logicalType")
        return with_logical_type(shape, schema)

    def _union(self, schema: Any, source: Source, namespace: str) -> Shape:
        branches = [self.of(entry, schema, index, source, namespace) for index, entry in enumerate(schema)]
        for index, entry in enumerate(schema):
            if isinstance(entry, list):
                raise source.fault(schema, index, "a union may not hold another union")
            if isinstance(entry, str) and entry in schema[:index]:
                raise source.fault(schema, index, f"this union holds `{entry}` twice")
        if not branches:
            raise source.fault(schema, None, "this union holds no type")
        options = [branch for branch in branches if branch.kind != "null"] or branches
        spelled = " | ".join(option.spelled[:_MOST_SPELLED] for option in options)
        shape = options[0] if len(options) == 1 else Shape("union", spelled, options=options)
        if len(options) == len(branches):
            return shape
        # One copy for all its uses. It shares the fields of a record, which may still be being read.
        self._made.setdefault(id(shape), shape)
        return self._nullable.setdefault(id(shape), replace(shape, nullable=True))


def description_of(schema: dict[str, Any]) -> str:
    return str(schema.get("doc") or "").strip()


def stability_of(schema: dict[str, Any]) -> Stability:
    """Avro has no mark of its own, so these are the two conventions."""
    is_marked = schema.get("deprecated") not in (None, False, "false")
    is_said = description_of(schema).lower().startswith(("@deprecated", "deprecated"))
    return "deprecated" if is_marked or is_said else "stable"


def aliases_of(schema: dict[str, Any], source: Source) -> tuple[str, ...]:
    aliases = _entries(schema, "aliases", source) if "aliases" in schema else ()
    return tuple(str(alias).rpartition(".")[2] for alias in aliases)


def _fixed(definition: Definition) -> Shape:
    schema, size = definition.schema, definition.schema.get("size")
    if not isinstance(size, int) or isinstance(size, bool) or size < 0:
        raise definition.source.fault(schema, "size", "a fixed needs a `size`, in bytes")
    _validate(schema, definition.source, schema, "logicalType")
    # A reader of one size cannot read another, not even a smaller one.
    shape = Shape("bytes", f"fixed({size})", definition.name, length=size, meaning={"encoding": f"fixed {size} bytes"})
    return with_logical_type(shape, schema)


def _entries(schema: dict[str, Any], key: str, source: Source) -> list[Any]:
    if not isinstance(entries := schema.get(key), list):
        raise source.fault(schema, key, f"`{key}` must be a list" if key in schema else f"`{key}` is missing")
    return entries


def _validate_default(entry: dict[str, Any], source: Source) -> None:
    """Registries and data files hold schemas with wrong defaults, and those are in use all the same."""
    branches = entry["type"] if isinstance(entry["type"], list) else [entry["type"]]
    is_plain = all(isinstance(branch, str) and branch in PRIMITIVES for branch in branches)
    if "default" in entry and is_plain and not isinstance(source, Embedded):
        _validate({"type": "record", "name": "Holder", "fields": [entry]}, source, entry, "default")


def _validate(schema: dict[str, Any], source: Source, holder: Any, key: str) -> None:
    try:
        parse_schema(dict(schema))
    except (SchemaParseException, TypeError, ValueError) as error:
        raise source.fault(holder, key, f"it is not valid Avro: {error}") from None
    for number in ("precision", "scale") if schema.get("logicalType") == "decimal" else ():
        if not isinstance(schema.get(number, 0), int):
            raise source.fault(holder, number, f"a decimal's `{number}` must be a whole number")
