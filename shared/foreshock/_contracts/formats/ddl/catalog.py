"""The tables and types that the statements so far have left."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from foreshock._contracts.formats.ddl.statements import Cursor, Script
from foreshock._contracts.formats.sql_shapes import UnreadableTypeError, is_unknown, misspelt, shape_of_type
from foreshock._contracts.inventory import ContractError, Field, Record, Shape

_DEFAULT_SCHEMAS = ("public", "dbo", "main")
_T = TypeVar("_T")


class MismatchError(ContractError):
    """A statement that parses, but names what is not there, or makes what already is."""


def mismatch(cursor: Cursor, cause: str) -> MismatchError:
    return MismatchError(cursor.script.name, cursor.line, cause)


@dataclass(eq=False)
class Table:
    name: str
    file: str
    line: int
    columns: list[Field] = field(default_factory=list)
    checks: list[tuple[str, Field, list[str]]] = field(default_factory=list)
    """Each constraint's name, with the column that it holds to these values."""
    key: list[Field] = field(default_factory=list)
    heirs: list[Table] = field(default_factory=list)
    description: str = ""
    former_names: tuple[str, ...] = ()
    is_temporary: bool = False
    is_followed: bool = True
    """False for a view, a sequence or a partition, of which only the name is known."""

    def find(self, name: str) -> Field | None:
        alike = [column for column in self.columns if column.name.lower() == name.lower()]
        return next((column for column in alike if column.name == name), alike[0] if alike else None)

    def column(self, name: str, cursor: Cursor) -> Field:
        if (column := self.find(name)) is None:
            raise mismatch(cursor, f"`{self.name}` has no column `{name}`")
        return column

    def refuse_second(self, name: str, cursor: Cursor) -> None:
        if any(column.name == name for column in self.columns):
            raise mismatch(cursor, f"`{self.name}` already has a column `{name}`")

    def shape(self) -> Shape:
        fields = {}
        for column in self.columns:
            shape = replace(column.shape, nullable=not column.required)
            for _, held, values in self.checks:
                if held is column:
                    shape.values = dict.fromkeys(each for each in values if each in (shape.values or values))
            fields[column.name] = replace(column, shape=shape)
        return Shape("object", "table", fields=fields)


class Names(Generic[_T]):
    """Things by schema and name. A name with no schema means the current schema's, or else the only one."""

    def __init__(self) -> None:
        self.by_name: dict[str, dict[str, _T]] = {}
        self.current = ""

    def schema(self, path: list[str]) -> str:
        schema = path[-2].lower() if len(path) > 1 else self.current
        return "" if schema in _DEFAULT_SCHEMAS else schema

    def exactly(self, path: list[str]) -> _T | None:
        return self.by_name.get(path[-1].lower(), {}).get(self.schema(path))

    def find(self, path: list[str]) -> _T | None:
        return self.by_name.get(path[-1].lower(), {}).get(self.schema_of(path))

    def schema_of(self, path: list[str]) -> str:
        schemas, schema = self.by_name.get(path[-1].lower(), {}), self.schema(path)
        if schema not in schemas and len(schemas) == 1 and (len(path) == 1 or "" in schemas):
            return next(iter(schemas))
        return schema

    def put(self, path: list[str], thing: _T) -> None:
        self.by_name.setdefault(path[-1].lower(), {})[self.schema(path)] = thing

    def pop(self, path: list[str]) -> _T | None:
        return self.by_name.get(path[-1].lower(), {}).pop(self.schema_of(path), None)

    def move(self, old: list[str], new: list[str]) -> None:
        schema = self.schema_of(old)
        if (thing := self.pop(old)) is not None:
            self.put(new if len(new) > 1 else [schema, *new], thing)

    def drop_schema(self, name: str) -> None:
        for schemas in self.by_name.values():
            schemas.pop(self.schema([name, ""]), None)

    def all(self) -> list[tuple[str, _T]]:
        return [each for schemas in self.by_name.values() for each in schemas.items()]


class Catalog:
    def __init__(self, type_dialect: str) -> None:
        self.tables: Names[Table] = Names()
        self.types: Names[Shape] = Names()
        self.notes: list[str] = []
        self.has_had_table = False
        self._type_dialect = type_dialect

    def note(self, cursor: Cursor, text: str) -> None:
        self.notes.append(f"{cursor.script.name}:{cursor.line}: {text}")

    def table(self, path: list[str], cursor: Cursor) -> Table:
        if (table := self.tables.find(path)) is None:
            raise mismatch(cursor, f"no earlier statement creates the table `{'.'.join(path)}`")
        return table

    def shape(self, text: str, script: Script, line: int) -> Shape:
        try:
            return shape_of_type(text, self._type_dialect, self._defined)
        except UnreadableTypeError as error:
            raise ContractError(script.name, line, f"{error} Is a comma or a semicolon missing?") from None

    def _defined(self, name: str) -> Shape | None:
        if name.endswith("]") and not name.startswith("["):
            return None
        return self.types.find([part.strip('"`[]') for part in name.split(".")])

    def records(self) -> list[Record]:
        """A table goes by its own name, unless another schema has one like it."""
        records = []
        for schema, table in self.tables.all():
            if table.is_followed and not table.is_temporary:
                self._settle_types(table)
                full = f"{schema}.{table.name}" if schema else table.name
                name = full if len(self.tables.by_name[table.name.lower()]) > 1 else table.name
                record = Record(name, table.shape(), description=table.description, file=table.file, line=table.line)
                records.append(replace(record, is_table=True, former_names=table.former_names))
        return records

    def _settle_types(self, table: Table) -> None:
        """In a folder with no order, a type may come after its use."""
        for column in table.columns:
            if is_unknown(column.shape):
                column.shape = shape_of_type(column.shape.spelled, self._type_dialect, self._defined)
            if is_unknown(column.shape):
                if near := misspelt(column.shape.spelled):
                    cause = f"unknown type `{column.shape.spelled}`. Did you mean `{near}`?"
                    raise ContractError(column.file, column.line, cause)
                note = f"the type `{column.shape.spelled}` is not known, so only its name is compared"
                self.notes.append(f"{column.file}:{column.line}: {note}")
