"""Lowered SQL, cached by content so that a warm question never imports the parser."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import msgspec

from foreshock.cache import Cache, digest
from foreshock.sql import ir

_BYTES_WORTH_A_PROCESS = 300_000
_BATCH = 32
_Text = tuple[str, str]
"""SQL and its dialect."""


class Scopes:
    """`parallel` forks, so it is for our own process only. `progress(done, total)` follows long work."""

    def __init__(
        self, cache: Cache | None = None, parallel: bool = False, progress: Callable[[int, int], None] | None = None
    ) -> None:
        self._cache = cache or Cache()
        self._parallel = parallel
        self._progress = progress
        self._scripts: dict[_Text, ir.Script] = {}

    def get(self, sql: str, dialect: str) -> ir.Script:
        if (sql, dialect) not in self._scripts:
            self.load([(sql, dialect)])
        return self._scripts[sql, dialect]

    def load(self, texts: Iterable[_Text]) -> None:
        """Makes these ready at once, which is faster than one by one."""
        wanted = {f"sql {digest(*text)}": text for text in texts if text not in self._scripts}
        if not wanted:
            return
        with paused_collector():
            found = self._cache.get_many(wanted, _parser_version())
            missing = [key for key in wanted if key not in found]
            for done, (key, packed) in enumerate(
                zip(missing, self._lower([wanted[key] for key in missing]), strict=True)
            ):
                found[key] = packed
                self._cache.put(key, packed, _parser_version())
                if self._progress and len(missing) > 1:
                    self._progress(done + 1, len(missing))
            for key, packed in found.items():
                self._scripts[wanted[key]] = _decoder().decode(packed)

    def _lower(self, texts: list[_Text]) -> Iterator[bytes]:
        workers = min(_cores(), sum(len(sql) for sql, _ in texts) // _BYTES_WORTH_A_PROCESS)
        if not self._parallel or workers < 2 or sys.platform != "linux":
            yield from map(_lower_packed, texts)
            return
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        yield _lower_packed(texts[0])  # The workers inherit the imported parser.
        with ProcessPoolExecutor(workers, get_context("fork")) as pool:
            yield from pool.map(_lower_packed, texts[1:], chunksize=_BATCH)


@contextmanager
def paused_collector() -> Iterator[None]:
    """The cycle collector would walk a large estate again and again while we allocate small objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _lower_packed(text: _Text) -> bytes:
    from foreshock.sql.lower import lower

    packed = msgspec.msgpack.encode(lower(*text))
    gc.collect(0)  # Syntax trees are cyclic, and all of them are young.
    return packed


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


@cache
def _decoder() -> msgspec.msgpack.Decoder[ir.Script]:
    return msgspec.msgpack.Decoder(ir.Script)


@cache
def _parser_version() -> str:
    """Tells one sqlglot from another without importing it."""
    from importlib.util import find_spec
    from pathlib import Path

    spec = find_spec("sqlglot")
    version = Path(spec.origin).with_name("_version.py") if spec and spec.origin else None
    return digest(version.read_text()) if version and version.exists() else ""
