"""The example company: a PostgreSQL warehouse, the dbt project, and Airflow with the example DAGs."""

from __future__ import annotations

import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from stack.airflow import Airflow, Sections
from stack.postgres import USER, PostgresServer, running_postgres
from stack.processes import HOST, Processes, clean_environment, run

EXAMPLES = Path(__file__).resolve().parent.parent
LEFT_BY_RUNS = ("target", "logs", "dbt_packages", "package-lock.yml", ".foreshock", "*.duckdb", "*.duckdb.wal")
DAG_IDS = {"build_outfitter", "load_page_views", "loyalty_points"}


def copy_project(root: Path) -> None:
    """A fresh copy of the dbt project, which can find Foreshock's package from anywhere."""
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(EXAMPLES / "outfitter", root, ignore=shutil.ignore_patterns(*LEFT_BY_RUNS))
    (root / "packages.yml").write_text(yaml.safe_dump({"packages": [{"local": str(EXAMPLES.parent / "dbt_package")}]}))


@dataclass
class Outfitter:
    project: Path
    postgres: PostgresServer
    airflow: Airflow
    dbt_bin: Path = field(default_factory=lambda: Path(sys.executable).parent)
    """dbt and Foreshock are installed here, and Airflow is not."""

    @property
    def store_url(self) -> str:
        return self.postgres.url("foreshock", "postgresql+psycopg2")

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        return self.postgres.sql("warehouse", statement)

    def prepare(self, settings: Sections | None = None) -> None:
        """Sets up as docs/airflow.md says. `settings` replace the `[foreshock]` section or add others."""
        self._prepare_warehouse()
        self._prepare_project()
        self.airflow.env = {
            "AIRFLOW_CONN_WAREHOUSE": self.postgres.url("warehouse", "postgres"),
            "OUTFITTER_DIR": str(self.project),
            "OUTFITTER_DBT": str(self.dbt_bin / "dbt"),
        }
        foreshock = {"store": self.store_url, "discovery_interval": 5}
        self.prepare_home(self.airflow.home, {"foreshock": foreshock, **(settings or {})})
        self.airflow.migrate()
        run([self.dbt_bin / "foreshock", "db", "upgrade"], self.developer_env(), self.project)

    def prepare_home(self, home: Path, settings: Sections) -> None:
        self.airflow.configure(settings, home)
        shutil.copytree(EXAMPLES / "dags", home / "dags", dirs_exist_ok=True)

    def start(self) -> None:
        airflow = self.airflow
        airflow.start()
        airflow.wait_until_healthy()
        airflow.processes.wait_for("the DAGs to be parsed", lambda: airflow.api.dag_ids() >= DAG_IDS)

    def run_dag(self, dag_id: str, **params: object) -> tuple[str, str]:
        """The new run's id, and the state in which it ended."""
        run_id = self.airflow.api.trigger(dag_id, **params)
        return run_id, self.wait_for_run(dag_id, run_id)

    def wait_for_run(self, dag_id: str, run_id: str) -> str:
        def final_state() -> str | None:
            state = self.airflow.api.run_states(dag_id)[run_id]
            return state if state in ("success", "failed") else None

        return self.airflow.processes.wait_for(f"{dag_id} to end", final_state, seconds=300)

    def developer_env(self) -> dict[str, str]:
        """For dbt and `foreshock` in a terminal."""
        return {**clean_environment(), "FORESHOCK_STORE": self.store_url}

    def _prepare_warehouse(self) -> None:
        for database in ("warehouse", "airflow", "foreshock"):
            self.postgres.sql("postgres", f"create database {database}")
        for script in ("outfitter/raw_data.sql", "dags_data.sql"):
            self.sql((EXAMPLES / script).read_text())

    def _prepare_project(self) -> None:
        copy_project(self.project)
        server = {"host": HOST, "port": self.postgres.port, "user": USER, "password": self.postgres.password}
        outputs = {
            name: {"type": "postgres", **server, "dbname": "warehouse", "schema": name} for name in ("dev", "prod")
        }
        (self.project / "profiles.yml").write_text(yaml.safe_dump({"outfitter": {"target": "dev", "outputs": outputs}}))
        run([self.dbt_bin / "dbt", "deps"], clean_environment(), self.project)


@contextmanager
def outfitter(folder: Path, airflow_venv: Path, **airflow_options: Any) -> Iterator[Outfitter]:
    """Call `prepare` and `start` on it. All that runs is stopped on the way out, and the files stay in `folder`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with running_postgres(secrets.token_hex(12)) as postgres, Processes(folder / "logs") as processes:
        metadata = postgres.url("airflow", "postgresql+psycopg2")
        airflow = Airflow(airflow_venv.absolute(), folder / "airflow", metadata, processes, **airflow_options)
        yield Outfitter(folder / "outfitter", postgres, airflow)
