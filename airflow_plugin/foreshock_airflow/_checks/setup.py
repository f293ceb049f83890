"""Where the checks find the store and the dbt project."""

from __future__ import annotations

from pathlib import Path

from foreshock._store import Store, StoreError
from foreshock.errors import ForeshockError
from foreshock_airflow._settings import Settings


def open_store() -> Store:
    try:
        return Settings.load().open_store()
    except StoreError as error:  # Nothing has connected yet, so waiting would not help.
        raise ForeshockError(f"{error} Correct `store` or `url` in Airflow's [foreshock] section.") from None


def project_root(project_dir: str | None) -> Path | None:
    root = Path(project_dir).expanduser() if project_dir else Settings.load().dbt_project_dir
    if root and not (root / "dbt_project.yml").is_file():
        raise ForeshockError(f"This worker has no {root / 'dbt_project.yml'}. Set project_dir= to the dbt project.")
    return root.absolute() if root else None
