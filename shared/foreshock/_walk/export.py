"""Our lineage as OpenLineage run events: one for each model, and for each job of another tool."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from foreshock._estate import Node
from foreshock._impact import World
from foreshock._impact.results import NO_RESULT
from foreshock._impact.tables import top_level
from foreshock._readers.credentials import without_credentials
from foreshock._readers.stated import is_stated, subtype_at
from foreshock._sql.binding import Origin
from foreshock._walk.columns import written_columns
from foreshock._walk.export_names import DatasetNames
from foreshock._walk.paths import Key, Paths

PRODUCER = "urn:foreshock"
_SPEC = "https://openlineage.io/spec"
_FACETS = {
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet"),
    "ownership": ("1-0-1", "OwnershipDatasetFacet"),
    "jobOwnership": ("1-0-1", "OwnershipJobFacet"),
    "jobType": ("2-0-4", "JobTypeJobFacet"),
    "sql": ("1-1-0", "SQLJobFacet"),
}
_SUBTYPES = {
    **dict.fromkeys(("WHERE", "HAVING", "QUALIFY"), "FILTER"),
    **dict.fromkeys(("JOIN", "ON", "USING", "NATURAL"), "JOIN"),
    "GROUP": "GROUP_BY",
    "ORDER": "SORT",
}
Json = dict[str, Any]


class Export:
    def __init__(self, world: World, names: DatasetNames, job_namespace: str, at: datetime) -> None:
        self._world, self._nodes, self._paths = world, world.estate.nodes, Paths(world)
        self._names, self._job_namespace, self._at = names, job_namespace, at.isoformat()

    def events(self) -> Iterator[Json]:
        """In build order. An ephemeral model is part of its readers."""
        ids = self._world.estate.upstream(sorted(self._nodes))
        jobs = [node for node in map(self._nodes.__getitem__, ids) if _does_work(node)]
        self._world.analyse(job.id for job in jobs)
        for job in jobs:
            inputs = self._inputs(job)
            if inputs or job.writes or job.relation:
                yield self._event(job, inputs)

    def _event(self, job: Node, inputs: list[Node]) -> Json:
        facets = _facet("jobType", processingType="BATCH", integration=job.tool.upper(), jobType=job.type.upper())
        facets |= _owned(job, "jobOwnership") | self._sql(job)
        return {
            "eventType": "COMPLETE",
            "eventTime": self._at,
            "producer": PRODUCER,
            "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
            "run": {"runId": str(uuid5(NAMESPACE_URL, f"{self._job_namespace} {job.id} {self._at}"))},
            "job": {"namespace": self._job_namespace, "name": job.id, "facets": facets},
            "inputs": [self._dataset(table) for table in inputs],
            "outputs": list(self._outputs(job)),
        }

    def _inputs(self, job: Node) -> list[Node]:
        found: dict[object, Node] = {}
        for table in (self._nodes[each] for each in self._world.estate.parents(job.id)):
            for each in self._inputs(table) if table.is_inlined else [table] if table.relation else ():
                found.setdefault(each.relation, each)
        return list(found.values())

    def _sql(self, job: Node) -> Json:
        """Only SQL that the warehouse was sent as it stands, and that tells all."""
        queries = [query for query in job.queries if query.role == "build"]
        stands_in = job.hides_columns or any(is_stated(each) or each.places or each.excerpts for each in queries)
        has_inlined = any(self._nodes[each].is_inlined for each in self._world.estate.parents(job.id))
        if len(job.queries) != 1 or not queries or job.doubt or stands_in or has_inlined:
            return {}
        return _facet(
            "sql", query=without_credentials(queries[0].sql), **({"dialect": job.dialect} if job.dialect else {})
        )

    def _outputs(self, job: Node) -> Iterator[Json]:
        binding = self._world.binding(job.id)
        if job.writes:
            written = written_columns(self._world, binding)
            for table in {self._nodes[each].relation: self._nodes[each] for each in job.writes}.values():
                same = self._world.estate.written_as(job.id, table)
                made = {name: origins for (target, name), (_, origins) in written.items() if target in same}
                yield self._output(job, table, made)
        elif job.relation or binding.readings:
            # Column lineage needs an output, so a chart stands as a dataset of its own tool.
            yield self._output(job, job, self._paths.outputs(job, binding))

    def _output(self, job: Node, table: Node, made: dict[str, frozenset[Origin]]) -> Json:
        dataset = self._dataset(table)
        if job.doubt or self._world.binding(job.id).unread:
            return dataset  # Part of the lineage would pass for all of it.
        fields = {
            self._paths.columns.ref_name(table.id, name): {"inputFields": [self._field(key, "DIRECT") for key in keys]}
            for name, origins in made.items()
            if (keys := sorted(self._stored(origins, job)))
        }
        carried = {key for origins in made.values() for key in self._stored(origins, job)}
        roles = sorted(set(self._indirect(job, carried)))
        known = {key for key, subtype in roles if subtype}
        indirect = [self._field(key, "INDIRECT", subtype) for key, subtype in roles if subtype or key not in known]
        if fields or indirect:
            dataset["facets"] |= _facet("columnLineage", fields=fields, dataset=indirect)
        return dataset

    def _indirect(self, job: Node, carried: set[Key]) -> Iterator[tuple[Key, str]]:
        """What decides its rows, and what it names to no effect, which must still exist."""
        binding = self._world.binding(job.id)
        rows = self._stored((binding.result or NO_RESULT).rows, job)
        told: set[Key] = set()
        for reading in binding.readings:
            query = job.queries[reading.query] if reading.query >= 0 else None
            is_stand_in = query and is_stated(query)
            word = reading.clause.partition(" ")[0]
            subtype = subtype_at(query, reading.at) if query and is_stand_in else _SUBTYPES.get(word, "")
            for key in self._stored([reading.origin], job) & rows if subtype else ():
                told.add(key)
                yield key, subtype
        named = self._stored((reading.origin for reading in binding.readings), job) - carried
        yield from ((key, "") for key in (rows | named) - told)
        for parent in (self._nodes[each] for each in self._world.estate.parents(job.id)):
            yield from self._indirect(parent, carried) if parent.is_inlined else ()

    def _stored(self, origins: Iterable[Origin], reader: Node) -> set[Key]:
        """The columns of real tables that these stand for."""
        found: set[Key] = set()
        for node_id, name in {key for each in origins for key in self._paths.columns.meant_by(each)}:
            table = self._nodes[node_id]
            if table.is_inlined and node_id != reader.id:
                found |= self._stored(self._paths.outputs(table, self._world.binding(node_id)).get(name, ()), table)
            elif table.relation and node_id != reader.id:
                found.add((node_id, name))
        return found

    def _field(self, key: Key, kind: str, subtype: str = "") -> Json:
        transformation = {"type": kind, **({"subtype": subtype} if subtype else {})}
        field = self._paths.columns.ref_name(*key)
        return self._names.of(self._nodes[key[0]]) | {"field": field, "transformations": [transformation]}

    def _dataset(self, table: Node) -> Json:
        facets = _owned(table, "ownership")
        columns = self._paths.columns
        if columns.is_complete(table.id) and (known := top_level(columns.of(table.id).values())):
            fields = [{"name": column.name, **({"type": column.type} if column.type else {})} for column in known]
            facets |= _facet("schema", fields=fields)
        return self._names.of(table) | {"facets": facets}


def _does_work(node: Node) -> bool:
    return node.is_job or not (node.is_test or node.is_inlined or node.type in ("source", "table"))


def _owned(node: Node, kind: str) -> Json:
    return {"ownership": _facet(kind, owners=[{"name": f"team:{node.owner}"}])[kind]} if node.owner else {}


def _facet(kind: str, **content: object) -> Json:
    version, name = _FACETS[kind]
    return {
        kind: {"_producer": PRODUCER, "_schemaURL": f"{_SPEC}/facets/{version}/{name}.json#/$defs/{name}", **content}
    }
