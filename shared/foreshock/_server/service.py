"""What the routes answer from: a project and its store, each behind threads of its own."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from foreshock._project import Project, StoredProject
from foreshock._server.access import Caller
from foreshock._server.catalog import Catalog
from foreshock._server.privacy import View
from foreshock._server.problems import Refusal
from foreshock._store import Store
from foreshock._store.records import PRODUCTION

_Result = TypeVar("_Result")
_WAIT_SECONDS = 80
_STORE_THREADS = 4
_RECHECK_SECONDS = 2


class Service:
    """Answers from the dbt project in `project_dir`, or without one from production's record in the store.

    Nothing opens until it is needed, so a store or a project that is mended later needs no restart. The threads are
    not the host's: a queue of questions holds up neither Airflow's own routes nor those who publish.
    """

    def __init__(
        self,
        open_store: Callable[[], Store],
        project_dir: str | Path | None = None,
        cache_root: Path | None = None,
        environment: str = PRODUCTION,
    ) -> None:
        self.environment = environment
        self._open_store, self._project_dir, self._cache_root = open_store, project_dir, cache_root
        self._store: Store | None = None
        self._project: Project | StoredProject | None = None
        self._catalog: Catalog | None = None
        self._opening = threading.Lock()
        self._engine_thread = ThreadPoolExecutor(1, "foreshock-engine")  # The engine is not thread-safe.
        self._store_threads = ThreadPoolExecutor(_STORE_THREADS, "foreshock-store")
        # In the order of arrival, or a write that its sender has given up on could land after the next, and undo it.
        self._writer_thread = ThreadPoolExecutor(1, "foreshock-writer")

    async def with_view(self, caller: Caller, work: Callable[[View], _Result]) -> _Result:
        """Runs `work` on the estate as it is now, and as this caller may see it."""
        return await _run(self._engine_thread, lambda: self._view_for(caller, work))

    async def with_store(self, work: Callable[[Store], _Result], *, in_order: bool = False) -> _Result:
        threads = self._writer_thread if in_order else self._store_threads
        return await _run(threads, lambda: work(self._opened_store()))

    async def opened_store(self) -> Store:
        """For work that needs both the store and a view."""
        return await _run(self._store_threads, self._opened_store)

    def _view_for(self, caller: Caller, work: Callable[[View], _Result]) -> _Result:
        project = self._opened_project()
        try:
            world, notes = project.with_contracts()
            if self._catalog is None or self._catalog.world is not world:
                self._catalog = Catalog(world)
            return work(View(self._catalog, notes, caller))
        finally:
            project.cache.save()

    def _opened_store(self) -> Store:
        with self._opening:
            if self._store is None:
                self._store = self._open_store()
            return self._store

    def _opened_project(self) -> Project | StoredProject:
        if self._project is None and self._project_dir is not None:
            self._project = Project(self._project_dir, self._opened_store(), recheck_seconds=_RECHECK_SECONDS)
        elif self._project is None:
            self._project = StoredProject(self._opened_store(), self._cache_root, self.environment)
        return self._project


async def _run(threads: ThreadPoolExecutor, work: Callable[[], _Result]) -> _Result:
    try:
        return await asyncio.wait_for(asyncio.wrap_future(threads.submit(work)), _WAIT_SECONDS)
    except asyncio.TimeoutError:
        raise Refusal(503, f"The server is busy, and had no answer after {_WAIT_SECONDS} s. Try again.") from None
