"""`foreshock doctor`."""

from __future__ import annotations

import sys

import click

from foreshock._cli import options, output


@click.command(short_help="Say how much of the project is proven, and check the set-up.")
@options.show_all
@options.as_json
@options.project_dir
def doctor(show_all: bool, as_json: bool, project_dir: str) -> None:
    """Check the set-up, say how much of the project is proven, and list what is not, with the remedy.

    It also lists scanned files that cannot be read, and names that fit no table or several, with the alias to add.
    It does not connect to the warehouse, and it exits 0 when a check fails too.

    \b
    Example:
      foreshock doctor --all
    """
    from foreshock._cli.output import answer
    from foreshock._estate.unmatched import unmatched_names
    from foreshock._impact.coverage import coverage
    from foreshock._project import Project
    from foreshock._project.health import Setup
    from foreshock._report.doctor import render_doctor, unmatched_paragraphs, unreadable_lines
    from foreshock._report.style import Paint

    with output.progress_bar() as progress:
        setup = Setup(Project(project_dir, parallel=True, progress=progress))
        checks = setup.checks()
        with setup.project.looking_ahead():
            world, notes = setup.world()
            if world:
                world.analyse(world.estate.nodes)
    with output.progress_bar("Checking", "Checking {total} nodes. Later questions reuse this work.") as progress:
        proven = coverage(world, progress) if world else None
    unmatched, unreadable = unmatched_names(world.estate) if world else [], setup.unreadable()
    setup.project.cache.save()
    rows = [(check.name, check.status, check.message) for check in checks]
    paint = Paint(output.is_lively(sys.stdout))
    outside = [list(unreadable_lines(unreadable, paint, show_all)), *unmatched_paragraphs(unmatched, paint, show_all)]
    found = {"checks": checks, "coverage": proven, "unmatched": unmatched, "unreadable": unreadable, "notes": notes}
    answer(as_json, found, render_doctor(rows, proven, outside, notes, paint, show_all))
