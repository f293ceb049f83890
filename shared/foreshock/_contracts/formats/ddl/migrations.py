"""Which files of a folder move a schema forward, and in what order."""

from __future__ import annotations

import re
from pathlib import Path

_BACKWARD = "down|undo|rollback|revert"
_BACKWARD_FILE = re.compile(rf"(?:^|\.)(?:{_BACKWARD})(?:\.[^/]*)?\.sql$|^u\d[\d._]*__", re.IGNORECASE)
_BACKWARD_FOLDER = re.compile(rf"(?:{_BACKWARD})s?|verify|\..*|node_modules", re.IGNORECASE)
_PAIRED = re.compile(rf"(.*)[-_](?:{_BACKWARD})\.sql", re.IGNORECASE)
_FLYWAY = re.compile(r"([VB])(\d+(?:[._]\d+)*)__", re.IGNORECASE)
_NUMBERED = re.compile(r"v?(\d+(?:[._-]\d+(?![a-z\d]))*)", re.IGNORECASE)
_SECTION = re.compile(
    r"^[ \t]*--[ \t]*(?:(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:|!)(up|down)s?\b"
    r"|//@undo|-- create above / drop below)",
    re.IGNORECASE | re.MULTILINE,
)


def forward_part(text: str) -> str:
    """Without the down sections of goose, dbmate, sql-migrate and the like. Lines keep their numbers."""
    kept, start, is_forward = [], 0, True
    for mark in (*_SECTION.finditer(text), None):
        section = text[start : mark.start() if mark else None]
        kept.append(section if is_forward else "\n" * section.count("\n"))
        if mark:
            start, is_forward = mark.start(), (mark[1] or "").lower() == "up"
    return "".join(kept)


def sql_files(folder: Path) -> list[Path]:
    """Relative to it."""
    found = (path.relative_to(folder) for path in folder.rglob("*.[sS][qQ][lL]") if not path.is_dir())
    return [path for path in found if not any(map(_BACKWARD_FOLDER.fullmatch, path.parent.parts))]


def in_order(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files to apply, and those that have no place among numbered ones, such as a dump beside its migrations."""
    files = sql_files(folder)
    stems = {path.with_suffix("").as_posix().lower() for path in files}
    files = sorted((path for path in files if not _is_backward(path, stems)), key=_natural)
    numbered = sorted((path for path in files if _version(path)), key=_version)
    if not numbered:
        return files, []
    repeatable = [path for path in files if path.name.upper().startswith("R__")]
    strays = [path for path in files if not _version(path) and path not in repeatable]
    return _from_baseline(numbered) + repeatable, strays


def _is_backward(path: Path, stems: set[str]) -> bool:
    """`7_scale_down.sql` is a migration like any other, unless it has a twin that goes up."""
    paired = _PAIRED.fullmatch(path.as_posix().lower())
    has_twin = paired and any(paired[1] + ending in stems for ending in ("_up", "-up", ""))
    return bool(has_twin or path.name.startswith(".") or _BACKWARD_FILE.search(path.name))


def _natural(path: Path) -> list[tuple[int, str]]:
    return [(int(digits or -1), text) for digits, text in re.findall(r"(\d*)(\D*)", path.as_posix().lower())]


def _version(path: Path) -> tuple[tuple[int, ...], ...]:
    """Flyway's is in the file's name alone. Others may number the folders too."""
    flyway = _FLYWAY.match(path.name)
    texts = [flyway[2]] if flyway else [found[1] for part in path.parts if (found := _NUMBERED.match(part))]
    return tuple(tuple(map(int, re.findall(r"\d+", text))) for text in texts)


def _from_baseline(files: list[Path]) -> list[Path]:
    """Flyway's last baseline stands for every version up to its own."""
    baselines = [path for path in files if (found := _FLYWAY.match(path.name)) and found[1].upper() == "B"]
    if not baselines:
        return files
    return [baselines[-1], *(path for path in files if _version(path) > _version(baselines[-1]))]
