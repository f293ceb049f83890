import itertools
import re

import pytest

from foreshock._estate import Column
from foreshock._impact import compare
from foreshock._sql.types import kind, same_type, struct_fields, widens
from support.estates import ask, estate, model, source, verdicts, world
from support.trials import Database, depends_on_data

NUMBERS = ["1", "3"]
VALUES = {
    **dict.fromkeys(("int", "bigint", "numeric(12, 2)", "double precision"), NUMBERS),
    "text": ["'1'", "'0'"],
    "uuid": [f"'00000000-0000-0000-0000-00000000000{digit}'" for digit in NUMBERS],
    "boolean": ["true", "false"],
    "date": ["date '2024-01-01'", "date '2024-02-03'"],
    "timestamp": ["timestamp '2024-01-01 10:00'", "timestamp '2024-02-03 11:00'"],
}
WORDS = re.compile("paid|none|new")
OTHERS = {"i": "int", "s": "text", "b": "boolean", "d": "date"}
EXPRESSIONS = """
    sum(x); avg(x); max(x); count(distinct x); bool_or(x); string_agg(x, ','); sum(distinct x); sum(x) / 3
    x * 2; x + 1; x - d; x + i; d + x; x / 2; x % 2; -x; abs(x); round(x); round(x, 1); floor(x); sqrt(x); power(x, 2)
    x + interval '1 day'; extract(year from x); date_trunc('month', x)
    upper(x); length(x); trim(x); replace(x, 'a', 'b'); substring(x, 1, 2); left(s, x); md5(x); x || 'a'; x || i
    concat(x, 'a'); cast(x as int); cast(x as date); cast(x as text); cast(x as boolean); cast(x as numeric(9, 1))
    coalesce(x, 0); coalesce(x, false); coalesce(x, 'none'); coalesce(x, null); greatest(x, i); nullif(x, 0)
    case when b then x else 0 end; case when x then 1 end; case x when 1 then 'one' when i then 'same' end
    lag(x) over (order by i); lag(x, 1, 0) over (order by i); sum(x) over (); count(*) filter (where x)
    sum(coalesce(x, i)); upper(coalesce(x, s)); sum(case when b then x end); round(avg(x + 1), 2); max(x) + 1
    sum(cast(cast(x as text) as int)); (select max(x) from t) + 1; max(x) over () + 1; length(x || 'a') + 1
"""
CONDITIONS = """
    x; not x; x and b; x is true; x is null; x = 1; x > 1; x = true; x < current_date; x = 'paid'; x = '1'
    x > '2024-01-01'; x like 'a%'; x in (1, 2); x in ('new', 'paid'); x between 1 and 2; x is distinct from i
    x in (select i from t); i in (select x from t); x + 1 > i; coalesce(x, x) = d
"""


def _listed(text):
    return [entry.strip() for line in text.strip().splitlines() for entry in line.split(";")]


QUERIES = [
    *(f"select {value} as v from t" for value in _listed(EXPRESSIONS)),
    *(f"select 1 as v from t where {test}" for test in _listed(CONDITIONS)),
    *(f"select 1 as v from t where x {how} {other}" for how in "=<" for other in OTHERS),
    *(f"select coalesce(x, {other}) as v from t" for other in OTHERS),
    *(f"select x as v from t union all select {other} from t" for other in OTHERS),
    "select sum(v) as v from (select x as v from t union all select i from t) u",
    "with c as (select max(x) as top from t) select top * 2 as v from c",
    "select 1 as v from t join (select coalesce(x, x) as k from t) u on u.k = t.i",
    "select 1 as v from t join (select i as x from t) u using (x)",
]


def _problem(outcome, before, after, stored):
    said = verdicts(outcome).get("m")
    if isinstance(after, Exception):
        # A literal that will not cast is the query's fault.
        excused = said == "breaks" or (said == "drifts" and depends_on_data(after) and not WORDS.search(str(after)))
        return not excused and f"missed: {str(after).splitlines()[0]}"
    if said in ("breaks", "unproven"):
        return "false alarm"
    if said != "drifts" and before.bag(["v"]) != after.bag(["v"]):
        return "missed a drift"
    ours, theirs = (kind(column.type).replace("l", "i") for column in (outcome.after.table("m").columns[0], stored))
    return ours and ours != theirs and f"gives {stored.type}"


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_a_retype_breaks_exactly_where_the_database_has_no_cast(request, dialect):
    database = Database(request.getfixturevalue(f"{dialect}_engine"))
    others = {Column(name, type_name): [*VALUES[type_name], "null"] for name, type_name in OTHERS.items()}
    tables = {name: {"t": {Column("x", name): [*values, "null"]} | others} for name, values in VALUES.items()}
    wrong = []
    for sql in QUERIES:
        built = {name: database.build(tables[name], {"m": sql})["m"] for name in VALUES}
        runs = [name for name in VALUES if not isinstance(built[name], Exception)]
        stored = {name: database.catalog(tables[name], {"m": sql})["m"][0] for name in runs}
        for old in runs:
            listed = ", ".join(f"{column.name} {column.type}" for column in tables[old]["t"])
            known = world(source("t", listed), model("m", sql), dialect=dialect)
            for new in VALUES.keys() - {old}:
                if problem := _problem(ask(known, f"retype t.x to {new}"), built[old], built[new], stored.get(new)):
                    wrong.append(f"{sql}: {old} to {new}: {problem}")
    assert not wrong, "\n".join(wrong)


CHAIN = [
    model("staged", "select id, coalesce(amount, amount) as paid from raw"),
    model("latest", "select max(paid) as paid from staged"),
    model("total", "select sum(paid) as total from latest"),
    model("ids", "select id from staged"),
]


@pytest.mark.parametrize("known", ["id, amount", None])
@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "bigquery"])
def test_a_type_is_followed_through_models(dialect, known):
    said = verdicts(ask(world(source("raw", known), *CHAIN, dialect=dialect), "retype raw.amount to text"))
    assert said == {"staged": "drifts", "latest": "drifts", "total": "breaks"}


def test_the_type_of_a_column_that_it_meets_needs_no_catalog():
    counted = model("counted", "select count(*) + 1 as n from other")
    nodes = source("raw", "id"), source("other"), counted, model("m", "select 1 as v from raw join counted on id = n")
    assert verdicts(ask(world(*nodes, dialect="postgres"), "retype raw.id to text")) == {"m": "breaks"}


def test_a_widening_reshapes_as_far_as_the_type_goes():
    said = verdicts(ask(world(source("raw", "id, amount"), *CHAIN), "retype raw.amount to bigint"))
    assert said == {"staged": "reshaped", "latest": "reshaped"}


def test_a_retyped_column_under_a_star_is_not_a_new_one():
    joined = model("joined", "select amount from everything join other on true")
    nodes = source("raw"), source("other"), model("everything", "select * from raw"), joined
    assert set(verdicts(ask(world(*nodes), "retype raw.amount to text")).values()) == {"drifts"}


@pytest.mark.parametrize(
    ("edit", "reader", "expected"),
    [
        ("cast(amount + 1 as text)", None, {"total": "breaks"}),
        ("amount > 1", None, {"total": "breaks"}),
        ("amount + 2", None, {"total": "drifts"}),
        ("upper(amount)", None, {"staged": "breaks", "total": "blocked"}),
        ("some_function(amount)", "select upper(paid) as total from staged", {"total": "drifts"}),
    ],
)
def test_an_edit_that_changes_the_type_of_an_expression(edit, reader, expected):
    def nodes(value, reader=None):
        staged = model("staged", f"select {value} as paid from raw", columns=(Column("paid", "integer"),))
        return source("raw", "amount"), staged, model("total", reader or "select sum(paid) as total from staged")

    before = world(*nodes("amount + 1"), dialect="postgres")
    assert verdicts(compare(before, estate(*nodes(edit, reader), dialect="postgres"))) == expected


@pytest.mark.parametrize(("new", "expected"), [("smallint", {"m": "drifts"}), ("bigint", {}), ("INTEGER", {})])
def test_a_source_that_was_retyped(new, expected):
    reader = model("m", "select 1 as one from raw where amount > 1")
    before = world(source("raw", "amount int"), reader)
    assert verdicts(compare(before, estate(source("raw", f"amount {new}"), reader))) == expected


@pytest.mark.parametrize(
    ("dialect", "chain"),
    [
        ("", "tinyint < smallint < int < BIGINT < numeric(19) < numeric(21, 2) < numeric(23, 4) < numeric"),
        ("", "utinyint < smallint < real < double precision"),
        ("", "uinteger < numeric(10, 0) < bigint < hugeint"),
        ("", "varchar(10) < character varying(20) < text"),
        ("", "timestamp(0) < timestamp(3) without time zone < timestamp < timestamp_ns"),
        ("", "timestamp(3) with time zone < timestamptz"),
        ("postgres", "float(10) < float"),
        ("duckdb", "float < double"),
        ("duckdb", "decimal(9, 2) < decimal < decimal(20, 3)"),
        ("snowflake", "number(10, 0) < int"),
        ("bigquery", "int64 < numeric < bignumeric"),
        ("spark", "byte < short < int < decimal < long"),
        ("redshift", "int < numeric < bigint"),
    ],
)
def test_widening_goes_one_way(dialect, chain):
    for old, new in itertools.pairwise(chain.split(" < ")):
        assert (widens(old, new, dialect), widens(new, old, dialect)) == (True, False), (old, new)


@pytest.mark.parametrize(
    "pair",
    [
        ("numeric(10,2)", "numeric(10, 4)"),
        ("bigint", "double"),
        ("int", "uinteger"),
        ("char(3)", "char(5)"),
        ("date", "timestamp"),
        ("timestamp", "timestamp with time zone"),
        ("int", "int[]"),
        ("", "int"),
    ],
)
def test_neither_holds_the_other(pair):
    assert not widens(*pair)
    assert not widens(*pair[::-1])


@pytest.mark.parametrize(
    ("dialect", "one", "other"),
    [("snowflake", "bigint", "NUMBER(38,0)"), ("snowflake", "real", "double"), ("bigquery", "smallint", "INT64")],
)
def test_names_for_one_type(dialect, one, other):
    assert same_type(one, other, dialect)
    assert not same_type(one, other, "postgres")


def test_fields_of_nested_types():
    assert struct_fields('STRUCT("a b" INTEGER, c STRUCT(d DECIMAL(9,2)))[]') == [
        ("a b", "INTEGER"),
        ("c", "STRUCT(d DECIMAL(9,2))"),
    ]
    assert struct_fields("struct<a:int,b:map<string,int>>") == [("a", "int"), ("b", "map<string,int>")]
    assert struct_fields("varchar(10)") == []
