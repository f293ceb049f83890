"""The Open Data Contract Standard, v3. Its own library keeps no lines and needs pydantic, so we read the mappings."""

from __future__ import annotations

import math

from foreshock._contracts.formats.entries import Entry, suggestion
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.formats.sql_shapes import UnreadableTypeError, is_unknown, shape_of_type
from foreshock._contracts.inventory import Field, Inventory, Kind, Record, Shape, Stability

_NUMBERS: tuple[Kind, ...] = ("decimal", "integer", "float")
_LOGICAL_TYPES: dict[str, tuple[Kind, ...]] = {
    "string": ("string",),
    "date": ("date", "timestamp", "time"),  # Before 3.1 it stood for all three.
    "timestamp": ("timestamp",),
    "time": ("time",),
    "number": _NUMBERS,
    "integer": ("integer", "decimal"),
    "object": ("object", "map"),
    "array": ("array",),
    "boolean": ("boolean",),
}
"""Each with its own kind, and then those that a physical type may refine it to."""
_STABILITIES: dict[str, Stability] = {
    "proposed": "experimental",
    "draft": "experimental",
    "deprecated": "deprecated",
    "retired": "deprecated",
}
_WIDTHS = {f"{sign}{bits}": (sign == "i", bits) for sign in "iu" for bits in (8, 16, 32, 64, 128)}
_LIMITS = ("pattern", "minLength", "minItems", "minProperties", "maxProperties")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_PROPERTY_KEYS = (
    "name", "logicalType", "logicalTypeOptions", "physicalType", "physicalName", "required", "properties", "items",
    "primaryKey",
)  # fmt: skip


def _recognises(source: Source) -> bool:
    document = source.document
    if ".odcs." in source.path.name.lower():
        return True
    if not isinstance(document, dict):
        return False
    return document.get("kind") == "DataContract" or ("apiVersion" in document and "schema" in document)


def _read(source: Source) -> Inventory:
    top = Entry.top(source, "an ODCS contract")
    standard = top.text("apiVersion").removeprefix("v")
    if not standard.startswith("3."):
        said = f"is {top.text('apiVersion')}" if standard else "is missing"
        raise top.error(f"`apiVersion` {said}. Only v3 of the Open Data Contract Standard is read", "apiVersion")
    top.refuse_slips(("schema",))
    if not top.items("schema"):
        raise top.error("it has no `schema`, so it promises no field", "schema")
    stability = _STABILITIES.get(top.text("status").lower(), "stable")
    records = [_record(name, entry, stability) for name, entry in top.named("schema")]
    return Inventory(source.name, f"ODCS {standard}", records, version=top.text("version"), owner=_owner(top) or None)


def _owner(top: Entry) -> str:
    """The team, or else its owner, or else its first member who has not left."""
    is_list = isinstance(top.data.get("team"), list)
    team = top if is_list else top.child("team")
    members = [each for each in team.children("team" if is_list else "members") if not each.key("dateOut")]
    members.sort(key=lambda member: "owner" not in member.text("role").lower())
    return ("" if is_list else team.text("name")) or next((each.text("username", "name") for each in members), "")


def _record(name: str, entry: Entry, stability: Stability) -> Record:
    entry.refuse_slips(("properties", "physicalName"))
    entry.refuse_blank("properties")
    return Record(
        name,
        Shape("object", "table", name=entry.text("physicalName"), fields=_fields(entry, stability)),
        description=entry.text("description"),
        stability=stability,
        is_table=True,
        file=entry.source.name,
        line=entry.line(),
    )


def _fields(holder: Entry, stability: Stability) -> dict[str, Field]:
    listed = holder.child("logicalTypeOptions").texts("required") or ()
    fields = {}
    for name, entry in holder.named("properties"):
        shape, physical = _shape(entry, stability), entry.text("physicalName")
        required = bool(entry.flag("required") or entry.flag("primaryKey") or name in listed)
        shape.nullable = not required
        fields[name] = Field(
            name,
            shape,
            required,
            entry.text("description"),
            stability,
            stored_names=(physical,) if physical not in ("", name) else (),
            file=entry.source.name,
            line=entry.line(),
        )
    return fields


def _shape(entry: Entry, stability: Stability) -> Shape:
    entry.refuse_slips(_PROPERTY_KEYS)
    entry.refuse_blank("properties", "items")
    shape = _typed(entry)
    if entry.key("items"):
        shape.item = _shape(entry.child("items"), stability)
    if entry.key("properties"):
        fields = _fields(entry, stability)
        if shape.kind == "array":
            shape.item = Shape("object", "object", fields=fields)
        else:
            shape.fields, shape.item = fields, None
    _apply_options(shape, entry.child("logicalTypeOptions"))
    for rule in entry.children("quality"):
        holder = rule.child("arguments") if rule.key("arguments") else rule
        if isinstance(holder.data.get("validValues"), list):
            shape.values = dict.fromkeys(holder.texts("validValues") or ())
    return shape


def _typed(entry: Entry) -> Shape:
    implied = "array" if entry.key("items") else "object" if entry.key("properties") else ""
    logical, physical = entry.text("logicalType").lower() or implied, entry.text("physicalType")
    if logical and logical not in _LOGICAL_TYPES:
        cause = f"unknown logicalType `{logical}`.{suggestion(logical, _LOGICAL_TYPES)}"
        raise entry.error(f"{cause} The standard has {', '.join(_LOGICAL_TYPES)}", "logicalType")
    if not physical:
        return Shape(_LOGICAL_TYPES[logical][0], logical) if logical else Shape("any", is_unstated=True)
    try:
        stored = shape_of_type(physical, entry.source.dialect)
    except UnreadableTypeError:  # The standard allows any text.
        stored = Shape("string", physical, meaning={"logical type": physical.lower()})
    if not logical or stored.kind in _LOGICAL_TYPES[logical]:
        return stored
    # Such as a date that is stored as text: a change to either type counts.
    stored.meaning["logical type"] = f"{logical} as {physical.lower()}" if is_unknown(stored) else logical
    if implied:
        return Shape(_LOGICAL_TYPES[logical][0], physical, meaning=stored.meaning)
    return stored


def _apply_options(shape: Shape, options: Entry) -> None:
    shape.limits |= {key: options.text(key) for key in _LIMITS if options.text(key) not in ("", "0")}
    if options.flag("uniqueItems"):
        shape.limits["uniqueItems"] = "true"
    if (longest := options.count("maxLength", "maxItems")) is not None:
        if shape.length in (None, longest):
            shape.length = longest
        else:
            shape.limits["maxLength"] = str(longest)
    _apply_bounds(shape, options)
    _apply_format(shape, options.text("format"))
    if (zoned := options.flag("timezone")) is not None:
        shape.meaning["time zone"] = "UTC" if zoned else "local"
    if (zone := options.text("defaultTimezone")) not in ("", "UTC", "Etc/UTC"):
        shape.meaning["time zone"] = f"{zone}, unless stated" if shape.meaning.get("time zone") == "UTC" else zone


def _apply_bounds(shape: Shape, options: Entry) -> None:
    """Kept apart from the type's own range, so that a change to either shows."""
    for key in _BOUNDS:
        if not options.key(key) or isinstance(options.data[key], bool):
            continue
        side = key.removeprefix("exclusive").lower() if key != "multipleOf" else key
        # In 3.0 `exclusiveMinimum` is a flag on `minimum`.
        is_exclusive = side != key or options.data.get(f"exclusive{side.title()}") is True
        bound = options.number(key) if shape.kind in _NUMBERS else None
        if bound is not None and shape.kind == "integer" and is_exclusive and math.isfinite(bound):
            bound, is_exclusive = math.floor(bound) + 1 if side == "minimum" else math.ceil(bound) - 1, False
        text = options.text(key) if bound is None else str(bound).removesuffix(".0")
        shape.limits[f"exclusive{side.title()}" if is_exclusive else side] = text


def _apply_format(shape: Shape, format: str) -> None:
    is_bare = shape.precision is None and shape.maximum is None
    if format in _WIDTHS and shape.kind in _NUMBERS:
        signed, bits = _WIDTHS[format]
        least, most = -(2 ** (bits - 1)) if signed else 0, 2 ** (bits - signed) - 1
        if is_bare:
            shape.minimum, shape.maximum, shape.spelled = least, most, format
        elif (shape.minimum, shape.maximum) != (least, most):
            shape.limits |= {"format's minimum": str(least), "format's maximum": str(most)}
    elif format in ("f32", "f64") and shape.kind in _NUMBERS:
        if is_bare:
            shape.kind, shape.precision, shape.spelled = "float", int(format[1:]), format
        elif shape.precision != int(format[1:]):
            shape.limits["format's maximum bits"] = format[1:]
    elif format:
        shape.meaning["format"] = format


FORMAT = Format("odcs", _recognises, _read)
