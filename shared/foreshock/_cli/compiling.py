"""The options that say how dbt compiles, when the artifacts will not do."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from foreshock._cli import output
from foreshock._cli.ending import tidy_when_terminated

if TYPE_CHECKING:
    from foreshock._project.compiling import Compiling

_FOR_DBT = "Passed to dbt when it compiles."
COMPILE_OPTIONS = (
    click.option("--no-compile", is_flag=True, help="Never have dbt compile, even if the artifacts are stale."),
    click.option("--target", metavar="NAME", help=_FOR_DBT),
    click.option("--profiles-dir", metavar="DIR", help=_FOR_DBT),
    click.option("--vars", "dbt_vars", metavar="YAML", help=_FOR_DBT),
)


def compile_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(COMPILE_OPTIONS):
        command = option(command)
    return command


def compiling(no_compile: bool, target: str | None, profiles_dir: str | None, dbt_vars: str | None) -> Compiling:
    from foreshock._project.compiling import Compiling

    passed_on = {"target": target, "profiles-dir": profiles_dir and os.path.abspath(profiles_dir), "vars": dbt_vars}
    arguments = [f"--{name}={value}" for name, value in passed_on.items() if value]
    return Compiling(not no_compile, arguments, _while_dbt_runs)


@contextmanager
def _while_dbt_runs(why: str) -> Iterator[None]:
    with tidy_when_terminated(), output.waiting_for_dbt(why):
        yield
