"""Users' text in Markdown. It stays on its line and in its cell, and is never HTML, a link or a mention."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from foreshock._report.style import printable

_LONGEST_NAME, _LONGEST_SENTENCE = 120, 600
_UNSEEN = "\N{ZERO WIDTH SPACE}"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;", "|": "&#124;", "\\": "&#92;"}
_SYNTAX = re.compile(r"[&<>`|\\*~\[\]$#]|(?<![^\W_])_|_(?![^\W_])")
# Code hosts look for mentions, references, emoji and addresses after they have undone escapes.
_LINKS = re.compile(r"(?<=[@#!%~&$:])(?=[^\s])|(?<=www)(?=\.)|(?<=GH-)(?=\d)", re.IGNORECASE)
_BLOCK_MARK = re.compile(r"^(?:[-+=/]|(?<!\S)\d+[.)](?= ))")


def code(name: str, longest: int = _LONGEST_NAME) -> str:
    """A code span, for use outside tables too: `row` sees to its bars."""
    name = _clipped(name, longest).strip() or " "
    fence = "`" * (_longest_run_of_backticks(name) + 1)
    return f"{fence} {name} {fence}" if "`" in name else f"{fence}{name}{fence}"


def prose(text: str) -> str:
    """A sentence, in which names may stand in backticks."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", _clipped(text, _LONGEST_SENTENCE).strip())
    line = "".join(code(part, _LONGEST_SENTENCE) if odd % 2 else _plain(part) for odd, part in enumerate(parts))
    return _UNSEEN + line if _BLOCK_MARK.match(line) else line


def person(owner: str | None) -> str:
    """A handle is shown as code, so that it can be copied and pings nobody."""
    if not owner:
        return "no owner"
    return code(owner) if "@" in owner else prose(_clipped(owner, _LONGEST_NAME))


def row(cells: Iterable[str]) -> str:
    """Of cells that are Markdown already."""
    # Renderers disagree on whether a backslash can escape the one that escapes a bar.
    return "| " + " | ".join(cell.replace("\\|", f"\\{_UNSEEN}|").replace("|", "\\|") for cell in cells) + " |"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join([row(heads), "|---" * len(heads) + "|", *map(row, rows)])


def block(language: str, lines: Iterable[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = "`" * max(3, _longest_run_of_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def details(summary: str, *paragraphs: str) -> str:
    """Folded away. `summary` is HTML, so it must hold no text of the user's."""
    return "\n\n".join([f"<details><summary>{summary}</summary>", *filter(None, paragraphs), "</details>"])


def _plain(text: str) -> str:
    return _SYNTAX.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), _LINKS.sub(_UNSEEN, text))


def _clipped(text: str, longest: int) -> str:
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _longest_run_of_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
