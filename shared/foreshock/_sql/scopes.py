"""Lowered SQL, cached by content so that a warm question never imports the parser."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

import msgspec

from foreshock._cache import Cache, digest
from foreshock._sql import ir

if TYPE_CHECKING:
    from foreshock._sql.workers import Workers

_BYTES_WORTH_A_PROCESS = 300_000
_BATCH_BYTES = 50_000
_Text = tuple[str, str]
"""SQL and its dialect."""
_Batch = tuple[list[_Text], Callable[[], list[bytes]]]
"""Texts that are lowered together: by a worker, or else when the first of them is asked for."""


class Scopes:
    """`parallel` forks, so it is for our own process only. `progress(done, total)` follows long work."""

    def __init__(
        self, cache: Cache | None = None, parallel: bool = False, progress: Callable[[int, int], None] | None = None
    ) -> None:
        self._cache = cache or Cache()
        self._parallel = parallel
        self._progress = progress
        self._scripts: dict[_Text, ir.Script] = {}
        self._awaited: dict[_Text, _Batch] = {}
        self._received = 0
        self._pool: Workers | None = None

    def get(self, sql: str, dialect: str) -> ir.Script:
        text = sql, dialect
        if text in self._awaited:
            self._receive(self._awaited[text])
        elif text not in self._scripts:
            self.load([text])
        return self._scripts[text]

    def load(self, texts: Iterable[_Text]) -> None:
        """Makes these ready at once, which is faster than one by one."""
        with self.loading(texts):
            pass

    @contextmanager
    def loading(self, texts: Iterable[_Text]) -> Iterator[None]:
        """Like `load`, but the caller goes on while other processes lower. `get` waits for its own text only."""
        with paused_collector():
            missing = self._not_cached(texts)
            self._received = self._received if self._awaited else 0
            batches = list(_batches(missing))
            with self._workers(missing):
                for batch in batches:
                    work: Callable[[], list[bytes]] = partial(_lower_batch, batch)
                    # One batch is done sooner here than behind all that the workers already have.
                    work = self._pool.start(work) if self._pool and len(batches) > 1 else work
                    self._awaited.update(dict.fromkeys(batch, (batch, work)))
                yield
                for text in missing:
                    self.get(*text)

    def _not_cached(self, texts: Iterable[_Text]) -> list[_Text]:
        wanted = {_key(text): text for text in texts if text not in self._scripts and text not in self._awaited}
        for key, packed in self._cache.get_many(wanted, _parser_version()).items() if wanted else ():
            self._scripts[wanted.pop(key)] = _decoder().decode(packed)
        return list(wanted.values())

    @contextmanager
    def _workers(self, texts: list[_Text]) -> Iterator[None]:
        cores = len(os.sched_getaffinity(0)) if self._parallel and sys.platform == "linux" else 1
        workers = min(cores, sum(len(sql) for sql, _ in texts) // _BYTES_WORTH_A_PROCESS)
        if self._pool or workers < 2:
            yield
            return
        from foreshock._sql.workers import Workers

        _lower_packed(("select 1", texts[0][1]))  # The workers inherit the imported parser.
        pool = self._pool = Workers(workers)
        try:
            yield
        finally:
            self._pool = None
            self._awaited.clear()
            pool.stop()

    def _receive(self, batch: _Batch) -> None:
        texts, work = batch
        with paused_collector():
            for text, packed in zip(texts, work(), strict=True):
                self._cache.put(_key(text), packed, _parser_version())
                self._scripts[text] = _decoder().decode(packed)
                del self._awaited[text]
        self._received += len(texts)
        if self._progress and (total := self._received + len(self._awaited)) > 1:
            self._progress(self._received, total)


def _key(text: _Text) -> str:
    return f"sql {digest(*text)}"


def _batches(texts: list[_Text]) -> Iterator[list[_Text]]:
    """Of about equal size, so that no worker is left with much to do when the others have finished."""
    batch, size = list[_Text](), 0
    for text in texts:
        batch.append(text)
        size += len(text[0])
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _lower_batch(texts: list[_Text]) -> list[bytes]:
    return list(map(_lower_packed, texts))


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
    from foreshock._sql.lower import lower

    packed = msgspec.msgpack.encode(lower(*text))
    gc.collect(0)  # Syntax trees are cyclic, and all of them are young.
    return packed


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
