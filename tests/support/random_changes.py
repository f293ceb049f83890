"""Seeded random tables, changes to them, and edits of the SQL that `random_sql` writes."""

import re

from foreshock._estate import Column
from support.random_sql import NAMES

_ROWS = 7
_NUMBERS = ["1", "2", "3", "1", "2", "null"]
_TYPES = ["smallint", "bigint", "numeric(12, 2)", "double precision", "text", "boolean", "date"]
_SPELLINGS = {"text": "'{}'", "boolean": "{} > 1", "date": "date '2024-01-0{}'"}

_SWAPS = [
    (r"(?<=[>+=*/%] )\d", ["0", "2", "3"]),
    (r" \+ ", [" - ", " * "]),
    (r" > ", [" >= ", " < ", " = "]),
    (r" = ", [" <> ", " < "]),
    (r" and ", [" or "]),
    (r"\b(left|full) join", ["join", "right join"]),
    (r"(?<!left )(?<!full )(?<!cross )\bjoin", ["left join"]),
    (r"\bunion all", ["union"]),
    (r"\b(union(?! all)|except|intersect)", ["union all", "except all", "intersect"]),
    (r"\b(max|min|sum)\(", ["min(", "count(", "sum(", "count(distinct ", "sum(distinct "]),
    (r"\bcoalesce\(", ["nullif(", "greatest("]),
    (r"\brank\(", ["dense_rank("]),
    (r"\bselect distinct", ["select"]),
    (r"\bselect(?! distinct)", ["select distinct"]),
    (r"\bexists", ["not exists"]),
    (r" in \(", [" not in ("]),
    (r"\b(asc|desc)\b", ["asc", "desc", "asc nulls first", "desc nulls last"]),
    (r"\blimit \d", ["limit 1", "limit 2 offset 1"]),
    (r"\bcurrent row", ["unbounded following"]),
    (r"\bpartition by \S+", [""]),
    (r"'x'", ["'X'"]),
    (r"\bas int\)", ["as bigint)", "as text)", "as numeric(9, 1))"]),
    (r"\bas numeric\(9, 1\)", ["as numeric(9, 0)", "as numeric(12, 1)"]),
    (r" end\b", [" else 0 end"]),
    (r"\b[a-g]\b", NAMES),
    (r"\br\d+(?=\.)", ["r1", "r2", "r3", "r4"]),
    (r"\bt\d\b", ["t1", "t2", "t3"]),
]


def random_tables(chance):
    def table():
        return {Column(name, "int"): _values(chance) for name in chance.sample(NAMES, chance.randint(2, 4))}

    return {name: table() for name in ("t1", "t2", "t3")}


def _values(chance):
    return chance.choices(_NUMBERS, k=_ROWS)


def column_changes(chance, tables, names):
    """To the tables of these names: each as a question and the tables that it leaves."""
    for table in names:
        columns = tables[table]

        def swapped(old, new, table=table, columns=columns):
            pairs = (pair for each in columns.items() for pair in (new.items() if each[0] == old else [each]))
            return tables | {table: dict(pairs)}

        dropped, renamed, retyped, scrambled = chance.choices(list(columns), k=4)
        new = Column(chance.choice([name for name in NAMES if Column(name, "int") not in columns]), "int")
        to = chance.choice(_TYPES)
        cast = [value if value == "null" else _SPELLINGS.get(to, "{}").format(value) for value in columns[retyped]]
        yield f"drop {table}.{dropped.name}", swapped(dropped, {})
        yield f"rename {table}.{renamed.name} to {new.name}", swapped(renamed, {new: columns[renamed]})
        yield f"add {table}.{new.name}", tables | {table: columns | {new: _values(chance)}}
        yield f"retype {table}.{retyped.name} to {to}", swapped(retyped, {Column(retyped.name, to): cast})
        yield f"logic {table}.{scrambled.name}", swapped(scrambled, {scrambled: _values(chance)})


def edited(chance, sql):
    """With one small edit, which may change what it returns or keep it from running."""
    swaps = [(found, words) for pattern, words in _SWAPS if (found := list(re.finditer(pattern, sql)))]
    found, words = chance.choice(swaps)
    place = chance.choice(found)
    return (
        sql[: place.start()] + chance.choice([word for word in words if word != place[0]] or words) + sql[place.end() :]
    )


def restyled(chance, sql):
    """The same query as someone else would have typed it."""

    def sometimes(pattern, change, text):
        return re.sub(pattern, lambda found: change(found[0]) if chance.random() < 0.4 else found[0], text)

    sql = re.sub(r"\br(\d+)", r"side_\1", re.sub(r"\bcte(\d+)", r"step_\1", sql))
    sql = sometimes(r"(?<=[>+=] )(\d|[a-g]|side_\d+\.[a-g])\b(?!\.)", "({})".format, sql)
    sql = sometimes(r"\bcase when [^()]*? end\b", "({})".format, sql)
    sql = sometimes(r"\b(left|full)(?= join)", "{} outer".format, sql)
    sql = sometimes(r" asc\b", lambda _: "", sql)
    sql = sometimes(r"(?<!')\b[a-z]\w*", str.upper, sql)
    # sqlglot reads ORDER BY and its like as one word, with no room for a comment.
    return sometimes("(?i) (?!by )", lambda _: chance.choice(["\n    ", "  ", " /* note */ ", " -- select *\n"]), sql)
