"""Changes to documentation, which reach no consumer but belong in a review."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from foreshock._estate import Node
from foreshock._readers.dbt import Manifest
from foreshock.models import Change


def changed_descriptions(
    before: Mapping[str, Node], after: Iterable[Node], old: Manifest | None, new: Manifest
) -> list[Change]:
    """Those of columns need the `old` manifest, since a baseline does not record them."""
    changes = []
    for node in (each for each in after if each.relation and not each.is_test and each.id in before):
        if node.description.split() != before[node.id].description.split():
            changes.append(Change(id=node.id, table=node.name))
        was, now = (_of_columns(old, node.id), _of_columns(new, node.id)) if old else ({}, {})
        changes += (Change(id=node.id, table=node.name, column=name) for name in now if was.get(name, []) != now[name])
    return changes


def _of_columns(manifest: Manifest, node_id: str) -> dict[str, list[str]]:
    resource = manifest.nodes.get(node_id) or (manifest.sources or {}).get(node_id)
    columns = (resource and resource.columns) or {}
    return {name.lower(): (column.description or "").split() for name, column in columns.items()}
