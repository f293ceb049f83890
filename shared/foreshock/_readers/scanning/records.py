"""What each file said when it was last read, so that it is read once, and still counts when it no longer can be."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from foreshock._cache import Cache
from foreshock._readers.marked_yaml import load_marked
from foreshock._readers.scanning.files import File
from foreshock._readers.scanning.reader import Reader, reader_named
from foreshock._readers.scanning.walking import Listed
from foreshock.errors import ForeshockError

_CODE = (".sql", ".py", ".lkml")
_MAY_BE_READ = (*_CODE, ".ipynb", ".csv", ".json", ".jsonl", ".ndjson", ".zip", ".twb", ".twbx", ".tds", ".tdsx")
_IN_LFS = b"version https://git-lfs."
_CONFLICT = re.compile(r"^<{7} .*\n(?=(?s:.*)^={7}$)", re.MULTILINE)


class Record(msgspec.Struct, frozen=True, array_like=True, gc=False):
    stamp: str
    reader: str = ""
    """Empty for a file of no known kind."""
    facts: bytes = b""


class Records:
    def __init__(self, cache: Cache, files: Sequence[Listed], readers: Sequence[str], notes: list[str]) -> None:
        self._cache, self._names, self._notes = cache, readers, notes
        self._stamp = " ".join(readers)
        keys = [_key(each) for each in files]
        self._current = cache.get_many(keys, self._stamp)
        self._earlier = cache.get_outdated(key for key in keys if key not in self._current) | self._current
        self.readers: dict[str, Reader[Any]] = {}
        self._load()

    def _load(self) -> None:
        for name in self._names:
            try:
                self.readers[name] = reader_named(name)
            except Exception as error:  # One reader that cannot start must not take the others with it.
                self._notes.append(f"The {name} reader cannot start, so its files are not read: {cause_of(error)}")

    def earlier(self, listed: Listed) -> Record | None:
        """What it last said, even to another version of Foreshock."""
        with suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(self._earlier.get(_key(listed), b""), type=Record)
        return None

    def read(self, listed: Listed) -> Record:
        """Raises whatever its reader does."""
        earlier = self.earlier(listed)
        if earlier and earlier.reader in self._names and earlier.reader not in self.readers:
            raise ForeshockError(f"the {earlier.reader} reader cannot start")
        if earlier and earlier.stamp == listed.stamp and _key(listed) in self._current:
            return earlier
        file = File(Path(listed.path), listed.name)
        if file.head_bytes.startswith(_IN_LFS) and file.suffix in _MAY_BE_READ:
            raise ForeshockError("it is a Git LFS pointer. Run `git lfs pull`, or leave it out with `exclude`")
        if name := self._reader_of(file):
            _refuse_spoilt_code(file)
            facts = self.readers[name].read(file)
            record = Record(listed.stamp, name, msgspec.msgpack.encode(facts))
            if earlier and earlier.facts != record.facts and (damage := self.readers[name].damage(file, facts)):
                raise ForeshockError(damage)
            return record
        if earlier and earlier.reader and not _is_sound(file):
            raise ForeshockError("it is empty" if not file.head.strip() else "it is damaged, or of another kind now")
        return Record(listed.stamp)

    def keep(self, listed: Listed, record: Record) -> None:
        packed = msgspec.msgpack.encode(record)
        is_sure = record.reader or len(self.readers) == len(self._names)
        if is_sure and packed != self._current.get(_key(listed)):
            self._cache.put(_key(listed), packed, self._stamp)

    def _reader_of(self, file: File) -> str:
        """A reader that trips over another's file does not hide it."""
        failure = None
        for name, reader in self.readers.items():
            try:
                if reader.recognises(file):
                    return name
            except Exception as error:
                failure = failure or error
        if failure:
            raise failure
        return ""


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    if isinstance(error, zlib.error):
        return f"its gzip data is damaged ({error})"
    text = " ".join(str(error).split())[:400]
    return text if isinstance(error, (ForeshockError, OSError, EOFError)) else f"{type(error).__name__}: {text}"


def _key(listed: Listed) -> str:
    return f"scanned {listed.name}"


def _refuse_spoilt_code(file: File) -> None:
    """Its readers pass over what they cannot parse, and would take the rest for the whole."""
    if file.suffix not in _CODE:
        return
    if "\0" in (text := file.text()):
        raise ForeshockError("it is not text")
    if "<<<<<<< " in text and (conflict := _CONFLICT.search(text)):
        line = text.count("\n", 0, conflict.start()) + 1
        raise ForeshockError(f"line {line} starts a merge conflict")


def _is_sound(file: File) -> bool:
    """Of a file that no reader knows any longer: was it edited to read nothing, rather than damaged?"""
    if file.suffix in _CODE:
        return "\0" not in file.head
    if file.suffix in (".yml", ".yaml"):
        with suppress(ForeshockError):
            return bool(file.head.strip()) and not isinstance(load_marked(file.text()), str)
    with suppress(ForeshockError):
        return file.suffix == ".json" and file.json() is not None
    return False
