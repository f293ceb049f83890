"""Random schemas, queries and changes, judged by a real database. FORESHOCK_TEST_SEEDS=5000 runs it long."""

import os
import random
from collections import Counter

import pytest

from foreshock.estate import Column
from support.engines import shared_columns_differ
from support.estates import ask, model, source, verdicts, world
from support.random_sql import NAMES, QueryWriter

FIRST_SEED = int(os.environ.get("FORESHOCK_TEST_FIRST_SEED", "0"))
SEEDS = int(os.environ.get("FORESHOCK_TEST_SEEDS", "60"))


def generate(engine, chance):
    """Three tables, and up to two models that run, of which the second may read the first."""
    names = {table: chance.sample(NAMES, chance.randint(2, 4)) for table in ("t1", "t2", "t3")}
    tables = {table: [Column(name, "int") for name in listed] for table, listed in names.items()}
    models, built = {}, {}
    for name in ("m1", "m1", "m1", "m2", "m2"):
        if name not in models:
            sql = QueryWriter(chance, engine.dialect, names).statement()
            tried = engine.build(tables, models | {name: sql})
            if not isinstance(tried[name], Exception):
                models[name], built, names[name] = sql, tried, tried[name][0]
    return tables, models, built


def changes(chance, tables):
    """Each as a question, the tables that it leaves, and the column whose values it scrambles."""
    for table, columns in tables.items():
        one, other = chance.sample(columns, 2)
        new = chance.choice([name for name in NAMES if Column(name, "int") not in columns])
        yield f"drop {table}.{one.name}", tables | {table: [c for c in columns if c != one]}, None
        yield f"add {table}.{new}", tables | {table: [*columns, Column(new, "int")]}, None
        yield f"logic {table}.{other.name}", tables, (table, other.name)


def disagreement(said, before, after):
    if said == "unproven":
        return None
    if isinstance(after, Exception):
        return said != "breaks" and f"missed: {str(after).splitlines()[0]}"
    if said in ("breaks", "blocked"):
        return "false alarm"
    if shared_columns_differ(before, after):
        return said != "drifts" and "missed a drift"
    if before[0] != after[0]:
        return said is None and "missed a change of columns"
    return said == "reshaped" and "its columns stay"


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_verdicts_equal_what_the_database_does(request, dialect):
    engine = request.getfixturevalue(f"{dialect}_engine")
    wrong, seen = [], Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
        chance = random.Random(seed)
        tables, models, before = generate(engine, chance)
        nodes = [model(name, sql) for name, sql in models.items()]
        schemas = {table: ", ".join(column.name for column in columns) for table, columns in tables.items()}
        known = world(*(source(*entry) for entry in schemas.items()), *nodes, dialect=dialect)
        for question, changed, scrambled in changes(chance, tables):
            said = verdicts(ask(known, question))
            for name, after in engine.build(changed, models, scrambled).items():
                seen[said.get(name)] += 1
                if problem := disagreement(said.get(name), before[name], after):
                    shown = {key: sql for key, sql in models.items() if key == name or key in models[name]}
                    wrong.append(f"seed {seed}: {question}: {name} {said.get(name)}: {problem}\n{schemas}\n{shown}")
                    break
    assert not wrong, f"{len(wrong)} wrong:\n" + "\n\n".join(sorted(wrong, key=len)[:10])
    assert all(seen[verdict] for verdict in ("breaks", "drifts", "reshaped", None))
    assert seen["unproven"] <= 0.01 * (seen.total() - seen[None])
