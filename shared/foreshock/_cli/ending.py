"""How a command ends when it has no answer. Python and click would exit 1, which stands for a gate that has judged."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from foreshock._cli.output import print_error
from foreshock.errors import ForeshockError

_INTERRUPTED, _UNREAD = 130, 141  # As a shell reports SIGINT and SIGPIPE.
_MAKE_ROOM = "Make room on the disk, and try again."
_ADVICE = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), _MAKE_ROOM),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Give this user access to it, and try again."),
    errno.EIO: "Check the disk, and try again.",
}


@contextmanager
def clear_endings() -> Iterator[None]:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before we started.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (KeyboardInterrupt, click.Abort):
        _end(_INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        _end(_UNREAD)
    except ForeshockError as error:
        _end(2, str(error))
    except Exception as error:
        _end(2, _machine_fault(error) or _own_fault())


def _machine_fault(error: Exception) -> str | None:
    if not isinstance(error, OSError):
        return None
    if str(error.strerror).startswith("No usable temporary directory"):
        return "No temporary folder can be written to. Set TMPDIR to one that has room."
    advice = _ADVICE.get(error.errno or 0)
    return advice and f"{error.filename or 'The output, or a temporary file'}: {error.strerror}. {advice}"


def _own_fault() -> str:
    import traceback

    with suppress(OSError):
        traceback.print_exc()
    return "Foreshock itself failed, and nothing was checked. Please report the traceback above."


def _end(code: int, message: str = "") -> NoReturn:
    if message:
        with suppress(OSError):
            print_error(message)
    _drop_what_cannot_be_written()
    raise click.exceptions.Exit(code)


def _drop_what_cannot_be_written() -> None:
    """Or Python would try again as it exits, and put a code of its own in place of ours."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def even_if_unread() -> Iterator[None]:
    """For a gate's report: under `| head`, the gate still writes its files and exits with its verdict."""
    try:
        yield
    except BrokenPipeError:
        _drop_what_cannot_be_written()


@contextmanager
def needing_the_store() -> Iterator[None]:
    from foreshock._store import StoreError

    try:
        yield
    except StoreError as error:
        raise ForeshockError(f"{error}\nOutside consumers were not counted, so there is no verdict.") from None


@contextmanager
def tidy_when_terminated() -> Iterator[None]:
    """A cancelled CI job sends SIGTERM, which by default would leave dbt running and our temporary folders behind."""
    import signal
    import threading

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
