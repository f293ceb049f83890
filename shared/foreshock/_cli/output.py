"""Results go to stdout; errors and progress go to stderr."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from foreshock._contracts.links import TiedChange
    from foreshock.models import ImpactReport

_PATIENCE_SECONDS = 0.4
_WORTH_A_BAR = 40
_READING = "Reading {total} SQL statements. Later questions reuse this work."


def is_lively(stream: TextIO) -> bool:
    """Whether a person is watching who wants colour and motion."""
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def print_text(report: ImpactReport, show_all: bool, *more: str, fields: Sequence[TiedChange] = ()) -> None:
    from foreshock._report import render_text

    text = render_text(report, color=is_lively(sys.stdout), show_all=show_all, unfold="--all", fields=fields)
    _write(sys.stdout, "\n".join([text, *more]))


def print_json(report: ImpactReport, **more: object) -> None:
    import msgspec

    print_data({**msgspec.structs.asdict(report), **more})


def print_data(data: object) -> None:
    import msgspec

    encoded = msgspec.json.encode(data)
    click.echo(msgspec.json.format(encoded) if sys.stdout.isatty() else encoded)


def answer(as_json: bool, data: object, text: str) -> None:
    if as_json:
        print_data(data)
    else:
        print_rendered(text)


def print_rendered(text: str) -> None:
    """Of a report, which has made users' text safe already."""
    _write(sys.stdout, text)


def print_lines(lines: list[str]) -> None:
    from foreshock._report import printable

    _write(sys.stdout, "\n".join(map(printable, lines)))


def print_error(message: str) -> None:
    from foreshock._report import printable

    label = click.style("error:", fg="red", bold=True) if is_lively(sys.stderr) else "error:"
    _write(sys.stderr, f"{label} " + "\n".join(map(printable, message.split("\n"))))


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), stream)


@contextmanager
def progress_bar(label: str = "Reading SQL", log: str = _READING) -> Iterator[Callable[[int, int], None]]:
    """A callback that draws a bar once the work turns out to be long. A log gets one line instead."""
    started = monotonic()
    update: Callable[[int, int], None] | None = None

    def advance(done: int, total: int) -> None:
        nonlocal update
        if update is None and total - done > _WORTH_A_BAR and monotonic() - started > _PATIENCE_SECONDS:
            update = _start_bar(stack, label) if is_lively(sys.stderr) else _log_once(log.format(total=total))
        if update:
            update(done, total)

    with ExitStack() as stack:
        yield advance


def _log_once(line: str) -> Callable[[int, int], None]:
    _write(sys.stderr, line)
    return lambda done, total: None


def _start_bar(stack: ExitStack, label: str) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # No thread redraws it, because the engine may fork while it is shown.
    columns = (label, BarColumn(), MofNCompleteColumn())
    bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False))
    task, drawn = bar.add_task(""), 0.0

    def update(done: int, total: int) -> None:
        nonlocal drawn
        if monotonic() - drawn > 0.1:
            drawn = monotonic()
            bar.update(task, completed=done, total=total, refresh=True)

    return update


@contextmanager
def waiting_for_dbt(why: str) -> Iterator[None]:
    from foreshock._report import printable

    _write(sys.stderr, f"{printable(why)}. Running `dbt compile` into a private folder.")
    if not is_lively(sys.stderr):
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status("Compiling"):
        yield
