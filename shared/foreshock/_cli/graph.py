"""`foreshock graph`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

import click

from foreshock._cli import options, output
from foreshock._cli.build_app import destination, offline_page, save, snapshot_of
from foreshock._cli.walking import opened, walks

if TYPE_CHECKING:
    from foreshock._walk.answers import Way
    from foreshock._walk.outline import Outline

_SUFFIXES = {"html": (".html",), "mermaid": (".mmd", ".mermaid"), "dot": (".dot", ".gv")}
_WAYS: dict[str, tuple[Way, ...]] = {
    "both": ("upstream", "downstream"),
    "up": ("upstream",),
    "down": ("downstream",),
    "upstream": ("upstream",),
    "downstream": ("downstream",),
}


@click.command(short_help="Draw the graph as an HTML page, Mermaid or dot.")
@click.argument("table", required=False)
@options.one_column(help="Draw the paths of this column of TABLE. It needs SQL.")
@click.option(
    "--format", "form", type=click.Choice(list(_SUFFIXES), False), help="[default: by the suffix of --out, else html]"
)
@click.option("--out", metavar="FILE", help="A file, a folder, or - for stdout. [default: html to a new file, else -]")
@click.option("--direction", type=click.Choice(list(_WAYS), False), default="both", help="[default: both]")
@options.depth
@options.kinds
@options.tests
@options.dialect
@options.as_json
@options.project_dir
def graph(
    table: str | None,
    column: str | None,
    form: str | None,
    out: str | None,
    direction: str,
    depth: int | None,
    kinds: Sequence[str],
    tests: bool,
    dialect: str | None,
    as_json: bool,
    project_dir: str,
) -> None:
    """Draw what is around TABLE, or the whole project.

    The HTML is the offline lineage page of the whole project, opened at TABLE.

    \b
    Examples:
      foreshock graph stg_orders --column status
      foreshock graph stg_orders --format mermaid --depth 2
      foreshock graph --format dot | dot -Tsvg > lineage.svg
    """
    from foreshock._walk.outline import outline_of, whole_outline
    from foreshock._walk.tables import Limits

    if table is None and (column is not None or depth or direction != "both"):
        raise click.UsageError("--column, --depth and --direction need a TABLE to start from.")
    form = form or next(
        (name for name, ends in _SUFFIXES.items() if PurePath(out or "").suffix.lower() in ends), "html"
    )
    limits = Limits(depth, kinds, tests)
    with opened(project_dir, dialect, needs_sql=column is not None) as project:
        world, notes = project.with_contracts() if table is None else project.around(table)
        limits.check(world.estate)
        found = [] if table is None else walks(world, table, column, _WAYS[direction], limits)
        snapshot = snapshot_of(project) if form == "html" else None
    outline = outline_of(world.estate, found) if found else whole_outline(world.estate, limits)
    notes = [note for note in notes if column or form == "html" or note != project.sql_note]
    notes += found[0].notes if found else ()
    name = (snapshot and snapshot.overview.project) or project.root.name
    if snapshot:
        text = offline_page(snapshot, name, _place(outline, _WAYS[direction], depth))
        notes += ["--mat and --tests do not apply to the HTML page."] if kinds or tests else []
    else:
        text = _drawn(outline, form, notes)
    path = None
    if out != "-" and (out or form == "html"):
        path = destination(out, name, project.root, _SUFFIXES[form][0])
        save(path, text.encode())
    _tell(outline, form, text, path, notes, as_json)


def _place(outline: Outline, ways: Sequence[Way], depth: int | None) -> str:
    """Where the page opens, as the query of its URL."""
    from urllib.parse import urlencode

    if outline.focus is None:
        return ""
    column = outline.focus.column
    place = {"node": outline.focus.node, "mode": column and "columns", "column": column, "depth": depth}
    place["direction"] = ways[0] if len(ways) == 1 else None
    return urlencode({name: value for name, value in place.items() if value})


def _drawn(outline: Outline, form: str, notes: list[str]) -> str:
    from foreshock._report import dot, mermaid
    from foreshock._report.outline import drawing

    text = (dot.render_dot if form == "dot" else mermaid.render_mermaid)(*drawing(outline))
    if form == "mermaid" and (len(outline.edges) > mermaid.MOST_ARROWS or len(text) > mermaid.MOST_CHARACTERS):
        notes.append("This is more than Mermaid draws by default. Name a table, lower --depth, or use --format dot.")
    return text + "\n"


def _tell(outline: Outline, form: str, text: str, path: PurePath | None, notes: list[str], as_json: bool) -> None:
    from foreshock._cli.output import answer
    from foreshock._report import printable

    remarks = [f"note: {note}" for note in notes]
    if as_json:
        made = {"format": form, "file": path and str(path), "text": None if path else text}
        answer(True, {**made, "nodes": outline.nodes, "edges": outline.edges, "notes": notes}, "")
    elif path:
        output.print_lines([*remarks, f"Wrote {path}." + " Open it in a browser." * (form == "html")])
    else:
        for remark in remarks:
            click.echo(printable(remark), err=True)
        click.echo(text.encode(), nl=False)
