"""The steps of a script, which has no one result: each set of frames that come of one another is a query."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from foreshock._estate import Query, TableName
from foreshock._readers.code.facts import QUOTE, Chain
from foreshock._readers.frames.plan import Plan
from foreshock._readers.frames.values import Kind, Placed, Sql, Table, Unreadable, of_column
from foreshock._sql.bind.frames import MARK, QUOTED, VALUE, step

_STEP = re.compile(r"\b_f(\d+)\b")
_NAMES = re.compile(rf"{QUOTE}([^{QUOTE}]*){QUOTE}|{MARK}(?:assign|drop|rename|only|touch|merge)/([^']*)")
_MOST_CHARACTERS = 4 << 20


def quoted(name: Iterable[str]) -> str:
    return ".".join(QUOTE + re.sub(rf'["`\\{QUOTE}]', "_", part or "_") + QUOTE for part in name)


def plain(sql: Placed) -> Query:
    return Query(str(sql), places=sql.places)


def escaping(query: Query, how: str) -> Query:
    """A query whose result goes to code that is not followed."""
    plan = ScriptPlan()
    at = query.places[0][1]
    plan.whole(plan.source(Placed.of(query.sql, query.places), "spark", {}), at, how)
    return plan.finish()[1][0].query


class ScriptPlan(Plan):
    def __init__(self) -> None:
        super().__init__("")
        self._sources: dict[int, Placed] = {}
        self._spellings: set[int] = set()
        self._shown: set[int] = set()
        self._statements: list[tuple[int, Query]] = []
        self._writes: list[Chain] = []
        self._size = 0

    def source(self, sql: Placed, kind: Kind, views: Mapping[str, Table]) -> Table:
        named = ", ".join(f"{name} as (select * from {table.name})" for name, table in views.items())
        start = f"{named and f'with {named} '}select * from ({QUOTED[0]}"
        table = self.read([start, Sql(sql, sql.places[0][1]), f"\n{QUOTED[1]}) q"], kind)
        self._sources[_number(table)] = sql
        if kind != "spark":
            table = self.step(table, sql.places[0][1], "spelled")
            self._spellings.add(_number(table))
        return table

    def may_name(self, table: TableName, pattern: str, at: int) -> None:
        read = self.read(["select * from ", Sql(quoted(table), at)], "spark")
        self.step(read, at, "may_name", pattern, "fills in a part of its SQL when it runs")

    def show(self, table: Table) -> None:
        """People see the frame, and no code depends on which columns it has."""
        self._shown.add(_number(self.select(table, [table])))

    def statement(self, sql: Placed, views: Mapping[str, Table]) -> None:
        if not views:
            self._statements.append((len(self._steps), plain(sql)))
            return
        made = [
            self._feeding(table, f"create temporary table {name} as ", sql.places[0][1])
            for name, table in views.items()
        ]
        self._writes.append(Chain(one_script([*made, plain(sql)]), (plain(sql),)))

    def write(self, table: Table, statement: str, at: int) -> None:
        """`statement` is all that stands before the query."""
        self._writes.append(Chain(self._feeding(table, statement, at)))

    def finish(self) -> tuple[list[Query], list[Chain]]:
        """The SQL that no frame is made of, and the rest."""
        for table, columns in self._needs.items():
            once = {(column.name, column.at): column for column in columns}
            self.select(table, [(column.name, of_column(column)) for column in once.values()])
        inputs = [self._inputs(number) for number in range(len(self._steps))]
        read = set[int]().union(*inputs)
        chains = []
        for numbers in _connected(inputs):
            sources = [self._sources[number] for number in numbers if number in self._sources]
            if len(sources) == 1 and numbers[0] in self._sources and {*numbers[1:]} <= self._spellings | self._shown:
                self._statements.append((numbers[0] + 1, plain(sources[0])))
            elif sources or any(str(self._steps[number][0]) == "select * from " for number in numbers):
                at = sources[0].places[0][1] if sources else self._first_place(numbers)
                chains.append(Chain(self._gathered(numbers, read, at), (*map(plain, sources),)))
        statements = [query for _, query in sorted(self._statements, key=lambda each: each[0])]
        return statements, [*chains, *self._writes]

    def _gathered(self, numbers: list[int], read: set[int], at: int) -> Query:
        """Its result is every step that no other reads. A value without a name counts as deciding the rows."""
        first = len(self._steps)
        ends = ", ".join(f"_f{number} t{number}" for number in numbers if number not in read)
        gathered = self._add([f"select {step('gather')} from {ends}"])
        last = self._add([f"select {step('drop', VALUE)} from {gathered} where {quoted([VALUE])}"])
        return self._query([*numbers, first, first + 1], last, at)

    def _quoted(self, name: str) -> str:
        return quoted([name])

    def _first_place(self, numbers: list[int]) -> int:
        return next(part.at for number in numbers for part in self._steps[number] if isinstance(part, Sql))

    def _text(self, number: int) -> str:
        return " ".join(part.text if isinstance(part, Sql) else str(part) for part in self._steps[number])

    def _inputs(self, number: int) -> set[int]:
        text = str(self._steps[number][0]) if number in self._sources else self._text(number)
        return {found for found in map(int, _STEP.findall(text)) if found < number}

    def _feeding(self, table: Table, before: str, at: int) -> Query:
        found, waiting = {_number(table)}, [_number(table)]
        while waiting:
            more = self._inputs(waiting.pop()) - found
            found |= more
            waiting += more
        return self._query(sorted(found), table.name, at, before)

    def _query(self, numbers: list[int], result: str, at: int, before: str = "") -> Query:
        named = (pair for number in numbers for pair in _NAMES.findall(self._text(number)))
        names = sorted(
            {name for one, many in named for name in (one, *map(unquote, many.split("/"))) if name} - {VALUE}
        )
        for number in self._spellings.intersection(numbers):
            start, call, end = self._steps[number]
            self._steps[number] = [start, Sql(step("spelled", *names), getattr(call, "at", at)), end]
        query = self.written(numbers, result, at, before)
        self._size += len(query.sql)
        if self._size > _MOST_CHARACTERS:
            raise Unreadable("is too long to follow")
        return query


def one_script(queries: Iterable[Query]) -> Query:
    """Statements that share their temporary tables."""
    parts, places, size = [], [], 0
    for query in queries:
        places += [(size + at, source) for at, source in query.places]
        parts.append(query.sql)
        size += len(query.sql) + len("\n;\n")
    return Query("\n;\n".join(parts), places=tuple(places))


def _number(table: Table) -> int:
    return int(table.name.removeprefix("_f"))


def _connected(inputs: list[set[int]]) -> list[list[int]]:
    leaders = list(range(len(inputs)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = number = leaders[leaders[number]]
        return number

    for number, earlier in enumerate(inputs):
        for other in earlier:
            leaders[leader(other)] = leader(number)
    groups: dict[int, list[int]] = {}
    for number in range(len(inputs)):
        groups.setdefault(leader(number), []).append(number)
    return list(groups.values())
