"""All that the page can be asked, packed for a file that works without a server.

The snapshot is parts joined by dots, each JSON, gzipped, in base64. The first is enough to draw the graph, and names
the others, which the page unpacks when it needs them. `web/src/source/offline/format.ts` describes each.
"""

from __future__ import annotations

import base64
import gzip
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import msgspec

from foreshock._estate import Node
from foreshock._explorer import describe
from foreshock._explorer.answers import Highlight
from foreshock._explorer.breaks import open_breaks
from foreshock._explorer.highlights import marks
from foreshock._explorer.snapshot_evidence import Citations
from foreshock._explorer.snapshot_labels import Labels
from foreshock._explorer.snapshot_plan import Feeds, feeds, plan_pieces
from foreshock._explorer.snapshot_shapes import NEW_NAME, Shapes
from foreshock._impact import World
from foreshock._impact.landing import landings_of, where_it_lands
from foreshock._impact.probe import notes_on_loss
from foreshock._store import Store
from foreshock._walk.edges import ROLES
from foreshock._walk.paths import Paths

_CHUNK = 250
_MOST_REWRITES = 4000
"""Each renders a template and parses its SQL. Past this, a model that looks up columns is unproven on the page."""


class Snapshot:
    def __init__(self, world: World, notes: Iterable[str] = (), store: Store | None = None) -> None:
        self._world, self._store, self._paths = world, store, Paths(world)
        self.overview = describe.overview(world, notes)
        self._shown = [node.id for node in self.overview.nodes]
        self._ids = list(dict.fromkeys([*self._shown, *world.estate.nodes]))
        self._numbers = {node_id: number for number, node_id in enumerate(self._ids)}
        world.analyse(self._ids)
        self._columns = {node_id: self._askable_columns(node_id) for node_id in self._ids}

    def packed(self, progress: Callable[[int, int], None] = lambda done, total: None) -> str:
        rewriter = self._world.rewriter
        self._world.rewriter = rewriter and rewriter.limited(_MOST_REWRITES)
        try:
            return self._packed(progress)
        finally:
            self._world.rewriter = rewriter

    def _packed(self, progress: Callable[[int, int], None]) -> str:
        parts = {"estate": _pack(self._estate()), "edges": _pack(self._edges())}
        parts["plan"] = _pack(plan_pieces(self._world.estate, self._shown))
        fed = feeds(self._world, self._columns, self._numbers)
        shapes = Shapes(self._world, self._world.estate.upstream(self._ids), self._columns)
        total = 2 * len(self._ids) + len(self._shown)
        for done, node_id in enumerate(self._ids):
            shapes.label(node_id)
            progress(done, total)
        shapes.finish()
        for number, node_ids in _chunks(self._ids):
            parts[f"labels {number}"] = _pack(self._labels(node_ids, shapes, fed))
            progress(len(self._ids) + number * _CHUNK, total)
        for number, node_ids in _chunks(self._shown):
            parts[f"details {number}"] = _pack([self._detail(node_id) for node_id in node_ids])
            progress(2 * len(self._ids) + number * _CHUNK, total)
        return ".".join([_pack(self._head(list(parts))), *parts.values()])

    def _askable_columns(self, node_id: str) -> dict[str, str]:
        """Those that the engine knows, and those that the page lists and the engine would take on trust.

        Each is under its name in lower case, unless only the case tells it from another.
        """
        if self._world.estate.nodes[node_id].is_test:
            return {}
        table = self._world.table(node_id)
        listed = () if table.complete else self._paths.columns.of(node_id).values()
        trusted = (column for column in listed if column.name.lower() not in table.absent)
        names = dict.fromkeys(column.name for column in (*table.columns, *trusted))
        alike = Counter(map(str.lower, names))
        return {name if alike[name.lower()] > 1 else name.lower(): name for name in names}

    def _listed_columns(self, node_id: str) -> list[str] | None:
        listed = [column.name for column in self._paths.columns.of(node_id).values()]
        return None if listed == list(self._columns[node_id].values()) else listed

    def _head(self, parts: list[str]) -> dict[str, object]:
        nodes = [
            (n.id, n.name, n.tool, n.type, n.owner, n.materialization, n.group, self._numbered(n.parents))
            for n in self.overview.nodes
        ]
        about = {"project": self.overview.project, "notes": self.overview.notes, "chunk": _CHUNK, "parts": parts}
        return {**about, "nodes": nodes, "breaks": open_breaks(self._world, self._store)}

    def _estate(self) -> dict[str, object]:
        estate = self._world.estate
        nodes = [estate.nodes[node_id] for node_id in self._ids]
        notes = {
            f"{number}-{key}": found
            for number, node in enumerate(nodes)
            for key, name in self._columns[node.id].items()
            if (found := notes_on_loss(self._world, node, name))
        }
        return {
            "nodes": [(node.id, node.name, node.tool, node.type, node.owner) for node in nodes],
            "traits": [_traits(node) for node in nodes],
            "children": [self._numbered(estate.children(node_id)) for node_id in self._ids],
            "columns": [list(self._columns[node_id].values()) for node_id in self._ids],
            "listed": [self._listed_columns(node_id) for node_id in self._shown],
            "notes": notes,
            "newName": NEW_NAME,
            "landings": {self._numbers[node.id]: self._landings(node) for node in nodes if node.fields},
        }

    def _landings(self, contract: Node) -> dict[str, object]:
        found: dict[str, object] = {}
        for field in contract.fields:
            landings = landings_of(contract, field.name)
            places = [(self._numbers[each.table], None if each.path else each.column) for each in landings]
            found[field.name] = places, where_it_lands(field.name, landings)
        return found

    def _edges(self) -> dict[str, object]:
        names: dict[str, int] = {}

        def name(column: str | None) -> int:
            return -1 if column is None else names.setdefault(column, len(names))

        def into(node_id: str) -> Iterator[int]:
            for edge in self._paths.into(node_id):
                source, role = edge.source, ROLES.index(edge.role)
                if source.node in self._numbers:
                    yield from (self._numbers[source.node], name(source.column), name(edge.target.column), role)

        edges = [list(into(node_id)) for node_id in self._shown]
        return {"names": list(names), "into": edges}

    def _labels(self, node_ids: list[str], shapes: Shapes, fed: dict[str, Feeds]) -> dict[str, object]:
        citations = Citations(self._world.estate)
        labels = [Labels(self._world, each, self._numbers, citations).packed(shapes.of[each]) for each in node_ids]
        return {"texts": citations.texts(), "labels": labels, "feeds": [fed.get(each, {}) for each in node_ids]}

    def _detail(self, node_id: str) -> tuple[object, ...]:
        found = marks(self._world, node_id, self._paths)
        own = [(name, _in_pairs(lines)) for name, lines in found.own.items() if lines]
        inputs = [
            (self._numbers[table], name, _in_pairs(lines))
            for (table, name), lines in found.inputs.items()
            if table in self._numbers
        ]
        return describe.detail(self._world, node_id, self._store, self._paths.columns), own, inputs

    def _numbered(self, node_ids: Iterable[str]) -> list[int]:
        return [self._numbers[node_id] for node_id in node_ids]


def _traits(node: Node) -> str:
    traits = {"j": node.is_job, "w": node.writes, "f": node.writers, "t": node.is_test, "i": node.is_inlined}
    traits |= {"d": bool(node.doubt), "o": bool(node.doubt or node.inspects), "a": node.is_advisory}
    return "".join(letter for letter, holds in traits.items() if holds)


def _in_pairs(lines: list[Highlight]) -> list[int]:
    return [number for each in lines for number in (each.line, ROLES.index(each.role))]


def _chunks(node_ids: list[str]) -> Iterator[tuple[int, list[str]]]:
    return enumerate(node_ids[start : start + _CHUNK] for start in range(0, len(node_ids), _CHUNK))


def _pack(value: object) -> str:
    return base64.b64encode(gzip.compress(msgspec.json.encode(value), 6, mtime=0)).decode()
