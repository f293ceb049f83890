"""The file of accepted breaks. People edit it too, so entries are only ever appended to what is there."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from foreshock._files import save, taking_turns
from foreshock._policy.acceptance import ACCEPTED_FILE, Acceptance
from foreshock.errors import ForeshockError

_HEADER = """\
# Deliberate breaks, written by `foreshock accept`. Each covers one change and the consumers that it names,
# up to and including the day `until` (UTC). `foreshock status` shows who still has to migrate.
"""
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def read_accepted(root: str | Path) -> list[Acceptance]:
    """Expired ones too. A damaged file is an error, so none of it ever counts."""
    path = Path(root, ACCEPTED_FILE)
    return _parse(_content(path), path) if root else []


def append_accepted(root: Path, new: Sequence[Acceptance]) -> None:
    with taking_turns(root):
        _append(root / ACCEPTED_FILE, new)


def _append(path: Path, new: Sequence[Acceptance]) -> None:
    content = _content(path)
    expected = [*_parse(content, path), *new]
    encoding = _ENCODINGS.get(content[:2], "utf-8")
    content += _addition(content.decode(encoding, "replace"), new).encode(encoding, "replace")
    if not _reads_as(content, path, expected):
        raise ForeshockError(
            f"{path} is laid out so that nothing can be appended, and is unchanged. "
            "Make it a plain list, with `- table:` at the start of each entry and no brackets or `...` around them."
        )
    save(path, content, "Nothing was accepted. Mend that, and run this again.")


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise ForeshockError(
            f"{path} cannot be read: {error.strerror}. Make it a file that this user may read."
        ) from None


def _parse(content: bytes, path: Path) -> list[Acceptance]:
    if not content:
        return []
    from foreshock._config.reading import parse_yaml

    return parse_yaml(content, list[Acceptance], str(path))


def _reads_as(content: bytes, path: Path, expected: list[Acceptance]) -> bool:
    try:
        return _parse(content, path) == expected
    except ForeshockError:
        return False


def _addition(text: str, new: Sequence[Acceptance]) -> str:
    """With the indentation and the line ends that the file has."""
    first = re.search(r"^\ufeff?( *)-\s", text, re.MULTILINE)
    indent = first[1] if first else ""
    entries = "".join("\n" + "".join(f"{indent}{line}\n" for line in _lines(each)) for each in new)
    lead = _HEADER if not text else "" if text.endswith("\n") else "\n"
    return (lead + entries).replace("\n", "\r\n" if "\r\n" in text else "\n")


def _lines(acceptance: Acceptance) -> list[str]:
    import yaml

    def stated(fields: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in fields.items() if value is not None}

    entry = stated(msgspec.to_builtins(acceptance)) | {"until": acceptance.until}
    entry["consumers"] = [stated(msgspec.to_builtins(each)) for each in acceptance.consumers]
    entry["waives"] = [msgspec.to_builtins(each) for each in acceptance.waives]
    entry = {key: value for key, value in entry.items() if value != []}
    # One line for each consumer, so that deleting a line is all that it takes to strike one off.
    dumped = yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, default_flow_style=None, width=10**6)
    return dumped.rstrip("\n").split("\n")
