"""The text that protoc is given. Each edit to a user's file leaves every line where it was."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_TOKEN = re.compile(rf"{_COMMENT}|{_STRING}|[\w.]+|\S", re.DOTALL)
_IMPORT = re.compile(
    rf"{_COMMENT}|{_STRING}|\bimport\s*(?:(?P<mode>public|weak|option)\s*)?(?P<path>{_STRING})", re.DOTALL
)
_EDITION_2024 = re.compile(r"""(\bedition\s*=\s*["'])2024""")
_ONLY_IN_2024 = re.compile(
    r"\b(?:export|local)(?=\s+(?:message|enum)\s+\w+\s*\{)"
    r"|\boption\s+features\.(?:enforce_naming_style|default_symbol_visibility)[ \t]*=[ \t]*\w+[ \t]*;"
)
_DEPTH = {"{": 1, "[": 1, "}": -1, "]": -1}


def with_imports(text: str, staged_name: Callable[[str], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        mode = "public" if match["mode"] == "public" else ""
        return f'import {mode} "{staged_name(match["path"][1:-1])}"' + "\n" * match[0].count("\n")

    return _IMPORT.sub(replace, text)


def in_known_edition(text: str) -> str:
    """Edition 2024 differs from 2023 only in generated code, and the protoc that fits beside dbt predates it."""
    text, count = _EDITION_2024.subn(r"\g<1>2023", text, count=1)
    return _ONLY_IN_2024.sub(lambda match: _blank(match[0]), text) if count else text


def declaring(types: Iterable[str]) -> Iterator[str]:
    """A file of empty messages for each package. A package is taken to end before the first capital."""
    packages: dict[str, list[list[str]]] = {}
    for name in sorted(types):
        parts = name.split(".")
        first = next((at for at, part in enumerate(parts) if part[:1].isupper()), len(parts) - 1)
        packages.setdefault(".".join(parts[:first]), []).append(parts[first:])
    for package, paths in packages.items():
        yield (f"package {package};" if package else "") + _messages(paths)


def _messages(paths: list[list[str]]) -> str:
    names = dict.fromkeys(path[0] for path in paths if path)
    return "".join(f"message {name} {{{_messages([p[1:] for p in paths if p[:1] == [name]])}}}" for name in names)


def without_custom_options(text: str) -> str:
    """`string id = 1 [(validate.rules).string.uuid = true, deprecated = true];` keeps only `deprecated`."""
    tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]
    dropped: list[re.Match[str]] = []
    at = 0
    while at < len(tokens):
        end = at
        if tokens[at][0] == "option" and _is_custom(tokens[at + 1 : at + 3]):
            end = _next(tokens, at, (";",))
            dropped += tokens[at : end + 1] if end < len(tokens) else []
        elif tokens[at][0] == "[":
            end = _next(tokens, at + 1, ("]",))
            dropped += _custom_in_list(tokens[at : end + 1]) if end < len(tokens) else []
        at = end + 1
    letters = list(text)
    for token in dropped:
        letters[token.start() : token.end()] = _blank(token[0])
    return "".join(letters)


def _custom_in_list(tokens: list[re.Match[str]]) -> list[re.Match[str]]:
    """Of `[a = 1, (b) = 2]`: the custom options, and the commas and brackets that they leave spare."""
    dropped: list[re.Match[str]] = []
    is_any_kept = False
    start = 1
    while start < len(tokens):
        end = _next(tokens, start, (",", "]"))
        comma = [tokens[start - 1]] if start > 1 else []
        if _is_custom(tokens[start : start + 2]):
            dropped += comma + tokens[start:end]
        elif not is_any_kept:
            dropped += comma
            is_any_kept = True
        start = end + 1
    return dropped if is_any_kept else tokens


def _is_custom(name: list[re.Match[str]]) -> bool:
    return "".join(token[0] for token in name).startswith(("(", "features.("))


def _next(tokens: list[re.Match[str]], start: int, wanted: tuple[str, ...]) -> int:
    """Where one of these next stands outside all brackets, or else the end."""
    depth = 0
    for at in range(start, len(tokens)):
        if depth == 0 and tokens[at][0] in wanted:
            return at
        depth += _DEPTH.get(tokens[at][0], 0)
    return len(tokens)


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
