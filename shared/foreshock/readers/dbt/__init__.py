"""dbt's artifacts, or its objects in memory, as estate facts."""

from foreshock.readers.dbt.artifacts import Catalog, Manifest, load_catalog, load_manifest, run_vars
from foreshock.readers.dbt.compiled import NOT_COMPILED, RunMask
from foreshock.readers.dbt.files import read_settings
from foreshock.readers.dbt.nodes import dbt_nodes, var_readers
from foreshock.readers.dbt.staleness import stale_files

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
