"""dbt's artifacts, or its objects in memory, as estate facts."""

from foreshock._readers.dbt.artifacts import Catalog, Manifest, load_catalog, load_manifest, run_vars
from foreshock._readers.dbt.compiled import NOT_COMPILED, RunMask
from foreshock._readers.dbt.files import read_settings
from foreshock._readers.dbt.nodes import dbt_nodes, var_readers
from foreshock._readers.dbt.staleness import stale_files

__all__ = [
    "NOT_COMPILED",
    "Catalog",
    "Manifest",
    "RunMask",
    "dbt_nodes",
    "load_catalog",
    "load_manifest",
    "read_settings",
    "run_vars",
    "stale_files",
    "var_readers",
]
