"""Schemas as shapes. Each combination of parts is built once, and its fields later, so cycles and long chains end."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from foreshock._contracts.formats.schemas.combining import Combiner
from foreshock._contracts.formats.schemas.keywords import CHOICES, CONDITIONS, SHAPING, types_of
from foreshock._contracts.formats.schemas.placed import PlacedField, PlacedRecord
from foreshock._contracts.formats.schemas.references import Part, References
from foreshock._contracts.formats.schemas.scalars import Said, as_text, is_marked_nullable, plain_shape, types_allowed
from foreshock._contracts.inventory import Field, Record, Shape, Stability

_SHAPING = SHAPING | {"$remote"}
_RULES = frozenset((*CONDITIONS, *CHOICES, "if"))
_STABILITY_KEYS = ("x-stability-level", "x-stability", "stability")
_STABILITIES: dict[str, Stability] = {
    **dict.fromkeys(("draft", "alpha", "beta", "experimental", "preview", "unstable"), "experimental"),
    "deprecated": "deprecated",
}
_Identity = frozenset[int]


class Shapes:
    def __init__(self, references: References, is_input: bool = False) -> None:
        self._references, self._is_input = references, is_input
        self.combiner = Combiner(references)
        self._shapes: dict[_Identity, Shape] = {}
        self._plain: dict[tuple[_Identity, str, bool], Shape] = {}
        self._unfilled: list[tuple[Shape, list[Part]]] = []

    def of(self, schema: Part) -> Shape:
        shape = self._shape(self.combiner.parts([schema]))
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return shape

    def record(self, name: str, schema: Part, holder: Part, key: str | None) -> Record:
        """`holder` and `key` say where it is written."""
        description, stability, _ = self._remarks([schema])
        record = PlacedRecord(
            name, self.of(schema), is_input=self._is_input, description=description, stability=stability
        )
        record.file, record.line = holder.source.name, partial(holder.source.line_of, holder.value, key)
        return record

    def _shape(self, parts: list[Part]) -> Shape:
        if (identity := _identity(parts)) not in self._shapes:
            self._shapes[identity] = self._either([parts])
        return self._shapes[identity]

    def _either(self, schemas: list[list[Part]]) -> Shape:
        typed = []
        for given in schemas:
            found = [(parts, _said(parts)) for parts in self.combiner.alternatives(given)]
            possible = [(parts, said, types) for parts, said in found if (types := types_allowed(said))]
            # Types that contradict each other are meant as an override.
            possible = possible or [(parts, said, types_of({"type": said["type"][-1]})) for parts, said in found]
            typed += [(parts, said, types, parts[len(given) :]) for parts, said, types in possible]
        nullable = any("null" in types or is_marked_nullable(said) for _, said, types, _ in typed)
        options = [
            (parts, said, type_, len(set(types) - {"null"}) == 1, chosen)
            for parts, said, types, chosen in typed
            for type_ in types
            if type_ != "null"
        ]
        options = list({(_identity(each[0]), each[2]): each for each in options}.values()) if options[1:] else options
        name = _name(schemas[0])
        shapes = []
        for parts, said, type_, is_only_type, chosen in options:
            key = _identity(parts), type_, nullable and len(options) == 1
            if key not in self._plain:
                shape = self._plain[key] = plain_shape(said, type_, is_only_type)
                shape.name, shape.nullable = _name(chosen) or name, key[2]
                shape.remote = " and ".join(sorted(said.get("$remote", ())))
                self._unfilled.append((shape, parts))
            shapes.append(self._plain[key])
        return _union(shapes, nullable, name)

    def _fill(self, shape: Shape, parts: list[Part]) -> None:
        if shape.kind == "object":
            self._fill_object(shape, parts)
        elif shape.kind == "array":
            self._fill_array(shape, parts)
        for part in parts:
            if not _RULES.isdisjoint(part.value):
                self._add_rules(shape, part)

    def _fill_object(self, shape: Shape, parts: list[Part]) -> None:
        required = {str(name) for part in parts for name in part.value.get("required", ())}
        declared = self._properties(parts)
        conditional = self._properties(self.combiner.parts(branch for part in parts for branch in _branches(part)))
        for name, holders in (conditional | declared).items():
            schemas = [holder.schema(name) for holder in holders]
            if field := self._field(name, schemas, holders[-1], name, is_either=name not in declared):
                field.required = name in required
                shape.fields[name] = field
        patterns = [part.mapping("patternProperties") for part in parts if "patternProperties" in part.value]
        further = [[each.schema(pattern)] for each in patterns for pattern in sorted(each.value)]
        further.append(_under(parts, "additionalProperties") or _under(parts, "unevaluatedProperties"))
        if values := [each for each in map(self.combiner.parts, further) if _identity(each)]:
            shape.item = self._shape(values[0]) if len(values) == 1 else self._either(values)
            if not declared and not conditional:
                shape.kind, shape.spelled, shape.key = "map", "", Shape("string")
        if shape.kind == "map" and (keys := sorted(pattern for each in patterns for pattern in each.value)):
            shape.limits["patternProperties"] = " or ".join(keys)

    def _properties(self, parts: list[Part]) -> dict[str, list[Part]]:
        """For each name, the `properties` that declare it."""
        holders: dict[str, list[Part]] = {}
        for part in parts:
            properties = part.mapping("properties")
            if isinstance(properties.value.get("$ref"), str):  # Otherwise it is a property of that name.
                properties = self._references.section(part, "properties")
            for name in properties.value:
                holders.setdefault(name, []).append(properties)
        return holders

    def _fill_array(self, shape: Shape, parts: list[Part]) -> None:
        """A tuple is an array of one object, whose fields are the positions."""
        listed = ((part, key) for part in parts for key in ("prefixItems", "items"))
        tuples = [(part, key) for part, key in listed if isinstance(part.value.get(key), list)]
        rest = self.combiner.parts(
            _under(parts, "items") or _under(parts, "additionalItems") or _under(parts, "unevaluatedItems")
        )
        shape.spelled, shape.item = "", self._shape(rest)
        if tuples:
            shape.item = Shape("object", "tuple", item=shape.item if _identity(rest) else None)
            positions = [part.schemas(key) for part, key in tuples]
            for index in range(max(map(len, positions))):
                if field := self._field(
                    str(index), [each[index] for each in positions if index < len(each)], *tuples[0]
                ):
                    field.required = index < int(shape.limits.get("minItems", 0))
                    shape.item.fields[field.name] = field

    def _field(self, name: str, schemas: list[Part], holder: Part, key: str, is_either: bool = False) -> Field | None:
        if (all if is_either else any)(schema.value is False for schema in schemas):
            return None
        parts = self.combiner.parts(schemas)
        self.combiner.spend([holder], 1 + len(parts))
        if not self._is_input and any(part.value.get("writeOnly") for part in parts):
            self._references.notes[f"`{name}` is write-only, so it is left out of what is read."] = None
            return None
        if is_either:
            shape = self._either([self.combiner.parts([each]) for each in schemas if each.value is not False])
        else:
            shape = self._shape(parts)
        field = PlacedField(name, shape, file=holder.source.name)
        field.description, field.stability, field.default = self._remarks(schemas)
        field.line = partial(holder.source.line_of, holder.value, key)
        return field

    def _remarks(self, schemas: list[Part]) -> tuple[str, Stability, str | None]:
        """The description, stability and default. The outermost counts, and of several declarations the last."""
        description, default = "", None
        stability: Stability = "stable"
        for part in reversed(self.combiner.parts(reversed(schemas))):
            said = part.value
            description = str(said.get("description") or "").strip() or description
            default = as_text(said["default"]) if "default" in said else default
            for key in _STABILITY_KEYS:
                if key in said:
                    stability = _STABILITIES.get(str(said[key]).lower(), "stable")
            if said.get("deprecated") or said.get("x-deprecated"):
                stability = "deprecated"
        return description, stability, default

    def _add_rules(self, shape: Shape, part: Part) -> None:
        keys = [key for key in CONDITIONS if key in part.value]
        keys += [key for key in CHOICES if key in part.value and self.combiner.is_only_rules(part, key)]
        rules = {key: {key: part.value[key]} for key in keys}
        if "if" in part.value:
            rules["if"] = {key: part.value[key] for key in ("if", "then", "else") if key in part.value}
        for key, rule in rules.items():
            outline = self.combiner.outline(Part(rule, part.source))
            shape.limits[key] = " and ".join(sorted(filter(None, (outline, *shape.limits.get(key, "").split(" and ")))))


def _identity(parts: list[Part]) -> _Identity:
    return frozenset(id(part.value) for part in parts if not _SHAPING.isdisjoint(part.value))


def _name(parts: list[Part]) -> str:
    """That of the definition, unless something before it adds fields."""
    for part in parts:
        if part.name or "properties" in part.value or len(part.value.get("allOf", ())) > 1:
            return part.name
    return ""


def _said(parts: list[Part]) -> Said:
    said: Said = {}
    for part in parts:
        for key, value in part.value.items():
            said.setdefault(key, []).append(value)
    return said


def _under(parts: list[Part], key: str) -> list[Part]:
    return [part.schema(key) for part in parts if isinstance(part.value.get(key), dict)]


def _branches(part: Part) -> list[Part]:
    """Schemas that apply under a condition."""
    dependents = [part.mapping(key) for key in ("dependentSchemas", "dependencies") if key in part.value]
    listed = [each.schema(name) for each in dependents for name in each.value if not isinstance(each.value[name], list)]
    return [*part.schemas("then"), *part.schemas("else"), *listed]


def _union(shapes: list[Shape], nullable: bool, name: str) -> Shape:
    """Enums of one type join up."""
    options: dict[Any, Shape] = {}
    for shape in shapes:
        if shape.kind in ("object", "array", "any"):
            options[id(shape)] = shape
            continue
        sizes = shape.minimum, shape.maximum, shape.length, shape.precision
        key = (
            shape.kind,
            shape.values is None,
            sizes,
            *sorted(shape.meaning.items()),
            None,
            *sorted(shape.limits.items()),
        )
        known = options.setdefault(key, shape)
        if known is not shape and known.values is not None and shape.values is not None:
            options[key] = replace(known, values=known.values | shape.values, name=name)
    if len(options) > 1:
        return Shape("union", name=name, nullable=nullable, options=list(options.values()))
    only = next(iter(options.values()), None) or Shape("null", nullable=True)
    return replace(only, nullable=True) if nullable and not only.nullable else only
