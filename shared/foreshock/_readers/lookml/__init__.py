"""Looker: the views, explores and dashboards of LookML projects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._estate.facts import Fact
from foreshock._readers.credentials import code_without_credentials
from foreshock._readers.dashboards import nodes_of
from foreshock._readers.lookml.assembly import Assembly
from foreshock._readers.lookml.project import Project
from foreshock._readers.lookml.syntax import Entry, parse
from foreshock._readers.lookml.tiles import Dashboard, parse_dashboards
from foreshock._readers.scanning.files import File
from foreshock._readers.scanning.reader import Context, Found, Reader
from foreshock._words import at_most
from foreshock.errors import ForeshockError

MOST_CHARACTERS = 8 << 20
_MOST_NAMED = 3


class LookmlFile(Fact, frozen=True):
    entries: tuple[Entry, ...] = ()
    dashboards: tuple[Dashboard, ...] = ()


class LookmlReader(Reader[LookmlFile]):
    facts = LookmlFile

    def recognises(self, file: File) -> bool:
        return file.suffix in (".lkml", ".lookml")

    def read(self, file: File) -> LookmlFile:
        if len(text := file.text()) > MOST_CHARACTERS:
            raise ForeshockError(f"it holds more than {MOST_CHARACTERS >> 20} MB of LookML")
        first = next((line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")), "")
        if first.lstrip().startswith(("-", "dashboard:")) or ".dashboard." in file.path.name.lower():
            return LookmlFile(dashboards=parse_dashboards(text))
        return LookmlFile(parse(code_without_credentials(text)))

    def nodes(self, found: Sequence[Found[LookmlFile]], context: Context) -> Iterable[Node]:
        dialect = found[0].entry.dialect or context.dialect
        project = Project({each.file: each.facts.entries for each in found})
        assembly = Assembly(project, dialect)
        dashboards = {each.file: each.facts.dashboards for each in found if each.facts.dashboards}
        charts, datasets = list(assembly.charts(dashboards)), list(assembly.datasets())
        with_dashboards = {project.root_of(file) for file in dashboards}
        entries = {each.file: each.entry for each in found}
        datasets = [
            replace(
                each,
                dialect=entries[each.place.file].dialect or context.dialect,
                has_unseen_charts=project.root_of(each.place.file) not in with_dashboards,
            )
            for each in datasets
        ]
        context.notes += _notes(assembly.unknown)
        return nodes_of(
            "looker", datasets, assembly.fields, charts, context, dialect=dialect, knows_charts=bool(dashboards)
        )


def _notes(unknown: dict[str, str]) -> Iterable[str]:
    by_file: dict[str, list[str]] = {}
    for name, file in unknown.items():
        by_file.setdefault(file, []).append(name)
    for file, names in by_file.items():
        yield f"{file} names {at_most(names, _MOST_NAMED)}, which no scanned LookML defines"


READER = LookmlReader()
