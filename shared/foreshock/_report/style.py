"""Text that is safe to print, and its colours."""

from __future__ import annotations

import re
import unicodedata

from foreshock.models import Verdict

BOLD, DIM, GUTTER, GOOD = "1", "2", "34", "1;32"
VERDICT_STYLES = {
    Verdict.BREAKS: "1;31",
    Verdict.UNPROVEN: "1;33",
    Verdict.BLOCKED: "1;35",
    Verdict.DRIFTS: "1;36",
    Verdict.RESHAPED: "1;34",
    Verdict.READS: "1;32",
}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SPACES = {"\t": "    ", "\n": " ", "\r": ""}


def printable(text: str) -> str:
    """One line that cannot move the cursor, recolour the terminal or reorder what follows it."""
    return _CONTROL.sub(lambda match: _SPACES.get(match[0], ascii(match[0])[1:-1]), text)


def width(text: str) -> int:
    """In terminal cells."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


class Paint:
    """All text goes through here on its way out, so none of the user's is printed raw."""

    def __init__(self, color: bool) -> None:
        self._color = color

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self._color and style and text else text
