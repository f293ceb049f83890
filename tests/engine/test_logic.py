"""The edits in edits.yml, judged column by column. DuckDB and PostgreSQL show that each verdict is the true one."""

from pathlib import Path

import pytest
import yaml

from foreshock._estate import Column
from foreshock._impact import compare
from support.estates import estate, model, source, verdicts, world
from support.trials import Database

FILE = yaml.safe_load(Path(__file__).with_name("edits.yml").read_text())
TABLES = {
    table: {Column(*name.split()): [each.strip() for each in values.split(",")] for name, values in columns.items()}
    for table, columns in FILE["tables"].items()
}
EDITS = [
    pytest.param(group["sql"], edit, drifts, dialect, id=f"{edit} ({dialect})")
    for group in FILE["queries"]
    for drifts, edits in group["drifts"].items()
    for edit in edits
    for dialect in group.get("in", ["duckdb", "postgres"])
]


def applied(sql, edit):
    for change in edit.split(" ; "):
        old, _, new = change.partition(" => ")
        assert old in sql
        sql = sql.replace(old, new)
    return sql


def judged(sql, edited, dialect, known):
    def nodes(text):
        listed = {table: ", ".join(f"{c.name} {c.type}" for c in columns) for table, columns in TABLES.items()}
        readers = (model(column, f"select {column} from m") for column in "xy")
        return *(source(table, listed[table] if known else None) for table in TABLES), model("m", text), *readers

    return compare(world(*nodes(sql), dialect=dialect), estate(*nodes(edited), dialect=dialect))


@pytest.mark.parametrize(("sql", "edit", "drifts", "dialect"), EDITS)
def test_an_edit_drifts_the_columns_that_it_changes(request, sql, edit, drifts, dialect):
    edited, expected = applied(sql, edit), {"nothing": "", "all": "xy"}.get(drifts, drifts)
    outcome = judged(sql, edited, dialect, known=True)
    assert verdicts(outcome) == dict.fromkeys(expected, "drifts")
    assert bool(outcome.changes) == bool(expected)
    assert verdicts(judged(sql, edited, dialect, known=False)).keys() >= set(expected)
    if dialect in ("duckdb", "postgres"):
        database = Database(request.getfixturevalue(f"{dialect}_engine"))
        before, after = database.build(TABLES, {"old": sql, "new": edited}).values()
        kept = [column for column in "xy" if column not in expected]
        assert not kept or before.bag(kept) == after.bag(kept)
        assert not expected or before.bag("xy") != after.bag("xy")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("select * from t", "select t.* from t", ""),
        ("select * from t", "select x, y from t", ""),
        ("select * from t", "select x + 1 as x, y from t", "x"),
        ("select * from t", "select * replace (x + 1 as x) from t", "x"),
        ("select * replace (x + 1 as x) from t", "select * from t", "x"),
        ("select a.* from t a join t b on a.k = b.up", "select b.* from t a join t b on a.k = b.up", "xy"),
        ("select t.* from t join u using (k)", "select u.* from t join u using (k)", "xy"),
    ],
)
def test_edits_of_a_star_over_unknown_columns(old, new, expected):
    said = verdicts(judged(old, new, "duckdb", known=False))
    assert {name for name, verdict in said.items() if verdict != "reshaped"} == set(expected)
