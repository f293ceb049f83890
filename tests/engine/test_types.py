import itertools

import pytest

from foreshock.estate import Column
from foreshock.sql.types import struct_fields, widens
from support.estates import ask, model, source, verdicts, world

TYPES = ["int", "text", "boolean", "date"]
QUERIES = [
    *(f"select {value} as v from t" for value in ("sum(x)", "avg(x)", "x * 2", "x + 1", "round(x)", "upper(x)")),
    *(f"select {value} as v from t" for value in ("coalesce(x, 0)", "coalesce(x, false)", "extract(year from x)")),
    *(f"select 1 as v from t where {test}" for test in ("x", "x = 1", "x > 1", "x = true", "x < current_date")),
    *(f"select 1 as v from t where {test}" for test in ("x like 'a%'", "x in (1, 2)", "x between 1 and 2")),
    *(f"select 1 as v from t where x {how} {other}_column" for how in "=<" for other in TYPES),
    *(f"select x from t union all select {other}_column from t" for other in TYPES),
]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_a_retype_breaks_exactly_where_the_database_has_no_cast(request, dialect):
    engine = request.getfixturevalue(f"{dialect}_engine")
    others = [Column(f"{name}_column", name) for name in TYPES]
    wrong = []
    for sql in QUERIES:
        # With no rows, only binding can fail.
        empty = {"m": f"select * from ({sql}) q limit 0"}
        runs = {new: isinstance(engine.build({"t": [Column("x", new), *others]}, empty)["m"], tuple) for new in TYPES}
        for old, new in itertools.permutations(TYPES, 2):
            listed = ", ".join(f"{column.name} {column.type}" for column in (Column("x", old), *others))
            said = verdicts(ask(world(source("t", listed), model("m", sql), dialect=dialect), f"retype t.x to {new}"))
            if runs[old] and said != {"m": "drifts" if runs[new] else "breaks"}:
                wrong.append(f"{sql}: {old} to {new}: {said}")
    assert wrong == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("int", "BIGINT", True),
        ("bigint", "int", False),
        ("varchar(10)", "text", True),
        ("character varying(20)", "varchar(10)", False),
        ("numeric(10,2)", "numeric(12, 2)", True),
        ("numeric(10,2)", "numeric(10, 4)", False),
        ("int", "numeric(12, 2)", True),
        ("bigint", "double", False),
        ("timestamp", "timestamp with time zone", False),
        ("", "int", False),
    ],
)
def test_widening(old, new, expected):
    assert widens(old, new) is expected


def test_fields_of_nested_types():
    assert struct_fields('STRUCT("a b" INTEGER, c STRUCT(d DECIMAL(9,2)))[]') == [
        ("a b", "INTEGER"),
        ("c", "STRUCT(d DECIMAL(9,2))"),
    ]
    assert struct_fields("struct<a:int,b:map<string,int>>") == [("a", "int"), ("b", "map<string,int>")]
    assert struct_fields("varchar(10)") == []
