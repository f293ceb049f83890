"""The parts of an event that we read. Producers write null for much that the specification would have left out."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Any

import msgspec

from foreshock.errors import ForeshockError


class _Part(msgspec.Struct, rename="camel", gc=False):
    pass


class Facet(_Part, kw_only=True):
    is_deleted: bool | None = msgspec.field(default=None, name="_deleted")

    def __post_init__(self) -> None:
        if self.is_deleted:  # A producer may have to fill it all the same, to be valid.
            for name in set(self.__struct_fields__) - {"is_deleted"}:
                setattr(self, name, None)


class Transformation(_Part):
    type: str | None = None
    subtype: str | None = None


class InputField(_Part):
    namespace: str
    name: str
    field: str
    transformations: list[Transformation] | None = None


class OutputField(_Part):
    input_fields: list[InputField] | None = None


class ColumnLineage(Facet):
    fields: dict[str, OutputField] | None = None
    dataset: list[InputField] | None = None


class SchemaField(_Part):
    name: str
    type: str | None = None
    fields: list[SchemaField] | None = None


class Schema(Facet):
    fields: list[SchemaField] | None = None


class Named(_Part):
    name: str
    namespace: str | None = None
    type: str | None = None


class Ownership(Facet):
    owners: list[Named] | None = None


class Symlinks(Facet):
    identifiers: list[Named] | None = None


class DatasetFacets(_Part):
    schema: Schema | None = None
    column_lineage: ColumnLineage | None = None
    ownership: Ownership | None = None
    symlinks: Symlinks | None = None
    lineage: Any = None
    """Read in `explicit`. Some producers had a facet of their own by this name first."""


class Dataset(_Part):
    namespace: str
    name: str
    facets: DatasetFacets | None = None


class Sql(Facet):
    query: str | None = None
    dialect: str | None = None


class JobType(_Part):
    integration: str | None = None


class JobFacets(_Part):
    sql: Sql | None = None
    job_type: JobType | None = None
    lineage: Any = None
    ownership: Ownership | None = None


class Job(_Part):
    namespace: str
    name: str
    facets: JobFacets | None = None


class ParentRun(_Part):
    run_id: str | None = None


class Parent(_Part):
    run: ParentRun | None = None


class Engine(_Part):
    name: str | None = None


class RunFacets(_Part):
    parent: Parent | None = None
    engine: Engine | None = msgspec.field(default=None, name="processing_engine")


class Run(_Part):
    run_id: str
    facets: RunFacets | None = None


class Event(_Part):
    """A run event has `run` and `job`, a job event only `job`, and a dataset event only `dataset`."""

    event_time: str
    event_type: str | None = None
    producer: str | None = None
    run: Run | None = None
    job: Job | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None
    dataset: Dataset | None = None

    def __post_init__(self) -> None:
        if not (self.job or self.dataset):
            raise ValueError("it has neither `job` nor `dataset`")
        for each in filter(None, (self.job, self.dataset, *(self.inputs or ()), *(self.outputs or ()))):
            if "\0" in each.name + each.namespace:
                raise ValueError("a name holds a NUL character")
        _ = self.at

    @property
    def at(self) -> datetime:
        """In UTC, which a time without a zone is taken to be."""
        try:
            at = msgspec.convert(self.event_time, datetime)
            return at.astimezone(timezone.utc) if at.tzinfo else at.replace(tzinfo=timezone.utc)
        except (msgspec.ValidationError, OverflowError):
            raise ValueError("`eventTime` is not a time such as 2030-01-31T12:00:00Z") from None


_DECODER = msgspec.json.Decoder(Event)


def decode_event(text: str | bytes) -> Event:
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ForeshockError(str(error)) from None
