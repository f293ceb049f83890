"""Flink's own syntax, as SQL that the parser knows and that reads the same columns. Lines stay where they are."""

from __future__ import annotations

import re

from foreshock._estate import Doubt
from foreshock._estate.names import quoted_name
from foreshock._readers.flink.text import DIALECT, NAME, closing, entries
from foreshock._readers.lexing import outside_quotes
from foreshock._readers.placeholders import bindable

_WINDOW = r"(?i:(?:\btable\s*\(\s*)?\b(?:tumble|hop|cumulate|session)\s*\((?=\s*(?:\w+\s*=>|\(?\s*(?:table|select)\b)))"
_LATERAL = r"(?i:\blateral\s+table\s*\()"
_CAST = r"(?i:\b(?:try_)?cast\s*\()"
_TEMPORAL = re.compile(rf"\bfor\s+system_time\s+as\s+of\s+({NAME}(?:\(\))?)(.*?\bon\b)", re.IGNORECASE | re.DOTALL)
_DESCRIPTOR = re.compile(r"\bdescriptor\s*\(([^)]*)\)", re.IGNORECASE)
_INPUT = re.compile(
    r"(?:data\s*=>\s*)?(?:table\b\s*)?(.*?)(?:\s+partition\s+by\b([^)]*\)?))?", re.IGNORECASE | re.DOTALL
)
_NESTED_TYPE = re.compile(
    r"\bas\s+(?:(?:row|map|array|multiset)\s*<.*>|timestamp_ltz.*)\s*\Z", re.IGNORECASE | re.DOTALL
)
_SMALL = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"(\binterval\s+'[^']*'\s+(?:year|day|second))\s*\(\d+\)", r"\1"),
        (r"\bsession(?=\s*\((?!\s*(?:\w+\s*=>|\(?\s*(?:table|select)\b)))", "session_window"),
        (r"\bmap\s*\[", "array["),
        (r"\bis\s+(not\s+)?json\b(?:\s+(?:value|scalar|array|object)\b)?", r"is \1null"),
        (r"\bwithin\s+interval\s+'[^']*'\s+\w+", ""),
        (r"\bfrom\s+table\s+(?=[\w\"])", "from "),
    )
]


def plain_sql(flink: str) -> tuple[str, Doubt | None]:
    sql, doubt = bindable(flink, DIALECT)
    sql = outside_quotes("(?!)", DIALECT).sub(_in_double_quotes, sql)
    sql = _TEMPORAL.sub(lambda found: _on_as_many_lines(found[0], f"{found[2]} {found[1]} is not null and"), sql)
    for pattern, plain in _SMALL:
        sql = pattern.sub(lambda found: _on_as_many_lines(found[0], found.expand(plain)), sql)  # noqa: B023
    calls = [found for found in outside_quotes(f"{_WINDOW}|{_LATERAL}|{_CAST}", DIALECT).finditer(sql) if found["code"]]
    for call in reversed(calls):  # The inner ones first, so that the offsets of the others hold.
        end = min(len(sql), closing(sql, call.start() + call[0].index("(")) + 1)
        sql = sql[: call.start()] + _rewritten(sql[call.start() : end], len(call[0])) + sql[end:]
    return sql, doubt


def _rewritten(call: str, arguments: int) -> str:
    if call[:7].lower() == "lateral":
        return _on_as_many_lines(call, f"lateral table_function({call[arguments:-1].partition('(')[2]}")
    if re.match(_CAST, call):
        return _NESTED_TYPE.sub(lambda found: _on_as_many_lines(found[0], "as unknown"), call[:-1]) + ")"
    return _windowed(call, arguments)


def _windowed(call: str, arguments: int) -> str:
    """`TUMBLE(TABLE t, DESCRIPTOR(ts), ...)` is `t`, with three more columns that come from `ts`."""
    given = [entry for _, entry in entries(call, arguments, closing(call, arguments - 1))]
    data = next((each for each in given if re.match(r"data\s*=>", each, re.IGNORECASE)), given[0])
    times, table = _DESCRIPTOR.findall(call), _INPUT.fullmatch(data)
    if not times or not table:
        return call
    edge = " ".join(f"window_of({', '.join(filter(None, (times[-1], table[2])))})".split())
    added = ", ".join(f"{edge} as window_{each}" for each in ("start", "end", "time"))
    above = "\n" * call.count("\n", 0, call.index(data))
    return _on_as_many_lines(call, f"({above}select *, {added} from {table[1]})")


def _in_double_quotes(found: re.Match[str]) -> str:
    if not found[0].startswith("`"):
        return found[0]
    return quoted_name((found[0][1:-1],))


def _on_as_many_lines(written: str, plain: str) -> str:
    return plain + "\n" * (written.count("\n") - plain.count("\n"))
