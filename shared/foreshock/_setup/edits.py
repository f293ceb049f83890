"""An edit to one file, which is shown before it is made."""

from __future__ import annotations

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from foreshock._files import save
from foreshock.errors import ForeshockError

_PLAIN = re.compile(r"(?:\.\.?/|/|[a-zA-Z_])[\w./@+-]*(?::[\w./@+-]+)*")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Edit:
    file: str
    """Relative to the project."""
    why: str
    before: bytes | None
    """None for a new file."""
    after: bytes

    @property
    def diff(self) -> str:
        """With no lines of context, and no logins: packages.yml may hold tokens, and this may go to a log."""
        old, new = ((content or b"").decode("utf-8-sig").splitlines() for content in (self.before, self.after))
        origin = "/dev/null" if self.before is None else self.file
        lines = difflib.unified_diff(old, new, origin, self.file, n=0, lineterm="")
        return _LOGIN.sub("***@", "\n".join(lines))


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if os.path.lexists(path) else None
    except OSError as error:
        raise ForeshockError(f"{path} cannot be read ({error.strerror}). Mend that, and run this again.") from None


def make(root: Path, edits: list[Edit]) -> None:
    """Each file is replaced whole or not at all, and only if it is still as it was shown."""
    for edit in edits:
        if content_of(root / edit.file) != edit.before:
            raise ForeshockError(f"{edit.file} has changed meanwhile, so nothing was written. Run this again.")
        if edit.before is not None and not os.access(root / edit.file, os.W_OK):
            raise ForeshockError(f"{edit.file} is read-only, so nothing was written. Make it writable.")
    for edit in edits:
        save(root / edit.file, edit.after, "Mend that, and run this again.")


def scalar(text: str) -> str:
    """As YAML that reads back as this very text."""
    import yaml

    if _PLAIN.fullmatch(text) and yaml.safe_load(text) == text:
        return text
    return str(yaml.safe_dump(text, default_style='"', allow_unicode=True, width=1 << 20)).strip()
