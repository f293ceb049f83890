"""What can be asked of an estate, wherever it was loaded from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from foreshock._cache import Cache
from foreshock._impact import World, what_if
from foreshock._refresh import is_additive, report_with_plan
from foreshock._sql import Scopes
from foreshock.errors import UnknownNameError
from foreshock.models import ChangeKind, ImpactReport

Progress = Callable[[int, int], None]
LEFT_OUT = "A contract is left out:"


class Questions(ABC):
    """Not safe to share between threads."""

    def __init__(self, cache_root: Path | None, parallel: bool = False, progress: Progress | None = None) -> None:
        self.cache = Cache(cache_root)
        self.scopes = Scopes(self.cache, parallel=parallel, progress=progress)
        self._parallel = parallel
        self._ahead: ExitStack | None = None

    @abstractmethod
    def current(self) -> tuple[World, list[str]]:
        """The estate as it is now, with notes on how far to trust that."""

    def with_contracts(self) -> tuple[World, list[str]]:
        """As `current`, with each tied contract as a node above its sources. For looking around, never for a gate."""
        return self.current()

    def around(self, table: str) -> tuple[World, list[str]]:
        """As `with_contracts`. A name that is unknown may be that of a contract that cannot be read."""
        world, notes = self.with_contracts()
        try:
            world.estate.find(table)
        except UnknownNameError as error:
            raise UnknownNameError(" ".join([str(error), *(n for n in notes if n.startswith(LEFT_OUT))])) from None
        return world, notes

    def _knowing(self, table: str) -> tuple[World, list[str]]:
        """Contracts are looked at only when no table has this name."""
        world, notes = self.current()
        try:
            world.estate.find(table)
        except UnknownNameError:
            return self.around(table)
        return world, notes

    @contextmanager
    def looking_ahead(self) -> Iterator[None]:
        """For work that binds every model: their SQL is lowered while the rest of the artifacts is being read."""
        try:
            with ExitStack() as self._ahead:
                yield
        finally:
            self._ahead = None

    def _foresee(self, texts: Iterable[tuple[str, str]]) -> None:
        if self._ahead and self._parallel:
            self._ahead.enter_context(self.scopes.loading(texts))

    def what_if(
        self,
        table: str,
        column: str | Sequence[str] | None,
        kind: ChangeKind | None,
        to: str | None,
        depth: int | None,
        additive: bool = False,
    ) -> ImpactReport:
        additive = is_additive(column, kind, additive)
        try:
            world, notes = self._knowing(table)
            report = report_with_plan(what_if(world, table, column, kind, to, additive), depth, additive=additive)
        finally:
            self.cache.save()
        return replace(report, notes=[*notes, *report.notes])
