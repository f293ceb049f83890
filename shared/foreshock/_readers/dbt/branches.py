"""The side of `is_incremental()` that a manifest does not hold.

The template's plain text is lined up with the compiled SQL. That tells which side was compiled and what each macro
wrote, and the other side's text is spliced in. Where that fails, the names in the branches become a mention.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from foreshock._estate import Doubt, Mention, Query
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.macros import Reach
from foreshock._readers.dbt.template import Scope

OTHER_SIDE = Doubt(
    "a manifest holds only one side of its `is_incremental()`",
    "check that branch, or let Foreshock's dbt package compile both sides in `dbt run`",
)
_CONDITION = re.compile(r"if[\s(]*(not[\s(]+)?(?:dbt\.)?is_incremental\s*\(\s*\)[\s)]*")


class _Part(NamedTuple):
    text: str | None
    """None where only dbt can tell."""
    side: bool | None
    """The value of `is_incremental()` under which it is written. None for both."""


def both_sides(scope: Scope, code: str, sql: str, reach: Reach) -> tuple[tuple[Query, ...], tuple[Mention, ...]]:
    template = jinja.pieces(code)
    parts = None if reach.branches else _parts(scope, template)
    if parts and (compiled := _compiled_side(parts, sql)):
        side, written = compiled
        if all(part.text is not None for part in parts if part.side is (not side)):
            other = "".join(written.get(i, part.text or "") for i, part in enumerate(parts) if part.side is not side)
            build, increment = (other, sql) if side else (sql, other)
            return (Query(build), Query(increment, "increment")), ()
    return (Query(sql),), (scope.mention(list(_conditional(scope, template)), OTHER_SIDE),)


def _parts(scope: Scope, template: list[jinja.Piece]) -> list[_Part] | None:
    """None unless every use of `is_incremental()` is a plain `if` at the top level."""
    parts: list[_Part] = []
    side: bool | None = None
    depth = 0
    for piece in template:
        kind, body = piece
        condition = _CONDITION.fullmatch(body) if kind == "if" and depth == 0 and side is None else None
        if condition:
            side = not condition[1]
            parts += [_Part("", True), _Part("", False)]
        elif kind != "text" and "is_incremental" in body and not jinja.is_config(body):
            return None
        elif side is not None and kind in ("set", "do"):
            return None  # what a branch sets may be written anywhere later
        elif depth == 0 and side is not None and kind in ("else", "elif", "endif"):
            if kind == "elif":
                return None
            side = None if kind == "endif" else not side
        elif depth or piece.nesting:
            parts += [_Part(None, side)] if depth == 0 else []
            depth += piece.nesting
        elif kind in ("text", "value"):
            parts.append(_Part(body if kind == "text" else scope.value(body), side))
    return parts


def _compiled_side(parts: list[_Part], sql: str) -> tuple[bool, dict[int, str]] | None:
    fitting = [(side, written) for side in (True, False) if (written := _line_up(parts, side, sql)) is not None]
    if len(fitting) == 2:  # a side with no text of its own fits anywhere
        worded = {part.side for part in parts if part.text and part.text.strip()}
        fitting = [fit for fit in fitting if fit[0] in worded]
    return fitting[0] if len(fitting) == 1 else None


def _line_up(parts: list[_Part], side: bool, sql: str) -> dict[int, str] | None:
    """What each unknown part wrote, by its index, if `sql` is that side and the branches' places in it are certain."""
    present = [(index, part) for index, part in enumerate(parts) if part.side in (None, side)]
    runs = [list(run) for _, run in groupby(present, key=lambda entry: entry[1].text is None)]
    known, unknown = runs[0::2], runs[1::2]  # a template starts and ends with text, if only an empty one
    texts = ["".join(part.text or "" for _, part in run) for run in known]
    earliest = _places(texts, sql)
    mirrored = _places([text[::-1] for text in reversed(texts)], sql[::-1])
    if earliest is None or mirrored is None:
        return None
    for run, text, start, from_end in zip(known, texts, earliest, reversed(mirrored), strict=True):
        if start + len(text) + from_end != len(sql) and any(part.side is not None for _, part in run):
            return None
    return {run[0][0]: sql[earliest[n] + len(texts[n]) : earliest[n + 1]] for n, run in enumerate(unknown)}


def _places(texts: list[str], sql: str) -> list[int] | None:
    """Where each text first fits, in order, with the first at the start of `sql` and the last at its end."""
    places, end = [], 0
    for text in texts[:-1]:
        start = sql.find(text, end)
        if start < 0:
            return None
        places.append(start)
        end = start + len(text)
    places.append(len(sql) - len(texts[-1]))
    return places if places[0] == 0 and places[-1] >= end and sql.endswith(texts[-1]) else None


def _conditional(scope: Scope, template: list[jinja.Piece]) -> Iterator[jinja.Piece]:
    """The pieces that may depend on `is_incremental()`: whatever is in a block, sets a variable or asks it."""
    depth = 0
    for piece in template:
        depth += piece.nesting
        asks = piece.kind == "value" and ("is_incremental" in piece.body or scope.reach(piece.body).branches)
        if depth or asks or piece.kind not in ("text", "value"):
            yield piece
