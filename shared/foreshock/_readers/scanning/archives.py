"""Zip archives, read in memory and within limits. Nothing is unpacked to disk, and no inner archive is opened."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from foreshock._readers.scanning.files import MOST_WHOLE_BYTES, File
from foreshock.errors import ForeshockError

MOST_MEMBERS = 50_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def is_zip(file: File) -> bool:
    return file.head_bytes.startswith(b"PK\x03\x04")


def member_names(file: File) -> list[str]:
    with _opened(file) as archive:
        return [member.filename for member in _files(archive)]


def members(file: File, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """By name. Together they may hold as much as one file that is read whole."""
    left = MOST_WHOLE_BYTES
    with _opened(file) as archive:
        for member in (each for each in _files(archive) if is_wanted(each.filename)):
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ForeshockError(f"{member.filename} is packed by a method whose output cannot be limited")
            left -= member.file_size
            if left < 0:
                raise ForeshockError(f"it unpacks to more than {MOST_WHOLE_BYTES >> 20} MB")
            with archive.open(member) as stream:
                yield member.filename, stream.read(member.file_size + 1)


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    if len(archive.infolist()) > MOST_MEMBERS:
        raise ForeshockError(f"it holds more than {MOST_MEMBERS:,} files")
    return [each for each in archive.infolist() if not each.is_dir() and not each.filename.startswith("__MACOSX/")]


@contextmanager
def _opened(file: File) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file.path) as archive:
            yield archive
    except _DAMAGE as error:
        raise ForeshockError(f"it is a damaged or encrypted archive ({error})") from None
