"""The options of the commands that compare a project with an earlier state, and that comparison."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from foreshock._cli import options, output
from foreshock._cli.compiling import COMPILE_OPTIONS, compiling
from foreshock._cli.ending import needing_the_store

if TYPE_CHECKING:
    from foreshock._project.checking import Checked

_OPTIONS = (
    click.option(
        "--state",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The earlier code's target folder or manifest. [default: the recorded baseline]",
    ),
    click.option("--base", metavar="GIT_REF", help="Compare with the commit at which this branch left GIT_REF."),
    *COMPILE_OPTIONS,
    options.today,
    options.project_dir,
)


@dataclass(frozen=True)
class Comparison:
    state: Path | None
    base: str | None
    no_compile: bool
    target: str | None
    profiles_dir: str | None
    dbt_vars: str | None
    project_dir: str

    def run(self) -> Checked:
        from foreshock._project import Project, checking

        how = compiling(self.no_compile, self.target, self.profiles_dir, self.dbt_vars)
        with needing_the_store(), output.progress_bar() as progress:
            project = Project(self.project_dir, parallel=True, progress=progress)
            return checking.check(project, self.state, how, self.base)


def comparison_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands them to the command as one argument, `comparison`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        comparison = Comparison(**{field.name: given.pop(field.name) for field in fields(Comparison)})
        command(comparison=comparison, **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered
