"""The kinds of query that models are made of. Each takes its parents, and gives its CTEs and its columns."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from bench.generator.tables import FEWEST_COLUMNS, MOST_COLUMNS, NOUNS, ROWS, TYPES, Column, Table

Query = tuple[dict[str, str], list[Column]]
Shape = Callable[[Random, list[Table]], Query]

_CLEANERS = {
    "integer": ["{}", "{}", "cast({} as integer)"],
    "double": ["{}", "coalesce({}, 0)", "{{{{ to_currency('{}') }}}}"],
    "varchar": ["{}", "{}", "lower(trim({}))", "nullif({}, '')"],
    "timestamp": ["{}", "cast({} as timestamp)"],
    "boolean": ["{}", "coalesce({}, false)"],
}
_AGGREGATES = {
    "integer": [("distinct", "count(distinct {})")],
    "double": [("total", "sum({})"), ("average", "avg({})")],
    "varchar": [("top", "max({})")],
    "timestamp": [("first", "min({})"), ("last", "max({})")],
    "boolean": [("any", "bool_or({})")],
}


class _Select:
    """A select list that keeps its names distinct."""

    def __init__(self) -> None:
        self.items: list[str] = []
        self.columns: list[Column] = []

    def add(self, expression: str, name: str, kind: str) -> None:
        taken = {column.name for column in self.columns}
        unique = next(each for each in (name, *(f"{name}_{n}" for n in range(2, 99))) if each not in taken)
        bare = expression == unique or expression.endswith(f".{unique}")
        self.items.append(expression if bare else f"{expression} as {unique}")
        self.columns.append(Column(unique, kind))

    def keep(self, columns: list[Column], prefix: str = "") -> None:
        for column in columns:
            self.add(prefix + column.name, column.name, column.type)

    def star(self, table: Table, prefix: str = "") -> None:
        self.items.append(f"{prefix}*")
        self.columns += table.columns

    def derive(self, random: Random, table: Table, count: int, prefix: str = "") -> None:
        for _ in range(count):
            whole, number, text, time, flag = (prefix + table.any(random, kind) for kind in TYPES)
            bands = f"case when {number} > 40 then 'high' when {number} > 10 and {flag} then 'middle' else {text} end"
            choices = [
                (bands, "band", "varchar"),
                (f"round({number} / nullif({whole}, 0), 2)", "ratio", "double"),
                (f"date_trunc('month', {time})", "month", "timestamp"),
                (f"({text} in ('open', 'pending') or {number} < 0)", "needs_review", "boolean"),
            ]
            expression, ending, kind = random.choice(choices)
            self.add(expression, f"{random.choice(NOUNS)}_{ending}", kind)

    def sql(self, *clauses: str) -> str:
        return "select\n    " + ",\n    ".join(self.items) + "\n" + "\n".join(clauses)


def cleaned(random: Random, parents: list[Table]) -> Query:
    raw, select = parents[0], _Select()
    select.add("id", f"{random.choice(NOUNS)}_key", "integer")
    for column in raw.columns[1:]:
        select.add(random.choice(_CLEANERS[column.type]).format(column.name), column.name, column.type)
    select.derive(random, raw, random.randint(0, 4))
    final = select.sql(f"from {raw.name}", f"where {raw.any(random, 'timestamp')} is not null")
    return {**_imports([raw]), "final": final}, select.columns


def joined(random: Random, parents: list[Table]) -> Query:
    (base, *others), select = parents, _Select()
    if len(base.columns) <= 30 and random.random() < 0.4:
        select.star(base, f"{base.name}.")
    else:
        select.keep(base.some(random, random.randint(FEWEST_COLUMNS, 30)), f"{base.name}.")
    joins = []
    for other in others:
        select.keep(random.sample(other.columns[1:], random.randint(2, 7)), f"{other.name}.")
        on = f"{base.name}.{base.any(random, 'integer')} = {other.name}.{other.key.name}"
        joins.append(f"left join {other.name}\n    on {on}")
    select.derive(random, base, random.randint(2, 8), f"{base.name}.")
    final = select.sql(f"from {base.name}", *joins, f"where {base.name}.{base.any(random, 'double')} >= 0")
    return {**_imports(parents), "final": final}, select.columns


def windowed(random: Random, parents: list[Table]) -> Query:
    base, select = parents[0], _Select()
    if len(base.columns) <= MOST_COLUMNS - 8:
        select.star(base)
    else:
        select.keep(base.some(random, 40))
    for function, ending in random.sample([("sum", "running"), ("lag", "previous"), ("avg", "moving")], 2):
        over = f"partition by {base.any(random, 'varchar')} order by {base.any(random, 'timestamp')}"
        select.add(f"{function}({base.any(random, 'double')}) over ({over})", f"{ending}_value", "double")
    newest = f"row_number() over (partition by {base.key.name} order by {base.any(random, 'timestamp')} desc)"
    select.add(newest, "recency", "integer")
    final = f"select * from ranked\nwhere {select.columns[-1].name} = 1"
    return {**_imports([base]), "ranked": select.sql(f"from {base.name}"), "final": final}, select.columns


def aggregated(random: Random, parents: list[Table]) -> Query:
    base, select = parents[0], _Select()
    group = base.any(random, "integer")
    select.add(group, group, "integer")
    for column in base.some(random, random.randint(FEWEST_COLUMNS + 1, 30))[1:]:
        word, template = random.choice(_AGGREGATES[column.type])
        select.add(template.format(column.name), f"{word}_{column.name}", column.type)
    select.add("count(*)", "row_count", "integer")
    filters = [
        f"where {base.key.name} in (select {other.key.name} from {other.name} where {other.any(random, 'double')} >= 0)"
        for other in parents[1:2]
    ]
    final = select.sql(f"from {base.name}", *filters, "group by 1")
    return {**_imports(parents[:2]), "final": final}, select.columns


def unioned(random: Random, parents: list[Table]) -> Query:
    first, second = parents[0], parents[-1]
    recent, older = _Select(), _Select()
    recent.keep(first.some(random, random.randint(FEWEST_COLUMNS, 30)))
    older.add(second.key.name, first.key.name, "integer")
    for column in recent.columns[1:]:
        older.add(f"{second.name}.{second.any(random, column.type)}", column.name, column.type)
    halves = {
        "recent": recent.sql(f"from {first.name}", f"where {first.key.name} > {ROWS // 2}"),
        "older": older.sql(f"from {second.name}", f"where {second.name}.{second.key.name} <= {ROWS // 2}"),
    }
    final = "select * from recent\nunion all\nselect * from older"
    return {**_imports([first, second]), **halves, "final": final}, recent.columns


def _imports(tables: list[Table]) -> dict[str, str]:
    return {table.name: f"select * from {table.reference}" for table in tables}
