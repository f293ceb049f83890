"""The `lineage` facet of a job or a dataset, restated as inputs, outputs and column lineage."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import msgspec

from foreshock._readers.openlineage.events import (
    ColumnLineage,
    Dataset,
    DatasetFacets,
    Event,
    Facet,
    InputField,
    OutputField,
    Transformation,
)

_Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]


class _Entity(Facet):
    """The facet, its entries, their fields and their sources all fit this one shape."""

    type: str | None = None
    namespace: _Name | None = None
    name: _Name | None = None
    field: str | None = None
    transformations: list[Transformation] | None = None
    entries: list[_Entity] | None = None
    inputs: list[_Entity] | None = None
    fields: dict[str, _Entity] | None = None

    def sources(self) -> list[InputField]:
        return [
            InputField(each.namespace or "", each.name, each.field or "", each.transformations)
            for each in self.inputs or ()
            if each.name and each.type != "JOB"
        ]


def datasets_of(event: Event) -> tuple[list[Dataset], list[Dataset]]:
    """The inputs and the outputs, with those that only the facet names. One may come twice."""
    inputs, outputs = [*(event.inputs or ())], [*(event.outputs or ([event.dataset] if event.dataset else ()))]
    targets = [(each, _entity(each.facets.lineage)) for each in outputs if each.facets and each.facets.lineage]
    of_job: list[InputField] = []
    for entry in _entries(event):
        if entry.type == "JOB":
            of_job += entry.sources()
        elif entry.name:
            targets.append((Dataset(entry.namespace or "", entry.name), entry))
    sources = [*of_job]
    for target, entry in targets:
        fields = {name: each.sources() for name, each in (entry.fields or {}).items()}
        wide = [*entry.sources(), *of_job]
        sources += (own := [*wide, *(source for each in fields.values() for source in each)])
        described = {(each.namespace, each.name) for each in own if each.field}
        # A source with no field means "any column" only if no field of it is named.
        wide = [each for each in wide if each.field or (each.namespace, each.name) not in described]
        lineage = ColumnLineage({name: OutputField(each) for name, each in fields.items()}, wide)
        facets = DatasetFacets(column_lineage=lineage) if described or not event.job else None
        outputs.append(Dataset(target.namespace, target.name, facets))
    return inputs + [Dataset(*each) for each in {(source.namespace, source.name) for source in sources}], outputs


def _entries(event: Event) -> Iterator[_Entity]:
    """Without those that tell of another job."""
    if event.job and event.job.facets and event.job.facets.lineage:
        for entry in _entity(event.job.facets.lineage).entries or ():
            if entry.type != "JOB" or entry.name in (None, event.job.name):
                yield entry


def _entity(facet: object) -> _Entity:
    try:
        return msgspec.convert(facet, _Entity)
    except (msgspec.ValidationError, RecursionError):
        return _Entity()
