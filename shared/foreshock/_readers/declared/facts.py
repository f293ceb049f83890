"""One consumer of the YAML form, and the node that it is."""

from __future__ import annotations

from msgspec.structs import replace

from foreshock._estate import Node, split_name, table_name
from foreshock._estate.addresses import identify
from foreshock._estate.facts import Fact
from foreshock._readers.declared.statements import Access, Piece, Place, assembled, table_sql, with_stated
from foreshock._readers.declared.syncs import Mapped, sync_query
from foreshock._readers.placeholders import bindable
from foreshock._readers.stated import DIALECT
from foreshock._sql import Scopes


class Declared(Fact, frozen=True, kw_only=True):
    name: str
    tool: str
    type: str
    place: Place
    owner: str | None = None
    description: str = ""
    blocks: bool = True
    dialect: str = ""
    schema: str = ""
    query: str = ""
    table: str = ""
    source: Place | None = None
    """Of the query or the table."""
    destination: str = ""
    mapping: tuple[Mapped, ...] = ()
    reads: tuple[Access, ...] = ()
    writes: tuple[Access, ...] = ()

    def node(self, dialect: str, schema: str, scopes: Scopes) -> Node:
        job = Node(
            id=f"{self.tool}.{self.name}",
            name=self.name,
            tool=self.tool,
            type=self.type,
            file=self.place.file,
            first_line=self.place.line,
            source_code=self.place.code,
            owner=self.owner,
            description=self.description,
            attributes={"destination": self.destination} if self.destination else {},
            is_advisory=not self.blocks,
            dialect=(self.dialect or dialect) if self.query else DIALECT,
            search_path=table_name(*split_name(self.schema or schema)),
        )
        if self.source and self.table and not self.mapping:
            return with_stated(job, (Access(self.table, (), self.source), *self.reads), self.writes, scopes)
        return with_stated(self._with_source(job, self.source) if self.source else job, self.reads, self.writes, scopes)

    def _with_source(self, job: Node, place: Place) -> Node:
        written = self.query or f"select * from {table_sql(identify(self.table), job.dialect)}"
        sql, doubt = bindable(written.rstrip("; \n"), job.dialect)
        if self.mapping:
            query = sync_query(sql, place, self.mapping, self.destination, job.dialect)
        else:
            query = assembled([Piece(sql, "its query", place)])
        return replace(job, queries=(query,), doubt=doubt)
