"""What Tab offers for an argument or an option's value. It never complains, and never keeps the shell waiting long."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from threading import Thread

import click
import msgspec
from click.shell_completion import CompletionItem

from foreshock._cache import Cache

_PATIENCE_SECONDS = 3
_NEEDS_NO_QUOTES = re.compile(r"\w[\w.-]*")
_PATHS = {"DIR": "dir", "FILE": "file", "PATH": "file", "OLD": "file"}
_Names = Callable[[click.Context], Iterable[str]]


class _Table(msgspec.Struct):
    name: str
    resource_type: str
    source_name: str = ""


class _Manifest(msgspec.Struct):
    """Its names alone, which load in a fraction of the time."""

    nodes: dict[str, _Table] = {}
    sources: dict[str, _Table] | None = None


def teach(command: click.Command) -> None:
    """By a parameter's name or metavar, so that a new command needs nothing of its own."""
    for parameter in command.params:
        words = re.findall("[A-Z]+", parameter.metavar or parameter.human_readable_name)
        if names := _NAMES.get(parameter.name or ""):
            parameter.shell_complete = partial(_offer, names)  # type: ignore[method-assign]
        elif kinds := [_PATHS[word] for word in words if word in _PATHS]:
            parameter.shell_complete = partial(_offer_paths, kinds[-1])  # type: ignore[method-assign]


def _offer_paths(kind: str, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
    return [CompletionItem(incomplete, kind)]


def _offer(names: _Names, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
    found: list[str] = []

    def look() -> None:
        with suppress(Exception):
            found.extend(sorted(set(names(ctx))))

    thread = Thread(target=look, daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)
    # The shell puts a name on the command line as it is.
    safe = filter(_NEEDS_NO_QUOTES.fullmatch, found)
    return [CompletionItem(name) for name in safe if name.lower().startswith(incomplete.lower())]


def _tables(ctx: click.Context) -> Iterable[str]:
    from foreshock._project.layout import find_root, read_layout

    root = find_root(ctx.params.get("project_dir") or ".")
    content = (read_layout(root, Cache(root)).target(root) / "manifest.json").read_bytes()
    manifest = msgspec.json.decode(content, type=_Manifest)
    yield from (each.name for each in manifest.nodes.values() if each.resource_type in ("model", "seed", "snapshot"))
    yield from (f"{each.source_name}.{each.name}" for each in (manifest.sources or {}).values())


def _columns(ctx: click.Context) -> Iterable[str]:
    from foreshock._project import Project

    project = Project(ctx.params.get("project_dir") or ".", needs_sql=False)
    world = project.current()[0]
    # click leaves the arguments unassigned when the line ends in an option that lacks its value.
    table = world.estate.find(ctx.params.get("table") or ctx.args[0])
    columns = world.columns(table.id) or table.declared_columns
    project.cache.save()
    return (column.name.lower() if column.name.isupper() else column.name for column in columns)


_NAMES: dict[str, _Names] = {"table": _tables, "column": _columns, "columns": _columns}
