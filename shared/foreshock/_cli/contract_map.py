"""`foreshock contract map`."""

from __future__ import annotations

import click

from foreshock._cli import options, output
from foreshock.errors import ForeshockError


@click.command("map", short_help="Show which column each field of a tied contract lands in.")
@click.argument("name", required=False, metavar="[FILE_OR_SOURCE]")
@options.project_dir
@options.show_all
@options.as_json
def contract_map(name: str | None, project_dir: str, show_all: bool, as_json: bool) -> None:
    """Show which column each field lands in, and what matched nothing on either side.

    It covers the contracts under `contracts:` in foreshock.yml, or only those of one file or source.

    \b
    Examples:
      foreshock contract map
      foreshock contract map shop.orders
    """
    import msgspec

    from foreshock._project import Project
    from foreshock._project.field_maps import field_map
    from foreshock._project.ties import entries_named, load_ties
    from foreshock._report.field_map import map_lines

    with output.progress_bar() as progress:
        project = Project(project_dir, parallel=True, progress=progress, needs_sql=False)
        entries = entries_named(project.root, name)
        world, notes = project.current()
        ties, faults = load_ties(project.root, world, entries)
        maps = [field_map(each, world) for each in ties]
        project.cache.save()
    if as_json:
        click.echo(msgspec.json.encode({"contracts": maps, "faults": faults, "notes": notes}))
    elif maps:
        lines = [line for each in maps for line in ("", *map_lines(each, show_all))]
        output.print_lines([*lines[1:], *(f"note: {each}" for each in notes)])
    if faults:
        raise ForeshockError("\n".join(faults))
