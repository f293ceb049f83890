"""What has become of a column's content on its way through SQL, and how JSON paths compare."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from foreshock._sql.binding import Origin
from foreshock._sql.ir import ANY_KEY, Key

State = Literal[
    "intact", "used", "shallow", "computed", "opaque", "unknown", "unflagged", "unlisted", "excluded", "compared"
]
"""`intact`: the value is still that piece of the column. `used`: it depends on all of the piece, and `shallow` on
nothing inside it. `computed` and `opaque`: it may depend on anything inside it.

The others are about an enum value. A CASE to which it is `unknown` (`unflagged`, if that is a flag), an IN list or a
NOT IN list that lacks it (`unlisted`, `excluded`), or a literal that it is `compared` with, has gone into the value.
"""


class Trace(NamedTuple):
    origin: Origin
    path: tuple[Key, ...] = ()
    state: State = "intact"
    value: str | None = None
    """The enum value that is followed, if any."""
    spelled: str = ""
    """That value after `lower` and the like."""
    script: int = 0
    """The `id` of the script that last took a path or drew a conclusion, with `at` the place in it."""
    at: int = -1
    detail: str = ""
    """The name of an opaque function, or where a CASE sends the value: `else`, `null` or `other`."""
    named: tuple[str, ...] = ()
    """The values that a CASE or a list does know."""

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(key for key, _ in self.path)

    @property
    def is_doubt(self) -> bool:
        return self.state in ("computed", "opaque")

    def overlaps(self, field: Sequence[str]) -> bool:
        return any(True for _ in _aligned(self.path, field))

    def is_at(self, field: Sequence[str]) -> bool:
        return any(not (deeper or rest) for deeper, rest in _aligned(self.path, field))

    def inside(self, field: Sequence[str]) -> set[tuple[str, ...]]:
        """Where the field lies within this piece. The empty path if it is all of it, and nothing if they are apart."""
        return {rest for _, rest in _aligned(self.path, field)}


def _aligned(path: Sequence[Key], field: Sequence[str]) -> Iterator[tuple[bool, tuple[str, ...]]]:
    """For each way in which one begins the other: whether the path goes deeper, and what is left of the field."""
    if not (path and field):
        yield bool(path), tuple(field)
        return
    key, any_case = path[0]
    if field[0] == ANY_KEY and field[1:]:  # A map that was flattened adds no step.
        yield from _aligned(path, field[1:])
    if ANY_KEY in (key, field[0]) or key == field[0] or (any_case and key.lower() == field[0].lower()):
        yield from _aligned(path[1:], field[1:])
    elif field[0].startswith(f"{key}."):  # The parser splits DuckDB's `->> 'a.b'`, which is one key.
        yield from _aligned(path[1:], (field[0][len(key) + 1 :], *field[1:]))
