"""Results that can be worked out again, kept between runs. Plain data, and always safe to delete."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from time import monotonic

STATE_FOLDER = ".foreshock"
_LOCK_WAIT_SECONDS = 2
_SHUNNED_SECONDS = 60
_MAX_ENTRIES = 200_000
_LARGE_BYTES = 1 << 18
_MOST_UNSAVED_BYTES = 32 << 20
_CACHED_LAYERS = ("_words.py", "_config", "_estate", "_readers", "_sql", "_contracts", "_impact", "_project")


def state_folder(root: Path) -> Path:
    """Foreshock's own folder under `root`, created so that git ignores it."""
    folder = root / STATE_FOLDER
    ignore = folder / ".gitignore"
    if not (ignore.exists() and ignore.stat().st_size):  # A full disk or a kill may have left it empty.
        folder.mkdir(parents=True, exist_ok=True)
        ignore.write_text("*\n")
    return folder


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=16).hexdigest()


@cache
def _code_version() -> str:
    """Changes with any edit to the code whose results are cached: installs by git URL share one version number."""
    checksum = 0
    for layer in _CACHED_LAYERS:
        for path in _modules(os.path.join(os.path.dirname(__file__), layer)):
            with open(path, "rb", buffering=0) as file:
                checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:x}"


def _modules(path: str) -> Iterator[str]:
    if path.endswith(".py"):
        yield path
    elif not path.endswith("__pycache__") and os.path.isdir(path):
        for name in sorted(os.listdir(path)):
            yield from _modules(os.path.join(path, name))


class Cache:
    """Bytes by key, in one SQLite file under `root`, or in memory alone when `root` is None.

    It never raises: a file that is damaged is started afresh, and one that is locked or read-only is done without.
    An entry is a miss unless its `stamp`, the version of our code and its checksum all match.
    """

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._unsaved: dict[str, tuple[str, bytes]] = {}
        self._bytes_since_save = 0
        self._shunned_until = 0.0

    def get(self, key: str, stamp: str = "") -> bytes | None:
        return self.get_many([key], stamp).get(key)

    def get_many(self, keys: Iterable[str], stamp: str = "") -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        wanted = []
        for key in keys:
            unsaved = self._unsaved.get(key)
            if unsaved and unsaved[0] == stamp:
                found[key] = unsaved[1]
            else:
                wanted.append(key)
        if wanted and self._root and os.path.exists(self._root / STATE_FOLDER / "cache.db"):
            with self._open(self._root) as database:
                for key in wanted if database else ():
                    if database and (value := _read(database, key, stamp)) is not None:
                        found[key] = value
        return found

    def get_outdated(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Whatever their stamps and the version of our code: for what can no longer be worked out again."""
        keys = list(keys)
        found = {key: self._unsaved[key][1] for key in keys if key in self._unsaved}
        if keys and self._root and os.path.exists(self._root / STATE_FOLDER / "cache.db"):
            with self._open(self._root) as database:
                for key in keys:
                    query = "select checksum, value from entries where key = ?"
                    checksum, value = (database and database.execute(query, [key]).fetchone()) or ("", None)
                    if isinstance(value, bytes) and str(checksum).endswith(f" {zlib.crc32(value):x}"):
                        found.setdefault(key, value)
        return found

    def put(self, key: str, value: bytes, stamp: str = "") -> None:
        self._unsaved[key] = (stamp, value)
        self._bytes_since_save += len(value)
        if self._bytes_since_save > _MOST_UNSAVED_BYTES:
            self.save()

    def save(self) -> None:
        self._bytes_since_save = 0
        if not (self._root and self._unsaved):
            return
        rows = ((key, value, _checksum(stamp, value)) for key, (stamp, value) in self._unsaved.items())
        with self._open(self._root) as database:
            if database:
                database.executemany("replace into entries (key, value, checksum) values (?, ?, ?)", rows)
                oldest = "delete from entries where rowid <= (select max(rowid) from entries) - ?"
                database.execute(oldest, [_MAX_ENTRIES])
                database.commit()
                self._unsaved.clear()

    @contextmanager
    def _open(self, root: Path) -> Iterator[sqlite3.Connection | None]:
        if monotonic() < self._shunned_until:
            yield None
            return
        try:
            path = state_folder(root) / "cache.db"
            connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)
        except (OSError, sqlite3.Error):
            yield None
            return
        with closing(connection), self._surviving_faults(path):
            usable = None
            with self._surviving_faults(path):
                connection.execute("pragma synchronous = off")
                connection.execute("pragma page_size = 16384")
                # The value comes last, or SQLite would walk all of its pages to reach the checksum.
                connection.execute("create table if not exists entries (key text primary key, checksum, value blob)")
                usable = connection
            yield usable

    @contextmanager
    def _surviving_faults(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if "locked" in str(error):  # One question opens the file many times, and would wait at each.
                self._shunned_until = monotonic() + _SHUNNED_SECONDS
            elif not any(passing in str(error) for passing in ("readonly", "full", "no such rowid")):
                with suppress(OSError):
                    os.unlink(path)


def _read(database: sqlite3.Connection, key: str, stamp: str) -> bytes | None:
    query = "select rowid, checksum, case when length(value) < ? then value end from entries where key = ?"
    row, checksum, value = database.execute(query, [_LARGE_BYTES, key]).fetchone() or (0, "", None)
    if not str(checksum).startswith(_version(stamp)):
        return None
    if value is None and hasattr(database, "blobopen"):  # Python 3.11 can read it without a second copy.
        with database.blobopen("entries", "value", row, readonly=True) as blob:
            value = blob.read()
    elif value is None:
        [value] = database.execute("select value from entries where key = ?", [key]).fetchone() or [None]
    return value if isinstance(value, bytes) and checksum == _checksum(stamp, value) else None


def _checksum(stamp: str, value: bytes) -> str:
    return f"{_version(stamp)}{zlib.crc32(value):x}"


def _version(stamp: str) -> str:
    return f"{_code_version()} {stamp} "
