"""Finds, for a place in compiled SQL or a name in configuration, the line in the file that the user edits."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from foreshock._estate import Node, Query
from foreshock._estate.observed import REPORTED_AS
from foreshock._impact.templates import Template
from foreshock._impact.text import Span, Text
from foreshock._readers.stated import is_stated
from foreshock.models import Evidence

_LONGEST_LINE = 400
_LARGEST_FILE = 32 << 20
_FIRST_WORD = re.compile(r"\w+|\*")


class Remark(NamedTuple):
    """Evidence that has not been given its line yet."""

    node: Node
    message: str
    help: str | None = None
    name: str = ""
    query: int | None = None
    """With `at`, the place in the node's SQL. Without, `name` is looked for in its files."""
    at: int = -1
    near: str = ""
    """A word of the configuration after which `name` stands."""
    source_at: int = -1
    """An offset into the node's `source_code`, which gives the line and span outright."""
    is_inherited: bool = False
    """It only says that a node above is in doubt or breaks."""
    is_output: bool = False
    """`name` is a column that the node returns."""


class _Spot(NamedTuple):
    file: str
    line: int | None = None
    code: str | None = None
    span: Span | None = None
    compiled: bool = False


class Locator:
    def __init__(self, root: str) -> None:
        self._root = Path(root) if root else None
        self._files: dict[str, Text] = {}

    def evidence(self, remarks: Iterable[Remark]) -> list[Evidence]:
        found = {}
        for remark in remarks:
            defined = _in_excerpt(remark)
            spot = _shortened(defined or self._place(remark))
            if not defined and spot.line and spot.file == remark.node.file and remark.node.source_code:
                spot = spot._replace(line=spot.line + remark.node.first_line - 1)
            spot, message = _in_cell(remark, spot)
            found[spot.file, spot.line, message] = Evidence(**spot._asdict(), message=message, help=remark.help)
        return list(found.values())

    def _place(self, remark: Remark) -> _Spot:
        if remark.source_at >= 0:
            return _at(remark.node, remark.source_at, remark.name)
        if (
            remark.query is not None
            and remark.node.queries[remark.query :]
            and remark.node.queries[remark.query].places
        ):
            return _in_other_code(remark, remark.node.queries[remark.query])
        if _is_logged(remark.node):
            return _in_log(remark)
        if any(query.excerpts or is_stated(query) for query in remark.node.queries):
            return self._by_name(remark._replace(query=None))
        return self._in_sql(remark) if remark.query is not None and remark.at >= 0 else self._by_name(remark)

    def _in_sql(self, remark: Remark) -> _Spot:
        node = remark.node
        query = node.queries[remark.query or 0]
        start, compiled = _as_compiled(remark, query)
        if node.source_code and not node.anchor and query.role != "hook":
            return _in_source(node, query.sql, remark.at, start, compiled)
        written = self._by_name(remark._replace(near="hook" if query.role == "hook" else ""))
        if written.span:
            return written
        return compiled._replace(line=written.line) if node.anchor or node.source_code else compiled

    def _by_name(self, remark: Remark) -> _Spot:
        node = remark.node
        own = Text(node.source_code) if node.source_code and not node.anchor else self._read(node.file)
        if remark.is_output and (span := own.find_output(remark.name)):
            return _spot(node.file, own.content, span)
        for words in ((remark.near, remark.name), (remark.name,)) if remark.name else ():
            for file, anchor in _files_to_search(remark) if all(words) else ():
                # A column test's anchor passes the column on its way to the test.
                passed = remark.name.lower() in map(str.lower, anchor[1:])
                text = own if file == node.file else self._read(file)
                if spot := _after(file, text, anchor if passed else (*anchor, *words)):
                    return spot
        if remark.query is not None and (stars := list(own.occurrences("*"))):
            return _spot(node.file, own.content, stars[-1])
        return _after(node.file, own, node.anchor) or _Spot(node.file, 1 if node.file else None)

    def _read(self, file: str) -> Text:
        if file not in self._files:
            try:
                is_read = self._root and file and (self._root / file).stat().st_size <= _LARGEST_FILE
                content = (self._root / file).read_text("utf-8-sig", "replace") if self._root and is_read else ""
            except (OSError, ValueError):
                content = ""
            self._files[file] = Text("" if "\0" in content else content)
        return self._files[file]


def _is_logged(node: Node) -> bool:
    """It comes from a record in a log, which may be huge and is never searched."""
    is_reported = REPORTED_AS in node.attributes or any(map(is_stated, node.queries))
    return is_reported and not (node.source_code or node.anchor)


def _in_log(remark: Remark) -> _Spot:
    node = remark.node
    line = node.first_line if node.file else None
    if remark.query is None or remark.at < 0 or is_stated(node.queries[remark.query]):
        return _Spot(node.file, line)
    return _as_compiled(remark, node.queries[remark.query])[1]._replace(line=line)


def _as_compiled(remark: Remark, query: Query) -> tuple[int, _Spot]:
    """With the offset at which that line starts."""
    start = query.sql.rfind("\n", 0, remark.at) + 1
    code = query.sql[start:].partition("\n")[0].rstrip()
    number = query.sql.count("\n", 0, start) + 1
    return start, _Spot(remark.node.file, number, code, Text(code).find(remark.name, remark.at - start), True)


def _in_cell(remark: Remark, spot: _Spot) -> tuple[_Spot, str]:
    """A notebook's line is that of its file, and the message says where people find it."""
    cell = next((each for each in reversed(remark.node.cells) if each.start <= (spot.line or 0)), None)
    if not (cell and spot.line and spot.code):
        return spot, remark.message
    below = spot.line - cell.start
    moved = spot._replace(line=cell.line + (0 if cell.is_one_line else below))
    return moved, f"cell {cell.number}, line {below + 1}: {remark.message}"


def _files_to_search(remark: Remark) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each with the words that lead to the node's own part of it."""
    node = remark.node
    yield node.file, node.anchor
    if remark.near:
        yield node.config_file, (node.name,)
        yield from [("dbt_project.yml", ())] if node.tool == "dbt" else []
    elif node.contract:
        yield node.config_file, (node.name,)


def _in_source(node: Node, sql: str, at: int, line_start: int, compiled: _Spot) -> _Spot:
    """What only a macro writes is shown as compiled, under the number of the line that calls the macro."""
    word = _FIRST_WORD.search(sql, at)
    low, high = (line_start + each for each in compiled.span) if compiled.span else word.span() if word else (at, at)
    shift = sql.count("\r\n", 0, low)  # dbt leaves the line ends of a file that has no Jinja.
    traced = _template(node.source_code, sql).trace((low - shift, high - shift))
    spot = _spot(node.file, node.source_code, (traced.at, traced.at + high - low))
    if not traced.is_written:
        return compiled._replace(line=spot.line)
    return spot if compiled.span else spot._replace(span=None)


@lru_cache(maxsize=32)
def _template(source: str, sql: str) -> Template:
    return Template(source, sql.replace("\r\n", "\n"))


def _after(file: str, text: Text, words: tuple[str, ...]) -> _Spot | None:
    """The last of these words, each found after the one before. Those that lead to it name entries, where they can."""
    span: Span | None = None
    for place, word in enumerate(words, 1):
        start = span[1] if span else 0
        leads = place < len(words) or place == 1
        span = (leads and file.endswith((".yml", ".yaml")) and text.find_entry(word, start)) or text.find(word, start)
        if span is None:
            return None
    return _spot(file, text.content, span) if span else None


def _in_excerpt(remark: Remark) -> _Spot | None:
    """In the definition that this part of the SQL was written from."""
    queries = remark.node.queries[remark.query :] if remark.query is not None else ()
    if not (found := queries[0].excerpt_at(remark.at) if queries else None):
        return None
    excerpt, line = found
    if not excerpt.code:
        return _Spot(excerpt.file, excerpt.line)
    text = Text(excerpt.code)
    start = sum(len(each) + 1 for each in excerpt.code.split("\n")[:line])
    span = text.find(remark.name, start) or text.find(remark.name)
    spot = _spot(excerpt.file, excerpt.code, span or (0, 0))
    return spot._replace(line=excerpt.line + (spot.line or 1) - 1, span=span and spot.span)


def _in_other_code(remark: Remark, query: Query) -> _Spot:
    """For SQL that stands in for Python. What has no place of its own is about the result, which has the last."""
    place = bisect_right(query.places, remark.at, key=itemgetter(0)) - 1 if remark.at >= 0 else -1
    start, offset = query.places[place]
    code = remark.node.source_code
    # Within a string of SQL, the name is as far from the start in the one as in the other.
    end = code.find("\n", offset + max(0, remark.at - start))
    spans = list(Text(code[offset : end if end >= 0 else None]).occurrences(remark.name))
    earlier = len(list(Text(query.sql[start : max(start, remark.at)]).occurrences(remark.name)))
    return _at(remark.node, offset + (spans[min(earlier, len(spans) - 1)][0] if spans else 0), remark.name)


def _at(node: Node, offset: int, name: str) -> _Spot:
    """The line of an offset in the node's source, with the name marked if it stands there or further along."""
    line = _spot(node.file, node.source_code, (offset, offset))
    return line._replace(span=Text(line.code or "").find(name, line.span[0]) if name and line.span else None)


def _spot(file: str, text: str, span: Span) -> _Spot:
    start = text.rfind("\n", 0, span[0]) + 1
    end = text.find("\n", start)
    code = text[start : end if end >= 0 else None].rstrip()
    return _Spot(file, text.count("\n", 0, start) + 1, code, (span[0] - start, span[1] - start))


def _shortened(spot: _Spot) -> _Spot:
    """Generated SQL can be one line of a megabyte."""
    if spot.code is None or len(spot.code) <= _LONGEST_LINE:
        return spot
    cut = max(0, (spot.span[0] if spot.span else 0) - _LONGEST_LINE // 2)
    span = (spot.span[0] - cut, spot.span[1] - cut) if spot.span else None
    return spot._replace(code=spot.code[cut : cut + _LONGEST_LINE], span=span)
