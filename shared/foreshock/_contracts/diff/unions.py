"""Which option of one union is which of another. Their order never counts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial

from foreshock._contracts.diff.values import NUMBERS
from foreshock._contracts.inventory import Shape
from foreshock._contracts.shapes import facets, fields_in

_DEPTHS = (1, 2, 4, 8, 16, 32)
_MOST_TRIALS = 40_000


class Options:
    def __init__(self) -> None:
        self._digests: dict[tuple[Shape, int], int] = {}

    def match(self, old: list[Shape], new: list[Shape]) -> tuple[list[tuple[Shape, Shape]], list[Shape], list[Shape]]:
        """The pairs, the options that went, and those that came."""
        pairs = {
            olds[0]: news[0]
            for olds, news in _groups(old, new, lambda shape: (shape.kind, shape.name))
            if olds[0].name and len(olds) == len(news) == 1
        }
        self._match_alike(*_unpaired(old, new, pairs), pairs, _DEPTHS)
        _match_nearest(*_unpaired(old, new, pairs), pairs)
        gone, come = _unpaired(old, new, pairs)
        return list(pairs.items()), self._unlike(gone, new), self._unlike(come, old)

    def _unlike(self, options: list[Shape], others: list[Shape]) -> list[Shape]:
        """An option that is listed twice is one option."""
        doubled = options
        for depth in _DEPTHS:
            known = {self._digest(each, depth) for each in others} if doubled else set()
            doubled = [each for each in doubled if self._digest(each, depth) in known]
        return [each for each in options if each not in doubled]

    def _match_alike(
        self, old: list[Shape], new: list[Shape], pairs: dict[Shape, Shape], depths: tuple[int, ...]
    ) -> None:
        """Looks deeper only while several options look the same."""
        for olds, news in _groups(old, new, partial(self._digest, depth=depths[0])):
            if len(olds) + len(news) > 2 and depths[1:]:
                self._match_alike(olds, news, pairs, depths[1:])
            else:
                pairs.update(zip(olds, news, strict=False))

    def _digest(self, shape: Shape | None, depth: int) -> int:
        if shape is None or depth < 0:
            return 0
        if (shape, depth) not in self._digests:
            below = partial(self._digest, depth=depth - 1)
            fields = frozenset(
                (name, each.required, each.number, each.description, each.default, each.stability, below(each.shape))
                for name, each in shape.fields.items()
            )
            values = shape.values and frozenset(shape.values.items())
            inner = fields, below(shape.item), below(shape.key), tuple(sorted(map(below, shape.options)))
            self._digests[shape, depth] = hash((facets(shape), shape.nullable, values or shape.values is None, inner))
        return self._digests[shape, depth]


def _groups(
    old: list[Shape], new: list[Shape], key: Callable[[Shape], Hashable]
) -> list[tuple[list[Shape], list[Shape]]]:
    groups: dict[Hashable, tuple[list[Shape], list[Shape]]] = defaultdict(lambda: ([], []))
    for side, shapes in enumerate((old, new)):
        for shape in shapes:
            groups[key(shape)][side].append(shape)
    return [group for group in groups.values() if all(group)]


def _unpaired(old: list[Shape], new: list[Shape], pairs: dict[Shape, Shape]) -> tuple[list[Shape], list[Shape]]:
    taken = set(pairs.values())
    return [each for each in dict.fromkeys(old) if each not in pairs], [e for e in dict.fromkeys(new) if e not in taken]


def _match_nearest(old: list[Shape], new: list[Shape], pairs: dict[Shape, Shape]) -> None:
    if len(old) * len(new) > _MOST_TRIALS:
        return
    traits = {shape: _traits(shape) for shape in (*old, *new)}
    trials = [
        (len(traits[before] & traits[after]) / len(traits[before] | traits[after]), before, after)
        for before in old
        for after in new
        if before.kind == after.kind or (before.kind in NUMBERS and after.kind in NUMBERS)
    ]
    taken = set()
    for _, before, after in sorted(trials, key=lambda trial: -trial[0]):
        are_strangers = all(map(fields_in, (before, after))) and len(traits[before] & traits[after]) < 2
        if before not in pairs and after not in taken and not are_strangers:
            pairs[before] = after
            taken.add(after)


def _traits(shape: Shape) -> set[Hashable]:
    """Its kind, values and fields, and the fields' values, which is what tells tagged options apart."""
    fields = fields_in(shape)
    tags = {(field.name, value) for field in fields for value in field.shape.values or ()}
    return {(shape.kind,), *(shape.values or ()), *(field.name for field in fields), *tags}
