"""The fields that Tableau's formulas and attributes name."""

from __future__ import annotations

import re
from typing import NamedTuple

from foreshock._readers.tableau.facts import Reference

_NAME = r"\[(?:[^\]]|\]\])*\]"
_PATH = re.compile(rf"{_NAME}(?:\.{_NAME})*")
_TOKEN = re.compile(
    rf"""//[^\n]*|/\*.*?\*/|(?P<string>"(?:[^"]|"")*"|'(?:[^']|'')*')|(?P<path>{_PATH.pattern})"""
    r"|(?P<word>[^\W\d]\w*)(?P<call>\s*\()?",
    re.DOTALL,
)
_KEYWORDS = "if then else elseif end case when and or not in true false null fixed include exclude"
_ROWS_OF = "__tableau_internal_object_id__"


class Formula(NamedTuple):
    references: tuple[Reference, ...]
    words: tuple[str, ...]
    raw_names: tuple[str, ...]


def parts_of(text: str) -> list[str]:
    """
    >>> parts_of("[a].[b [c]]]"), parts_of("plain")
    (['a', 'b [c]'], ['plain'])
    """
    return [each[1:-1].replace("]]", "]") for each in re.findall(_NAME, text)] or [text]


def name_of(text: str) -> str:
    return parts_of(text)[-1]


def references_in(text: str) -> list[Reference]:
    paths = ([each for each in parts_of(found) if each != _ROWS_OF] for found in _PATH.findall(text))
    return [(path[0] if path[1:] else "", path[-1]) for path in paths if path and path[:-1] != ["Parameters"]]


def read_formula(text: str) -> Formula:
    references, words, raw, is_raw = [], [], [], False
    for token in _TOKEN.finditer(text):
        if token["path"]:
            references += references_in(token["path"])
        elif token["string"] and is_raw:
            raw += re.findall(r"[^\W\d]\w*", token["string"].lower())
        elif token["word"] and not token["call"] and token["word"].lower() not in _KEYWORDS.split():
            words.append(token["word"])
        is_raw = bool(token["call"]) and token["word"].upper().startswith("RAWSQL")
    return Formula(tuple(dict.fromkeys(references)), tuple(dict.fromkeys(words)), tuple(dict.fromkeys(raw)))


def under_instance(name: str) -> list[str]:
    """What a use such as `sum:Sales:qk` or `pcto:sum:Sales:qk:2` may be a use of, longest first."""
    found = re.fullmatch(r"(.+):[noq]k(?::\d+)?", name)
    parts = found[1].split(":") if found else []
    return [":".join(parts[start:]) for start in range(1, len(parts))]
