"""`foreshock build-app`."""

from __future__ import annotations

import gc
import json
import os
import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from foreshock import _files
from foreshock._cli import options, output
from foreshock._git import git_says
from foreshock._words import plural

if TYPE_CHECKING:
    from foreshock._explorer.snapshot import Snapshot
    from foreshock._project import Project

_LONGEST_PART = 60


@click.command("build-app", short_help="Write the lineage page as one offline HTML file.")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--out", metavar="FILE", help="The file to write. [default: PROJECT-lineage-BRANCH-TIMESTAMP.html, here]")
@options.as_json
@options.project_dir
def build_app(folder: str | None, out: str | None, as_json: bool, project_dir: str) -> None:
    """Write the lineage page of the dbt project in DIR as one HTML file, which needs no server and no network.

    It is made from the artifacts of the last `dbt compile`, and holds the SQL of every model and task.

    \b
    Examples:
      foreshock build-app
      foreshock build-app analytics --out lineage.html
    """
    from foreshock._project import Project

    with output.progress_bar() as progress:
        project = Project(folder or project_dir, parallel=True, progress=progress)
        snapshot = snapshot_of(project)
    name = snapshot.overview.project or project.root.name
    notes, count = snapshot.overview.notes, len(snapshot.overview.nodes)
    path, html = destination(out, name, project.root, ".html"), offline_page(snapshot, name).encode()
    save(path, html)
    if as_json:
        click.echo(json.dumps({"file": str(path), "bytes": len(html), "nodes": count, "notes": notes}))
    else:
        wrote = f"Wrote {path} ({count:,} {plural(count, 'node')}, {len(html) / 1e6:.1f} MB)."
        output.print_lines([*(f"note: {note}" for note in notes), f"{wrote} Open it in a browser."])


def snapshot_of(project: Project) -> Snapshot:
    """Reads all of the project's SQL."""
    from foreshock._explorer.snapshot import Snapshot

    world, notes = project.with_contracts()
    snapshot = Snapshot(world, notes, project.memory.store if project.memory.exists else None)
    project.cache.save()
    return snapshot


def offline_page(snapshot: Snapshot, name: str, start: str = "") -> str:
    """`start` is the query of the URL at which it opens."""
    from foreshock._explorer.page import page

    # Unlike other work, this runs long enough for its garbage to matter.
    gc.freeze()
    gc.enable()
    with output.progress_bar("Labelling edges", "Labelling every edge, which takes a while in a large project.") as bar:
        boot = {"mode": "offline", "snapshot": snapshot.packed(bar), **({"start": start} if start else {})}
    return page(boot, f"{name} · Lineage")


def _default_name(project: str, root: Path) -> str:
    parts = (project, "lineage", _branch(root), datetime.now().astimezone().strftime("%Y%m%d-%H%M%S"))
    safe = (
        re.sub(r"[^\w.]+", "-", part).encode()[:_LONGEST_PART].decode(errors="ignore").strip("-.") for part in parts
    )
    return "-".join(filter(None, safe))


def _branch(root: Path) -> str:
    """The commit where no branch is checked out, as in CI, and nothing without git."""
    return git_says(root, "symbolic-ref", "--short", "-q", "HEAD") or git_says(root, "rev-parse", "--short", "HEAD")


def destination(out: str | None, project: str, root: Path, suffix: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(out or ".")))
    is_folder = os.path.isdir(path) or (out or "").endswith(("/", os.sep))
    return path / (_default_name(project, root) + suffix) if is_folder else path


def save(path: Path, content: bytes) -> None:
    _files.save(path, content, "Name another file with --out.")
