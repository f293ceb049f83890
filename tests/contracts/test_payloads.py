"""A change to one field of a JSON column, judged against what DuckDB and PostgreSQL make of changed payloads."""

import json

import pytest

from foreshock._estate import Column
from foreshock._impact.payloads import paths_read
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from support.engines import Engine
from support.estates import model, source, verdicts, world

FIELDS = ["id", "Id", "kind", "customer.email", "customer.address.city", "lines.sku", "lines.qty", "unread"]
SHARED = {
    "passed": "select n, payload as body from raw",
    "starred": "select * from passed",
    "arrows": "select n, body->>'id' as id, body->>'Id' as other, upper(body->'customer'->>'email') as e from starred",
    "steps": "with a as (select n, body->'customer' as c from starred) select n, c->'address' as address from a",
    "cities": "select n, address->>'city' as city, address is null as homeless from steps",
    "filtered": "select n from raw where (payload->>'kind') = 'kind'",
    "counted": "select count(*) as total from filtered",
    "first_line": "select n, payload->'lines'->0->>'sku' as sku, md5(cast(payload as text)) as hash from raw",
    "both_sides": "select n, c->>'email' as e from (select n, payload->'customer' as c from raw"
    " union all select n, body->'customer' from passed) u",
    "picked": "select n, coalesce(payload->'none', payload->'customer')->>'email' as e from raw",
}
OWN = {
    "duckdb": {
        "functions": "select n, json_extract_string(payload, '$.customer.address.city') as city,"
        " json_value(payload, '$.kind') as kind, payload->>'/customer/email' as e, payload.customer.email as dot,"
        " payload->>'$.lines[#-1].qty' as qty, json_array_length(payload->'lines') as size from raw",
        "unnested": "select n, l->>'sku' as sku from (select n, unnest(payload->'$.lines[*]') as l from raw)",
        "joined": "select n, t.l->>'qty' as qty from raw, unnest(cast(payload->'lines' as json[])) as t(l)",
        "listed": "select n, json_extract_string(payload, ['$.kind', '$.customer.email']) as pair from raw",
        "each_line": "select n, e.value->>'sku' as sku from raw, json_each(payload, '$.lines') as e",
    },
    "postgres": {
        "functions": "select n, payload#>>'{customer,address,city}' as city, payload#>>'{lines,0,qty}' as qty,"
        " jsonb_extract_path_text(payload, 'customer', 'email') as e, payload['kind'] as kind,"
        " jsonb_path_query_first(payload, '$.lines[*].sku') as sku, jsonb_array_length(payload->'lines') as size"
        " from raw",
        "unnested": "select n, l->>'sku' as sku from (select n, jsonb_array_elements(payload->'lines') l from raw) x",
        "joined": "select n, l->>'qty' as qty, l.value->>'sku' sku from raw, jsonb_array_elements(payload->'lines') l",
        "guarded": r"select n, case when payload::text ~ '^\s*[\{].*[\}]?\s*$' then payload->>'id' end as id from raw",
        "contains": """select n, payload @> '{"lines": [{"sku": "lines.sku"}]}' as has from raw""",
        "records": "select n, l.qty from raw, jsonb_to_recordset(payload->'lines') as l(qty text, sku text)",
    },
}


def changed(estate, field):
    shift = Shift(drifted={"payload"}, paths={"payload": frozenset({tuple(field.split("."))})})
    return Propagation(estate, estate.estate, Settings()).run({"raw": shift})


def columns_built(engine, models, field):
    def leaf(name):
        return "changed" if name == field else name

    payload = {name: leaf(name) for name in FIELDS if "." not in name}
    payload["customer"] = {"email": leaf("customer.email"), "address": {"city": leaf("customer.address.city")}}
    payload["lines"] = [{"sku": leaf("lines.sku"), "qty": leaf("lines.qty")}]
    kind = "jsonb" if engine.dialect == "postgres" else "json"
    built = engine.build(
        {"unused": [Column("n", "int")]},
        {"raw": f"select 1 as n, '{json.dumps(payload)}'::{kind} as payload", **models},
    )
    del built["raw"]
    return {(name, c): [row[i] for row in rows] for name, (cols, rows) in built.items() for i, c in enumerate(cols)}


@pytest.fixture(params=["duckdb", "postgres"])
def engine(request):
    opened = Engine.duckdb() if request.param == "duckdb" else Engine.postgres(request.getfixturevalue("postgres"))
    with opened as engine:
        yield engine


@pytest.mark.parametrize("columns", ["n int, payload json", None], ids=["catalog", "no catalog"])
def test_exactly_the_outputs_that_differ_drift(engine, columns):
    models = SHARED | OWN[engine.dialect]
    estate = world(source("raw", columns), *(model(*each) for each in models.items()), dialect=engine.dialect)
    before = columns_built(engine, models, None)
    for field in FIELDS:
        after, outcome = columns_built(engine, models, field), changed(estate, field)
        said = {(node, column) for node, finding in outcome.findings.items() for column in finding.columns}
        assert said == {key for key in before if before[key] != after[key]}, field
        assert set(verdicts(outcome).values()) == {"drifts"}


@pytest.mark.parametrize(
    ("dialect", "sql", "path"),
    [
        ("snowflake", "select payload:a.b::string as x from raw", "a.b"),
        ("snowflake", "select parse_json(payload)['a'][0]['b'] as x from raw", "a.b"),
        ("snowflake", "select get(get_path(payload, 'a'), 'b') as x from raw", "a.b"),
        ("snowflake", "select f.value:b as x, f.index from raw, lateral flatten(input => payload:a) f", "a.b"),
        ("snowflake", "select value:b as x from raw, table(flatten(payload, 'a'))", "a.b"),
        ("databricks", "select payload:A.B as x from raw", "A.B"),
        ("databricks", "select get_json_object(payload, '$.a[0].b') as x from raw", "a.b"),
        ("spark", "select l.b as x from raw lateral view explode(from_json(payload, 's').a) t as l", "a.b"),
        ("bigquery", "select string(r.payload.a[0].b) as x from raw r", "a.b"),
        ("bigquery", "select json_value(l, '$.b') x from raw, unnest(json_query_array(payload, '$.a')) l", "a.b"),
        ("redshift", "select json_extract_path_text(payload, 'a', 'b', true) as x from raw", "a.b"),
        ("redshift", "select l.b as x from raw r, r.payload.a as l", "a.b"),
        ("redshift", "select case when is_valid_json(payload) then json_parse(payload).a.b end x from raw", "a.b"),
        ("bigquery", "select safe.parse_json(payload).a.b as x from raw", "a.b"),
        ("spark", "select x from raw lateral view json_tuple(get_json_object(payload, '$.a'), 'b') t as x", "a.b"),
        ("trino", "select json_value(payload, 'lax $.a.b') as x from raw", "a.b"),
        ("athena", "select json_extract_scalar(json_parse(payload), '$.a.b') as x from raw", "a.b"),
    ],
)
def test_each_warehouses_spelling(dialect, sql, path):
    table = source("raw", "PAYLOAD variant" if dialect == "snowflake" else "payload json")
    estate = world(table, model("m", sql), dialect=dialect)
    assert verdicts(changed(estate, "a.b")) == verdicts(changed(estate, "a")) == {"m": "drifts"}
    assert verdicts(changed(estate, "a.c")) == verdicts(changed(estate, "b")) == {}
    read = [each for each in paths_read(estate, "raw", "payload") if each.names(("a", "b"))]
    assert [(".".join(each.path), [name.lower() for name in each.columns]) for each in read] == [(path, ["x"])]


@pytest.mark.parametrize(
    "value",
    [
        "payload->'a'->>name",
        "my_udf(payload->'a')",
        "replace(payload->>'a', 'x', 'y')::json->>'c'",
        "json_extract(payload, '$.a..c')",
        "json_merge_patch(payload->'a', '{}')",
    ],
)
def test_what_cannot_be_followed_is_doubt_for_fields_below_it(value):
    estate = world(source("raw", "name text, payload json"), model("m", f"select {value} as x from raw"))
    assert verdicts(changed(estate, "a.b")) == {"m": "unproven"}
    assert verdicts(changed(estate, "a")) == {"m": "drifts"}
    assert verdicts(changed(estate, "z")) == {}
    assert all(each.doubt for each in paths_read(estate, "raw", "payload"))


def test_evidence_marks_the_key():
    sql = "select\n  payload->>'id' as id,\n  payload->'customer'->>'email' as mail\nfrom raw"
    estate = world(source("raw", "payload json"), model("m", sql))
    (evidence,) = changed(estate, "customer.email").affected("m").evidence
    assert (evidence.file, evidence.line, evidence.code[slice(*evidence.span)]) == ("m.sql", 3, "email")


def test_a_struct_in_the_catalog_is_followed_by_its_fields():
    table = source("raw", "payload struct, payload.a int, payload.b int")
    estate = world(table, model("m", "select payload.a as x, payload.b as y from raw"), dialect="bigquery")
    assert changed(estate, "a").findings["m"].columns == ["x"]


def test_a_table_that_a_job_writes_drifts_only_in_that_column():
    sql = "insert into flat select payload->>'a', payload->>'b' from raw"
    job = model("job", sql, type="task", relation=(), writes=("flat",))
    estate = world(source("raw", "payload json"), job, source("flat", "a, b", parents=("job",), writers=("job",)))
    assert changed(estate, "a").findings["flat"].columns == ["a"]
    assert not changed(estate, "c").findings
