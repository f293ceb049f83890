"""Who owns a file, by the repository's CODEOWNERS, in GitHub's or GitLab's syntax."""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_GITLAB_CI = ".gitlab-ci.yml"
_HEADING = r"\^?\[([^\]]+)\](?:\[\s*\d*\s*\])?(\s.*)?"
_RULE = r"((?:\\.|\S)+)(.*)"
_OWNER = r"@@?[\w.-]+(?:/[\w.-]+)*|[^@\s]+@[^@\s]+"


def codeowners_inputs(root: Path) -> list[Path]:
    """The files, present or not, on which a project's code owners depend."""
    repository = _repository(root)
    return [repository / name for name in (*_PLACES, _GITLAB_CI)]


class CodeOwners:
    """The last rule that matches wins. Each of GitLab's sections has a winner of its own."""

    def __init__(self, root: Path) -> None:
        repository = _repository(root)
        self._folder = root.resolve().relative_to(repository)
        self._sections: dict[str, _Section] = {}
        self._known: dict[str, tuple[str, ...]] = {}
        place, lines = _first_file(repository)
        has_sections = any(re.fullmatch(_HEADING, line) for line in lines)
        is_gitlab = place.startswith(".gitlab") or has_sections or os.path.exists(repository / _GITLAB_CI)
        self._read(lines, is_gitlab and not place.startswith(".github"))

    def of(self, file: str) -> tuple[str, ...]:
        """`file` is relative to the project."""
        if not (file and self._sections):
            return ()
        if file not in self._known:
            path = Path(os.path.normpath(self._folder / file))
            is_outside = path.is_absolute() or path.parts[:1] == ("..",)
            found = (owner for section in self._sections.values() for owner in section.owners(path.as_posix()))
            self._known[file] = () if is_outside else tuple(dict.fromkeys(found))
        return self._known[file]

    def _read(self, lines: list[str], is_gitlab: bool) -> None:
        name = ""
        defaults: tuple[str, ...] = ()
        for line in lines:
            if is_gitlab and (heading := re.fullmatch(_HEADING, line)):
                name, defaults = heading[1].strip().lower(), _owners(heading[2] or "")
            elif not line.startswith("#") and (rule := re.fullmatch(_RULE, line)):
                section = self._sections.setdefault(name, _Section())
                # GitLab has no comments at the end of a line: whoever is named there owns the path too.
                named = _owners(rule[2] if is_gitlab else rule[2].partition("#")[0])
                section.add(rule[1], named or defaults, is_gitlab)


class _Section:
    def __init__(self) -> None:
        self._rules: list[tuple[re.Pattern[str], tuple[str, ...]]] = []
        self._excluded: list[re.Pattern[str]] = []

    def add(self, pattern: str, owners: tuple[str, ...], is_gitlab: bool) -> None:
        """A pattern that the code host cannot read is skipped, as it is there."""
        try:
            if not pattern.startswith("!"):
                self._rules.append((re.compile((_gitlab if is_gitlab else _github)(pattern)), owners))
            elif is_gitlab:
                self._excluded.append(re.compile(_gitlab(pattern[1:])))
        except re.error:
            pass

    def owners(self, path: str) -> tuple[str, ...]:
        if any(pattern.fullmatch(path) for pattern in self._excluded):
            return ()
        return next((owners for pattern, owners in reversed(self._rules) if pattern.fullmatch(path)), ())


def _github(pattern: str) -> str:
    """As in .gitignore, but with no ranges, and `folder/*` stops at that folder's own files."""
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/.+" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.+)?"
    return start + _glob(pattern.strip("/"), ranges=False) + end


def _gitlab(pattern: str) -> str:
    """Only a leading slash ties a pattern to the root, and only a trailing one makes it a folder."""
    start = "" if pattern.startswith("/") else "(?:.*/)?"
    return start + _glob(pattern.removeprefix("/"), ranges=True) + (".+" if pattern.endswith("/") else "")


def _glob(pattern: str, ranges: bool) -> str:
    def translate(token: str) -> str:
        if token.startswith("*"):
            return "(?:.*/)?" if token.endswith("/") else "[^/]*"
        if ranges and len(token) > 2:
            members = re.sub(r"(?<!-)\\-(?!\\-)", "-", re.escape(token[1:-1].lstrip("!^")))
            return f"[^/{members}]" if token[1] in "!^" else f"[{members}]"
        return "[^/]" if token == "?" else re.escape(token.removeprefix("\\"))

    tokens = re.findall(r"(?<![^/])(?:\*\*/)+|\*+|\[[^\[\]/]+\]|\\?.", pattern)
    parts, star = list(map(translate, tokens)), None
    for at, token in enumerate(tokens):
        if token.endswith("/"):
            star = None
        elif token.startswith("*"):
            if star is not None:  # Between two stars the first fit is as good as any, and trying all takes years.
                parts[star] = f"(?=(?P<star{star}>[^/]*?"
                parts[at - 1] += f"))(?P=star{star})"
            star = at
    return "".join(parts)


def _owners(text: str) -> tuple[str, ...]:
    return tuple(word for word in text.replace(",", " ").split() if re.fullmatch(_OWNER, word))


def _repository(root: Path) -> Path:
    root = root.resolve()
    return next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), root)


def _first_file(repository: Path) -> tuple[str, list[str]]:
    for place in _PLACES:
        try:
            content = (repository / place).read_bytes()
        except OSError:
            continue
        text = content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig", "replace")
        return place, [line.strip() for line in text.splitlines()]
    return "", []
