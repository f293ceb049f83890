"""Which store a command means."""

from __future__ import annotations

from pathlib import Path

from foreshock._cache import STATE_FOLDER
from foreshock._store import is_store_named
from foreshock.errors import ForeshockError


def store_root(project_dir: str) -> Path | None:
    """The folder whose own store is meant: a dbt project, or one such as AIRFLOW_HOME. None if a store is named."""
    if is_store_named():
        return None
    folder = Path(project_dir).expanduser().absolute()
    if (folder / STATE_FOLDER / "store.db").is_file():
        return folder
    from foreshock._project.layout import find_root

    try:
        return find_root(project_dir)
    except ForeshockError as error:
        raise ForeshockError(f"{error} For a shared store, set FORESHOCK_STORE or FORESHOCK_URL.") from None
