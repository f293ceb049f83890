"""Which record of one inventory is which of another."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from foreshock._contracts.diff.graph import Pair, PairGraph
from foreshock._contracts.inventory import Inventory, Record, Shape
from foreshock._contracts.shapes import definition, fields_in, holders, reachable

_PARAMETER = re.compile(r"\{[^}]*\}")
_FAILURE = re.compile(r" ([345](\d\d|XX)|default)\b", re.IGNORECASE)
_REQUEST = re.compile(r" request( |$)")


class Couple(NamedTuple):
    old: Record
    new: Record
    pair: Pair
    place: str = ""
    """Set where only this place went over to the new record, and the old one lives on."""
    is_guess: bool = False


class Records:
    def __init__(self, old: Inventory, new: Inventory, graph: PairGraph) -> None:
        self._old, self._new, self._graph = old.records, new.records, graph
        self._at = {_address(place): record for record in new.records for place in record.places}
        self.couples: list[Couple] = []
        self._pair_by_place_and_name()
        self._pair_leftovers(lambda record: record.aliases[:1])
        self._pair_leftovers(lambda record: [record.name.rpartition(".")[2].casefold()])
        self._pair_by_use()
        self._pair_leftovers(_contents, is_guess=True)
        self._pair_the_only_ones()

    def removed(self) -> list[Record]:
        """Not those that a lasting record used: they were inlined, or the field that held them tells."""
        return _unused(self._unpaired()[0], [couple.old for couple in self.couples], self._new)

    def added(self) -> list[Record]:
        names = {record.name for record in self._old}
        fresh = [record for record in self._unpaired()[1] if record.name not in names]
        return _unused(fresh, [couple.new for couple in self.couples], self._old)

    def places_lost(self, record: Record) -> list[str]:
        """Nobody loads an error's body, so one fewer of those is no loss."""
        places = _places(record) if self._graph.same_format else ()
        return [place for place in places if _address(place) not in self._at and not _FAILURE.search(place)]

    def bodies(self, couple: Couple) -> list[Pair]:
        """What is sent around the record, such as an array of it, at each place that has both."""
        old, new = couple.old, couple.new
        after = {_address(place): new.bodies.get(place, new.shape) for place in new.places}
        return [
            self._graph.explore(old.bodies.get(place, old.shape), after[_address(place)])
            for place in _places(old)
            if _address(place) in after
        ]

    def _add(self, old: Record, new: Record, place: str = "", is_guess: bool = False) -> None:
        self.couples += [Couple(old, new, self._graph.explore(*view), place, is_guess) for view in _views(old, new)]

    def _unpaired(self) -> tuple[list[Record], list[Record]]:
        taken = {record for couple in self.couples for record in couple[:2]}
        return [each for each in self._old if each not in taken], [each for each in self._new if each not in taken]

    def _add_heir(self, old: Record, new: Record, place: str) -> None:
        """One may be the items of a body and the other all of it, so the arrays are left to `bodies`."""
        self.couples.append(Couple(old, new, self._graph.explore(*map(_items, _views(old, new)[0])), place))

    def _pair_by_place_and_name(self) -> None:
        named = {record.name: record for record in self._new}
        old_names = {record.name for record in self._old}
        fresh = [record for record in self._new if record.name not in old_names]
        aliased = {alias: record for record in fresh for alias in (record.name, *record.aliases, *record.former_names)}
        for old in self._old:
            heirs = {self._at[key]: place for place in _places(old) if (key := _address(place)) in self._at}
            namesake = named.get(old.name) or next((aliased[n] for n in (old.name, *old.aliases) if n in aliased), None)
            sent = {definition(_items(heir.shape)) for heir in heirs}
            if namesake and (not heirs or definition(_items(namesake.shape)) in sent):
                self._add(old, namesake)
            for heir, place in heirs.items():
                if heir is not namesake:
                    self._add_heir(old, heir, place if namesake or len(heirs) > 1 else "")

    def _pair_by_use(self) -> None:
        """Definitions that the same field leads to: one that was renamed, or that a place no longer sends."""
        gone, come = map(set, self._unpaired())
        old, new = ({definition(each.shape): each for each in side} for side in (self._old, self._new))
        known = {couple.pair for couple in self.couples}
        for (old_key, new_key), pair in list(self._graph.pairs.items()):
            before, after = old.get(old_key), new.get(new_key)
            if not before or not after or pair in known:
                continue
            if before.name == after.name or (before in gone and after in come):
                self._add(before, after)
                gone.discard(before)
                come.discard(after)

    def _pair_leftovers(self, keys: Callable[[Record], Iterable[Hashable]], is_guess: bool = False) -> None:
        groups: dict[Hashable, tuple[list[Record], list[Record]]] = defaultdict(lambda: ([], []))
        for side, records in enumerate(self._unpaired()):
            for record in records:
                for key in keys(record):
                    groups[key][side].append(record)
        for olds, news in groups.values():
            if len(olds) == len(news) == 1:
                self._add(olds[0], news[0], is_guess=is_guess)

    def _pair_the_only_ones(self) -> None:
        """Two files that each describe one thing describe the same thing, if they have most fields in common."""
        if self.couples:
            return
        old, new = _outermost(self._old), _outermost(self._new)
        if len(old) == len(new) == 1:
            before, after = ({field.name for field in fields_in(side[0].shape)} for side in (old, new))
            is_alike = 2 * len(before & after) > min(len(before), len(after))
            if is_alike or not old[0].name or not new[0].name:
                self._add(old[0], new[0], is_guess=True)
                self._pair_by_use()


def _views(old: Record, new: Record) -> list[tuple[Shape, Shape]]:
    """Like with like: a response lacks the write-only fields that a request has."""
    read, sent = (old.shape, new.shape), (old.as_sent or old.shape, new.as_sent or new.shape)
    if old.is_input or new.is_input:
        return [sent]
    return [read, sent] if old.as_sent and new.as_sent and fields_in(old.as_sent) else [read]


def _places(record: Record) -> list[str]:
    """A record that is also returned is followed by its responses: a request that gets its own schema loses nothing."""
    return [place for place in record.places if record.is_input or not _REQUEST.search(place)]


def _items(shape: Shape) -> Shape:
    return next((each for each in holders(shape) if each.kind != "array"), shape)


def _address(place: str) -> str:
    """What a path's parameter is called is not sent."""
    return _PARAMETER.sub("{}", place)


def _contents(record: Record) -> list[Hashable]:
    names = frozenset(field.name for field in fields_in(record.shape)) or frozenset(record.shape.values or ())
    return [names] if names else []


def _outermost(records: list[Record]) -> list[Record]:
    used = reachable(record.shape for record in records) if len(records) > 1 else set()
    return [record for record in records if definition(record.shape) not in used]


def _unused(records: list[Record], lasting: list[Record], other_side: list[Record]) -> list[Record]:
    """Leaves out the parts of other records, and bodies that the other side has under another name."""
    if not records:
        return []
    used = reachable(record.shape for record in lasting) | {definition(record.shape) for record in lasting}
    known = {_address(place) for other in other_side for place in other.places}

    def is_told_elsewhere(record: Record) -> bool:
        if record.places:
            return known.issuperset(map(_address, record.places))
        return record.is_part or (not record.is_table and definition(record.shape) in used)

    return [record for record in records if not is_told_elsewhere(record)]
