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

STATE_FOLDER = ".foreshock"
_LOCK_WAIT_SECONDS = 2
_MAX_ENTRIES = 200_000
_CACHED_LAYERS = ("estate", "readers", "sql", "impact", "project")


def state_folder(root: Path) -> Path:
    """Foreshock's own folder under `root`, created so that git ignores it."""
    folder = root / STATE_FOLDER
    if not (folder / ".gitignore").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    return folder


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=16).hexdigest()


@cache
def _code_version() -> str:
    """Changes with any edit to the code whose results are cached: installs by git URL share one version number."""
    here = Path(__file__).parent
    files = sorted(path for layer in _CACHED_LAYERS for path in (here / layer).rglob("*.py"))
    checksum = 0
    for path in files:
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return f"{checksum:x}"


class Cache:
    """Bytes by key, in one SQLite file under `root`, or in memory alone when `root` is None.

    It never raises: a file that is damaged is started afresh, and one that is locked or read-only is done without.
    An entry is a miss unless its `stamp`, the version of our code and its checksum all match.
    """

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._unsaved: dict[str, tuple[str, bytes]] = {}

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
        if wanted and self._root and (self._root / STATE_FOLDER / "cache.db").exists():
            with self._open(self._root) as database:
                for key in wanted if database else ():
                    row = database and database.execute("select value, checksum from entries where key = ?", [key])
                    value, checksum = (row and row.fetchone()) or (None, None)
                    if isinstance(value, bytes) and checksum == _checksum(stamp, value):
                        found[key] = value
        return found

    def put(self, key: str, value: bytes, stamp: str = "") -> None:
        self._unsaved[key] = (stamp, value)

    def save(self) -> None:
        if not (self._root and self._unsaved):
            return
        rows = [(key, value, _checksum(stamp, value)) for key, (stamp, value) in self._unsaved.items()]
        with self._open(self._root) as database:
            if database:
                database.executemany("replace into entries values (?, ?, ?)", rows)
                oldest = "delete from entries where rowid < (select max(rowid) from entries) - ?"
                database.execute(oldest, [_MAX_ENTRIES])
                database.commit()
                self._unsaved.clear()

    @staticmethod
    @contextmanager
    def _open(root: Path) -> Iterator[sqlite3.Connection | None]:
        try:
            path = state_folder(root) / "cache.db"
            connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)
        except (OSError, sqlite3.Error):
            yield None
            return
        with closing(connection), _discarding_if_damaged(path):
            usable = None
            with _discarding_if_damaged(path):
                connection.execute("pragma synchronous = off")
                connection.execute("create table if not exists entries (key text primary key, value blob, checksum)")
                usable = connection
            yield usable


@contextmanager
def _discarding_if_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if not any(passing in str(error) for passing in ("locked", "readonly", "full")):
            with suppress(OSError):
                os.unlink(path)


def _checksum(stamp: str, value: bytes) -> str:
    return f"{_code_version()} {stamp} {zlib.crc32(value):x}"
