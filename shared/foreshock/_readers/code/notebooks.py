"""The code of a notebook as one text, with where each cell stands in its file. Outputs are never looked at."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from foreshock import _estate as estate
from foreshock._readers.code.magics import Cell
from foreshock.errors import ForeshockError

_SOURCE_KEY = re.compile(r'(?<!\\)"(?:source|input)"\s*:\s*')
_SEPARATOR = re.compile(r"(?:#|--) COMMAND -{5,}\s*")
_MAGIC_LINE = re.compile(r"(?:#|--) MAGIC ?")
_SQL_KERNEL = re.compile(r"sql|postgres|duckdb|bigquery|snowflake", re.IGNORECASE)


class Document(NamedTuple):
    source: str
    cells: list[Cell]
    places: tuple[estate.Cell, ...] = ()


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] | None = None
    input: str | list[str] | None = None
    metadata: dict[str, Any] | None = None


class _Sheet(msgspec.Struct):
    cells: list[_Cell] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell] | None = None
    worksheets: list[_Sheet] | None = None
    metadata: dict[str, Any] | None = None


def script(text: str) -> Document:
    return Document(text, [Cell(text.split("\n"), 1, 0)])


def jupyter(text: str) -> Document:
    try:
        book = msgspec.json.decode(text, type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ForeshockError(f"it is not a notebook: {error}") from None
    if book.cells is None and book.worksheets is None:
        raise ForeshockError("it is not a notebook: it has no `cells`")
    stored = book.cells or [cell for sheet in book.worksheets or () for cell in sheet.cells]
    language, dialect = _kernel(book.metadata or {})
    cells, places, first, at = list[Cell](), list[estate.Cell](), 1, 0
    for number, (cell, (line, is_one_line)) in enumerate(zip(stored, _lines_in_file(text, stored), strict=True), 1):
        if cell.cell_type == "code":
            code = "".join(cell.source or cell.input or "").replace("\r\n", "\n").replace("\r", "\n")
            code = code.encode(errors="replace").decode()
            lines = code.split("\n")
            cells.append(Cell(lines, first, at, _language(cell.metadata or {}) or language, dialect))
            places.append(estate.Cell(first, line, number, is_one_line))
            first, at = first + len(lines), at + len(code) + 1
    return Document("\n".join(line for cell in cells for line in cell.lines), cells, tuple(places))


def databricks(text: str) -> Document:
    """Its source format. The marks before a magic's lines become spaces, so that columns stay true."""
    lines = text.split("\n")
    language = "sql" if text.startswith("--") else "python"
    ends = [index for index, line in enumerate(lines) if _SEPARATOR.fullmatch(line)]
    cells, places, at = list[Cell](), list[estate.Cell](), len(lines[0]) + 1
    for number, (low, high) in enumerate(zip((0, *ends), (*ends, len(lines)), strict=True), 1):
        written = lines[low + 1 : high]
        code = ["" if "DBTITLE" in line[:12] else line for line in written]
        code = [new.ljust(len(old)) for new, old in zip(map(_unmarked, code), written, strict=True)]
        if code:
            cells.append(Cell(code, low + 2, at, language, "databricks"))
            start = low + 2 + next((index for index, line in enumerate(code) if line.strip()), 0)
            places.append(estate.Cell(start, start, number))
        at += sum(len(line) + 1 for line in lines[low + 1 : high + 1])
    return Document(text, cells, tuple(places))


def _unmarked(line: str) -> str:
    mark = _MAGIC_LINE.match(line)
    return " " * mark.end() + line[mark.end() :] if mark else line


def _kernel(metadata: dict[str, Any]) -> tuple[str, str]:
    """The language of its cells, and the dialect that its host suggests."""

    def field(section: str, key: str) -> str:
        found = metadata.get(section)
        return str(found.get(key) or "").lower() if isinstance(found, dict) else ""

    host = "application/vnd.databricks.v1+notebook"
    stated = field(host, "language") or field("kernelspec", "language") or field("language_info", "name")
    stated = stated or field("kernelspec", "name")
    is_python = not stated or "py" in stated or stated == "streamlit"
    language = "python" if is_python else "sql" if _SQL_KERNEL.search(stated) else "other"
    return language, "databricks" if host in metadata else ""


def _language(metadata: dict[str, Any]) -> str:
    """Snowflake's notebooks, VS Code and others state one for each cell."""
    editor = metadata.get("vscode")
    stated = metadata.get("language") or (editor.get("languageId") if isinstance(editor, dict) else "")
    return "sql" if str(stated).lower() in ("sql", "sparksql") else ""


def _lines_in_file(text: str, cells: list[_Cell]) -> Iterator[tuple[int, bool]]:
    """For each cell, the line on which its code starts, and whether all of it stands there."""
    decoder, at, line = json.JSONDecoder(), 0, 1
    for cell in cells:
        code = cell.input if cell.source is None else cell.source
        is_one_line, own = True, 0
        for key in _SOURCE_KEY.finditer(text, at) if code is not None else ():
            value, end = decoder.raw_decode(text, key.end()) if text[key.end()] in '["' else (None, 0)
            if value == code:
                line, at = line + text.count("\n", at, key.end()), key.end()
                is_one_line = not isinstance(code, list) or text.count("\n", at, end) < max(1, len(code) - 1)
                own = 0 if is_one_line or not code else text.count("\n", at, text.find('"', at))
                break
        yield line + own, is_one_line
