"""The cases under cases/, against the engine and against the databases that can run them."""

import re
from pathlib import Path

import pytest
import sqlglot
import yaml

from foreshock._estate import Column
from support.estates import ask, columns, model, source, verdicts, world

CASES = [
    pytest.param(case, dialect, id=f"{case['name']} ({dialect})")
    for file in sorted(Path(__file__).with_name("cases").glob("*.yml"))
    for case in yaml.safe_load(file.read_text())
    for dialect in case["in"]
]

SQLGLOT = [int(part) for part in sqlglot.__version__.split(".")[:2]]


def expectations(case):
    return {question: verdict for verdict, questions in case["expect"].items() for question in questions}


@pytest.mark.parametrize(("case", "dialect"), CASES)
def test_verdict(case, dialect):
    tables = case["tables"]
    if dialect == "snowflake":
        tables = {name: listed if not listed or '"' in listed else listed.upper() for name, listed in tables.items()}
    subject = world(*(source(*table) for table in tables.items()), model("subject", case["sql"]), dialect=dialect)
    assert subject.faults("subject") == []
    expected = expectations(case)
    if case.get("parses_from", []) > SQLGLOT:  # What an older parser cannot read must not pass for safe.
        expected = dict.fromkeys(expected, "unproven")
    assert {question: verdicts(ask(subject, question)).get("subject", "safe") for question in expected} == expected


def without_field(column, path):
    if not path.startswith(f"{column.name}."):
        return column
    field = rf"\b{path.rpartition('.')[2]} \w+"
    return Column(column.name, re.sub(f"{field}, |, {field}", "", column.type, count=1))


def altered(tables, question):
    kind, _, rest = question.partition(" ")
    target, _, to = rest.partition(" to ")
    table, _, name = target.partition(".")
    if "." in name:
        return tables | {table: [without_field(column, name) for column in tables[table]]}
    exact = any(column.name == name for column in tables[table])
    hit = next((c for c in tables[table] if (c.name if exact else c.name.lower()) == name), Column(name, "int"))
    new = {"drop": [], "rename": [Column(to.strip('"'), hit.type)], "retype": [Column(name, to)]}.get(kind, [hit])
    changed = [each for column in tables[table] for each in (new if column is hit else [column])]
    return tables | {table: changed + (new if kind == "add" else [])}


RUNNABLE = [case for case in CASES if case.values[1] in ("duckdb", "postgres")] + [
    pytest.param(*case.values, id=case.id, marks=[pytest.mark.slow, pytest.mark.spark])
    for case in CASES
    if case.values[1] == "spark"
]


@pytest.mark.parametrize(("case", "dialect"), RUNNABLE)
def test_the_database_agrees(request, case, dialect):
    engine = request.getfixturevalue(f"{dialect}_engine")
    tables = {name: columns(listed) for name, listed in case["tables"].items()}
    before = engine.build(tables, {"subject": case["sql"]})["subject"]
    assert not isinstance(before, Exception), before
    for question, verdict in expectations(case).items():
        if not question.startswith(("logic", "reads")):
            after = engine.build(altered(tables, question), {"subject": case["sql"]})["subject"]
            assert isinstance(after, Exception) == (verdict == "breaks"), (question, after)
            if verdict == "safe":
                assert after[0] == before[0], question
