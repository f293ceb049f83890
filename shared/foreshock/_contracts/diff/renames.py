"""Which field of one object is which of another: for certain, or as a guess."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from foreshock._contracts.diff.rules import Path
from foreshock._contracts.diff.values import NUMBERS
from foreshock._contracts.inventory import Field, Shape
from foreshock._contracts.shapes import facets, fields_in

How = Literal["name", "number", "history", "alias", "stored name", "move", "guess"]
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_MOST_TRIALS = 2_500
_ALIKE = 0.7


class Match(NamedTuple):
    old: Field
    new: Field
    how: How
    path: Path
    to: Path


def words(*names: str) -> list[str]:
    return [word.casefold() for name in names for word in _WORD.findall(name) or [name]]


def take_certain(gone: dict[str, Field], come: dict[str, Field]) -> list[Match]:
    """Takes the fields that it pairs out of both mappings."""
    # Before names, since a column may be renamed and its name be given to a new one.
    renamed = {name: field for name, field in come.items() if field.former_names and name not in gone}
    matches = _take(gone, renamed, "history", lambda old: [old.name], lambda new: reversed(new.former_names))
    for match in matches:
        del come[match.new.name]
    for name in [name for name in gone if name in come]:
        matches.append(Match(gone.pop(name), come.pop(name), "name", (name,), (name,)))
    if gone and come:
        matches += _take(gone, come, "number", _number, _number)
        matches += _take(gone, come, "alias", lambda old: [old.name], lambda new: new.aliases)
        matches += _take(gone, come, "history", lambda old: old.aliases, lambda new: [new.name])
        matches += _take(gone, come, "stored name", stored_names, stored_names)
    return matches


def stored_names(field: Field) -> tuple[str, ...]:
    return field.stored_names or (field.name,)


def _number(field: Field) -> list[int]:
    return [] if field.number is None else [field.number]


_Keys = Callable[[Field], Iterable[Hashable]]


def _take(gone: dict[str, Field], come: dict[str, Field], how: How, old_keys: _Keys, new_keys: _Keys) -> list[Match]:
    if not come:
        return []
    names = {key: name for name, field in gone.items() for key in old_keys(field)}
    matches = []
    for after, field in list(come.items()):
        if (before := next((names[key] for key in new_keys(field) if names.get(key) in gone), None)) is not None:
            matches.append(Match(gone.pop(before), come.pop(after), how, (before,), (after,)))
    return matches


def take_guesses(gone: dict[str, Field], come: dict[str, Field], old: Shape, new: Shape) -> list[Match]:
    """Numbered fields are left alone: under another number and another name, it is another field."""
    if len(gone) * len(come) > _MOST_TRIALS:
        return _take(gone, come, "guess", lambda old: ["".join(words(old.name))], lambda n: ["".join(words(n.name))])
    is_only = len(gone) == len(come) == 1
    old_places, new_places = ({name: place for place, name in enumerate(each.fields)} for each in (old, new))
    trials = [
        (-score, before, after)
        for before, was in gone.items()
        for after, now in come.items()
        if (was.number is None or now.number is None)
        and (score := _likeness(was, now, old_places[before] == new_places[after], is_only))
    ]
    return [
        Match(gone.pop(before), come.pop(after), "guess", (before,), (after,))
        for _, before, after in sorted(trials)
        if before in gone and after in come
    ]


def _likeness(old: Field, new: Field, same_place: bool, is_only: bool) -> float:
    """0 unless a rename is plausible."""
    name = _name_likeness(old.name, new.name)
    if not are_akin(old.shape, new.shape):
        return float(name == 1)
    described = bool(old.description) and old.description.split() == new.description.split()
    contents = _overlap(_contents(old.shape), _contents(new.shape))
    if contents == 0 and _contents(old.shape) and _contents(new.shape) and name < 1:
        return 0
    is_twin = facets(old.shape) == facets(new.shape) and old.required == new.required
    stands_in = is_only and same_place and is_twin and not descriptions_clash(old, new)
    if described or contents > 0.5 or stands_in or name >= (0.85 if descriptions_clash(old, new) else _ALIKE):
        return 2 * name + 2 * described + contents + (same_place + is_twin) / 2
    return 0


def are_akin(old: Shape, new: Shape) -> bool:
    return old.kind == new.kind or (old.kind in NUMBERS and new.kind in NUMBERS)


def descriptions_clash(old: Field, new: Field) -> bool:
    before, after = set(words(old.description)), set(words(new.description))
    return bool(old.description and new.description) and _overlap(before, after) < 0.4


def _name_likeness(old: str, new: str) -> float:
    before, after = words(old), words(new)
    if "".join(before) == "".join(after):
        return 1
    extends = set(before) <= set(after) or set(after) <= set(before)
    return max(SequenceMatcher(None, "".join(before)[:80], "".join(after)[:80]).ratio(), 0.85 * extends)


def _contents(shape: Shape) -> set[str]:
    return {*(shape.values or ()), *(field.name for field in fields_in(shape))}


def _overlap(old: set[str], new: set[str]) -> float:
    return len(old & new) / len(old | new) if old and new else 0
