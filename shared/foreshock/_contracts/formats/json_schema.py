"""JSON Schema, from draft 4 to 2020-12."""

from __future__ import annotations

from foreshock._contracts.formats.schemas.keywords import REFERENCES, SHAPING, check
from foreshock._contracts.formats.schemas.references import Part, References
from foreshock._contracts.formats.schemas.shapes import Shapes
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory

_DEFINITIONS = ("$defs", "definitions")
_STRUCTURE = frozenset((*REFERENCES, "properties", "patternProperties", "items", "allOf", "oneOf", "anyOf", "enum"))


def _recognises(source: Source) -> bool:
    top = source.document
    return isinstance(top, dict) and any(key in top for key in (*_STRUCTURE, *_DEFINITIONS, "$schema", "type"))


def _read(source: Source) -> Inventory:
    if not isinstance(source.document, dict):
        raise ContractError(source.name, None, "a JSON Schema must be a mapping")
    references, top = References(source), Part(source.document, source)
    shapes = Shapes(references)
    check(top)
    holders = [top.mapping(key) for key in _DEFINITIONS]
    defined = [shapes.record(name, each.schema(name, name), each, name) for each in holders for name in each.value]
    if defined and _STRUCTURE.isdisjoint(top.value):
        records = defined
    elif (SHAPING | _STRUCTURE).isdisjoint(top.value):
        raise top.fault(None, "the schema describes nothing: it has no `type`, `properties`, `$ref` or `$defs`")
    else:
        records = [shapes.record("", top, top, None)]
    version = top.value.get("version", "")
    version = "" if isinstance(version, dict | list | None) else str(version)
    return Inventory(source.name, "JSON Schema", records, version, notes=list(references.notes), files=references.files)


FORMAT = Format("json-schema", _recognises, _read)
