"""Finds, for a place in compiled SQL or a name in configuration, the line in the file that the user edits."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from foreshock.estate import Node
from foreshock.models import Evidence

_LONGEST_LINE = 400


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


class _Spot(NamedTuple):
    file: str
    line: int | None = None
    code: str | None = None
    span: tuple[int, int] | None = None
    compiled: bool = False


@lru_cache(maxsize=512)
def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])" if name != "*" else r"(?<![(/])\*(?!/)", re.IGNORECASE)


class Locator:
    def __init__(self, root: str) -> None:
        self._root = Path(root) if root else None
        self._files: dict[str, str] = {}

    def evidence(self, remarks: Iterable[Remark]) -> list[Evidence]:
        found = {}
        for remark in remarks:
            spot = _shortened(
                self._in_sql(remark) if remark.query is not None and remark.at >= 0 else self._by_name(remark)
            )
            found[spot.file, spot.line, remark.message] = Evidence(
                **spot._asdict(), message=remark.message, help=remark.help
            )
        return list(found.values())

    def _in_sql(self, remark: Remark) -> _Spot:
        node = remark.node
        query = node.queries[remark.query or 0]
        start = query.sql.rfind("\n", 0, remark.at) + 1
        code = query.sql[start:].partition("\n")[0].rstrip()
        match = _word(remark.name).search(code, remark.at - start) if remark.name else None
        compiled = _Spot(node.file, 1, code, match.span() if match else None, True)
        if node.anchor or query.role == "hook" or not node.source_code:
            written = self._by_name(remark._replace(near="hook" if query.role == "hook" else ""))
            if written.span or not (node.anchor or node.source_code):
                return written if written.span else compiled._replace(line=query.sql.count("\n", 0, start) + 1)
            return compiled._replace(file=written.file, line=written.line or 1)
        source = node.source_code.split("\n")
        candidates = _lines_behind(query.sql.split("\n"), query.sql.count("\n", 0, start), source)
        for number in candidates:
            if source[number].strip() == code.strip():
                shift = source[number].index(code.strip()) - code.index(code.strip())
                span = (match.start() + shift, match.end() + shift) if match else None
                return _Spot(node.file, number + 1, source[number].rstrip(), span)
        for number in candidates if remark.name else ():
            if matches := list(_word(remark.name).finditer(source[number])):
                earlier = len(_word(remark.name).findall(code, 0, match.start())) if match else 0
                return _Spot(
                    node.file, number + 1, source[number].rstrip(), matches[min(earlier, len(matches) - 1)].span()
                )
        jinja = next((number for number in candidates if "{" in source[number]), candidates[0])
        return compiled._replace(line=jinja + 1)

    def _by_name(self, remark: Remark) -> _Spot:
        node = remark.node
        name = (remark.name,) if remark.name else ()
        near = (remark.near,) if remark.near else ()
        text = node.source_code if node.source_code and not node.anchor else self._read(node.file)
        places = [(node.file, text, node.anchor), (node.config_file, self._read(node.config_file), (node.name,))]
        places += [("dbt_project.yml", self._read("dbt_project.yml"), ())] if near and node.tool == "dbt" else []
        for words in ((*near, *name), name) if name else ():
            for file, content, anchor in places:
                # A column test's anchor passes the column on its way to the test.
                last = bool(anchor) and remark.name.lower() in map(str.lower, anchor[1:])
                if spot := _after(file, content, anchor if last else (*anchor, *words)):
                    return spot
        if remark.query is not None and (stars := list(_word("*").finditer(text))):
            return _spot(node.file, text, stars[-1])
        return _after(node.file, text, node.anchor) or _Spot(node.file, 1 if node.file else None)

    def _read(self, file: str) -> str:
        if file not in self._files:
            try:
                text = (self._root / file).read_text("utf-8-sig", "replace") if self._root and file else ""
            except OSError:
                text = ""
            self._files[file] = text
        return self._files[file]


def _lines_behind(compiled: list[str], number: int, source: list[str]) -> list[int]:
    """The source lines from which compiled line `number` may have come, the likeliest first."""
    ours, theirs = [line.strip() for line in compiled], [line.strip() for line in source]
    same = [index for index, line in enumerate(theirs) if line == ours[number]]
    if same and len(same) == ours.count(ours[number]):
        return [same[ours[:number].count(ours[number])]]
    from difflib import SequenceMatcher

    # Blank lines are junk: Jinja leaves many behind.
    for tag, start, end, low, high in SequenceMatcher(lambda line: not line, ours, theirs, False).get_opcodes():
        if start <= number < end:
            if tag == "equal":
                return [low + number - start]
            between = range(low, high) or [min(low, len(source) - 1)]
            expected = low + (number - start) * len(between) / (end - start)
            return sorted([*between, *same], key=lambda index: (index not in between, abs(index - expected)))
    return [0]


def _after(file: str, text: str, words: tuple[str, ...]) -> _Spot | None:
    """The last of these words, each found after the one before. In YAML, a word that names an entry counts first."""
    match, start = None, 0
    for word in words:
        entry = _entry(word).search(text, start) if file.endswith((".yml", ".yaml")) else None
        names_entry = word != words[-1] or len(words) == 1
        match = _word(word).search(text, entry.start(1) if entry and names_entry else start)
        if match is None:
            return None
        start = match.end()
    return _spot(file, text, match) if match else None


@lru_cache(maxsize=512)
def _entry(name: str) -> re.Pattern[str]:
    return re.compile(rf"""\bname:\s*["']?({re.escape(name)})["']?\s*(?:[,}}#]|$)""", re.IGNORECASE | re.MULTILINE)


def _spot(file: str, text: str, match: re.Match[str]) -> _Spot:
    start = text.rfind("\n", 0, match.start()) + 1
    end = text.find("\n", start)
    code = text[start : end if end >= 0 else None].rstrip()
    return _Spot(file, text.count("\n", 0, start) + 1, code, (match.start() - start, match.end() - start))


def _shortened(spot: _Spot) -> _Spot:
    """Generated SQL can be one line of a megabyte."""
    if spot.code is None or len(spot.code) <= _LONGEST_LINE:
        return spot
    cut = max(0, (spot.span[0] if spot.span else 0) - _LONGEST_LINE // 2)
    span = (spot.span[0] - cut, spot.span[1] - cut) if spot.span else None
    return spot._replace(code=spot.code[cut : cut + _LONGEST_LINE], span=span)
