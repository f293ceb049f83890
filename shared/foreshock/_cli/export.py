"""`foreshock export`."""

from __future__ import annotations

from datetime import datetime, timezone
from pathlib import Path

import click
import msgspec

from foreshock._cli import options
from foreshock._cli.walking import opened
from foreshock._files import save
from foreshock._words import plural


@click.command(short_help="Write the lineage as OpenLineage events.")
@click.option("--out", "output", metavar="FILE", help="Write here, with gzip if it ends in .gz. [default: stdout]")
@click.option("--host", metavar="HOST", help="The warehouse's host[:port] or account, or a whole dataset namespace.")
@click.option("--namespace", default="foreshock", show_default=True, metavar="NAME", help="The namespace of the jobs.")
@options.dialect
@click.option("--json", "as_json", is_flag=True, help="One JSON array, in place of an event on each line.")
@options.project_dir
def export(
    output: str | None, host: str | None, namespace: str, dialect: str | None, as_json: bool, project_dir: str
) -> None:
    """Write the lineage as OpenLineage events, for Marquez or DataHub: one for each model and outside consumer.

    \b
    Example:
      foreshock export --host db.example.com --out lineage.jsonl
    """
    from foreshock._walk.export import Export
    from foreshock._walk.export_names import DatasetNames

    with opened(project_dir, dialect, needs_sql=True) as project:
        world, notes = project.current()
        models = (node for node in world.estate.nodes.values() if node.tool == "dbt")
        names = DatasetNames(next((node.dialect for node in models if node.dialect), ""), host)
        events = list(map(msgspec.json.encode, Export(world, names, namespace, datetime.now(timezone.utc)).events()))
    content = b"[\n" + b",\n".join(events) + b"\n]\n" if as_json else b"".join(event + b"\n" for event in events)
    if names.lacks_host:
        notes = [*notes, f"Tables are in the namespace {names.namespace}. Give --host, to match other tools' events."]
    for note in notes:
        click.echo(f"note: {note}", err=True)
    if output is None or output == "-":
        click.echo(content, nl=False)
    else:
        _save(Path(output).expanduser(), content)
        click.echo(f"Wrote {len(events):,} {plural(len(events), 'event')} to {output}.", err=True)


def _save(path: Path, content: bytes) -> None:
    import gzip

    save(path, gzip.compress(content) if path.suffix.lower() == ".gz" else content, "Name another file with --out.")
