"""OpenAPI 3 and Swagger 2.0. Each component schema is a record, and so is each body that is written inline."""

from __future__ import annotations

import re
from itertools import count

from foreshock._contracts.formats.schemas.operations import Body, Operations
from foreshock._contracts.formats.schemas.references import Part, References
from foreshock._contracts.formats.schemas.shapes import Shapes
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory, Record, Shape


def _recognises(source: Source) -> bool:
    top = source.document
    if not isinstance(top, dict) or "asyncapi" in top:
        return False
    return "openapi" in top or "swagger" in top or ("info" in top and ("paths" in top or "components" in top))


def _read(source: Source) -> Inventory:
    if not isinstance(source.document, dict):
        raise ContractError(source.name, None, "an OpenAPI document must be a mapping")
    top, references = Part(source.document, source), References(source)
    standard = _standard(top)
    if not any(key in top.value for key in ("paths", "webhooks", "components", "definitions")):
        raise top.fault(None, "it has no `paths`, `webhooks` or `components`. Was it cut short?")
    top.refuse_slip_of("paths")
    components = top
    for key in ("definitions",) if "swagger" in top.value else ("components", "schemas"):
        components.refuse_slip_of(key)
        components = references.section(components, key)
    operations = Operations(top, references, needs_responses=standard.endswith(".0"))
    records = _Records(references, components).of(list(operations.bodies()), operations.parameters)
    notes = [*references.notes, *([] if records else ["It has no schemas, and no operation has a body."])]
    version = str(top.mapping("info").value.get("version") or "")
    return Inventory(source.name, standard, records, version, notes=notes, files=references.files)


def _standard(top: Part) -> str:
    key = "swagger" if "swagger" in top.value else "openapi"
    if key not in top.value:
        raise top.fault(None, "it lacks `openapi`, the version of the standard, such as 3.1.0")
    if not (version := re.match(r"2\.0" if key == "swagger" else r"3\.\d+", str(top.value[key]))):
        raise top.wrong(key, "2.0" if key == "swagger" else "a version 3, such as 3.0.3 or 3.1.0")
    return f"{'Swagger' if key == 'swagger' else 'OpenAPI'} {version[0]}"


class _Records:
    def __init__(self, references: References, components: Part) -> None:
        self._components = components
        self._read, self._sent = Shapes(references), Shapes(references, is_input=True)
        self._records: dict[str, Record] = {}
        self._by_shape: dict[int, Record] = {}

    def of(self, bodies: list[Body], parameters: list[Part]) -> list[Record]:
        for schema in parameters:
            self._sent.of(schema)
        shapes = [(self._sent if body.is_input else self._read).of(body.schema) for body in bodies]
        schemas = {name: self._components.schema(name, name) for name in self._components.value}
        inputs = {name for name, schema in schemas.items() if self._is_only_sent(schema)}
        used = self._read.combiner.walked | self._sent.combiner.walked
        for name, schema in schemas.items():
            record = (self._sent if name in inputs else self._read).record(name, schema, self._components, name)
            record.is_part = id(schema.value) in used
            self._records[name] = record
            if id(schema.value) in self._sent.combiner.walked:
                record.as_sent = self._sent.of(schema)
            for shape in filter(None, (record.shape, record.as_sent)):
                if id(shape) not in self._by_shape or shape.name == name:
                    self._by_shape[id(shape)] = record
        for body, shape in zip(bodies, shapes, strict=True):
            record = self._holding(shape) or self._inline(body, shape)
            record.bodies[body.place] = shape
        for record in self._records.values():
            record.places = tuple(record.bodies)
        return list(self._records.values())

    def _is_only_sent(self, schema: Part) -> bool:
        """A schema that extends one with a discriminator may be read wherever that one is."""
        read, sent = self._read.combiner, self._sent.combiner
        if id(schema.value) not in sent.walked or id(schema.value) in read.walked:
            return False
        parts = sent.parts([schema])
        stands_for = parts[1:2] if list(schema.value) == ["$ref"] else []
        stands_for += [part for part in parts if "discriminator" in part.value]
        return not any(id(part.value) in read.walked for part in stands_for)

    def _holding(self, shape: Shape) -> Record | None:
        """The record that a body is, or is an array of."""
        passed = set()
        while id(shape) not in self._by_shape and id(shape) not in passed and shape.kind == "array" and shape.item:
            passed.add(id(shape))
            shape = shape.item
        return self._by_shape.get(id(shape))

    def _inline(self, body: Body, shape: Shape) -> Record:
        """One that is defined in another file may go by that name, as a component does."""
        is_free = shape.name and shape.name not in self._records and shape.name != "schema"
        wanted = shape.name.replace(".", "_") if is_free else body.name
        names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        name = next(name for name in names if name not in self._records)
        record = (self._sent if body.is_input else self._read).record(name, body.schema, body.holder, "schema")
        self._records[name] = self._by_shape[id(shape)] = record
        return record


FORMAT = Format("openapi", _recognises, _read)
