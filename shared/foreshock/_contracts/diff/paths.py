"""From findings in a graph to the paths at which a record shows them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from foreshock._contracts.diff.fields import addition, removal
from foreshock._contracts.diff.graph import Edge, Pair
from foreshock._contracts.diff.rules import Finding
from foreshock._contracts.inventory import Field

MOST_REPEATS = 20_000
"""Past this many paths of one chosen record, each definition is followed only once more."""


class _Visit(NamedTuple):
    edge: Edge
    parent: _Visit | None

    def lineage(self) -> Iterator[Edge]:
        visit: _Visit | None = self
        while visit:
            yield visit.edge
            visit = visit.parent


class Paths:
    def __init__(self, changed: set[Pair], ends: set[Pair]) -> None:
        self._onward = {
            pair: [edge for edge in pair.edges if edge.pair in changed and edge.pair not in ends] for pair in changed
        }
        self.steps = 0

    def findings(self, root: Pair, most: int) -> list[Finding]:
        """Breadth first, and cut at recursion. After `most` steps in all, no pair is visited again."""
        found: list[Finding] = []
        waiting = deque([_Visit(Edge(root), None)] if root in self._onward else [])
        seen = {root}
        while waiting:
            visit = waiting.popleft()
            pair = visit.edge.pair
            found += _placed(visit) if pair.findings else ()
            self.steps += len(pair.findings)
            for edge in self._onward[pair]:
                if edge.pair in seen and (self.steps > most or _is_recursion(edge, visit)):
                    continue
                self.steps += 1
                seen.add(edge.pair)
                waiting.append(_Visit(edge, visit))
        return _without_echoes(found)


def around(body: Pair, record: Pair) -> Iterator[Finding]:
    """The findings in the arrays that hold a record."""
    wrappers = [body]
    for pair in wrappers:
        if pair is not record:
            yield from (each for each in pair.findings if not each.path)
            wrappers += [edge.pair for edge in pair.edges if not edge.path and edge.pair not in wrappers]


def _is_recursion(edge: Edge, visit: _Visit | None) -> bool:
    while visit and visit.edge.pair is not edge.pair:
        visit = visit.parent
    return visit is not None


def _placed(visit: _Visit) -> Iterator[Finding]:
    edges = list(visit.lineage())[::-1]
    path, to = tuple(step for edge in edges for step in edge.path), tuple(step for edge in edges for step in edge.to)
    holder: Field | None = next((edge.field for edge in reversed(edges) if edge.field), None)
    for each in visit.edge.pair.findings:
        yield each._replace(path=path + each.path, to=each.to and to + each.to, field=each.field or holder)


def _without_echoes(findings: list[Finding]) -> list[Finding]:
    """An object that lasts sees a field that moved out of it as removed, and one that moved in as added."""
    moves = [each for each in findings if each.kind == "reshaped" and each.to]
    left, arrived = {move.path for move in moves}, {move.to for move in moves}
    kept = []
    for finding in findings:
        is_spoiled = finding.is_guess and (finding.path in left or finding.to in arrived)
        for each in _unguessed(finding) if is_spoiled else [finding]:
            if not (each.kind == "removed" and each.path in left) and not (each.kind == "added" and each.to in arrived):
                kept.append(each._replace(to=()) if each.kind == "added" else each)
    return kept


def _unguessed(guess: Finding) -> Iterator[Finding]:
    yield removal(guess.path, guess.field)
    if guess.field:
        yield addition((*guess.path[:-1], guess.to[-1]), guess.field)._replace(to=guess.to)
