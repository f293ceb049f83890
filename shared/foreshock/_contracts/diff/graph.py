"""Two graphs of shapes, walked side by side. Each pair is compared once, so cycles end and sharing costs nothing."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from foreshock._contracts.diff.fields import compare_field, match_fields, nullability_change
from foreshock._contracts.diff.rules import Finding, Path, quoted
from foreshock._contracts.diff.unions import Options
from foreshock._contracts.diff.values import compare_values, enum_changes, incompatible
from foreshock._contracts.inventory import ContractError, Field, Inventory, Shape
from foreshock._contracts.shapes import CONTAINERS, MOST_PATHS, definition, facets, fields_in, type_name

_ANYTHING = Shape("any")


@dataclass(slots=True, eq=False)
class Pair:
    old: Shape
    new: Shape
    findings: list[Finding] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    parents: list[Pair] = field(default_factory=list)


class Edge(NamedTuple):
    pair: Pair
    path: Path = ()
    to: Path = ()
    field: Field | None = None


class PairGraph:
    def __init__(self, old: Inventory, new: Inventory) -> None:
        self.pairs: dict[tuple[Hashable, Hashable], Pair] = {}
        self.same_format = old.format.split()[:1] == new.format.split()[:1]
        self._file = new.file
        self._waiting: list[Pair] = []
        self._options = Options()

    def explore(self, old: Shape, new: Shape) -> Pair:
        """Compares these two, and all below them that is not compared yet."""
        root = self._pair(old, new)
        while self._waiting:
            self._compare(self._waiting.pop())
        return root

    def leading_to_changes(self, ends: set[Pair]) -> set[Pair]:
        """The pairs with a finding in or below them, short of `ends`."""
        waiting = [pair for pair in self.pairs.values() if pair.findings]
        found = set(waiting)
        while waiting:
            if (pair := waiting.pop()) not in ends:
                waiting += (fresh := set(pair.parents) - found)
                found |= fresh
        return found

    def leave_to(self, records: set[Pair]) -> None:
        """A use of a record may be a copy with more said of it. It keeps only what the record does not tell."""
        named = {(pair.old.name, pair.new.name): pair for pair in records if pair.old.name}
        for pair in self.pairs.values():
            if pair not in records and (record := named.get((pair.old.name, pair.new.name))):
                told = {each[:3] for each in record.findings} | {each[:3] for each in record.edges}
                pair.findings = [each for each in pair.findings if each[:3] not in told]
                pair.edges = [each for each in pair.edges if each[:3] not in told]

    def echoes(self) -> set[tuple[Pair, str, Path]]:
        """Where a move shows as a removal or an addition, in an object that nothing else uses."""
        found: set[tuple[Pair, str, Path]] = set()
        for pair in self.pairs.values():
            for move in (each for each in pair.findings if each.kind == "reshaped" and each.to):
                for edge in (each for each in pair.edges if len(each.pair.parents) == 1):
                    found |= {(edge.pair, "removed", move.path[1:])} if edge.path == move.path[:1] else set()
                    found |= {(edge.pair, "added", move.to[1:])} if edge.to == move.to[:1] else set()
        return found

    def _pair(self, old: Shape, new: Shape) -> Pair:
        key = definition(old), definition(new)
        if (pair := self.pairs.get(key)) is None:
            if len(self.pairs) > MOST_PATHS:
                cause = f"it takes more than {MOST_PATHS:,} comparisons of definitions, which is the limit. Split it."
                raise ContractError(self._file, None, cause)
            self.pairs[key] = pair = Pair(old, new)
            self._waiting.append(pair)
        return pair

    def _link(
        self, parent: Pair, old: Shape, new: Shape, path: Path = (), to: Path = (), at: Field | None = None
    ) -> None:
        if old.kind not in CONTAINERS and old.values == new.values and facets(old) == facets(new):
            return
        pair = self._pair(old, new)
        pair.parents.append(parent)
        parent.edges.append(Edge(pair, path, to, at))

    def _compare(self, pair: Pair) -> None:
        old, new = pair.old, pair.new
        kinds = {old.kind, new.kind}
        if "union" in kinds and "any" not in kinds:
            self._compare_options(pair)
        elif len(kinds) == 2 and kinds <= CONTAINERS:
            self._compare_containers(pair)
        else:
            pair.findings += compare_values(old, new, self.same_format)
            if kinds == {"object"}:
                self._compare_fields(pair)
            if len(kinds) == 1:
                self._compare_items(pair)

    def _compare_fields(self, pair: Pair) -> None:
        matches, unmatched = match_fields(pair.old, pair.new)
        for match in matches:
            for finding in compare_field(match, self.same_format):
                pair.findings.append(finding._replace(path=match.path, field=match.new))
            self._link(pair, match.old.shape, match.new.shape, match.path, match.to, match.new)
        pair.findings += unmatched

    def _compare_items(self, pair: Pair) -> None:
        old, new = pair.old, pair.new
        if old.key and new.key:
            self._link(pair, old.key, new.key)
        if old.kind == new.kind == "object" and not (old.item and new.item):
            pair.findings += _further_properties(old.item, new.item)
        elif old.item or new.item:
            before, after = old.item or _ANYTHING, new.item or _ANYTHING
            if change := nullability_change(before, after) * bool(old.item and new.item):
                held = "items" if new.kind == "array" else "values"
                pair.findings.append(Finding("nullable_changed", f"its {held} {change}"))
            self._link(pair, before, after)

    def _compare_containers(self, pair: Pair) -> None:
        """An object, an array and a map, one in place of another."""
        old, new = pair.old, pair.new
        reshaped = Finding("reshaped", f"reshaped from `{type_name(old)}` to `{type_name(new)}`")
        whole, many = (old, new) if old.kind == "object" else (new, old)
        if whole.kind == "object" and many.kind == "map" and not whole.fields:
            self._compare_items(pair)
        elif whole.kind != "object":
            pair.findings.append(reshaped)
            self._compare_items(pair)
        elif many.item and (fields_in(many.item) or many.item.kind == "object"):
            pair.findings.append(reshaped)
            self._link(pair, *((whole, many.item) if whole is old else (many.item, whole)))
        else:
            pair.findings.append(reshaped if many.kind == "map" else incompatible(old, new))

    def _compare_options(self, pair: Pair) -> None:
        old, new = pair.old, pair.new
        matches, gone, come = self._options.match(old.options or [old], new.options or [new])
        if not matches:
            pair.findings.append(incompatible(old, new))
            return
        for before, after in matches:
            self._link(pair, before, after)
        if all(each.values for each in (*old.options, *new.options, *gone, *come)):
            lost, gained = ([value for each in side for value in each.values or ()] for side in (gone, come))
            pair.findings += enum_changes(lost, gained)
        elif gone:
            pair.findings.append(Finding("type_narrowed", f"can no longer be {quoted(map(type_name, gone))}"))
        elif come:
            pair.findings.append(Finding("type_widened", f"can now also be {quoted(map(type_name, come))}"))


def _further_properties(old: Shape | None, new: Shape | None) -> Iterator[Finding]:
    if new and new.kind != "any":
        yield Finding("type_widened", f"now has further properties, of type `{type_name(new)}`")
    if old and old.kind != "any":
        yield Finding("type_narrowed", f"no longer has further properties of type `{type_name(old)}`")
