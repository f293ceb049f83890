import pytest

from support.engines import Engine


@pytest.fixture(scope="session")
def duckdb_engine():
    with Engine.duckdb() as engine:
        yield engine


@pytest.fixture(scope="session")
def postgres_engine(postgres):
    with Engine.postgres(postgres) as engine:
        yield engine
