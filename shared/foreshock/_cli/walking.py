"""What the commands that walk the graph share."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from foreshock._cli import options, output
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._impact import World
    from foreshock._project import Project
    from foreshock._walk.answers import Walk, Way
    from foreshock._walk.tables import Limits


def walk_command(name: str, way: Way, summary: str, details: str, *, needs_column: bool = False) -> click.Command:
    @click.command(name, short_help=summary, help=f"{summary}\n\n{details}")
    @click.argument("table")
    @options.one_column(required=needs_column, help="Follow this column. It needs SQL.")
    @options.depth
    @options.kinds
    @options.tests
    @options.dialect
    @options.show_all
    @options.as_json
    @options.project_dir
    def command(
        table: str,
        column: str | None,
        depth: int | None,
        kinds: Sequence[str],
        tests: bool,
        dialect: str | None,
        show_all: bool,
        as_json: bool,
        project_dir: str,
    ) -> None:
        from foreshock._cli.output import answer
        from foreshock._report.style import Paint
        from foreshock._report.walk import render_walk
        from foreshock._walk.tables import Limits

        with opened(project_dir, dialect, needs_sql=column is not None) as project:
            world, notes = project.around(table)
            (walk,) = walks(world, table, column, [way], Limits(depth, kinds, tests))
            if way == "upstream":
                from foreshock._project.producing import producing_runs

                start = world.estate.nodes[walk.table.id]
                walk.latest_run, walk.later_run = producing_runs(project, world.estate, start)
        walk.notes += (note for note in notes if column or note != project.sql_note)
        answer(as_json, walk, "" if as_json else render_walk(walk, Paint(output.is_lively(sys.stdout)), show_all))

    return command


@contextmanager
def opened(project_dir: str, dialect: str | None, *, needs_sql: bool) -> Iterator[Project]:
    from foreshock._project import Project

    with output.progress_bar() as progress:
        project = Project(project_dir, parallel=True, progress=progress, dialect=dialect, needs_sql=needs_sql)
        try:
            yield project
        finally:
            project.cache.save()


def walks(world: World, table: str, column: str | None, ways: Sequence[Way], limits: Limits) -> list[Walk]:
    from foreshock._walk.tables import walk_tables

    limits.check(world.estate)
    node = world.estate.find(table)
    if column is None:
        return [walk_tables(world.estate, node.id, way, limits) for way in ways]
    if not column.strip():
        raise ForeshockError("The column's name is empty. Leave it out to ask about the whole table.")
    from foreshock._walk.tracing import trace_column

    return [trace_column(world, node, column, way, limits) for way in ways]
