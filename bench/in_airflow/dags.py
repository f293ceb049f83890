"""What the DAG processor does."""

from pathlib import Path

from airflow.dag_processing.bundles.manager import DagBundlesManager
from airflow.dag_processing.dagbag import DagBag, sync_bag_to_db

from airflow import settings

BUNDLE = "dags-folder"


def serialize(file=""):
    DagBundlesManager().sync_bundles_to_db()
    folder = Path(settings.DAGS_FOLDER)
    bag = DagBag(folder / file, bundle_path=folder, bundle_name=BUNDLE)
    assert not bag.import_errors, bag.import_errors
    sync_bag_to_db(bag, BUNDLE, None)
