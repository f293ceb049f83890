"""Keeps of a file only the lines that evidence can point to, and no credential in those."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from msgspec.structs import replace

from foreshock._estate import Query
from foreshock._readers.code.facts import Chain, Code, Mapped
from foreshock._readers.credentials import code_without_credentials


def trimmed(code: Code, source: str) -> Code:
    lines = source.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    kept: dict[int, str] = {}

    def keep(at: int) -> int:
        index = min(bisect_right(starts, at), len(lines)) - 1
        if index not in kept:
            kept[index] = code_without_credentials(lines[index])
        return index

    _moved(code, keep)
    new = [kept.get(index, "") for index in range(max(kept, default=-1) + 1)]
    new_starts = list(accumulate((len(line) + 1 for line in new), initial=0))

    def move(at: int) -> int:
        index = keep(at)
        return new_starts[index] + (min(at - starts[index], len(new[index])) if new[index] == lines[index] else 0)

    return replace(_moved(code, move), source="\n".join(new), cells=tuple(c for c in code.cells if c.start <= len(new)))


def _moved(code: Code, move: Callable[[int], int]) -> Code:
    def query(old: Query) -> Query:
        # A step that no code stands for has the place 0, and takes that of its neighbour.
        placed = [(at, source) for at, source in old.places if source] or old.places
        return replace(old, places=tuple((at if n else 0, move(source)) for n, (at, source) in enumerate(placed)))

    def columns(old: dict[str, tuple[str, int]]) -> dict[str, tuple[str, int]]:
        return {key: (name, move(at)) for key, (name, at) in old.items()}

    def mapped(old: Mapped) -> Mapped:
        return replace(old, at=move(old.at), columns=columns(old.columns), fields=columns(old.fields))

    return replace(
        code,
        statements=list(map(query, code.statements)),
        chains=[Chain(query(each.query), tuple(map(query, each.reads))) for each in code.chains],
        mentions=[replace(each, at=tuple(map(move, each.at))) for each in code.mentions],
        unplaced=[replace(each, at=tuple(map(move, each.at))) for each in code.unplaced],
        mapped=list(map(mapped, code.mapped)),
    )
