"""The options of the commands that end in a ruling, and that ending."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from foreshock._cli import options
from foreshock._cli.ending import even_if_unread

if TYPE_CHECKING:
    from foreshock._config import Config
    from foreshock._policy.ruling import Ruling
    from foreshock._project.checking import Checked

_FORMS = ("text", "json", "markdown", "sarif", "mermaid", "dot")


def _outputs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[Path, str]:
    """The form for each file. What can be refused is refused now, before dbt has spent minutes."""
    forms: dict[Path, str] = {}
    for each in given:
        form, _, file = each.partition("=")
        if form.lower() not in _FORMS or not file:
            raise click.BadParameter(f"`{each}` is not FORMAT=FILE. The formats are {', '.join(_FORMS)}.")
        path = Path(file).expanduser().absolute()
        if path.is_dir():
            raise click.BadParameter(f"{file} is a folder. Name a file.")
        if forms.setdefault(path, form.lower()) != form.lower():
            raise click.BadParameter(f"{file} is given for two formats.")
    return forms


def _web_address(context: click.Context, option: click.Parameter, url: str | None) -> str | None:
    if url and (not url.lower().startswith(("http://", "https://")) or not set(url).isdisjoint("@?#")):
        raise click.BadParameter("give an address such as https://airflow.example.com, with no password or query.")
    return url


_OPTIONS = (
    click.option("--approved-by", multiple=True, metavar="HANDLE", help="Who has approved the change. Repeatable."),
    click.option(
        "--format",
        "form",
        type=click.Choice(_FORMS, case_sensitive=False),
        default="text",
        help="How to print the answer.",
    ),
    click.option(
        "--output",
        "outputs",
        multiple=True,
        metavar="FORMAT=FILE",
        callback=_outputs,
        help="Also write that format to a file. Repeatable.",
    ),
    click.option(
        "--airflow-url",
        envvar="FORESHOCK_AIRFLOW_URL",
        metavar="URL",
        callback=_web_address,
        help="For Markdown's links to runs. [default: $FORESHOCK_AIRFLOW_URL]",
    ),
    click.option(
        "--notify", is_flag=True, help="Tell the owners in Slack and Jira, as `alerts:` in foreshock.yml says."
    ),
    click.option("--dry-run", is_flag=True, help="Print those messages and tickets, and send nothing."),
    options.show_all,
    options.as_json,
)


@dataclass(frozen=True)
class Judging:
    fail_on: str | None
    approved_by: tuple[str, ...]
    form: str
    outputs: dict[Path, str]
    airflow_url: str | None
    notify: bool
    dry_run: bool
    show_all: bool
    as_json: bool

    @property
    def printed(self) -> str:
        """The form for stdout."""
        return "json" if self.as_json else self.form

    def conclude(self, checked: Checked, config: Config, **in_json: object) -> NoReturn:
        """Rules, prints, writes, tells the owners and exits."""
        from foreshock._cli.check_forms import Forms
        from foreshock._policy.ruling import rule

        ruling = rule(
            checked.report,
            checked.estate,
            config,
            self.fail_on,
            approved_by=self.approved_by,
            outcome=checked.outcome,
            before=checked.before.estate,
            objections=checked.objections,
        )
        forms = Forms(checked, ruling, self.show_all, self.airflow_url, in_json)
        with even_if_unread():
            forms.print(self.printed)
        for path, written in self.outputs.items():
            forms.write(written, path)
        if self.notify or self.dry_run:
            for line in _tell_owners(checked, config, ruling, self.dry_run):
                click.echo(line, err=self.printed != "text")
        raise click.exceptions.Exit(0 if ruling.passed else 1)


def judging_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands them to the command as one argument, `judging`, with the command's own --fail-on."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        judging = Judging(**{field.name: given.pop(field.name) for field in fields(Judging)})
        command(judging=judging, **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered


def _tell_owners(checked: Checked, config: Config, ruling: Ruling, dry_run: bool) -> list[str]:
    from foreshock._alerts.checks import tell_of_check

    facts = checked.estate, checked.report, checked.assessments
    return tell_of_check(
        checked.project.root, config, *facts, ruling.accepted, dry_run, ruling.objections, checked.contract
    )
