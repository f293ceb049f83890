"""What Foreshock remembers: what was built, who else reads it, and what is broken now.

Importing this loads neither SQLAlchemy nor an HTTP client: `open_store` loads the one that it needs.
"""

from foreshock._store.broken import Broken, broken_now
from foreshock._store.interface import Store, dbt_environments
from foreshock._store.opening import is_store_named, open_store
from foreshock._store.records import Build, Environment, OpenBreak, SchemaVersion, StoreError, StoreSetupError, TaskRun

__all__ = [
    "Broken",
    "Build",
    "Environment",
    "OpenBreak",
    "SchemaVersion",
    "Store",
    "StoreError",
    "StoreSetupError",
    "TaskRun",
    "broken_now",
    "dbt_environments",
    "is_store_named",
    "open_store",
]
