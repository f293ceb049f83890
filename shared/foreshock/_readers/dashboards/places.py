"""Where things stand in an exported file, and its values whatever shape a hand has given them."""

from __future__ import annotations

import re
from typing import Any

from foreshock._readers.credentials import without_credentials
from foreshock._readers.dashboards.model import Place
from foreshock._readers.marked_yaml import excerpt

_LONGEST_LINE = 300


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def entries(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def text_of(value: Any) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""


class Places:
    """For what `load_marked` has made of the same text."""

    def __init__(self, file: str, text: str) -> None:
        self._file, self._lines = file, text.split("\n")

    def of(self, entry: Any, key: str) -> Place:
        line, code = excerpt(self._lines, entry, key)
        return Place(self._file, line, without_credentials(code))

    def naming(self, text: str, entry: Any, key: str) -> Place | None:
        """The lines within an entry on which `text` starts."""
        line, code = excerpt(self._lines, entry, key)
        return naming(text, Place(self._file, line, code))


def naming(text: str, within: Place) -> Place | None:
    start = text.partition("\n")[0][:40].strip()
    ends = r"(?!\w)" if start == text else ""
    # A value rather than a key: `name` is both a column and a key of most mappings.
    found = re.search(rf"""(?<!\w){re.escape(start)}{ends}(?!["']?:\s)""", within.code) if start else None
    if not found:
        return None
    begins = max(within.code.rfind("\n", 0, found.start()) + 1, found.start() - _LONGEST_LINE // 2)
    lines = within.code[begins : begins + _LONGEST_LINE + 2 * len(text)].split("\n")[: text.count("\n") + 1]
    return Place(within.file, within.line + within.code.count("\n", 0, begins), without_credentials("\n".join(lines)))
