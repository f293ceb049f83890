"""The baseline, and each table's schema history."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from foreshock._estate import Column, Node
from foreshock._store import tables
from foreshock._store.records import Build, SchemaVersion
from foreshock._store.rows import Rows, aware, decode, encode


def baseline(rows: Rows, node_ids: Collection[str] | None = None) -> dict[str, Build]:
    return {
        row.node_id: Build(decode(row.node, Node), row.run_id, aware(row.built_at), row.inputs)
        for row in rows.select(tables.builds, node_ids)
    }


def record(rows: Rows, nodes: Iterable[Node], run_id: str, inputs: Mapping[str, str]) -> None:
    built, inputs = {node.id: node for node in nodes}, dict(inputs)
    for node_id, old in baseline(rows, [node.id for node in built.values() if not node.queries]).items():
        if old.node.queries:
            built[node_id] = replace(old.node, columns=built[node_id].columns, relation=built[node_id].relation)
            inputs[node_id] = old.inputs
    values = ({"node_id": key, "node": encode(node), "inputs": inputs.get(key, "")} for key, node in built.items())
    rows.delete(tables.builds, built)
    rows.insert(tables.builds, values, run_id=run_id, built_at=rows.now)
    _extend_history(rows, built.values(), run_id)
    rows.is_changed |= bool(built)


def history(rows: Rows, node_id: str) -> list[SchemaVersion]:
    found = sorted(rows.select(tables.history, [node_id]), key=lambda row: (not row.until, row.since), reverse=True)
    return [SchemaVersion(decode(row.column_list, tuple[Column, ...]), row.run_id, aware(row.since)) for row in found]


def _extend_history(rows: Rows, nodes: Iterable[Node], run_id: str) -> None:
    columns = {node.id: encode(node.columns) for node in nodes if node.columns is not None}
    current = {row.node_id: row.column_list for row in rows.select(tables.history, columns, until=None)}
    changed = [node_id for node_id in columns if columns[node_id] != current.get(node_id)]
    rows.update(tables.history, {"until": rows.now}, changed, until=None)
    values = ({"node_id": node_id, "column_list": columns[node_id]} for node_id in changed)
    rows.insert(tables.history, values, run_id=run_id, since=rows.now)
