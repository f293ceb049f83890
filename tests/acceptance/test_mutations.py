"""The hook stops `dbt run -s MODEL` exactly when, without it, `dbt run -s MODEL+` fails in another model.

FORESHOCK_MUTATIONS sets how many edits are tried, and FORESHOCK_MUTATION_SEED which.
"""

import os
import shutil

import pytest

from support import DbtProject
from support.mutations import draw_mutations

COUNT = int(os.environ.get("FORESHOCK_MUTATIONS", "6"))
SEED = int(os.environ.get("FORESHOCK_MUTATION_SEED", "3"))


class Trial:
    """The demo project, built once, and the edits to try on copies of it."""

    def __init__(self, folder, count, warehouse=None):
        self.folder = folder
        self.built = DbtProject.from_example("outfitter", folder / "built", warehouse=warehouse)
        self.built.sql(self.built.read("raw_data.sql"))
        self.built.dbt("build").ok()
        self.mutations = draw_mutations(self.built, count, SEED)
        self._failures = {}

    def failures(self, number):
        """The truth: the other models that fail, with the hook off."""
        if number not in self._failures:
            model = self.mutations[number].model
            run = self._edited(number, "truth").dbt("run", "-s", f"{model.selector}+", on_break="off")
            assert model.id in run.statuses, run.output
            self._failures[number] = {id for id, status in run.statuses.items() if status == "error"} - {model.id}
        return self._failures[number]

    def check(self, number):
        mutation, project = self.mutations[number], self._edited(number, "hooked")
        if number % 2:  # As on the first run after installing.
            shutil.rmtree(project.root / ".foreshock")
        run = project.dbt("run", "-s", mutation.model.selector)
        failures = self.failures(number)

        # Without its unique key an incremental run on DuckDB does not fail: it deletes rows that it should keep.
        corrupts = run.stopped and "in unique_key" in run.output
        assert corrupts or run.stopped == bool(failures), (
            f"{mutation}: the models that really fail are {sorted(failures)}"
        )
        assert run.judged
        for id in failures:
            assert id.split(".")[2] in run.output, f"{mutation}: {id} fails, and is not named"

    def outcomes(self):
        return {bool(self.failures(number)) for number in range(len(self.mutations))}

    def _edited(self, number, purpose):
        return self.mutations[number].apply(self.built.copy(self.folder / f"{purpose}{number}"))


class TestOnDuckDB:
    @pytest.fixture(scope="class")
    @classmethod
    def trial(cls, tmp_path_factory):
        return Trial(tmp_path_factory.mktemp("duckdb"), COUNT)

    @pytest.mark.parametrize("number", range(COUNT))
    def test_the_hook_stops_exactly_the_runs_that_break_another_model(self, trial, number):
        trial.check(number)

    def test_some_edits_break_and_some_do_not(self, trial):
        assert trial.outcomes() == {True, False}


class TestOnPostgres:
    @pytest.fixture(scope="class")
    @classmethod
    def trial(cls, tmp_path_factory, postgres):
        return Trial(tmp_path_factory.mktemp("postgres"), COUNT // 2, postgres.database())

    @pytest.mark.parametrize("number", range(COUNT // 2))
    def test_the_hook_stops_exactly_the_runs_that_break_another_model(self, trial, number):
        trial.check(number)

    def test_some_edits_break_and_some_do_not(self, trial):
        assert trial.outcomes() == {True, False}
