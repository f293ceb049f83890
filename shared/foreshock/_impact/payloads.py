"""Who reads which path of a column that holds JSON, and so whom a change to one field reaches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._impact.explain import Explainer
from foreshock._impact.following import Passage, follow
from foreshock._impact.locate import Locator, Remark
from foreshock._impact.shifts import Shifts
from foreshock._impact.world import World
from foreshock._sql.binding import ROWS, Origin, Result, origin, split_origin
from foreshock._sql.traces import Trace
from foreshock._words import listed
from foreshock.models import Evidence

Path = tuple[str, ...]
_NAME_THE_PATH = "check it by hand, or take the field out by a path that is written in the SQL"


@dataclass
class PathRead:
    node: str
    columns: list[str]
    """The reader's outputs that it feeds. Empty if it decides only rows."""
    evidence: Evidence
    doubt: str
    """Why we cannot tell what is read below `path`, if so."""
    _trace: Trace

    @property
    def path(self) -> Path:
        return self._trace.keys

    def matches(self, field: Sequence[str]) -> bool:
        """It reads that field, or one above or below it."""
        return self._trace.overlaps(field)

    def names(self, field: Sequence[str]) -> bool:
        return self._trace.is_at(field)


def paths_read(world: World, node_id: str, column: str) -> list[PathRead]:
    """In build order."""
    locator, found = Locator(world.estate.root), dict[object, PathRead]()
    for arrival in follow(world, [Trace(origin(node_id, column))]):
        passage = arrival.passage
        for name, trace in sorted(passage.traces(), key=lambda each: each[1].at):
            if passage.query_of(trace) is None or not (trace.path or trace.is_doubt):
                continue
            doubt = _why_unknown(trace, column) if trace.is_doubt else ""
            key = passage.node.id, trace.path, doubt
            if key not in found:
                remark = _at_path(passage, trace, doubt or f"it reads `{'.'.join(trace.keys)}`")
                found[key] = PathRead(passage.node.id, [], locator.evidence([remark])[0], doubt, trace)
            if name != ROWS and name not in found[key].columns:
                found[key].columns.append(name)
    return list(found.values())


@dataclass
class Narrowed:
    """One node, as a change to some paths of its inputs meets it."""

    result: Result
    """It depends on a JSON column only where it reads a changed path."""
    paths: dict[str, frozenset[Path]] = field(default_factory=dict)
    """Its own columns that hold JSON and change only in part."""
    remarks: dict[Origin, list[Remark]] = field(default_factory=dict)
    doubts: list[tuple[list[str], Remark]] = field(default_factory=list)


def narrowed(world: World, node: Node, shifts: Shifts) -> Narrowed | None:
    """None if no JSON that changes only in part comes into the node."""
    jobs = (world.estate.nodes[each] for each in node.writers if each in world.estate.nodes)
    tables = {*node.parents, *(parent for job in jobs for parent in job.parents)} - {node.id}
    changed = {origin(t, name): paths for t in tables & shifts.keys() for name, paths in shifts[t].paths.items()}
    if not changed:
        return None
    passage = Passage(world, node, {column: [Trace(column)] for column in changed})
    return _Narrowing(passage, changed, shifts, Explainer(world.estate)).run()


class _Narrowing:
    def __init__(
        self, passage: Passage, changed: dict[Origin, frozenset[Path]], shifts: Shifts, words: Explainer
    ) -> None:
        self._passage, self._changed, self._shifts, self._words = passage, changed, shifts, words
        self._found = Narrowed(passage.result)
        self._hits: dict[str, set[Origin]] = {}
        self._inside: dict[str, set[Path]] = {}
        """By output, what changes in it. The empty path is all of it."""

    def run(self) -> Narrowed:
        passage, result = self._passage, self._passage.result
        for name, trace in sorted(passage.traces(), key=lambda each: each[1].at):
            self._meet(name.lower(), trace)
        others = passage.binder.others
        drifting = (
            origin(table, name)
            for table in result.passes
            if table in self._shifts
            for name in self._shifts[table].drifted
        )
        for name, column in passage.passed(drifting):
            self._inside.setdefault(name, set()).update(self._changed.get(column, [()]))
        for output in result.outputs:
            if self._shifts.drifting(others(output.origins)):
                self._inside.pop(output.name.lower(), None)
        outputs = (
            replace(each, origins=others(each.origins).union(self._hits.get(each.name.lower(), ())))
            for each in result.outputs
        )
        rows = others(result.rows).union(self._hits.get(ROWS, ()))
        self._found.result = replace(
            result, outputs=tuple(outputs), rows=rows, feeds_unknown=others(result.feeds_unknown)
        )
        self._found.paths = {name: frozenset(paths) for name, paths in self._inside.items() if () not in paths}
        return self._found

    def _meet(self, name: str, trace: Trace) -> None:
        fields = sorted(each for each in self._changed[trace.origin] if trace.overlaps(each))
        inside = {rest for each in fields for rest in trace.inside(each)}
        if not inside or (trace.state == "shallow" and () not in inside):
            return
        table, column = split_origin(trace.origin)
        shown = listed(".".join(each) for each in fields)
        if trace.is_doubt and () not in inside:
            message = f"{_why_unknown(trace, column)}, so it may read {shown}, which can change"
            self._found.doubts.append(([table], _at_path(self._passage, trace, message, _NAME_THE_PATH)))
            return
        self._hits.setdefault(name, set()).add(trace.origin)
        self._inside.setdefault(name, set()).update(inside if trace.state == "intact" else [()])
        if trace.path and self._passage.query_of(trace) is not None:
            effect = "which can change" if () in inside else f"in which {shown} can change"
            message = f"it reads `{'.'.join(trace.keys)}` from `{column}` of {self._words.name(table)}, {effect}"
            self._found.remarks.setdefault(trace.origin, []).append(_at_path(self._passage, trace, message))


def _why_unknown(trace: Trace, column: str) -> str:
    piece = ".".join(trace.keys) or column
    if trace.state == "computed":
        return f"it reads `{piece}` by a path that is worked out as it runs"
    return f"`{piece}` goes whole into {f'`{trace.detail}`' if trace.detail else 'SQL'} that Foreshock cannot follow"


def _at_path(passage: Passage, trace: Trace, message: str, advice: str | None = None) -> Remark:
    name = trace.detail or (trace.keys[-1] if trace.path else split_origin(trace.origin)[1])
    return passage.remark(trace, message, advice, name)
