"""`foreshock status`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

import click

from foreshock._cli import options, output
from foreshock._cli.compiling import compile_options, compiling
from foreshock._words import counted
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._policy.migration import Migration
    from foreshock._report.style import Paint
    from foreshock._store import Broken

_NOTHING_RECORDED = "Nothing is recorded in this store yet. A dbt run with the hook, or Airflow's plugin, fills it."
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


@click.command(short_help="List what is broken now, and who still has to migrate.")
@click.option("--production", "production_only", is_flag=True, help="Leave out other environments.")
@options.as_json
@options.today
@compile_options
@options.project_dir
def status(production_only: bool, as_json: bool, project_dir: str, **for_dbt: Any) -> None:
    """List the open breaks that dbt runs and Airflow's sensors have found, production's first.

    It reads the store at FORESHOCK_URL or FORESHOCK_STORE, or else the project's own. It exits 0 with breaks too.

    It also lists, by owner, the consumers that `foreshock accept` named and that have not migrated yet. That needs no
    store. If the artifacts are stale, dbt compiles the project into a private folder first.

    \b
    Example:
      foreshock status --production
    """

    from foreshock._cli.output import answer
    from foreshock._cli.stores import store_root
    from foreshock._report.migrations import render_migrations
    from foreshock._report.style import GOOD, Paint
    from foreshock._store import broken_now, open_store

    store = open_store(store_root(project_dir))
    broken = broken_now(store, production_only=production_only)
    try:
        pending, remarks, fault = *_to_migrate(project_dir, for_dbt), None
    except ForeshockError as error:
        pending, remarks, fault = None, [], error
    notes = [] if broken or pending is not None or store.environments() else [_NOTHING_RECORDED]
    paint = Paint(output.is_lively(sys.stdout))
    summary = counted(len(broken), "open break") if broken else paint("No open breaks.", GOOD)
    parts = [*("\n".join(_lines(each, paint)) for each in broken), *(notes or [summary])]
    parts += [] if pending is None else [render_migrations(pending, paint)]
    parts += ("note: " + "\n".join(map(paint, remark.split("\n"))) for remark in remarks)
    data = {"open_breaks": broken, "to_migrate": None if fault else pending or [], "notes": [*notes, *remarks]}
    answer(as_json, data, "\n\n".join(parts))
    if fault:
        raise fault


def _to_migrate(project_dir: str, for_dbt: dict[str, Any]) -> tuple[list[Migration] | None, list[str]]:
    """With notes. None where no break has been accepted, or there is no project."""
    from foreshock._policy.accepted_file import read_accepted
    from foreshock._project.layout import find_root

    try:
        root = find_root(project_dir)
    except ForeshockError:
        return None, []
    if not (acceptances := read_accepted(root)):
        return None, []
    from foreshock._project import Project
    from foreshock._project.migrating import still_to_migrate

    return still_to_migrate(Project(root, parallel=True), acceptances, compiling(**for_dbt))


def _lines(broken: Broken, paint: Paint) -> Iterator[str]:
    from foreshock._report.frame import frame
    from foreshock._report.style import BOLD, GUTTER, VERDICT_STYLES

    node, style = broken.node, VERDICT_STYLES[broken.node.verdict]
    margin = max([2, *(len(str(evidence.line or "")) for evidence in node.evidence)])
    yield f"{paint(f'{node.verdict}:', style)} {paint(f'{node.tool} {node.type} {node.name}', BOLD)}"
    for evidence in node.evidence:
        yield from frame(evidence, paint, style, margin)
    run = f", run {broken.run_id}" if broken.run_id else ""
    remarks = {
        "owner": node.owner_team or "none named",
        "dag": broken.dag_id,
        "since": f"{broken.since:%Y-%m-%d %H:%M} UTC ({_age(broken.since)}){run}",
        "in": _place(broken),
        "id": node.id,
    }
    for label, text in remarks.items():
        if text:
            yield f"{' ' * margin} {paint('=', GUTTER)} {paint(f'{label}:', BOLD)} {paint(text)}"


def _place(broken: Broken) -> str:
    at = broken.environment
    name = "production" if broken.is_production else f"target {at.target}"
    return name if at.is_named else f"{name} of {at.project} ({'.'.join(filter(None, (at.database, at.schema)))})"


def _age(since: datetime) -> str:
    seconds = (datetime.now(timezone.utc) - since).total_seconds()
    for unit, length in _UNITS:
        if (count := int(seconds // length)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"
