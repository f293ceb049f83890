from datetime import datetime, timedelta, timezone

import pytest

from foreshock._store.sql_store import SqlStore


@pytest.fixture(autouse=True)
def no_named_store(monkeypatch):
    for name in ("FORESHOCK_STORE", "FORESHOCK_URL", "DBT_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture(scope="session")
def one_database(postgres):
    return postgres.database()


@pytest.fixture
def postgres_url(one_database):
    """Emptying a database is much quicker than making one."""
    one_database.sql(None, "drop schema public cascade; create schema public")
    return one_database.url


@pytest.fixture
def url(empty_url):
    SqlStore(empty_url).database.upgrade()
    return empty_url


@pytest.fixture
def each_store(url):
    return SqlStore(url)


@pytest.fixture
def store(tmp_path):
    return SqlStore.under(tmp_path, wait_seconds=0.05)


@pytest.fixture
def days_later(monkeypatch):
    def move(days):
        monkeypatch.setattr("foreshock._store.rows.now", lambda: datetime.now(timezone.utc) + timedelta(days))

    return move
