"""Tableau: workbooks and data sources, plain or packaged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from foreshock._estate import Node, Query, table_name
from foreshock._readers.dashboards import nodes_of
from foreshock._readers.scanning.archives import is_zip, member_names, members
from foreshock._readers.scanning.files import File, decoded
from foreshock._readers.scanning.reader import Context, Found, Reader
from foreshock._readers.tableau.assembly import Assembly, Placed
from foreshock._readers.tableau.document import parse
from foreshock._readers.tableau.facts import Book
from foreshock._readers.tableau.workbook import read_book
from foreshock.errors import ForeshockError

_ROOT = re.compile(
    r"\s*(?:<\?[^>]*>\s*|<!--[^>]*>\s*)*<(?:workbook|datasource)\s[^>]*\b(?:source-build|formatted-name)="
)


class TableauReader(Reader[Book]):
    facts = Book

    def recognises(self, file: File) -> bool:
        return file.suffix in (".twb", ".twbx", ".tds", ".tdsx") or bool(_ROOT.match(file.head))

    def read(self, file: File) -> Book:
        return read_book(parse((_packaged(file) if is_zip(file) else file.text()).lstrip(" \t")))

    def nodes(self, found: Sequence[Found[Book]], context: Context) -> Iterable[Node]:
        assembly = Assembly({each.file: each.facts for each in found})
        context.notes += assembly.notes
        stated = {each.file: each.entry.dialect or "" for each in found}
        datasets = [
            replace(each, dialect=each.dialect or stated[source.file])
            for source in assembly.sources
            for each in source.datasets()
        ]
        fields = [each for source in assembly.sources for each in source.fields()]
        yield from nodes_of("tableau", datasets, fields, assembly.charts(), context)
        for source in assembly.sources:
            yield from _initial_sql(source)


def _packaged(file: File) -> str:
    """The one document at its top. Extracts and images are never unpacked."""
    names = [name for name in member_names(file) if name.lower().endswith((".twb", ".tds"))]
    wanted = min(names, key=lambda name: (name.count("/"), not name.lower().endswith(".twb")), default=None)
    for _, content in members(file, lambda name: name == wanted):
        return decoded(content)
    raise ForeshockError("the archive holds no .twb or .tds file")


def _initial_sql(source: Placed) -> Iterator[Node]:
    """What Tableau runs on connecting. If it fails, so does every worksheet."""
    for number, each in enumerate(source.source.initial_sql, 1):
        sql = re.sub(r"\[(?:Tableau\w+|WorkbookName)\]|<\[?Parameters\]?\.[^>\n]*>", "null", str(each.sql[0]))
        yield Node(
            id=f"tableau.initial_sql.{source.id}.{number}",
            name=f"initial SQL of {source.source.caption}",
            tool="tableau",
            type="initial_sql",
            file=source.file,
            anchor=("one-time-sql",),
            dialect=each.dialect,
            search_path=table_name(*each.search_path),
            queries=(Query(sql),),
        )


READER = TableauReader()
