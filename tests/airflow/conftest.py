"""Airflow in the tests' own process. It reads its settings on import, so they are set before any test is collected."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest

_HOME = Path(tempfile.mkdtemp(prefix="foreshock-airflow-"))
_SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    "AIRFLOW__CORE__FERNET_KEY": "",
    "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "false",
    "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
    "SCARF_ANALYTICS": "false",
    "DO_NOT_TRACK": "1",
}

for _name in [name for name in os.environ if name.startswith(("AIRFLOW", "FORESHOCK_")) and "_TEST_" not in name]:
    del os.environ[_name]
os.environ.update(_SETTINGS, AIRFLOW_HOME=str(_HOME))


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


@pytest.fixture(scope="session", autouse=True)
def airflow_home():
    """AIRFLOW_HOME, with an empty `dags` folder and a migrated metadata database, which all tests share."""
    (_HOME / "dags").mkdir(exist_ok=True)
    shutil.copy(_migrated_database(), _HOME / "airflow.db")
    return _HOME


@pytest.fixture
def fresh_airflow_env(tmp_path):
    """The environment for a process that is to have an AIRFLOW_HOME and a metadata database of its own."""
    home = tmp_path / "airflow_home"
    (home / "dags").mkdir(parents=True)
    shutil.copy(_migrated_database(), home / "airflow.db")
    return {**os.environ, "AIRFLOW_HOME": str(home)}


def _migrated_database():
    """Migrating takes seconds, so the result is kept in the virtualenv."""
    kept = Path(sys.prefix, f"airflow-{version('apache-airflow')}.db")
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=sys.prefix) as home:
            command = [Path(sys.executable).with_name("airflow"), "db", "migrate"]
            env = {**os.environ, "AIRFLOW_HOME": home}
            done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, done.stdout + done.stderr
            Path(home, "airflow.db").replace(kept)
    return kept
