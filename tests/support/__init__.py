"""Real dbt and real warehouses for the tests."""

from support.dbt import REPO, DbtProject, Run, dbt_executable, dbt_version
from support.postgres import Postgres
from support.programs import require_module, require_program
from support.warehouses import DuckDB

__all__ = [
    "REPO",
    "DbtProject",
    "DuckDB",
    "Postgres",
    "Run",
    "dbt_executable",
    "dbt_version",
    "require_module",
    "require_program",
]
