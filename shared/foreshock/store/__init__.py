"""What Foreshock remembers: what was built, who else reads it, and what is broken now."""

from foreshock.store.records import Build, Environment, OpenBreak, StoreError
from foreshock.store.store import Store

__all__ = ["Build", "Environment", "OpenBreak", "Store", "StoreError"]
