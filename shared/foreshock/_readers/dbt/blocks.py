"""A template as a tree of blocks, and which of their branches wrote a given SQL."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple

from foreshock._readers.dbt import jinja

_SILENT = ("set", "macro")
_MOST_STEPS = 20_000


class Leaf(NamedTuple):
    """Text or a tag, with the kind and body of a `jinja.Piece`."""

    kind: str
    body: str
    start: int
    end: int


@dataclass(eq=False)
class Branch:
    tag: Leaf
    parts: list[Part] = field(default_factory=list)


@dataclass(eq=False)
class Block:
    """An `if` or a `for` ends with an `else` branch, if only an empty one."""

    kind: str
    branches: list[Branch]

    @property
    def chooses(self) -> bool:
        return self.kind in ("if", "for")


Part = Leaf | Block


def tree(template: str) -> list[Part]:
    top = Block("", [Branch(Leaf("", "", 0, 0))])
    open_blocks, end = [top], 0
    for match in jinja.TAG.finditer(template):
        block, start = open_blocks[-1], match.start()
        parts = block.branches[-1].parts
        parts.append(Leaf("text", template[end:start], end, start))
        end = match.end()
        if match[0][1] == "#":
            continue
        piece = jinja.piece_of(match[0])
        leaf = Leaf(piece.kind, piece.body, start, end)
        if piece.nesting > 0:
            open_blocks.append(Block(piece.kind, [Branch(leaf)]))
            parts.append(open_blocks[-1])
        elif piece.kind in ("elif", "else") and block.chooses:
            block.branches.append(Branch(leaf))
        elif piece.kind == f"end{block.kind}" and block is not top:
            if open_blocks.pop().chooses and block.branches[-1].tag.kind != "else":
                block.branches.append(Branch(leaf._replace(kind="else")))
        else:
            parts.append(leaf)
    open_blocks[-1].branches[-1].parts.append(Leaf("text", template[end:], end, len(template)))
    return top.branches[0].parts


def _squashed(text: str) -> str:
    return "".join(text.split())


class _Way(NamedTuple):
    """The best readings of the SQL up to one place in it."""

    explained: int
    """How much of it is the template's own text. An expression could have written anything, so more is better."""
    surely: frozenset[Branch]
    maybe: frozenset[Branch]


_Ways = dict[tuple[int, bool], _Way]
"""By the place in the SQL, and whether an expression may have written on from there."""


class Rendering:
    """One SQL that a template compiled to. White space counts for nothing, which spares us Jinja's trimming."""

    def __init__(self, template: list[Part], sql: str) -> None:
        self._template, self._sql = template, sql
        self._met: set[Branch] = set()
        self._steps = 0

    def lacks(self, text: str) -> bool:
        return _squashed(text) not in self._text

    def ran(self, branch: Branch) -> bool | None:
        """None where the SQL does not tell, as for a branch that only sets a variable."""
        texts = [part.body for part in branch.parts if isinstance(part, Leaf) and part.kind == "text"]
        if any(map(self.lacks, texts)):
            return False
        way = self._best
        if way is None or branch not in self._met:
            return None
        return True if branch in way.surely else None if branch in way.maybe else False

    @cached_property
    def _text(self) -> str:
        return _squashed(self._sql)

    @cached_property
    def _best(self) -> _Way | None:
        ends: _Ways = {}
        start = {(0, False): _Way(0, frozenset(), frozenset())}
        for (at, is_open), way in self._through(self._template, start).items():
            if is_open or at == len(self._text):
                _keep(ends, (0, False), way)
        return ends.get((0, False)) if self._steps <= _MOST_STEPS else None

    def _through(self, parts: list[Part], ways: _Ways, *, repeats: bool = False) -> _Ways:
        for part, following in zip_longest(parts, parts[1:]):
            self._steps += len(ways)
            if self._steps > _MOST_STEPS:
                return {}  # It can be read in too many ways to tell anything.
            if isinstance(part, Block) and part.chooses and not repeats:
                ways = self._through_either(part, ways)
            elif part.kind == "value" or (isinstance(part, Block) and part.kind not in _SILENT):
                ways = _opened(ways)
            elif isinstance(part, Leaf) and part.kind == "text" and (text := _squashed(part.body)):
                # Before an expression the first place is as good as any, and a comma may have thousands.
                ways = self._past(text, ways, 1 if following and following.kind == "value" else None)
        return ways

    def _through_either(self, block: Block, ways: _Ways) -> _Ways:
        after: _Ways = {}
        for branch in block.branches:
            self._met.add(branch)
            repeats = branch.tag.kind == "for"
            ends = self._through(branch.parts, ways, repeats=repeats)
            for place, way in (_opened(ends) if repeats else ends).items():
                _keep(after, place, _Way(way.explained, way.surely | {branch}, way.maybe | {branch}))
        return after

    def _past(self, text: str, ways: _Ways, most: int | None) -> _Ways:
        after: _Ways = {}
        for (at, is_open), way in ways.items():
            further = way._replace(explained=way.explained + len(text))
            fits_here = [at] if self._text.startswith(text, at) else []
            for start in islice(self._places(text, at), most) if is_open else fits_here:
                _keep(after, (start + len(text), False), further)
        return after

    def _places(self, text: str, at: int) -> Iterator[int]:
        while (at := self._text.find(text, at)) >= 0:
            yield at
            at += 1


def _keep(ways: _Ways, place: tuple[int, bool], way: _Way) -> None:
    other = ways.get(place)
    if other is None or other.explained < way.explained:
        ways[place] = way
    elif other.explained == way.explained and other != way:
        ways[place] = _Way(way.explained, way.surely & other.surely, way.maybe | other.maybe)


def _opened(ways: _Ways) -> _Ways:
    """After an expression. An earlier place can then reach all that a later one can, so few need to be kept."""
    after: _Ways = {}
    last = (-1, True)
    for (at, _), way in sorted(ways.items(), key=lambda entry: entry[0]):
        if not after or way.explained > after[last].explained:
            last = (at, True)
        _keep(after, last, way)
    return after
