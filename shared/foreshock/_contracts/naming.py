"""What loaders call the column of a field."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from foreshock._contracts.inventory import Field

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_DIGITS_EDGE = re.compile(r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])")


def snake(name: str) -> str:
    """`addressLine1` is `address_line1`."""
    return re.sub(r"[\W_]+", "_", _WORD_START.sub("_", name)).lower()


def _snake_with_digits_apart(name: str) -> str:
    return _DIGITS_EDGE.sub("_", snake(name))


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name).lower()


_CASES: tuple[Callable[[str], str], ...] = (snake, _snake_with_digits_apart, _plain, str.lower)
SEPARATORS = ("__", "_", ".")


class Naming(NamedTuple):
    """One loader's habits."""

    case: Callable[[str], str]
    separator: str

    def column(self, path: Iterable[str]) -> str:
        return self.separator.join(map(self.case, path))


NAMINGS = tuple(Naming(case, separator) for case in _CASES for separator in SEPARATORS)
"""The commonest first."""


@lru_cache(maxsize=4096)
def spellings(name: str) -> frozenset[str]:
    """In lower case. A name that starts with a digit gets a `_` before it, and one such as `@type` may lose its own."""
    spelled = {case(name) for case in _CASES}
    spelled |= {f"_{each}" for each in spelled if each[:1].isdigit()}
    if not (name[:1].isalnum() or name[:1] == "_"):
        spelled |= {each.lstrip("_") for each in spelled}
    return frozenset(spelled - {""})


def names_of(field: Field) -> tuple[str, ...]:
    return field.name, *field.stored_names, *field.aliases
