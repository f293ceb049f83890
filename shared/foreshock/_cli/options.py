"""Options that commands share."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import click
from click.core import ParameterSource

_Command = TypeVar("_Command", bound=Callable[..., Any])


def _or_before_command(ctx: click.Context, param: click.Parameter, value: str) -> str:
    """`foreshock --project-dir DIR upstream` is `foreshock upstream --project-dir DIR`."""
    is_given = ctx.get_parameter_source("project_dir") is ParameterSource.COMMANDLINE
    return value if is_given else ctx.find_root().params.get("outer_project_dir") or value


project_dir = click.option(
    "--project-dir",
    default=".",
    envvar="DBT_PROJECT_DIR",
    metavar="DIR",
    callback=_or_before_command,
    help="The dbt project. [default: here, or $DBT_PROJECT_DIR]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
show_all = click.option("--all", "show_all", is_flag=True, help="Do not fold long lists.")


def _as_of(ctx: click.Context, param: click.Parameter, day: datetime | None) -> None:
    if day:
        from foreshock._policy.acceptance import as_of

        ctx.find_root().with_resource(as_of(day.date()))


today = click.option(
    "--today",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    expose_value=False,
    callback=_as_of,
    help="Judge notices and expiries as on this day. [default: today, in UTC]",
)


def _dialect(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """A mistyped one would be read leniently, and pass for an answer."""
    if value is None:
        return None
    from foreshock._estate.graph import nearest_matches
    from foreshock._sql.dialects import rules_for
    from foreshock._sql.lower.pieces import known_dialects
    from foreshock.errors import UnknownNameError

    if rules_for(value).parser not in known_dialects():
        raise UnknownNameError(f"There is no dialect `{value}`.{nearest_matches(value, known_dialects())}")
    return value.lower()


def _only(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        raise click.UsageError(f"`{ctx.info_name}` takes one --column. Run it once for each.", ctx)
    return values[0] if values else None


def one_column(*, help: str, required: bool = False) -> Callable[[_Command], _Command]:
    """`impact` takes several, so people try that here too, and click would keep the last in silence."""
    return click.option("--column", "-c", metavar="NAME", multiple=True, required=required, callback=_only, help=help)


def _words(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [word for value in values for word in value.lower().replace(",", " ").split()]


dialect = click.option(
    "--dialect", metavar="NAME", callback=_dialect, help="Read the models' SQL as this. [default: the adapter's]"
)
depth = click.option("--depth", type=click.IntRange(min=1), metavar="N", help="Go at most N steps.")
kinds = click.option(
    "--mat",
    "kinds",
    multiple=True,
    metavar="KIND",
    callback=_words,
    help="List only this materialization, or type such as source. Repeatable.",
)
tests = click.option("--tests", is_flag=True, help="Include dbt tests.")
