"""An estate in a form that loads fast: a question unpacks only the nodes that it visits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import msgspec

from foreshock._estate import Estate, Node, TableName

_Outline = tuple[str, str, str, tuple[str, ...], TableName, tuple[TableName, ...], tuple[str, ...]]


class PackedNodes(msgspec.Struct, frozen=True):
    outlines: list[_Outline]
    """What it takes to find a node and its neighbours."""
    whole: dict[str, msgspec.Raw]

    @classmethod
    def of(cls, nodes: Sequence[Node]) -> PackedNodes:
        outlines = [(n.id, n.name, n.type, n.parents, n.relation, n.other_relations, n.aliases) for n in nodes]
        return cls(outlines, {node.id: msgspec.Raw(msgspec.msgpack.encode(node)) for node in nodes})

    def replacing(self, others: PackedNodes) -> PackedNodes:
        outlines = {outline[0]: outline for outline in (*self.outlines, *others.outlines)}
        return PackedNodes(list(outlines.values()), self.whole | others.whole)


class PackedEstate(Estate):
    def __init__(self, packed: PackedNodes, root: str) -> None:
        super().__init__((), root)
        self.nodes = cast("dict[str, Node]", _Unpacking(packed.whole))
        self._outline = Estate(
            Node(
                id=key, name=name, tool="", type=kind, parents=parents, relation=own, other_relations=more, aliases=aka
            )
            for key, name, kind, parents, own, more, aka in packed.outlines
        )

    def parents(self, node_id: str) -> list[str]:
        return self._outline.parents(node_id)

    def children(self, node_id: str) -> Sequence[str]:
        return self._outline.children(node_id)

    def table_read_by(self, reader: Node, name: TableName) -> str | None:
        return self._outline.table_read_by(reader, name)

    def find(self, name: str) -> Node:
        return self.nodes[self._outline.find(name).id]


class _Unpacking(Mapping[str, Node]):
    def __init__(self, packed: dict[str, msgspec.Raw]) -> None:
        self._packed = packed
        self._nodes: dict[str, Node] = {}
        self._decode = msgspec.msgpack.Decoder(Node).decode

    def __getitem__(self, node_id: str) -> Node:
        node = self._nodes.get(node_id)
        if node is None:
            node = self._nodes[node_id] = self._decode(self._packed[node_id])
        return node

    def __contains__(self, node_id: object) -> bool:
        return node_id in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)
