"""dbt's artifacts, or its objects in memory, as estate facts."""

from foreshock.readers.dbt.artifacts import Catalog, Manifest, load_catalog, load_manifest
from foreshock.readers.dbt.compiled import NOT_COMPILED, RunMask
from foreshock.readers.dbt.nodes import dbt_nodes

__all__ = ["NOT_COMPILED", "Catalog", "Manifest", "RunMask", "dbt_nodes", "load_catalog", "load_manifest"]
