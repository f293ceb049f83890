"""Strings that remember where in the code each part of them was written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from operator import itemgetter

from foreshock._readers.frames.values import Const, Expr, Placed, Unreadable, Value
from foreshock._readers.placeholders import GAP

LONGEST = 1 << 20
MOST_FORMS = 8
_WORD = re.compile(r"\w+|\*")
_FURTHEST_WORD = 2000


@dataclass(frozen=True)
class Template(Expr):
    """A string with gaps, or one that has another form on each branch."""

    forms: tuple[Placed, ...] = ()


def written(value: str, code: str, low: int, high: int) -> Placed:
    """A literal that stands within these bounds. Escapes and adjacent literals shift its words."""
    places: list[tuple[int, int]] = []
    at, end = low, 0
    for word in _WORD.finditer(value):
        found = code.find(word[0], at, min(high, at + word.end() - end + _FURTHEST_WORD))
        if found >= 0:
            if not places or found - word.start() != places[-1][1] - places[-1][0] or "\n" in code[at:found]:
                places.append((word.start(), found))
            at, end = found + len(word[0]), word.end()
    return Placed.of(value, places or [(0, low)])


def cut(text: Placed, low: int, high: int) -> Placed:
    first, last = (bisect_right(text.places, each, key=itemgetter(0)) for each in (low, high - 1))
    places = [(at - low, source) for at, source in text.places[first:last]]
    if first or not places:
        at, source = text.places[max(first - 1, 0)]
        places.insert(0, (0, source + max(0, low - at)))
    return Placed.of(text[low:high], places)


def joined(pieces: Iterable[Placed]) -> Placed:
    kept, places, size = list[str](), list[tuple[int, int]](), 0
    for piece in filter(None, pieces):
        places += [(size + at, source) for at, source in piece.places]
        kept.append(piece)
        if (size := size + len(piece)) > LONGEST:
            raise Unreadable("builds a string that is too long to follow")
    return Placed.of("".join(kept), places or [(0, 0)])


def is_string(value: Value | None) -> bool:
    return isinstance(value, Template) or (isinstance(value, Const) and isinstance(value.value, str))


def forms(value: Value | None, at: int) -> tuple[Placed, ...]:
    """What it may be when it is put into a string."""
    if isinstance(value, Template):
        return value.forms
    if isinstance(value, Const) and isinstance(value.value, Placed):
        return (value.value,)
    if isinstance(value, Const) and (isinstance(value.value, str) or _is_small_number(value.value)):
        return (Placed.of(str(value.value), [(0, value.at)]),)
    return (Placed.of(GAP * 3, [(0, at)]),)


def by_default(value: Value | None, at: int) -> Template:
    """A string that a run may replace with any other."""
    return Template(1, forms=(*forms(value, at), *forms(None, at)))


def every_join(choices: Sequence[Sequence[Placed]]) -> list[Placed]:
    """If those are too many, a few that between them hold every piece."""
    if len(every := list(islice(product(*choices), MOST_FORMS + 1))) <= MOST_FORMS:
        return list(map(joined, every))
    turns = range(max(map(len, choices)))
    return _with_unknown_rest([joined(each[turn % len(each)] for each in choices) for turn in turns])


def few(texts: Sequence[Placed]) -> Sequence[Placed]:
    return texts if len(texts) <= MOST_FORMS else _with_unknown_rest(texts)


def _with_unknown_rest(texts: Sequence[Placed]) -> list[Placed]:
    """The last form ends in a gap, which stands for those that are left out."""
    return [*texts[: MOST_FORMS - 1], joined((texts[-1], *forms(Const(" "), 0), *forms(None, 0)))]


def fullest(texts: Iterable[Placed]) -> list[Placed]:
    """Without those to which another only adds: it reads all that they do."""
    kept: list[Placed] = []
    for text in sorted(texts, key=len, reverse=True):
        if not any(_extends(other, text) for other in kept):
            kept.append(text)
    return kept


def _extends(longer: str, text: str) -> bool:
    """`orders_old` is another name than `orders`."""
    return longer.startswith(text) and not re.fullmatch(r"\w\w", text[-1:] + longer[len(text) :][:1])


def _is_small_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 10**30


def shifted(text: Placed, by: int) -> Placed:
    return Placed.of(text, ((at, source + by) for at, source in text.places))
