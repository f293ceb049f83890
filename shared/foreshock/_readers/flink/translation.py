"""One Flink job as a script for the binder: a temporary view for each Flink table, and then its statements."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from foreshock._estate import Column, Doubt, Query, TableName
from foreshock._estate.facts import Excerpt
from foreshock._estate.names import quoted_name
from foreshock._readers.flink.catalog import Catalog
from foreshock._readers.flink.connectors import holds_no_table, real_tables, unread_columns
from foreshock._readers.flink.script import Declared, Field, Passage, Statement, words
from foreshock._readers.flink.syntax import plain_sql
from foreshock._readers.flink.text import DIALECT
from foreshock._readers.jobs import tables_in_text
from foreshock._sql import Scopes
from foreshock._sql.bind import Binder
from foreshock._sql.binding import EVERY, Table, split_origin
from foreshock._sql.dialects import rules_for

_BY_HAND = "check the SQL; if Flink accepts it, judge this job by hand"
_STAR = re.compile(r"(?:\bselect|\bdistinct|[.,])\s*\*", re.IGNORECASE)


@dataclass
class _Text:
    """SQL, with the passage that each stretch of it comes from."""

    sql: str = ""
    excerpts: list[Excerpt] = field(default_factory=list)

    def add(self, sql: str, what: str = "", passage: Passage | None = None) -> None:
        if passage:
            self.excerpts.append(Excerpt(what, passage.file, passage.line, passage.code, ((len(self.sql), 0),)))
        self.sql += sql


class Translation:
    def __init__(self, statements: Sequence[Statement], catalog: Catalog, schema: TableName, scopes: Scopes) -> None:
        self._statements, self._catalog, self._schema, self._scopes = statements, catalog, schema, scopes
        self.doubt: Doubt | None = None
        self.unknown: list[Declared] = []
        """The tables whose options do not tell what they stand for."""
        self.maybe_read: list[Field] = []
        """Declared and not used, with a connector of which we cannot tell whether it needs them."""
        self._plain: dict[Passage, str | None] = {}
        self._named: dict[TableName, Declared | None] = {}
        """By the names that the job's SQL uses, each after those that it reads."""
        for statement in statements:
            self._follow(statement.query, ())

    def query(self) -> Query:
        used = self._used_columns()
        text = self._script(lambda name, table, text: self._source(name, table, used[name], text), writes=True)
        return Query(text.sql, excerpts=tuple(text.excerpts))

    def _follow(self, passage: Passage, within: tuple[TableName, ...]) -> None:
        sql, doubt = plain_sql(passage.sql)
        script = self._scopes.get(sql, DIALECT)
        if script.error:
            doubt = Doubt(f"its SQL from line {passage.line} of {passage.file} on {script.error}", _BY_HAND)
        self._plain[passage], self.doubt = None if script.error else sql, self.doubt or doubt
        for name in tables_in_text(sql)[0] + self._declared_among(sql) if script.error else script.tables:
            if name not in self._named and name not in within:
                declared = self._catalog.find(name)
                if declared and declared.query:
                    self._follow(declared.query, (*within, name))
                self._named[name] = declared

    def _declared_among(self, sql: str) -> list[TableName]:
        return [(word,) for word in sorted(words(sql)) if self._catalog.find((word,))]

    def _used_columns(self) -> dict[TableName, set[str]]:
        """What is left of each table once Flink has pushed the job's projections down to it."""
        tables = {name: each for name, each in self._named.items() if each and not each.query}
        names = list(tables)
        stubs: dict[TableName, Table] = {
            (f"stub {place}",): Table(str(place), tuple(Column(each.name) for each in table.fields))
            for place, table in enumerate(tables.values())
        }

        def stub(name: TableName, table: Declared, text: _Text) -> None:
            text.add(f'select * from "stub {names.index(name)}"')

        script = self._scopes.get(self._script(stub, writes=False).sql, DIALECT)
        bound = Binder().bind(script, rules_for(DIALECT), lambda name: stubs.get(name) or Table("", complete=False))
        used = {name: set(table.always_read) for name, table in tables.items()}
        for result in filter(None, (bound.result, *(each.result for each in bound.writes))):
            for place, column in map(split_origin, result.rows.union(*(each.origins for each in result.outputs))):
                if place:
                    used[names[int(place)]].add(column.partition(".")[0])
        if script.error or None in self._plain.values() or any(each.kind != "grouping" for each in bound.faults):
            # We have misread it, so any column that it names counts.
            text = " ".join(passage.sql for passage in self._plain)
            used = {name: own | words(text) | ({EVERY} if _STAR.search(text) else set()) for name, own in used.items()}
        return used

    def _script(self, source: Callable[[TableName, Declared, _Text], None], *, writes: bool) -> _Text:
        text = _Text()
        for name, declared in self._named.items():
            if not declared and self._catalog.real_name(name) in (name, ()):
                continue
            listed = f" ({_listed(declared.columns)})" if declared and declared.columns else ""
            text.add(f"create temporary view {quoted_name(name)}{listed} as ")
            if not declared:
                text.add(f"select * from {quoted_name(self._catalog.real_name(name))}")
            elif declared.query:
                self._add_query(declared.query, f"the view `{name[-1]}`", text)
            else:
                source(name, declared, text)
            text.add("\n;")
        for statement in self._statements:
            self._write(statement if writes else Statement(statement.query), text)
            text.add("\n;")
        return text

    def _add_query(self, passage: Passage, what: str, text: _Text) -> None:
        text.add(self._plain[passage] or "select * from unnest(null)", what, passage)

    def _source(self, name: TableName, table: Declared, used: set[str], text: _Text) -> None:
        """A column that the connector does not ask for is a NULL of the view's own."""
        what, real = f"the Flink table `{name[-1]}`", self._real(table)
        computed = [each for each in table.fields if each.kind == "computed"]
        used = used.union(*(words(each.written.sql) for each in computed if {each.name.lower(), EVERY} & used))
        stored = [each for each in table.fields if each.kind != "computed"]
        asked = [each for each in stored if each.kind == "physical"] if real else []
        if EVERY not in used and (unread := unread_columns(table.options)) != "required":
            self.maybe_read += [each for each in asked if unread == "unknown" and each.name.lower() not in used]
            asked = [each for each in asked if each.name.lower() in used]
        text.add("select *" if not stored else "select ")
        for place, each in enumerate(table.fields if stored else ()):
            value = f"{self._expression(each.written.sql)} as " if each.kind == "computed" else ""
            text.add(f"{', ' * bool(place)}{value}{quoted_name((each.name,))}", what, each.written)
        text.add(" from (")
        for number, each_real in enumerate(real or [()]):
            text.add(" union all " * bool(number) + "select " + "*" * (not stored))
            for place, each in enumerate(stored):
                text.add(
                    f"{', ' * bool(place)}{'null as ' * (each not in asked)}{quoted_name((each.name,))}",
                    what,
                    each.written,
                )
            text.add(f" from {quoted_name(each_real)}" if each_real else "" if stored else " from unnest(null)")
        text.add(") as stored")

    def _expression(self, flink: str) -> str:
        sql, _ = plain_sql(flink)
        if self._scopes.get(f"select {sql}", DIALECT).error:
            self.doubt = self.doubt or Doubt("one of its computed columns does not parse", _BY_HAND)
            return "null"
        return sql

    def _write(self, statement: Statement, text: _Text) -> None:
        """A sink is given all of its declared columns, those that the statement leaves out as NULL."""
        what = f"its INSERT into `{statement.target[-1]}`" if statement.target else "its query"
        sink = self._catalog.find(statement.target) if statement.target else None
        real = self._real(sink) if sink else [self._catalog.real_name(statement.target)]
        if not any(real):
            return self._add_query(statement.query, what, text)
        fields = [each for each in sink.fields if each.kind in ("physical", "metadata")] if sink else []
        if not fields:
            listed = f"({_listed(statement.columns)}) " if statement.columns else ""
            start = "create table {} as " if sink and not sink.like else f"insert into {{}} {listed}"
            text.add(start.replace("{}", quoted_name(real[0]), 1), what, statement.query)
            return self._add_query(statement.query, what, text)
        given = statement.columns or [each.name for each in fields if each.name not in statement.fixed]
        physical = [each for each in fields if each.kind == "physical"]
        text.add(f"insert into {quoted_name(real[0])} (", what, statement.query)
        for place, each in enumerate(physical):
            text.add(
                ", " * bool(place) + quoted_name((each.name,)),
                f"the Flink table `{statement.target[-1]}`",
                each.written,
            )
        values = ", ".join(quoted_name((each.name,)) if each.name in given else "null" for each in physical)
        text.add(f") select {values} from (", what, statement.query)
        self._add_query(statement.query, what, text)
        return text.add(f"\n) as given ({_listed(given)})")

    def _real(self, table: Declared) -> list[TableName]:
        if holds_no_table(table.options):
            return []
        if "connector" not in table.options:
            return [self._catalog.real_name(table.name)]
        real = real_tables(table.name, table.options, self._schema)
        self.unknown += [] if real else [table]
        return real


def _listed(names: Collection[str]) -> str:
    return ", ".join(quoted_name((name,)) for name in names)
