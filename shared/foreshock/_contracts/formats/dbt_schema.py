"""A dbt `schema.yml`, read by itself: the columns that it lists for models, sources, seeds and snapshots."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec.structs import replace

from foreshock._contracts.formats.entries import Entry
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.formats.sql_shapes import UnreadableTypeError, is_unknown, shape_of_type
from foreshock._contracts.inventory import Field, Inventory, Record, Shape
from foreshock._estate.facts import Deprecation
from foreshock._readers.dbt.deprecations import column_mark, table_mark

_SECTIONS = ("models", "sources", "seeds", "snapshots")
_COLUMN_KEYS = ("name", "data_type", "description", "constraints", "tests", "data_tests", "meta", "config")


def _recognises(source: Source) -> bool:
    document = source.document
    if not isinstance(document, dict) or not document.keys().isdisjoint(("fields", "$schema", "properties")):
        return False
    return "dataContractSpecification" not in document and any(key in document for key in _SECTIONS)


def _metas(entry: Entry) -> tuple[dict[str, Any], dict[str, Any]]:
    return entry.child("meta").data, entry.child("config").child("meta").data


def _tests(holder: Entry) -> Iterator[tuple[str, Entry]]:
    """Each test that holds for all rows, with its arguments."""
    for key in ("tests", "data_tests"):
        for test in holder.items(key):
            if isinstance(test, str):
                yield test, holder.below({})
            elif isinstance(test, dict) and test:
                entry = holder.below(test)
                name = entry.text("test_name") or next(iter(test))
                body = entry if entry.key("test_name") else entry.child(name)
                configs = (body, body.child("config"))
                if not any(each.key("where") or each.data.get("enabled") is False for each in configs):
                    yield name, body.child("arguments") if body.key("arguments") else body


def _apply_test(field: Field, name: str, arguments: Entry) -> None:
    if name == "not_null":
        field.required = True
    elif name == "accepted_values" and not isinstance(arguments.data.get("values"), str):  # Text is Jinja.
        if (values := arguments.texts("values")) is None:
            raise arguments.error(f"the accepted_values test of `{field.name}` has no `values`")
        field.shape.values = dict.fromkeys(values)


def _is_mandatory(constraint: Entry) -> bool:
    return constraint.text("type") in ("not_null", "primary_key")


def _key(name: str) -> str:
    return name.strip('"`') if name[0] in '"`' else name.lower()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.notes: list[str] = []
        self.owners: set[str] = set()

    def read(self) -> Inventory:
        top = Entry.top(self.source, "a dbt schema file")
        top.refuse_slips(_SECTIONS)
        records: dict[str, Record] = {}
        for record in self._records(top):
            if records.setdefault(record.name, record) is not record:
                raise top.error(f"`{record.name}` is listed twice")
        if not records:
            raise top.error("it lists no model, source table, seed or snapshot")
        owner = self.owners.pop() if len(self.owners) == 1 else None
        return Inventory(self.source.name, "dbt schema", [*records.values()], owner=owner or None, notes=self.notes)

    def _records(self, top: Entry) -> Iterator[Record]:
        for section in ("models", "seeds", "snapshots"):
            for name, table in top.named(section):
                yield from self._versions(name, table) if table.items("versions") else [self._record(name, table)]
        for source in top.children("sources"):
            source.refuse_slips(("name", "tables"))
            if not source.text("name"):
                raise source.error("an entry of `sources` has no `name`")
            for name, table in source.named("tables"):
                yield self._record(f"{source.text('name')}.{name}", table)

    def _versions(self, name: str, model: Entry) -> Iterator[Record]:
        """The latest goes by the model's own name, since that is what a plain `ref` reads."""
        versions = {version.text("v"): version for version in model.children("versions")}
        if "" in versions or len(versions) < len(model.items("versions")):
            raise model.error(f"each version of `{name}` needs a `v` of its own", "versions")
        latest = model.text("latest_version") or max(versions, key=lambda text: (len(text.partition(".")[0]), text))
        if latest not in versions:
            raise model.error(f"`{name}` has no version {latest}", "latest_version")
        yield self._record(name, model, versions[latest])
        yield from (self._record(f"{name}_v{number}", model, version) for number, version in versions.items())

    def _record(self, name: str, table: Entry, version: Entry | None = None) -> Record:
        table.refuse_slips(("columns",))
        table.refuse_blank("columns")
        holders = [table] if version is None else [table, version]
        columns = _by_name(table.children("columns"))
        if version is not None:
            columns = _of_version(columns, version)
        fields = {column: self._field(column, entries) for column, entries in columns.items()}
        for holder in holders:
            _apply_table_rules(holder, fields)
        metas = [meta for holder in holders for meta in _metas(holder)]
        self.owners.add(next((meta["owner"] for meta in metas if isinstance(meta.get("owner"), str)), ""))
        ends = holders[-1].text("deprecation_date") or table.text("deprecation_date")
        mark = self._located(table_mark(ends, *metas), holders[-1])
        return Record(
            name,
            _nested(fields),
            description=holders[-1].text("description") or table.text("description"),
            stability="deprecated" if mark else "stable",
            is_table=True,
            file=self.source.name,
            line=holders[-1].line(),
        )

    def _field(self, name: str, entries: list[Entry]) -> Field:
        """Of a column that is listed twice, dbt keeps the last entry, but runs the tests of both."""
        column = entries[-1]
        column.refuse_slips(_COLUMN_KEYS)
        mark = self._located(column_mark(name, *_metas(column)), column)
        field = Field(
            name,
            self._shape(column),
            any(map(_is_mandatory, column.children("constraints"))),
            column.text("description"),
            "deprecated" if mark else "stable",
            deprecation=mark,
            file=self.source.name,
            line=column.line(),
        )
        for test, arguments in chain.from_iterable(map(_tests, entries)):
            _apply_test(field, test, arguments)
        return field

    def _located(self, mark: Deprecation | None, entry: Entry) -> Deprecation | None:
        if mark and mark.fault:
            raise entry.error(f"{mark.fault}")
        return mark and replace(mark, file=self.source.name, line=entry.line())

    def _shape(self, column: Entry) -> Shape:
        text = column.text("data_type")
        if not text or "{{" in text or "{%" in text:
            return Shape("any", is_unstated=True)
        try:
            shape = shape_of_type(text, self.source.dialect)
        except UnreadableTypeError as error:
            raise column.error(str(error), "data_type") from None
        if is_unknown(shape):
            where = f"{self.source.name}:{column.line('data_type')}"
            self.notes.append(f"{where}: the type `{text}` is not known, so only its name is compared")
        return shape


def _by_name(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    columns: dict[str, list[Entry]] = {}
    for entry in entries:
        if not entry.text("name"):
            raise entry.error("an entry of `columns` has no `name`")
        columns.setdefault(_key(entry.text("name")), []).append(entry)
    return columns


def _of_version(shared: dict[str, list[Entry]], version: Entry) -> dict[str, list[Entry]]:
    own = []
    for entry in version.children("columns"):
        if entry.key("include", "exclude"):
            takes_all = entry.data.get("include", "all") in ("all", "*")
            wanted = set(shared) if takes_all else {_key(name) for name in entry.texts("include") or () if name}
            wanted -= {_key(name) for name in entry.texts("exclude") or () if name}
            shared = {name: column for name, column in shared.items() if name in wanted}
        else:
            own.append(entry)
    return shared | _by_name(own)


def _apply_table_rules(table: Entry, fields: dict[str, Field]) -> None:
    for constraint in filter(_is_mandatory, table.children("constraints")):
        for name in constraint.texts("columns") or ():
            if field := fields.get(_key(name or " ")):
                field.required = True
    for test, arguments in _tests(table):
        if test in ("not_null", "accepted_values") and (
            field := fields.get(_key(arguments.text("column_name") or " "))
        ):
            _apply_test(field, test, arguments)


def _nested(fields: dict[str, Field]) -> Shape:
    """`address.city` is a field of `address`, which need not be listed."""
    table = Shape("object", "table")
    for name, field in sorted(fields.items(), key=lambda each: each[0].count(".")):
        *parents, field.name = name.split(".")
        field.shape.nullable = not field.required
        holder = table
        for parent in parents:
            implied = Field(parent, Shape("object", "struct", nullable=True), file=field.file, line=field.line)
            holder = holder.fields.setdefault(parent, implied).shape
            if holder.kind == "array":
                holder.item = holder.item or Shape("object")
                holder = holder.item
            holder.kind, holder.is_unstated = "object", False
        holder.fields[field.name] = field
    return table


FORMAT = Format("dbt", _recognises, lambda source: _Reader(source).read())
