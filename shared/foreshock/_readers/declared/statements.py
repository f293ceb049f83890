"""What a consumer states about itself, written as SQL so that the binder judges it like any other."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from foreshock._estate import Doubt, Node, Query, TableName
from foreshock._estate.addresses import identify
from foreshock._estate.facts import Excerpt, Fact
from foreshock._estate.names import quoted_name, quoted_parts, spelled
from foreshock._readers.stated import DIALECT
from foreshock._sql import Scopes
from foreshock._sql.dialects import quote_of
from foreshock._sql.ir import Script

ALL_COLUMNS = "*"
_NO_COLUMNS = Doubt("it does not say which columns it reads", "list those columns")


class Place(Fact, frozen=True, array_like=True):
    file: str
    line: int
    code: str
    """The lines of `file` that start there."""


class Access(Fact, frozen=True):
    """A table that is read or written."""

    table: str
    columns: tuple[str, ...]
    place: Place


class Piece(NamedTuple):
    """A stretch of SQL. Without a place, it counts as part of the one before."""

    sql: str
    what: str = ""
    place: Place | None = None
    line: int = 0
    """How many of the place's lines come before it."""


def assembled(pieces: Sequence[Piece]) -> Query:
    starts: dict[tuple[str, Place], list[tuple[int, int]]] = {}
    offset = 0
    for piece in pieces:
        if piece.place:
            starts.setdefault((piece.what, piece.place), []).append((offset, piece.line))
        offset += len(piece.sql)
    excerpts = (Excerpt(what, at.file, at.line, at.code, tuple(found)) for (what, at), found in starts.items())
    return Query("".join(piece.sql for piece in pieces), excerpts=tuple(excerpts))


def with_stated(job: Node, reads: Sequence[Access], writes: Sequence[Access], scopes: Scopes) -> Node:
    """All that it reads may feed all that it writes. The job's own SQL, if any, is in `queries` already."""
    job = job if job.queries else replace(job, dialect=DIALECT)
    stating = _Stating(job)
    sources = [stating.source(each) for each in reads if each.columns]
    queries = [assembled([Piece("select "), *_columns([each]), *_tables([each])]) for each in sources]
    if listed := [each for each in writes if each.columns and ALL_COLUMNS not in each.columns]:
        selects = (each for each in job.queries if _is_one_select(scopes.get(each.sql, job.dialect)))
        sources += map(_as_source, selects)
        queries += dict.fromkeys(stating.writing(each, sources) for each in listed)
    vague = tuple(spelled(stating.name(each)) for each in reads if not each.columns)
    return replace(
        job,
        queries=(*job.queries, *queries),
        parents=tuple(dict.fromkeys((*job.parents, *(spelled(stating.name(each)) for each in reads)))),
        writes=tuple(dict.fromkeys((*job.writes, *(spelled(stating.name(each)) for each in writes)))),
        doubt=job.doubt or (_NO_COLUMNS if vague else None),
        doubted_parents=() if job.doubt else vague,
    )


def column_sql(name: str, dialect: str) -> str:
    """A column, or the path to a struct's field. It is quoted only if it must be, since quotes may fix its case."""
    if name == ALL_COLUMNS:
        return name
    parts = quoted_parts(name) or [(name, True)]
    return ".".join(
        quoted(part, dialect) if is_quoted or not part.isidentifier() else part for part, is_quoted in parts
    )


def quoted(name: str, dialect: str) -> str:
    return quoted_name([name], quote_of(dialect))


def table_sql(name: TableName, dialect: str) -> str:
    return ".".join(quoted(part, dialect) for part in name)


class _Source(NamedTuple):
    table: list[Piece]
    columns: list[str]


def _is_one_select(script: Script) -> bool:
    return not script.error and len(script.statements) == 1 and not script.statements[0].write


def _as_source(query: Query) -> _Source:
    sql = query.sql.rstrip("; \n")
    starts = sorted(((at, line, each) for each in query.excerpts for at, line in each.starts), key=itemgetter(0))
    ends = [at for at, _, _ in starts[1:]] + [len(sql)]
    pieces = [
        Piece(sql[at:end], each.what, Place(each.file, each.line, each.code), line)
        for (at, line, each), end in zip(starts, ends, strict=True)
    ]
    return _Source([pieces[0]._replace(sql=f"({sql[: ends[0]]}"), *pieces[1:], Piece("\n)")], [ALL_COLUMNS])


def _columns(sources: Sequence[_Source]) -> list[Piece]:
    lists = (", ".join(f"t{number}.{name}" for name in each.columns) for number, each in enumerate(sources))
    return [
        source.table[0]._replace(sql=f"{', ' if number else ''}{names}")
        for number, (source, names) in enumerate(zip(sources, lists, strict=True))
    ]


def _tables(sources: Sequence[_Source]) -> list[Piece]:
    return [
        piece
        for number, source in enumerate(sources)
        for piece in (Piece(", " if number else " from "), *source.table, Piece(f" as t{number}"))
    ]


class _Stating:
    def __init__(self, job: Node) -> None:
        self._job = job

    def name(self, access: Access) -> TableName:
        return self._job.qualified(identify(access.table))

    def source(self, read: Access) -> _Source:
        return _Source([Piece(self._table(read), "what it reads", read.place)], [*map(self._column, read.columns)])

    def writing(self, target: Access, sources: Sequence[_Source]) -> Query:
        names = [*map(self._column, dict.fromkeys(target.columns))]
        insert = f"insert into {self._table(target)} ({', '.join(names)}) "
        values = ", ".join(["fed"] * len(names))
        start = Piece(f"{insert}select {values} from (select uses(", "what it writes", target.place)
        end = Piece(") as stated where fed is not null", "what it writes", target.place)
        return assembled([start, *_columns(sources), Piece(") as fed"), *_tables(sources), end])

    def _table(self, access: Access) -> str:
        return table_sql(self.name(access), self._job.dialect)

    def _column(self, name: str) -> str:
        dialect = self._job.dialect
        # Quotes keep a keyword a name, and cost nothing where letter case never matters.
        is_plain = dialect == DIALECT and name.isidentifier()
        return quoted(name, dialect) if is_plain else column_sql(name, dialect)
