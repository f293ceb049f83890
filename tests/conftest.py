import itertools
import sys
from functools import partialmethod
from importlib.metadata import distributions

import pytest
from click.testing import CliRunner, Result

from support import DbtProject, Postgres

# Airflow has virtualenvs of its own, and tests/airflow runs under their interpreters.
collect_ignore = [] if any(distributions(name="apache-airflow")) else ["airflow"]
if sys.version_info < (3, 11):  # The MCP library needs it.
    collect_ignore.append("consumers/test_mcp.py")

if hasattr(CliRunner(), "mix_stderr"):  # Before 8.2, click's runner gave either stream apart or both together.
    CliRunner.__init__ = partialmethod(CliRunner.__init__, mix_stderr=False)
    Result.output = property(lambda result: result.stderr + result.stdout)


def pytest_configure(config):
    config.addinivalue_line("markers", "every_dbt: `make test` runs it again on each other dbt that can stop a run")
    config.addinivalue_line("markers", "dbt18: runs only on dbt 1.8, where a hook cannot stop a run")
    config.addinivalue_line("markers", "slow: `make test` leaves it out, and `make test-all` runs it")
    config.addinivalue_line("markers", "spark: needs local Spark, which `make test-all` installs into .venvs/spark")


def pytest_collection_modifyitems(config, items):
    """Tests for dbt 1.8 run only when asked for, with `-m dbt18`."""
    if "dbt18" not in config.option.markexpr:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("dbt18")])
        items[:] = [item for item in items if not item.get_closest_marker("dbt18")]


@pytest.fixture(scope="session")
def make_project(tmp_path_factory):
    """`make_project(files, **options)` writes a new project: see `DbtProject.create`."""
    return lambda files, **options: DbtProject.create(tmp_path_factory.mktemp("project"), files, **options)


@pytest.fixture
def copy_project(tmp_path):
    """`copy_project(built)` gives this test its own twin of a project that a wider fixture built once."""
    numbers = itertools.count(1)
    return lambda project: project.copy(tmp_path / f"copy{next(numbers)}")


@pytest.fixture(scope="session")
def postgres():
    """A running server: `make_project(files, warehouse=postgres.database())`."""
    with Postgres.running() as server:
        yield server
