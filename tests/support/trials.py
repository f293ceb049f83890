"""A chain of models in a real database, and what is wrong with our verdicts on a change to it."""

from collections import Counter
from contextlib import contextmanager
from decimal import Decimal
from typing import NamedTuple

from foreshock._estate import Column
from support.estates import model

_TYPES_OF = {
    "duckdb": "select column_name, column_type from (describe {})",
    "postgres": "select attname, format_type(atttypid, atttypmod) from pg_attribute "
    "where attrelid = '{}'::regclass and attnum > 0 order by attnum",
}
_DATA_ERRORS = ("Could not convert string", "field format", "invalid input syntax", "out of range", "Overflow")


class Built(NamedTuple):
    names: list[str]
    rows: list[tuple]

    def bag(self, names):
        """Numbers are equal whatever their type."""
        places = [self.names.index(name) for name in names]
        return Counter(tuple(_comparable(row[place]) for place in places) for row in self.rows)


def _comparable(value):
    if isinstance(value, bool | list | dict):
        return repr(value)
    return round(float(value), 6) if isinstance(value, int | float | Decimal) else value


class Database:
    """`tables` maps each name to its columns' names and types, and their values as SQL."""

    def __init__(self, engine):
        self._engine = engine

    @contextmanager
    def holding(self, tables):
        self._engine.cursor.execute("begin")
        try:
            self._engine.cursor.execute(";".join(_create(*table) for table in tables.items()))
            yield
        finally:
            self._engine.cursor.execute("rollback")

    def build(self, tables, models):
        """Each model in order, up to the first that fails, which gets its error."""
        built, cursor = {}, self._engine.cursor
        with self.holding(tables):
            for name, sql in models.items():
                try:
                    cursor.execute(f"create temp table {name} as {sql}\n; select * from {name}")
                except self._engine.failure as error:
                    return built | {name: error}
                built[name] = Built([column[0].lower() for column in cursor.description], cursor.fetchall())
        return built

    def catalog(self, tables, models):
        found, cursor = {}, self._engine.cursor
        with self.holding(tables):
            for name, sql in models.items():
                cursor.execute(f"create temp table {name} as {sql}\n; {_TYPES_OF[self._engine.dialect].format(name)}")
                found[name] = tuple(Column(*row) for row in cursor.fetchall())
        return found


def _create(table, columns):
    listed = ", ".join(f"{column.name} {column.type}" for column in columns)
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*columns.values(), strict=True))
    return f"create temp table {table} ({listed}); insert into {table} values {rows}"


def depends_on_data(error):
    """Other values would have passed, so it is no fault of the query's."""
    return any(words in str(error) for words in _DATA_ERRORS)


def probes(built):
    """A reader for each column of each model, whose verdict is that of the column."""
    return [
        model(f"{name}:{column}", f'select "{column}" from {name}', parents=(name,))
        for name, result in built.items()
        for column in result.names
    ]


def disagreement(name, said, before, after):
    """What is wrong with the verdicts `said` on a model and on its probes, if anything."""
    verdict = said.get(name)
    if verdict == "unproven":
        return None
    if isinstance(after, Exception):
        excused = verdict == "breaks" or (verdict == "drifts" and depends_on_data(after))
        return None if excused else f"missed a break: {str(after).splitlines()[0]}"
    if verdict in ("breaks", "blocked"):
        return "false alarm"
    columns = {column: said.get(f"{name}:{column}") for column in before.names}
    for column, of_column in columns.items():
        if of_column != "unproven" and (of_column == "breaks") == (column in after.names):
            return f"{'false alarm' if of_column == 'breaks' else 'missed a break'} below its column {column}"
    # Together, so that values which only trade rows count too.
    safe = [column for column, of_column in columns.items() if of_column in (None, "reshaped")]
    if safe and before.bag(safe) != after.bag(safe):
        return f"missed a drift in {safe}"
    return None
