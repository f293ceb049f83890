"""Traces a place in rendered SQL back to its template.

Jinja copies the text between its tags as it stands. So a name was written by a run of text if that whole run stands
around it in the SQL, and otherwise by one of the tags between the runs that stand before and after it.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from foreshock._impact.text import Span, Text

# dbt puts ephemeral parents after the first `with`, and leaves other white space there.
_BREAK = re.compile(r"\{[{%#]|^\ufeff|\bwith(?:\s+recursive)?\b", re.IGNORECASE)
_WITHIN_TAG = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%\}|[{}]""", re.DOTALL)
_DEFINES = re.compile(
    r"\{%[-+\s]*(?:set\s+(\w[\w, ]*?)(?<! )\s*(?:=|(?=[-+]?%\}))|for\s+(\w[\w, ]*?)(?<! )\s+in\b|do\s+(\w+)\.)"
)
_WRITES_NOTHING = re.compile(r"\{\{[-+\s]*config\s*\(|\{#")
_MACRO = re.compile(r"(\w+)\s*\(")
_END_OF_SET = re.compile(r"\{%[-+\s]*endset")
_WORD = re.compile(r"\w+")
_SHORTEST_LANDMARK = 6


class _Piece(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Traced(NamedTuple):
    at: int
    is_written: bool
    """The name stands at that offset of the template. Otherwise the tag does that wrote it."""


class Template:
    def __init__(self, source: str, sql: str) -> None:
        self._source, self._sql = Text(source), sql
        self._runs, self._tags = _split(source)

    def trace(self, span: Span) -> Traced:
        """`span` is that of a name in the SQL."""
        name = self._sql[span[0] : span[1]]
        written = [start for start, _ in self._source.occurrences(name)]
        copied = [at for at in written if self._copies(at, span[0])]
        if len(copied) == 1 and len(_holder(self._runs, copied[0]).text) > len(name) + _SHORTEST_LANDMARK:
            return Traced(copied[0], True)
        since, gaps = self._surroundings(span[0])
        near = [at for at in written if any(low <= at < high for low, high in gaps)]
        tags = [tag for tag in self._tags if any(low <= tag.start < high for low, high in gaps)]
        if found := [at for at in near if at in copied]:
            run = _holder(self._runs, found[0])
            earlier = self._sql.count(run.text, since, span[0] - (found[0] - run.start))
            return Traced(found[min(earlier, len(found) - 1)], True)
        writer = self._writer(tags, since, span[0])
        # Text that is not SQL's own, such as a Python string, may have no run that stands in the SQL.
        for found in (
            [at for at in near if writer and writer.start <= at < writer.end],
            [at for at in near if _holder(self._tags, at).text],
            self._through_variables(tags, written),
            copied,
            [] if self._landmarks else [at for at in written if _holder(self._runs, at).text],
        ):
            if found:
                return Traced(found[0], True)
        return Traced(writer.start if writer else gaps[0][0], False)

    def _copies(self, at: int, rendered_at: int) -> bool:
        run = _holder(self._runs, at)
        start = rendered_at - (at - run.start)
        return bool(run.text) and start >= 0 and self._sql.startswith(run.text, start)

    @cached_property
    def _landmarks(self) -> list[tuple[int, _Piece]]:
        """Where in the SQL those runs stand that cannot be taken for another."""
        counts, source, found = Counter(run.text for run in self._runs), self._source.content, []
        for run in self._runs:
            if len(run.text) >= _SHORTEST_LANDMARK and counts[run.text] == 1 and source.count(run.text) == 1:
                at = self._sql.find(run.text)
                while at >= 0:
                    found.append((at, run))
                    at = self._sql.find(run.text, at + len(run.text))
        return sorted(found)

    def _surroundings(self, at: int) -> tuple[int, list[Span]]:
        """Where the last landmark before `at` ends, and the stretches of the template that may have come since."""
        place = bisect_right(self._landmarks, at, key=lambda landmark: landmark[0])
        start, before = self._landmarks[place - 1] if place else (0, _Piece(0, ""))
        if at < start + len(before.text):
            return start, [(before.start, before.end)]
        size = len(self._source.content)
        after = self._landmarks[place][1].start if place < len(self._landmarks) else size
        runs = [run for _, run in self._landmarks]
        # In a loop the next landmark may stand earlier in the template than the last.
        onward = before.end, min((run.start for run in runs if run.start >= before.end), default=size)
        backward = max((run.end for run in runs if run.end <= after), default=0), after
        return start + len(before.text), [onward, backward]

    def _writer(self, tags: list[_Piece], since: int, at: int) -> _Piece | None:
        """Of several tags in a row, the last one for which the text in between has come by."""
        values = [tag for tag in tags if tag.text.startswith("{{")] or tags
        line = self._sql[self._sql.rfind("\n", 0, at) + 1 :].partition("\n")[0]
        for tag, following in pairwise(values):
            between = [run.text for run in self._runs if tag.end <= run.start < following.start]
            # With nothing in between, only its macro's name in the SQL speaks for the later one.
            macro = _MACRO.search(following.text)
            if not between and not (macro and macro[1] in line):
                return tag
            for text in between:
                since = found + len(text) if (found := self._sql.find(text, since, at)) >= 0 else at + 1
            if since > at:
                return tag
        return values[-1] if values else None

    def _through_variables(self, tags: list[_Piece], written: list[int]) -> list[int]:
        """Where the name stands in a `set` or `for` on which those tags draw."""
        wanted = {word for tag in tags for word in _WORD.findall(tag.text)}
        sources = []
        for tag in reversed(self._tags):
            defined = _DEFINES.match(tag.text)
            if defined and not wanted.isdisjoint(_WORD.findall(defined[defined.lastindex or 0])):
                is_block = defined[1] and "=" not in tag.text
                if end := is_block and _END_OF_SET.search(self._source.content, tag.end):
                    tag = _Piece(tag.start, self._source.content[tag.start : end.start()])
                wanted.update(_WORD.findall(tag.text))
                sources += [tag] if tags and tag.start <= tags[-1].start else []
        given = [at for at in written if _holder(self._tags, at).text]
        return [at for tag in sources for at in given if tag.start <= at < tag.end]


def _holder(pieces: list[_Piece], at: int) -> _Piece:
    """An empty one when none holds that offset."""
    place = bisect_right(pieces, at, key=lambda piece: piece.start)
    return pieces[place - 1] if place and at < pieces[place - 1].end else _Piece(at, "")


def _split(source: str) -> tuple[list[_Piece], list[_Piece]]:
    """The runs of text, without the white space that Jinja may trim, and the tags that can write anything."""
    runs, tags, start = [], [], 0
    for low, high in (*_breaks(source), (len(source), len(source))):
        text = source[start:low]
        runs += [_Piece(low - len(text.lstrip()), text.strip())] if text.strip() else []
        is_tag = source.startswith("{", low) and not _WRITES_NOTHING.match(source, low)
        tags += [_Piece(low, source[low:high])] if is_tag else []
        start = high
    return runs, tags


def _breaks(source: str) -> Iterator[Span]:
    end = 0
    while match := _BREAK.search(source, end):
        end = _end_of_tag(source, match.start()) if match[0][0] == "{" else match.end()
        yield match.start(), end


def _end_of_tag(source: str, start: int) -> int:
    """Strings and dicts within a tag may hold what would otherwise end it."""
    if source.startswith("{#", start):
        return end + 2 if (end := source.find("#}", start)) >= 0 else start + 2
    depth = 0
    for match in _WITHIN_TAG.finditer(source, start):
        depth += (match[0] == "{") - (match[0] in ("}", "%}"))
        if not depth:
            return match.end()
    return start + 2
