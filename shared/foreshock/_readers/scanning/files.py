"""A scanned file, read as people and tools really save it, and within limits."""

from __future__ import annotations

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO, Any, cast

import msgspec

from foreshock.errors import ForeshockError

HEAD_BYTES = 64 << 10
MOST_WHOLE_BYTES = 256 << 20
"""Of a file that is read whole, after unpacking. Logs are read line by line, and have no limit."""
MOST_LINE_CHARACTERS = 128 << 20
_GZIP = b"\x1f\x8b"


class File:
    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.name = name
        """As evidence names it: relative to the project."""

    @property
    def suffix(self) -> str:
        """In lower case, and without a last `.gz`."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, with gzip undone."""
        with self.path.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == _GZIP else raw

    @cached_property
    def head_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        return _with_lf(self.head_bytes.decode(self._encoding, "replace"))

    @contextmanager
    def lines(self) -> Iterator[IO[str]]:
        """A stream of text, with line ends as they are, which `csv` needs."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, self._encoding, "replace", newline="")

    def content(self) -> bytes:
        with self.open() as stream:
            content = stream.read(MOST_WHOLE_BYTES + 1)
        if len(content) > MOST_WHOLE_BYTES:
            raise ForeshockError(f"it holds more than {MOST_WHOLE_BYTES >> 20} MB")
        return content

    def text(self) -> str:
        return decoded(self.content())

    def json(self, shape: Any = Any) -> Any:
        try:
            return msgspec.json.decode(self.text(), type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ForeshockError(str(error)) from None

    @property
    def _encoding(self) -> str:
        return _encoding_of(self.head_bytes)


def decoded(content: bytes) -> str:
    """Without a byte-order mark, and with plain line ends."""
    try:
        return _with_lf(content.decode(_encoding_of(content)))
    except UnicodeDecodeError:
        return _with_lf(content.decode("cp1252", "replace"))


def bounded_lines(text: IO[str]) -> Iterator[str]:
    """A small packed log can hold one endless line."""
    for number, line in enumerate(iter(lambda: text.readline(MOST_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MOST_LINE_CHARACTERS:
            raise ForeshockError(f"line {number} is longer than {MOST_LINE_CHARACTERS >> 20} MB")
        yield line


def library(module: str, extra: str) -> ModuleType:
    """A library that only one format needs."""
    try:
        return import_module(module)
    except ImportError:
        raise ForeshockError(f"reading it needs `{module}`: install Foreshock with its `{extra}` extra") from None


def _encoding_of(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
