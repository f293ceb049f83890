"""Each tied record of a contract as a node above its sources."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from foreshock._contracts.inventory import Field, Shape
from foreshock._contracts.links import FieldPath
from foreshock._contracts.mapping import field_at, fields_of
from foreshock._contracts.shapes import holders
from foreshock._estate import Column, Node
from foreshock._estate.facts import CONTRACT, Landing, SentField
from foreshock._project.ties import Tie

MOST_FIELDS = 1000
"""Of one record, besides those that have a column."""


def contract_nodes(ties: Sequence[Tie], tables: dict[str, Node]) -> tuple[list[Node], list[str]]:
    """The contracts, and their sources with them as parents; and notes. One that describes a model feeds nothing."""
    records: dict[str, list[Tie]] = {}
    for tie in (each for each in ties if each.table.type == "source"):
        records.setdefault(f"{CONTRACT}.{tie.entry.file}:{tie.record.name}".rstrip(":"), []).append(tie)
    nodes: dict[str, Node] = {}
    notes = []
    for node_id, own in records.items():
        fields, is_whole = _listed(own)
        contract = nodes[node_id] = _node(node_id, own, fields)
        if not is_whole:
            notes.append(f"{contract.name} has over {MOST_FIELDS:,} fields. The deepest are left out.")
        links = (link.table for tie in own for link in tie.mapping.links)
        for table in dict.fromkeys([*(tie.table.id for tie in own), *links]):
            source = nodes.get(table) or tables[table]
            nodes[table] = replace(source, parents=(*source.parents, node_id))
    return list(nodes.values()), notes


def _node(node_id: str, ties: list[Tie], fields: dict[FieldPath, Field]) -> Node:
    tie, file = ties[0], PurePosixPath(ties[0].entry.file.replace("\\", "/"))
    record = tie.record.name.rpartition(".")[2]
    named = {".".join(path): (path, field) for path, field in fields.items()}
    return Node(
        id=node_id,
        name=f"{file.stem}.{record}".lstrip(".") if record else file.name or tie.entry.file,
        aliases=tuple(filter(None, (tie.record.name, record, tie.entry.file, str(file), file.name))),
        tool=CONTRACT,
        type=CONTRACT,
        file=tie.entry.file,
        owner=tie.owner,
        description=tie.record.description,
        attributes={"format": tie.inventory.format, "record": tie.record.name},
        columns=tuple(Column(name, field.shape.spelled or field.shape.kind) for name, (_, field) in named.items()),
        fields=tuple(
            SentField(name, field.description, field.stability, tuple(dict.fromkeys(_landings(ties, path))))
            for name, (path, field) in named.items()
        ),
        deprecations=tuple(replace(f.deprecation, column=name) for name, (_, f) in named.items() if f.deprecation),
    )


def _landings(ties: list[Tie], path: FieldPath) -> Iterator[Landing]:
    """Its own, and not those of the fields within it."""
    for tie in ties:
        for is_guess, links in ((False, tie.mapping.landings(path)), (True, tie.mapping.doubts(path))):
            yield from (Landing(k.table, k.column or "", k.inside, is_guess) for k in links if k.path == path)


def _listed(ties: list[Tie]) -> tuple[dict[FieldPath, Field], bool]:
    """Each object before its fields, and whether those are all. A recursive type is opened once."""
    root = ties[0].record.shape
    found: dict[FieldPath, Field] = {}
    queue: list[tuple[FieldPath, Shape, frozenset[Shape]]] = [((), root, frozenset())]
    is_whole = True
    for path, shape, above in queue:  # grows
        objects = {each for each in holders(shape) if each.fields}
        inner = fields_of(shape) if above.isdisjoint(objects) else {}
        if inner and len(found) > MOST_FIELDS:
            is_whole = False
            break
        for name, field in inner.items():
            found[(*path, name)] = field
            queue.append(((*path, name), field.shape, above | objects))
    for link in (link for tie in ties for link in (*tie.mapping.links, *tie.mapping.ambiguous)):
        for path in (link.path[: end + 1] for end in range(len(link.path))):
            if linked := field_at(root, path):
                found.setdefault(path, linked)
    rank = {path: number for number, path in enumerate(found)}
    return dict(sorted(found.items(), key=lambda f: [rank[f[0][: end + 1]] for end in range(len(f[0]))])), is_whole
