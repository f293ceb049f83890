"""Loads the DAG files themselves and publishes their tasks, with all of their SQL."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from foreshock._cache import Cache
from foreshock._sql import Scopes
from foreshock.errors import ForeshockError
from foreshock_airflow._compat import AIRFLOW_3, from_airflow
from foreshock_airflow._crossings import Crossings, ends_of
from foreshock_airflow._discovery import Outcome
from foreshock_airflow._outline import DagOutline, of_loaded
from foreshock_airflow._publishing import LOADED, Version, content_of, crossed, published_versions
from foreshock_airflow._secrets import described, scrubbed
from foreshock_airflow._settings import Settings
from foreshock_airflow._tasks import DagReader, Lookups, producer_of


def sync(settings: Settings, folder: Path | None = None) -> Outcome:
    """With `folder`, other DAGs may exist elsewhere, so none is removed. Nor is any while a file fails to import."""
    store, environment = settings.open_store(), settings.environment
    versions = published_versions(store, environment)
    outcome = Outcome()
    dags = {dag.dag_id: dag for each in ([folder] if folder else _folders()) for dag in _load(each, outcome)}
    crossings = Crossings({dag_id: ends_of(dag) for dag_id, dag in dags.items()})
    cache = Cache(settings.home)
    lookups = Lookups(Scopes(cache))
    for dag_id, dag in sorted(dags.items()):
        try:
            nodes = crossed(DagReader(dag, lookups).nodes(), crossings.parents(dag_id))
        except Exception as error:
            outcome.failed[dag.file] = described(error)
            continue
        old = versions.get(dag_id, Version())
        # Discovery's key stays, so that it leaves these nodes alone until the serialized DAG changes.
        version = Version(old.key, content_of(nodes), (LOADED,))
        if version == old:
            outcome.unchanged += 1
        else:
            store.publish(environment, producer_of(dag_id), nodes, str(version))
            outcome.published.append(dag_id)
    cache.save()
    for dag_id in sorted(versions.keys() - dags.keys()) if not (folder or outcome.failed) else ():
        store.publish(environment, producer_of(dag_id), [])
        outcome.removed.append(dag_id)
    return outcome


def _folders() -> list[Path]:
    if not AIRFLOW_3:
        return [Path(from_airflow("conf").get("core", "dags_folder"))]
    from airflow.dag_processing.bundles.manager import DagBundlesManager

    manager = DagBundlesManager()  # type: ignore[no-untyped-call]
    bundles = [each for each in manager.get_all_dag_bundles() if "example_dags" not in each.name]
    for bundle in bundles:
        bundle.initialize()
    return [Path(bundle.path) for bundle in bundles]


def _load(folder: Path, outcome: Outcome) -> Iterator[DagOutline]:
    folder = folder.absolute()
    if not folder.is_dir():
        raise ForeshockError(f"There is no DAGs folder at {folder}. Set AIRFLOW_HOME, or name one with --dags-folder.")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    bag = _bag(folder)
    for file, error in bag.import_errors.items():
        outcome.failed[str(file).removeprefix(f"{folder}/")] = scrubbed(str(error).strip().rpartition("\n")[2])
    for dag in bag.dags.values():
        yield of_loaded(dag, folder=str(folder))


def _bag(folder: Path) -> Any:
    from inspect import signature

    bag = from_airflow("DagBag")
    wanted = {"include_examples": False, "bundle_path": folder}
    return bag(folder, **{name: value for name, value in wanted.items() if name in signature(bag).parameters})
