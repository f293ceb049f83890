"""Random schemas, chains of queries, changes and edits, judged by a real database.

FORESHOCK_TEST_SEEDS=2000 runs it long, from FORESHOCK_TEST_FIRST_SEED. `pytest -s` shows what was checked.
"""

import os
import random
from collections import Counter

import pytest

from foreshock._impact import compare
from support.estates import ask, estate, model, source, verdicts, world
from support.random_changes import column_changes, edited, random_tables, restyled
from support.random_sql import QueryWriter
from support.trials import Built, Database, depends_on_data, disagreement, probes

FIRST_SEED = int(os.environ.get("FORESHOCK_TEST_FIRST_SEED", "0"))
SEEDS = int(os.environ.get("FORESHOCK_TEST_SEEDS", "20"))
_MOST_ROWS = 300


class Trial:
    """Three tables and up to three models that run, each of which may read those before it."""

    def __init__(self, engine, seed):
        self._chance, self._dialect, self._database = random.Random(seed), engine.dialect, Database(engine)
        self.tables, self.models, self._built = random_tables(self._chance), {}, {}
        names = {table: [column.name for column in columns] for table, columns in self.tables.items()}
        for name in ("m1", "m1", "m1", "m2", "m2", "m3"):
            if name not in self.models:
                sql = QueryWriter(self._chance, engine.dialect, names).statement()
                tried = self._database.build(self.tables, self.models | {name: sql})
                if not isinstance(tried[name], Exception) and len(tried[name].rows) <= _MOST_ROWS:
                    self.models[name], self._built, names[name] = sql, tried, tried[name].names
        self._catalog = self._database.catalog(self.tables, self.models) if seed % 2 else {}
        self._world = world(*self._nodes(self.models), dialect=engine.dialect)

    def _nodes(self, models):
        sources = (source(name, ", ".join(each.name for each in columns)) for name, columns in self.tables.items())
        stored = {name: self._catalog.get(name) if sql == self.models[name] else None for name, sql in models.items()}
        return *sources, *(model(name, sql, columns=stored[name]) for name, sql in models.items()), *probes(self._built)

    def _after_edit(self, models):
        return verdicts(compare(self._world, estate(*self._nodes(models), dialect=self._dialect)))

    def _shown(self, name):
        return {other: sql for other, sql in self.models.items() if other == name or other in self.models[name]}

    def checks(self):
        """For each change and model: the change, our verdict, and what is wrong with it."""
        read = [table for table in self.tables if any(table in sql for sql in self.models.values())]
        for question, tables in column_changes(self._chance, self.tables, read):
            yield from self._judged(question, verdicts(ask(self._world, question)), tables, self.models)
        for name, sql in self.models.items():
            styled = restyled(self._chance, sql)
            said = self._after_edit(self.models | {name: styled})
            yield f"restyle {name}: {styled}", None, said and f"not silent: {said}\n{sql}"
            for _ in range(3):
                models = self.models | {name: edited(self._chance, sql)}
                yield from self._judged(
                    f"edit {name}: {models[name]}", self._after_edit(models), self.tables, models, name
                )

    def _judged(self, change, said, tables, models, edited_model=None):
        for name, after in self._database.build(tables, models).items():
            before, verdict = self._built[name], said.get(name)
            if isinstance(after, Exception) and edited_model and (name == edited_model or depends_on_data(after)):
                return  # There are more ways to write wrong SQL than Foreshock sets out to know.
            if (
                self._dialect == "duckdb"
                and change.endswith(" to date")
                and (verdict, type(after)) == ("breaks", Built)
            ):
                yield change, "unjudged", None  # DuckDB casts a date to a number row by row, and maybe no row came.
                return
            problem = disagreement(name, said, before, after)
            if name != edited_model and not problem and verdict is None:
                problem = before.names != after.names and "missed a change of columns"
            yield change, verdict, problem and f"{name} {verdict}: {problem}\n{self._shown(name)}"
            if problem or verdict == "unproven":
                return


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_verdicts_equal_what_the_database_does(request, dialect):
    engine = request.getfixturevalue(f"{dialect}_engine")
    wrong, seen, kinds = [], Counter(), Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
        trial = Trial(engine, seed)
        for change, verdict, problem in trial.checks():
            seen[verdict or "safe"] += 1
            kinds[change.split()[0]] += 1
            if problem:
                schemas = {table: [column.name for column in columns] for table, columns in trial.tables.items()}
                wrong.append(f"seed {seed}: {problem}\n{change}\n{schemas}")
    print(f"\n{dialect}: {len(wrong)} wrong of {seen.total()}: {dict(seen)}, {dict(kinds)}")
    assert not wrong, f"{len(wrong)} wrong:\n" + "\n\n".join(sorted(wrong, key=len)[:12])
    assert all(seen[verdict] for verdict in ("breaks", "drifts", "reshaped", "safe"))
    assert seen["unproven"] + seen["unjudged"] <= 0.02 * (seen.total() - seen["safe"])
