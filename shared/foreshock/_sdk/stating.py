"""What a job calls. It only takes notes until the job has ended."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import TYPE_CHECKING, Any

from foreshock._sdk.notes import Notes, Said, warn

WAIT_SECONDS = 10.0
_MOST_STATEMENTS = 500
_OPTIONS = ("owner", "tool", "dialect", "schema", "run_id")

if TYPE_CHECKING:

    def job(
        name: str,
        *,
        owner: str | None = None,
        tool: str = "custom",
        dialect: str | None = None,
        schema: str | None = None,
        run_id: str | None = None,
        timeout: float = WAIT_SECONDS,
    ) -> Job: ...

else:

    def job(*name, **options):
        """`with foreshock.job("scores", owner="ml") as job:`, then `job.reads`, `job.writes` or `job.sql`.

        When the block ends, that and the run go to FORESHOCK_URL or FORESHOCK_STORE, within `timeout` seconds.
        Other options: `tool`, `run_id`, and for SQL `dialect` and `schema`. Faults are logged, never raised.
        """
        return Job(name, options)


class Job:
    def __init__(self, arguments: tuple[object, ...], options: dict[str, object]) -> None:
        self._notes, self._timeout, self._is_open = Notes(), WAIT_SECONDS, False
        with self._guarded("foreshock.job", is_doubt=False):
            name = options.pop("name", arguments[0] if arguments else None)
            self._notes.name, self._notes.place = _text(name, "name"), _caller()
            if arguments[1:]:
                raise TypeError("give all but the name by keyword, as in owner=")
        for key, value in options.items():
            with self._guarded("foreshock.job", is_doubt=key not in ("owner", "tool", "run_id", "timeout")):
                self._set(key, value)

    def reads(self, table: str = "", *columns: str | Iterable[str], **named: Iterable[str]) -> None:
        """A table's name, URI or path, and its columns. `"*"` is all of them; with none, the job is `unproven`."""
        with self._guarded("job.reads"):
            self._note(self._notes.reads, table, _columns(columns, named))

    def writes(self, table: str = "", *columns: str | Iterable[str], **named: Iterable[str]) -> None:
        with self._guarded("job.writes"):
            self._note(self._notes.writes, table, _columns(columns, named))

    def sql(self, sql: str = "", *more: object, **named: object) -> str:
        """Gives the SQL back, so that `cursor.execute(job.sql("..."))` states it once."""
        with self._guarded("job.sql"):
            self._note(self._notes.sql, sql, ())
            if more or named:
                raise TypeError("it takes only the SQL; `dialect=` belongs to foreshock.job")
        return sql

    def __enter__(self) -> Job:
        self._is_open = True
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._is_open = False
        with self._guarded("foreshock.job", is_doubt=False):
            has_failed = error is not None and not (isinstance(error, SystemExit) and error.code in (None, 0))
            notes, self._notes = self._notes, self._notes.emptied()
            if notes.name:
                self._send(notes, "failed" if has_failed else "success")

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            with self._guarded(f"job.{name}"):
                raise TypeError("a job has only `reads`, `writes` and `sql`")
            return _nothing

    def _set(self, key: str, value: object) -> None:
        if key == "timeout":
            if not (isinstance(value, (int, float)) and 0 < value < threading.TIMEOUT_MAX):
                raise ValueError("`timeout` must be a number of seconds above 0")
            self._timeout = value
        elif key not in _OPTIONS:
            raise TypeError(f"`{key}` is none of {', '.join(_OPTIONS)} and timeout")
        elif value is not None:
            self._notes.options[key] = str(value) if key == "run_id" else _text(value, key)

    def _note(self, notes: dict[Said, None], subject: object, columns: tuple[str, ...]) -> None:
        if not self._is_open:
            raise TypeError("it counts only inside `with foreshock.job(...) as job:`")
        text = subject.__fspath__() if hasattr(subject, "__fspath__") else subject
        said = Said(_text(text, "first argument"), columns, _caller(), is_path=text is not subject)
        if len(notes) >= _MOST_STATEMENTS and said not in notes:
            raise ValueError(f"it was called in more than {_MOST_STATEMENTS} different ways")
        notes[said] = None

    def _send(self, notes: Notes, state: str) -> None:
        def send() -> None:
            try:
                from foreshock._sdk.sending import publish

                publish(notes, state, self._timeout)
            except BaseException as error:  # A thread's traceback would look like the job's own.
                warn(f"the job `{notes.name}` was not published", error)

        if not any(os.environ.get(name, "").strip() for name in ("FORESHOCK_URL", "FORESHOCK_STORE")):
            # As on a laptop, which should not wait for the engine to load.
            warn(f"the job `{notes.name}` was not published", "neither FORESHOCK_URL nor FORESHOCK_STORE is set")
            return
        sender = threading.Thread(target=send, name="foreshock", daemon=True)
        sender.start()
        sender.join(self._timeout)
        if sender.is_alive():
            warn(f"the job `{notes.name}` may not be published", f"no answer in {self._timeout:g} seconds")

    @contextmanager
    def _guarded(self, call: str, *, is_doubt: bool = True) -> Iterator[None]:
        """What could not be taken down leaves the job in doubt, and is logged once."""
        try:
            yield
        except Exception as error:
            with suppress(Exception):
                if call not in self._notes.faults or call == "foreshock.job":
                    warn(f"a call of {call} is wrong", error)
                self._notes.faults[call] = is_doubt or self._notes.faults.get(call, False)


def _text(value: object, what: str) -> str:
    if not (isinstance(value, str) and value.strip()):
        raise TypeError(f"its {what} must be text, and not empty")
    return str.__str__(value).strip()


def _columns(given: tuple[Any, ...], named: dict[str, Any]) -> tuple[str, ...]:
    """A generator is refused: it may never end, and the job may still need it."""
    if unknown := named.keys() - {"columns"}:
        raise TypeError(f"it takes no `{min(unknown)}`")
    given = (*given, *named.values())
    lists = ([each] if isinstance(each, str) or not hasattr(each, "__len__") else each for each in given)
    return tuple(dict.fromkeys(_text(name, "columns") for each in lists for name in each))


def _caller() -> tuple[str, int]:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _nothing(*arguments: object, **named: object) -> None:
    pass
