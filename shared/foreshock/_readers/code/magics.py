"""IPython's and Databricks' additions to Python: SQL in magics is taken out, and the rest is made to parse."""

from __future__ import annotations

import re
from typing import NamedTuple

from foreshock._readers.code import texts
from foreshock._readers.code.sources import MAGIC
from foreshock._readers.code.syntax import is_python
from foreshock._readers.frames.values import Kind, Placed

VARIABLE = re.compile(
    r"(?:\{\{\s*|\$\{|\{(?=\w+\})|(?<![\w$])\$(?=[^\W\d]))(?P<name>[^\W\d]\w*)(?P<more>)(?:\s*\}\}|\})?"
)
"""How magics take a Python variable."""
_DIALECTS = {"bigquery": "bigquery", "bqsql": "bigquery", "sparksql": "spark", "spark_sql": "spark", "dql": "duckdb"}
_DIALECTS |= dict.fromkeys(("sql", "jupysql", "read_sql", "athena", "trino", "presto", "snowflake", "hive"), "")
_HOLDS_PYTHON = (
    "time",
    "timeit",
    "capture",
    "prun",
    "pyspark",
    "python",
    "python3",
    "spark",
    "local",
    "memit",
    "debug",
)
_CELL = re.compile(r"\s*(%%?)(\w+)(.*)")
_LINE = re.compile(r"(\s*)(?:([\w.]+(?:\s*,\s*\w+)*)\s*=\s*)?(?:%(?=[A-Za-z])(\w+)|!(?!=)|\?)\s*")
_HELP = re.compile(r"(\s*)[\w.*]+\?\??\s*")
_START = re.compile(r"(?<![\w-])(?:select|with|from|insert|update|delete|merge|create|copy|alter)\b", re.IGNORECASE)
_RESULT = re.compile(r"(\w+)\s*=?\s*<<|(?:-o|--output)\s+(\w+)")
_SAVED = re.compile(r"(?:--save|-S|--view|-v)[\s=]+(\w+)")
_QUOTES = re.compile(r'"""|\'\'\'')


class Magic(NamedTuple):
    line: int
    sql: Placed
    kind: Kind
    dialect: str


class Cell(NamedTuple):
    """Lines of the source, from this line number and this offset."""

    lines: list[str]
    first: int
    at: int
    language: str = "python"
    dialect: str = ""


def as_python(cell: Cell, magics: list[Magic]) -> list[str]:
    """As many lines or fewer. Code that stays keeps its place."""
    start = next((index for index, line in enumerate(cell.lines) if line.strip() and line[0] != "#"), 0)
    head = _CELL.match(cell.lines[start])
    if head and (head[1] == "%%" or cell.dialect == "databricks") and head[2] not in ("pip", "run", "load_ext"):
        name = "sql" if head[2] == "spark" and re.search(r"-c\s+sql", head[3]) else head[2]
        if name in _DIALECTS:
            return _sql(cell, start, len(cell.lines), head.start(3), name, magics)
        if name in _HOLDS_PYTHON:
            return _python(cell._replace(lines=[*[""] * (start + 1), *cell.lines[start + 1 :]]), cell, magics)
        if head[1] == "%%" or name in ("md", "sh", "scala", "r", "fs"):
            return []
    if cell.language == "sql":
        return _sql(cell, 0, len(cell.lines), 0, "", magics)
    return _python(cell, cell, magics) if cell.language == "python" else []


def _python(cell: Cell, written: Cell, magics: list[Magic]) -> list[str]:
    lines, index, in_string = list(cell.lines), 0, False
    if any(map(_LINE.match, lines)) and is_python("\n".join(lines)):
        return lines  # A `%` at the start of a line can also be an operator.
    while index < len(lines):
        line, end = lines[index], index + 1
        if not in_string and (found := _LINE.match(line) or _HELP.fullmatch(line)):
            while lines[end - 1].endswith("\\") and end < len(lines):
                end += 1
            target, name = (found[2], found[3]) if found.re is _LINE else (None, None)
            start = found[1] + (f"{target} = " if target else "")
            if name in _DIALECTS and (call := _sql(written, index, end, found.end(), name, magics)):
                made = start + call[-1]
            elif name in ("time", "timeit") and not found[1] and not target and line[found.end() :][:1] != "-":
                made, end = "0;".ljust(found.end()) + line[found.end() :], index + 1
            else:
                made = start + "_magic"
            lines[index:end] = [made, *[""] * (end - index - 1)]
        else:
            in_string ^= len(_QUOTES.findall(line)) % 2 == 1
        index = end
    return lines


def _sql(cell: Cell, low: int, high: int, column: int, name: str, magics: list[Magic]) -> list[str]:
    """The SQL in these lines, after any options that follow `column` of the first."""
    first = cell.lines[low]
    begins = _START.search(first, column) if name else None
    skipped = begins.start() if begins else len(first) if name else 0
    if name and high == low + 1 and (only := re.search(r"[${]+\w+\}*\s*$", first)) and not begins:
        skipped = only.start()
    options = first[column:skipped]
    body = "\n".join(cell.lines[low:high])[skipped:].replace("\\\n", " \n")
    if result := re.match(r"\s*\w+\s*<<", body):
        options, body = options + " " + result[0], re.sub(r"\S", " ", result[0]) + body[result.end() :]
    at = cell.at + sum(len(line) + 1 for line in cell.lines[:low]) + skipped
    sql = texts.shifted(texts.written(body, body, 0, len(body)), at)
    if saved := _SAVED.search(options):
        sql = texts.joined((Placed.of(f"create temp view {saved[1]} as ", sql.places[:1]), sql))
    dialect = _DIALECTS.get(name) or cell.dialect
    magics.append(Magic(cell.first + low, sql, "spark" if dialect in ("spark", "databricks") else "pandas", dialect))
    return [*[""] * low, f"{_target(name, options, cell)}{MAGIC}()"]


def _target(name: str, options: str, cell: Cell) -> str:
    if found := _RESULT.search(options):
        return f"{found[1] or found[2]} = "
    if name not in ("sql", "jupysql", "") and (first := re.match(r"\s*([^\W\d]\w*)(?!\S)", options)):
        return f"{first[1]} = "
    return "_sqldf = " if cell.dialect == "databricks" else "_ = "
