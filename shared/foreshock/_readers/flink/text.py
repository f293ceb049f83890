"""A Flink script as text: how to know one, what may be kept of it, and its brackets."""

from __future__ import annotations

import re
from urllib.parse import urlencode

from foreshock._readers.lexing import outside_quotes, without_comments

DIALECT = "trino"
"""The nearest to Flink's SQL that the parser knows."""
_PART = r"(?:`[^`]+`|\"[^\"]+\"|[\w$]+)"
NAME = rf"{_PART}(?:\s*\.\s*{_PART})*"
OPTION = re.compile(r"""'([^'\s]+)'(\s*=\s*)'((?:[^']|'')*)'""")
PLACE_OPTIONS = (
    "url", "table-name", "schema-name", "database-name", "table", "table.identifier", "topic", "path",
    "catalog-database", "catalog-table", "default-database",
)  # fmt: skip

_KEPT = ("connector", "type", "format", *PLACE_OPTIONS)
_KEPT_ENDINGS = (".format", "fail-on-missing-field", "fields-prefix")
_SIGNS = re.compile(
    r"""'connector(?:\.type)?'\s*=|\bwatermark\s+for\b|\b(?:begin|execute)\s+statement\s+set\b|\bdescriptor\s*\("""
    r"""|\bcreate\s+catalog\s+\S+\s+with\b|\bproctime\s*\(\s*\)|\bset\s+'(?:execution|pipeline)\.""",
    re.IGNORECASE,
)
_URL = re.compile(r"(jdbc:\w+)(?::\w+)*://(?:[^?;]*@)?([^/?;]*)(/[^?;&=]*)?", re.IGNORECASE)
_URL_SETTING = re.compile(r"[?&;](currentSchema|schema|db|database|databaseName)=([^&;]*)", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^@]*:[^@]*@")


def is_flink(text: str) -> bool:
    return bool(_SIGNS.search(text) and _SIGNS.search(without_comments(text, DIALECT)))


def without_secrets(text: str) -> str:
    """Only the options that say which table it is stay, and no comment, since old passwords linger there."""

    def kept(option: re.Match[str]) -> str:
        key, value = option_key(option[1]), option[3]
        if key not in _KEPT and not key.endswith(_KEPT_ENDINGS):
            value = "***"
        value = _bare_url(value) if key == "url" else _LOGIN.sub("", value).partition("?")[0]
        return f"'{option[1]}'{option[2]}'{value}'" + "\n" * (option[3].count("\n") - value.count("\n"))

    return re.sub(r"(?m)(?<![ \t])[ \t]+$", "", OPTION.sub(kept, without_comments(text, DIALECT)))


def option_key(written: str) -> str:
    """Before Flink 1.11 they were `connector.type`, `connector.topic` and `format.type`."""
    key = written.lower()
    return key.removesuffix(".type") if key in ("connector.type", "format.type") else key.removeprefix("connector.")


def closing(text: str, opening: int) -> int:
    """The offset of the bracket that closes the one at `opening`, or the end of the text."""
    depth = 0
    for found in outside_quotes("[()]", DIALECT).finditer(text, opening):
        depth += {"(": 1, ")": -1}.get(found["code"], 0)
        if not depth:
            return found.start()
    return len(text)


def entries(text: str, start: int, end: int) -> list[tuple[int, str]]:
    """Those of a list, each with its offset. The angle brackets of a type hold together as round ones do."""
    cuts, depth, angles = [start - 1], 0, 0
    for found in outside_quotes(r"[()\[\],>]|\b(?i:row|map|array|multiset)\s*<", DIALECT).finditer(text, start, end):
        mark = (found["code"] or " ")[-1]
        depth += (mark in "([") - (mark in ")]")
        angles = max(0, angles + (mark == "<") - (mark == ">"))
        cuts += [found.start()] if mark == "," and not depth and not angles else []
    pieces = [(high, text[low + 1 : high].lstrip()) for low, high in zip(cuts, (*cuts[1:], end), strict=True)]
    return [(high - len(piece), piece.rstrip()) for high, piece in pieces if piece]


def _bare_url(url: str) -> str:
    if not (found := _URL.match(url)):
        return "***"
    settings = urlencode(_URL_SETTING.findall(url), safe="${}")
    return f"{found[1]}://{found[2]}{found[3] or ''}" + (f"?{settings}" if settings else "")
