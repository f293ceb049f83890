"""The `contracts:` section: which contract's data lands in which dbt source."""

from __future__ import annotations

from typing import Annotated

import msgspec

_Field = Annotated[str, msgspec.Meta(min_length=1, description="a field's dotted path")]
_Column = Annotated[str, msgspec.Meta(min_length=1, description="a column's name")]


class ContractEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: Annotated[str, msgspec.Meta(min_length=1, description="the path of a file or folder")]
    """The contract's file or folder, relative to the dbt project."""
    source: str | None = None
    """`source.table`, or a whole source, whose tables then pair with the contract's by name."""
    model: str | None = None
    """The dbt model that the contract describes, in place of `source`."""
    record: str | None = None
    """The schema, message or table, where the contract has several."""
    columns: dict[_Field, _Column] = {}
    """For fields whose columns the loaders' naming does not tell."""
    payload: str | None = None
    """The column that holds each whole record as JSON."""
    format: str | None = None
    """The contract's format, as for `--as`. By default its content decides."""
    dialect: str | None = None
    """The SQL dialect of DDL."""
    import_paths: tuple[str, ...] = ()
    """Further folders in which imports are looked for."""
    owner: str | None = None
    """The team that produces the data."""

    def __post_init__(self) -> None:
        if bool(self.source) == bool(self.model):
            raise ValueError(f"say where {self.file} lands, with either `source` or `model`.")

    @property
    def target(self) -> str:
        return self.source or self.model or ""
