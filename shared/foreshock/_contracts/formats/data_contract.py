"""The simple `data_contract.yml`: a version, its fields, and when each came and goes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from foreshock._contracts.formats.entries import Entry, suggestion
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.formats.sql_shapes import COMMON_NAMES, UnreadableTypeError, is_unknown, shape_of_type
from foreshock._contracts.inventory import ContractError, Field, Inventory, Record, Shape
from foreshock._estate.facts import Deprecation

_NOTICE_DAYS = 30
_NOTICE = "removal_notice_minimum_days"
_TOP_KEYS = ("version", "fields", "deprecation_policy")
_FIELD_KEYS = (
    "name", "type", "required", "nullable", "description", "fields", "items", "enum", "values", "allowed_values",
    "unit", "format", "timezone", "time_zone", "pattern", "default", "minimum", "maximum", "max_length", "precision",
    "scale", "stability", "status", "added_in", "deprecated", "deprecated_in", "deprecated_on", "removal_target",
    "removal_date", "removed_in", "replacement", "replaced_by", "renamed_from", "deprecated_at", "deprecation_date",
    "data_type",
)  # fmt: skip
_WAREHOUSE_TYPES = ("geography", "geometry", "money", "xml", "inet", "vector")


def _recognises(source: Source) -> bool:
    if source.path.is_dir():
        return False
    document = source.document
    if isinstance(document, dict) and ("fields" in document or "deprecation_policy" in document):
        return True
    is_schema = isinstance(document, dict) and any(key in document for key in ("$schema", "properties", "$ref"))
    return not is_schema and "datacontract" in re.sub(r"[-_]", "", source.path.name.lower())


def _release(entry: Entry, key: str) -> tuple[int, ...] | None:
    """A version's numbers, so that 1.10 follows 1.9, and v2 is 2.0.0."""
    text = entry.text(key)
    if not text:
        return None
    found = re.match(r"[vV]?(\d{1,18}(?:[.-]\d{1,18})*)", text)
    if not found:
        raise entry.error(f"`{key}` must be a version such as 1.2.0, not `{text}`", key)
    numbers = [int(part) for part in re.split(r"[.-]", found[1])]
    while numbers and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.top = Entry.top(source, "a data contract")
        self.top.refuse_slips(_TOP_KEYS)
        policy = self.top.child("deprecation_policy")
        policy.refuse_slips((_NOTICE,))
        self.notice_days = _NOTICE_DAYS if (days := policy.count(_NOTICE)) is None else days
        self.removed: list[Deprecation] = []

    def read(self) -> Inventory:
        top, name = self.top, self.source.name
        if not top.data.get("fields"):
            raise top.error("a data contract needs `fields`, with a `name` and a `type` for each", "fields")
        shape = Shape("object", "object", name=top.text("table", "name"), fields=self._fields(top, ""))
        record = Record("", shape, description=top.text("description"), file=name, line=top.line())
        return Inventory(
            name,
            "data contract",
            [record],
            version=top.text("version"),
            owner=self._owner() or None,
            files=[str(self.source.path.absolute())],
            removed=self.removed,
            notice_days=self.notice_days,
        )

    def _owner(self) -> str:
        owner = self.top.data.get("owner")
        if isinstance(owner, dict):
            return self.top.child("owner").text("team", "name", "email")
        return next(iter(self.top.texts("owner") or ()), "") if isinstance(owner, list) else self.top.text("owner")

    def _fields(self, holder: Entry, prefix: str) -> dict[str, Field]:
        fields = {}
        for name, entry, line in _listed(holder):
            entry.refuse_slips(_FIELD_KEYS)
            entry.refuse_blank("fields", "items")
            deprecation = self._deprecation(entry, prefix + name)
            if deprecation and self._is_gone(entry):
                self.removed.append(deprecation)
                continue
            shape = self._shape(entry, prefix + name, line)
            required, nullable = entry.flag("required"), entry.flag("nullable")
            required = nullable is False if required is None else required
            shape.nullable = not required if nullable is None else nullable
            is_early = entry.text("stability", "status").lower() in ("experimental", "alpha", "beta", "draft")
            has_default = not isinstance(entry.data.get("default"), dict | list) and entry.key("default")
            fields[name] = Field(
                name,
                shape,
                required,
                entry.text("description"),
                "deprecated" if deprecation else "experimental" if is_early else "stable",
                former_names=tuple(filter(None, [entry.text("renamed_from")])),
                default=entry.text("default") if has_default else None,
                deprecation=deprecation,
                file=self.source.name,
                line=line,
            )
        return fields

    def _is_gone(self, entry: Entry) -> bool:
        removed_in = _release(entry, "removed_in")
        if removed_in is None:
            return False
        version = _release(self.top, "version")
        if version is None:
            raise entry.error("`removed_in` needs the contract's own `version` to be compared with", "removed_in")
        return removed_in <= version

    def _deprecation(self, entry: Entry, path: str) -> Deprecation | None:
        found = Deprecation(
            column=path,
            replacement=entry.text("replacement", "replaced_by"),
            deprecated_on=entry.day("deprecated_on", "deprecated_at"),
            removal_on=entry.day("removal_date", "deprecation_date"),
            notice_days=self.notice_days,
            deprecated_in=entry.text("deprecated_in"),
            removal_target=entry.text("removal_target"),
            removed_in=entry.text("removed_in"),
            file=self.source.name,
            line=entry.line(),
        )
        marks = (found.deprecated_on, found.removal_on, found.deprecated_in, found.removal_target, found.removed_in)
        is_flagged = entry.text("deprecated").lower() not in ("", "false", "no")  # Or it gives a reason.
        is_marked = is_flagged or entry.text("stability", "status").lower() == "deprecated"
        return found if is_marked or any(marks) else None

    def _shape(self, entry: Entry, path: str, line: int | None) -> Shape:
        values = entry.texts("enum", "values", "allowed_values")
        implied = "object" if entry.key("fields") else "array" if entry.key("items") else "string" if values else ""
        text = entry.text("type", "data_type") or implied
        if not text:
            raise ContractError(self.source.name, line, f"`{path}` has no `type`")
        if text.lower() == "enum" and not values:
            raise entry.error(f"`{path}` is an enum, but lists no `values`", "type")
        shape = self._type("string" if text.lower() == "enum" else text, entry.line("type") or line)
        if shape.kind == "array" and entry.key("items"):
            items = entry.data["items"]
            item = entry.child("items") if isinstance(items, dict) else entry.below({"type": entry.text("items")})
            shape.item = self._shape(item, path, entry.line("items"))
        if entry.key("fields"):
            self._nest(shape, entry, path)
        if values is not None:
            (shape.item or shape).values = dict.fromkeys(values)
        _constrain(shape, entry)
        return shape

    def _nest(self, shape: Shape, entry: Entry, path: str) -> None:
        fields = self._fields(entry, f"{path}.")
        if shape.kind in ("array", "map"):
            shape.item = Shape("object", "object", fields=fields)
        elif shape.kind in ("object", "any"):
            shape.kind, shape.fields = "object", fields
        else:
            raise entry.error(f"`{path}` has `fields`, so its type cannot be `{shape.spelled}`", "type")

    def _type(self, text: str, line: int | None) -> Shape:
        try:
            shape = shape_of_type(text)
        except UnreadableTypeError as error:
            raise ContractError(self.source.name, line, str(error)) from None
        if is_unknown(shape) and not text.lower().startswith(_WAREHOUSE_TYPES):
            raise ContractError(self.source.name, line, f"unknown type `{text}`.{suggestion(text, COMMON_NAMES)}")
        return shape


def _listed(holder: Entry) -> Iterator[tuple[str, Entry, int | None]]:
    """`fields` as a list, or as a mapping from each name to its keys or just its type."""
    if not isinstance(holder.data["fields"], dict):
        yield from ((name, entry, entry.line()) for name, entry in holder.named("fields"))
        return
    fields = holder.child("fields")
    for name, value in fields.data.items():
        entry = fields.child(name) if isinstance(value, dict) else fields.below({"type": fields.text(name)})
        yield name, entry, fields.line(name)


def _constrain(shape: Shape, entry: Entry) -> None:
    meaning = {"unit": entry.text("unit"), "format": entry.text("format")}
    meaning["time zone"] = entry.text("timezone", "time_zone")
    shape.meaning |= {key: text for key, text in meaning.items() if text}
    if pattern := entry.text("pattern"):
        shape.limits["pattern"] = pattern
    sizes = {"length": entry.count("max_length"), "precision": entry.count("precision"), "scale": entry.count("scale")}
    shape.limits |= {key: entry.text(key) for key in ("minimum", "maximum") if entry.key(key)}
    for key, size in sizes.items():
        if size is not None:
            setattr(shape, key, size)


FORMAT = Format("data-contract", _recognises, lambda source: _Reader(source).read())
