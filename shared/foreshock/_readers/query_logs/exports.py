"""The rows of a warehouse's query history, whether it was exported as CSV or as JSON."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from foreshock._readers.scanning import File
from foreshock._readers.scanning.files import bounded_lines
from foreshock.errors import ForeshockError

_MOST_FIELD_CHARACTERS = 16 << 20
_TITLE_LINES = 8
_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".log", ".json", ".jsonl", ".ndjson")
_HINT = re.compile(r"query|sql.text", re.IGNORECASE)
_KEY = re.compile(r'[{,]\s*"(\w+)"\s*:')


class Row(NamedTuple):
    """Here, the names that each column goes by."""

    text: Any = ("query_text", "sql_text", "query")
    user: Any = ("user_name", "user_email", "rolname", "usename", "username", "user", "userid")
    time: Any = ("start_time", "creation_time", "end_time", "started")
    id: Any = ("query_id", "job_id")
    calls: Any = ("calls",)
    database: Any = ("database_name", "datname", "default_dataset_project_id", "project_id")
    schema: Any = ("schema_name", "default_dataset_dataset_id", "default_dataset")
    status: Any = ("execution_status", "status")
    error: Any = ("error_code", "error_result", "error_result_reason")
    tag: Any = ("query_tag", "labels")
    kind: Any = ("statement_type",)


_ONLY_OF_LOGS = {"query_text", "sql_text"}
_WAREHOUSES = (
    ("snowflake", _ONLY_OF_LOGS, {"query_id", "user_name", "execution_status", "warehouse_name"}),
    ("bigquery", {"query"}, {"user_email", "creation_time", "total_bytes_processed", "total_bytes_billed"}),
    ("postgres", {"query"}, {"calls"}),
)


class Layout(NamedTuple):
    dialect: str
    """Empty when no column tells which warehouse wrote it."""
    delimiter: str = ""
    """Empty for JSON."""
    header_line: int = 0


def layout_of(file: File) -> Layout | None:
    if file.suffix not in _SUFFIXES or not _HINT.search(file.head):
        return None
    headers = [({*map(_plain, header)}, delimiter, line) for header, delimiter, line in _headers(file.head)]
    for names, delimiter, line in headers:
        for dialect, text, signs in _WAREHOUSES:
            if names & text and names & signs:
                return Layout(dialect, delimiter, line)
    return next((Layout("", delimiter, line) for names, delimiter, line in headers if names & _ONLY_OF_LOGS), None)


def _headers(head: str) -> Iterator[tuple[Iterable[str], str, int]]:
    """Each way to read column names from the first lines, which may be titles, or damaged."""
    is_json = head.lstrip().startswith(("{", "["))
    if is_json:
        yield _first_keys(head.lstrip().lstrip("[ \t\n")), "", 0
    for number, line in enumerate(head.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        if line.startswith("{"):
            yield _first_keys(line), "", 0
        elif not is_json:
            yield from ((line.split(delimiter), delimiter, number) for delimiter in ",\t;|")


def rows(file: File, layout: Layout) -> Iterator[tuple[int, Sequence[Any] | None]]:
    """Each with its line, and its values in the order of `Row`. None for one that is damaged."""
    with file.lines() as text:
        lines = bounded_lines(text)
        if layout.delimiter:
            yield from _csv_rows(lines, layout)
        elif file.head.lstrip().startswith("["):
            yield from ((1, _json_row(each)) for each in file.json(list))
        else:
            yield from ((number, _json_line(line)) for number, line in enumerate(lines, 1) if not line.isspace())


def _csv_rows(lines: Iterator[str], layout: Layout) -> Iterator[tuple[int, Sequence[Any] | None]]:
    csv.field_size_limit(max(csv.field_size_limit(), _MOST_FIELD_CHARACTERS))
    reader = csv.reader(islice(lines, layout.header_line, None), delimiter=layout.delimiter, skipinitialspace=True)
    line = layout.header_line + 1
    try:
        header = next(reader)
        pick, width = _picker(tuple(header)), len(header)
        line += reader.line_num
        for row in reader:
            if any(row) and row != header:
                is_whole = len(row) >= width and not any(row[width:])
                row.append("")
                yield line, pick(row) if is_whole else None
            line = layout.header_line + reader.line_num + 1
    except csv.Error as error:
        raise ForeshockError(f"line {line} is not CSV: {error}") from None


def _json_line(line: str) -> Sequence[Any] | None:
    try:
        return _json_row(msgspec.json.decode(line))
    except (msgspec.DecodeError, RecursionError):
        return None


def _json_row(row: object) -> Sequence[Any] | None:
    return _picker(tuple(row))([*row.values(), ""]) if isinstance(row, dict) else None


@lru_cache(maxsize=256)
def _picker(header: tuple[str, ...]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """A column that the export lacks is taken from the last place, where the caller puts an empty text."""
    names = [_plain(each) for each in header]
    return itemgetter(*(next((names.index(each) for each in known if each in names), -1) for known in Row()))


def _first_keys(text: str) -> Iterable[str]:
    try:
        first = json.JSONDecoder().raw_decode(text)[0]
    except (ValueError, RecursionError):  # Damaged, or longer than the head of the file.
        return _KEY.findall(text.partition("\n")[0])
    return first if isinstance(first, dict) else ()


def _plain(name: str) -> str:
    return re.sub(r"[ .]", "_", name.strip(' \t"').lower())
