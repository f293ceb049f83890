"""Reads DAGs from Airflow's metadata database."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib import import_module
from typing import Any, NamedTuple

from airflow.models.connection import Connection
from airflow.utils.session import create_session
from sqlalchemy import select

from foreshock._cache import digest
from foreshock_airflow._compat import AIRFLOW_3, from_airflow, get_connection
from foreshock_airflow._connections import Warehouses

_BATCH = 100
# Their columns differ between versions.
_Dag: Any = import_module("airflow.models.dag").DagModel
_Serialized: Any = import_module("airflow.models.serialized_dag").SerializedDagModel
_Code: Any = import_module("airflow.models.dagcode").DagCode
_Run: Any = import_module("airflow.models.taskinstance").TaskInstance
_ImportError: Any = import_module("airflow.models.errors").ParseImportError


class Listing(NamedTuple):
    hashes: dict[str, str]
    """Of the DAGs that exist now. Each changes with the serialized DAG, and with its file."""
    failing: set[str]
    """Their file does not import at present."""
    removed: set[str]


class Metadata:
    def __init__(self) -> None:
        self._rows: dict[str, Any] = {}

    def listing(self) -> Listing:
        with create_session() as session:
            broken = set(session.scalars(select(_ImportError.filename)))
            dags = session.execute(_dags_query()).all()
            # The last row of each DAG wins, which is its newest version.
            latest = {row.dag_id: row for row in session.execute(_versions_query())}
        failing = {dag_id for dag_id, _, *files in dags if broken.intersection(files)}
        removed = {dag_id for dag_id, is_gone, *_ in dags if is_gone} - failing
        present = {dag_id for dag_id, *_ in dags} - removed - failing
        self._rows = {dag_id: row for dag_id, row in latest.items() if dag_id in present}
        hashes = {dag_id: f"{row.dag_hash} {row.code_version}" for dag_id, row in self._rows.items()}
        return Listing(hashes, failing, removed)

    def read(self, dag_ids: Sequence[str]) -> Iterator[tuple[str, Any, str]]:
        """Each of the last listing's DAGs with its JSON and its file's text."""
        key, code = (_Serialized.id, _Code.dag_version_id) if AIRFLOW_3 else (_Serialized.dag_id, _Code.fileloc_hash)
        same = _Serialized.dag_version_id if AIRFLOW_3 else _Serialized.fileloc_hash
        for start in range(0, len(dag_ids), _BATCH):
            keys = [self._rows[dag_id].row_key for dag_id in dag_ids[start : start + _BATCH]]
            query = select(_Serialized, _Code.source_code).outerjoin(_Code, code == same).where(key.in_(keys))
            with create_session() as session:
                found = [(row.dag_id, row.data, text or "") for row, text in session.execute(query).unique()]
            yield from found

    def successes(self, since: datetime) -> list[Any]:
        """The last of each task: its dag_id, task_id, run_id, try_number and end_date."""
        query = select(*(getattr(_Run, name) for name in ("dag_id", "task_id", "run_id", "try_number", "end_date")))
        query = query.where(_Run.state == "success", _Run.end_date > since).order_by(_Run.end_date)
        with create_session() as session:
            return list({(row.dag_id, row.task_id): row for row in session.execute(query)}.values())

    def warehouses(self) -> tuple[Warehouses, str]:
        """With a digest that changes when a connection in the database or the environment leads somewhere else."""
        with create_session() as session:
            rows = {each.conn_id: each for each in session.scalars(select(Connection))}
            session.expunge_all()
        stored = Warehouses(rows.__getitem__)
        named = sorted(name.removeprefix("AIRFLOW_CONN_") for name in os.environ if name.startswith("AIRFLOW_CONN_"))
        found = Warehouses(get_connection)
        return found, digest(
            repr([(each, stored(each)) for each in sorted(rows)] + [(each, found(each)) for each in named])
        )

    @property
    def dags_folder(self) -> str:
        return str(from_airflow("conf").get("core", "dags_folder"))


def _dags_query() -> Any:
    if AIRFLOW_3:
        return select(_Dag.dag_id, _Dag.is_stale, _Dag.fileloc, _Dag.relative_fileloc)
    return select(_Dag.dag_id, ~_Dag.is_active, _Dag.fileloc)


def _versions_query() -> Any:
    if not AIRFLOW_3:
        key, version = _Serialized.dag_id.label("row_key"), _Code.last_updated.label("code_version")
        query = select(_Serialized.dag_id, _Serialized.dag_hash, key, version)
        return query.outerjoin(_Code, _Code.fileloc_hash == _Serialized.fileloc_hash)
    from airflow.models.dag_version import DagVersion

    key, version = _Serialized.id.label("row_key"), _Code.source_code_hash.label("code_version")
    query = select(_Serialized.dag_id, _Serialized.dag_hash, key, version)
    query = query.join(DagVersion, DagVersion.id == _Serialized.dag_version_id)
    return query.outerjoin(_Code, _Code.dag_version_id == DagVersion.id).order_by(DagVersion.version_number)
