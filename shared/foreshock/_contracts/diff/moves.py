"""Fields that moved into a nested object, or out of one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from foreshock._contracts.diff.renames import Match, are_akin, descriptions_clash, words
from foreshock._contracts.diff.rules import Path
from foreshock._contracts.inventory import Field, Shape
from foreshock._contracts.shapes import fields_in

_DEEPEST = 3
_MOST_NESTED = 1_000
_EVERYONES = re.compile("u?u?id|name|type|kind|status|state|title|description|code|ur[il]|(created|updated)(at)?")


def find_moves(gone: dict[str, Field], come: dict[str, Field], kept: list[Match]) -> list[Match]:
    """`city` or `address_city` to `address.city`, and back. One end lies in a field that went or came."""
    left = _below(gone, [(each.path, each.old.shape, each.new.shape) for each in kept] if come else [])
    arrived = _below(come, [(each.to, each.new.shape, each.old.shape) for each in kept] if gone else [])
    if all(len(path) == 1 for path in (*left, *arrived)):
        return []
    by_name: dict[str, list[Path]] = defaultdict(list)
    for to in arrived:
        for name in _names(to):
            by_name[name].append(to)
    moves: list[Match] = []
    sources: set[Path] = set()
    targets: set[Path] = set()
    for path, old in left.items():
        for to in (to for name in _names(path) for to in by_name.get(name, ())):
            new = arrived[to]
            is_free = not _is_within(path, sources) and not _is_within(to, targets)
            is_alike = are_akin(old.shape, new.shape) and not descriptions_clash(old, new)
            if is_free and is_alike and _is_nesting(path, to) and (path[0] in gone or to[0] in come):
                moves.append(Match(old, new, "move", path, to))
                sources.add(path)
                targets.add(to)
    return [] if len(moves) == 1 and _is_chance(moves[0]) else moves


def _is_chance(move: Match) -> bool:
    """A lost `id` and a new `coupon.id` are two things, unless more speaks for a move."""
    is_described = bool(move.old.description) and move.old.description == move.new.description
    names = {"".join(words(each.name)) for each in (move.old, move.new)}
    return not is_described and all(map(_EVERYONES.fullmatch, names))


def _is_nesting(path: Path, to: Path) -> bool:
    """One's parents are among the other's. Between unrelated objects, a shared name such as `id` means nothing."""
    outer, inner = sorted((path, to), key=len)
    return len(outer) < len(inner) and set(outer[:-1]) <= set(inner[:-1])


def _names(path: Path) -> list[str]:
    return list(dict.fromkeys("".join(words(*steps)) for steps in (path, path[-1:])))


def _is_within(path: Path, others: set[Path]) -> bool:
    return any(path[:length] in others for length in range(1, len(path) + 1))


def _below(only_here: dict[str, Field], shared: list[tuple[Path, Shape, Shape]]) -> dict[Path, Field]:
    """The paths that this side has and the other lacks, nearest first."""
    found: dict[Path, Field] = {(name,): field for name, field in only_here.items()}
    waiting: list[tuple[Path, Shape, Shape | None]] = [(path, field.shape, None) for path, field in found.items()]
    waiting += shared
    most = len(waiting) + _MOST_NESTED
    for path, here, there in waiting:
        if len(path) == _DEEPEST or len(waiting) > most:
            break
        others = {field.name: field.shape for field in fields_in(there)} if there else {}
        for field in fields_in(here):
            waiting.append(((*path, field.name), field.shape, others.get(field.name)))
            if field.name not in others:
                found.setdefault((*path, field.name), field)
    return found


def left_behind(fields: dict[str, Field], moved: set[Path]) -> Iterator[tuple[Path, Field]]:
    """What of these fields did not move. An object that some fields left stands for the rest no longer."""
    parents = {path[:length] for path in moved for length in range(1, len(path))}
    waiting: list[tuple[Path, Field]] = [((name,), field) for name, field in fields.items()]
    for path, field in waiting:
        if path in parents:
            waiting += [((*path, inner.name), inner) for inner in fields_in(field.shape)]
        elif path not in moved:
            yield path, field
